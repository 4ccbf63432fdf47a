//! Ranks passages by their words (BM25), and by their meaning if there are vectors.

use std::collections::BTreeMap;

use openclaw_sdk::storage::Sql;
use openclaw_sdk::{Result, log};
use serde::Serialize;

use crate::index::{Index, integer, list, text};
use crate::{vectors, words};

/// How many passages each way of ranking puts forward.
const CANDIDATES: usize = 100;
/// A term in this many passages still adds to a score, but a passage with nothing else is not worth scoring.
const COMMON: i64 = 1000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    pub path: String,
    pub start_line: i64,
    pub end_line: i64,
    /// From 0 to 1.
    pub score: f64,
    pub snippet: String,
}

/// Scores from 0 to 1, by the id of the passage.
pub type Scores = BTreeMap<i64, f64>;

/// The best first, with a warning if the search was not whole.
pub fn search(index: &Index, query: &str, model: Option<&str>, limit: usize) -> Result<(Vec<Hit>, Option<String>)> {
    let (mut scores, mut warning) = (by_words(index, query)?, None);
    match model.map(|model| vectors::search(index, model, query, CANDIDATES)) {
        None => {}
        Some(Ok((nearness, waiting))) => {
            nearness.into_iter().for_each(|(id, nearness)| *scores.entry(id).or_default() += nearness);
            scores.values_mut().for_each(|score| *score /= 2.0);
            warning = waiting.then(|| "[Some notes have no vectors yet. Each search makes more.]".into());
        }
        Some(Err(error)) => {
            log::warn(&format!("searching by words alone: {error}"));
            warning = Some(format!("[Searched by words alone, since vectors failed: {error}]"));
        }
    }

    let sql = "SELECT id, path, start_line, end_line, text FROM @passages WHERE id IN (SELECT value FROM json_each(?))";
    let hit = |row: &Vec<Sql>| Hit {
        path: text(&row[1]).into(),
        start_line: integer(&row[2]),
        end_line: integer(&row[3]),
        score: scores.get(&integer(&row[0])).map_or(0.0, |score| (score * 1000.0).round() / 1000.0),
        snippet: text(&row[4]).into(),
    };
    let mut hits: Vec<Hit> = index.query(sql, &[list(scores.keys().copied())])?.iter().map(hit).collect();
    // Daily notes are named by their date, so of two that match alike the later one comes first.
    hits.sort_by(|a, b| b.score.total_cmp(&a.score).then((&b.path, b.start_line).cmp(&(&a.path, a.start_line))));
    hits.truncate(limit);
    Ok((hits, warning))
}

fn by_words(index: &Index, query: &str) -> Result<Scores> {
    let count = "SELECT value, (SELECT count(*) FROM (SELECT 1 FROM @words WHERE @words MATCH term.value LIMIT ?))
                 FROM json_each(?) AS term";
    let counts = index.query(count, &[COMMON.into(), list(words::terms(query))])?;
    let any_in = |passages: std::ops::Range<i64>| {
        let terms = counts.iter().filter(|row| passages.contains(&integer(&row[1]))).map(|row| text(&row[0]));
        terms.collect::<Vec<_>>().join(" OR ")
    };
    let expression = match (any_in(1..COMMON), any_in(1..i64::MAX)) {
        (_, all) if all.is_empty() => return Ok(Scores::new()),
        (rare, all) if rare.is_empty() || rare == all => all,
        (rare, all) => format!("({rare}) AND ({all})"),
    };
    let rank =
        "SELECT rowid, -bm25(@words) AS score FROM @words WHERE @words MATCH ? ORDER BY score DESC, rowid DESC LIMIT ?";
    let rows = index.query(rank, &[expression.as_str().into(), (CANDIDATES as i64).into()])?;
    let score = |row: &[Sql]| if let Sql::Real(score) = row[1] { score } else { 0.0 };
    let best = rows.first().map_or(1.0, |row| score(row));
    Ok(rows.iter().map(|row| (integer(&row[0]), score(row) / best)).collect())
}
