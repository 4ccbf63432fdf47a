//! Search by meaning. The signs of every vector, a bit each, pick the few that are worth comparing in full.

use openclaw_sdk::storage::Sql;
use openclaw_sdk::{Result, memory};

use crate::index::{Index, integer, list, text};
use crate::search::Scores;

/// A size that local servers take too.
const TEXTS_PER_REQUEST: usize = 32;
/// Bounds how long one search waits for a large folder that is new.
const TEXTS_PER_SEARCH: usize = 1024;
const COMPARED_IN_FULL: usize = 256;
/// Texts with nothing in common score about this.
const UNRELATED: f64 = 0.2;

/// The passages nearest to `query`, and whether some still have no vector.
pub fn search(index: &Index, model: &str, query: &str, limit: usize) -> Result<(Scores, bool)> {
    let wanted = memory::embed(&[query.into()])?.swap_remove(0);
    let waiting = catch_up(index, &format!("{model} {}", wanted.len()))?;

    let wanted_signs = signs(&wanted);
    let distance = |signs: &[u8]| signs.iter().zip(&wanted_signs).map(|(a, b)| (a ^ b).count_ones()).sum::<u32>();
    let all = index.query("SELECT hash, signs FROM @signs", &[])?;
    let mut near: Vec<(u32, i64)> = all.iter().map(|row| (distance(blob(&row[1])), integer(&row[0]))).collect();
    near.sort_unstable();

    let sql =
        "SELECT id, vector FROM @vectors JOIN @passages USING (hash) WHERE hash IN (SELECT value FROM json_each(?))";
    let rows = index.query(sql, &[list(near.iter().take(COMPARED_IN_FULL).map(|(_, hash)| *hash))])?;
    let mut scores: Vec<(i64, f64)> =
        rows.iter().map(|row| (integer(&row[0]), cosine(&wanted, blob(&row[1])))).collect();
    scores.retain(|(_, score)| *score > UNRELATED);
    scores.sort_by(|a, b| b.1.total_cmp(&a.1));
    Ok((scores.into_iter().take(limit).collect(), waiting))
}

/// Drops the vectors of other models and of text that is gone, and makes missing ones. True if some are still missing.
fn catch_up(index: &Index, model: &str) -> Result<bool> {
    let is_same_model = index.setting("model")?.as_deref() == Some(model);
    let stale = if is_same_model { "WHERE hash NOT IN (SELECT hash FROM @passages)" } else { "" };
    index.transaction(|| {
        index.query(&format!("DELETE FROM @vectors WHERE hash IN (SELECT hash FROM @signs {stale})"), &[])?;
        index.query(&format!("DELETE FROM @signs {stale}"), &[])?;
        if is_same_model { Ok(()) } else { index.set("model", model) }
    })?;

    let sql = "SELECT hash, text FROM @passages WHERE hash NOT IN (SELECT hash FROM @signs) GROUP BY hash LIMIT ?";
    let missing = index.query(sql, &[(TEXTS_PER_SEARCH as i64 + 1).into()])?;
    for batch in missing[..missing.len().min(TEXTS_PER_SEARCH)].chunks(TEXTS_PER_REQUEST) {
        let vectors = memory::embed(&batch.iter().map(|row| text(&row[1]).to_owned()).collect::<Vec<_>>())?;
        index.transaction(|| {
            batch.iter().zip(&vectors).try_for_each(|(row, vector)| {
                let with_hash = |bytes| [row[0].clone(), Sql::Blob(bytes)];
                index.query("INSERT OR REPLACE INTO @signs VALUES (?, ?)", &with_hash(signs(vector)))?;
                index.query("INSERT OR REPLACE INTO @vectors VALUES (?, ?)", &with_hash(shrink(vector))).map(drop)
            })
        })?;
    }
    Ok(missing.len() > TEXTS_PER_SEARCH)
}

fn signs(vector: &[f32]) -> Vec<u8> {
    vector.chunks(8).map(|eight| eight.iter().fold(0, |byte, x| byte << 1 | u8::from(*x > 0.0))).collect()
}

/// A byte for each number. Only the direction matters.
fn shrink(vector: &[f32]) -> Vec<u8> {
    let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, x| largest.max(x.abs()));
    vector.iter().map(|x| (x / largest * 127.0).round() as i8 as u8).collect()
}

fn cosine(vector: &[f32], shrunk: &[u8]) -> f64 {
    let pairs = vector.iter().zip(shrunk).map(|(a, b)| (*a, f32::from(*b as i8)));
    let (ab, aa, bb) = pairs.fold((0.0, 0.0, 0.0), |(ab, aa, bb), (a, b)| (ab + a * b, aa + a * a, bb + b * b));
    f64::from(ab / (aa * bb).sqrt().max(f32::MIN_POSITIVE))
}

fn blob(value: &Sql) -> &[u8] {
    if let Sql::Blob(bytes) = value { bytes } else { &[] }
}
