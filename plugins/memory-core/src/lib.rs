//! The default memory: Markdown files in the workspace, with an index that can always be made again from them.
//!
//! [`passages`] cuts files up, [`words`] prepares text for full-text search, and an [`Index`] keeps both up to date
//! for one workspace. [`search`] ranks by words, and by meaning too if [`vectors`] has a model to ask.

mod index;
mod passages;
mod search;
mod vectors;
mod words;

use openclaw_sdk::bindings::{HostError, ToolOutput};
use openclaw_sdk::{Error, Output, Result, json, memory, serde_json};
use serde::Deserialize;

use crate::index::Index;

const USUAL_RESULTS: u32 = 6;
const MAX_RESULTS: usize = 50;
const MAX_QUERY_BYTES: usize = 2000;
const MAX_NOTE_BYTES: usize = 64 << 10;
const MAX_READ_BYTES: usize = 32_000;

/// Counts are `f64` here and below, because a model may write `20.0`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Search {
    query: String,
    max_results: Option<f64>,
    min_score: Option<f64>,
}

#[derive(Deserialize)]
struct Get {
    path: String,
    from: Option<f64>,
    lines: Option<f64>,
}

#[derive(Deserialize)]
struct Store {
    text: String,
    path: Option<String>,
}

fn run(tool: &str, args: &str) -> Result<Output> {
    match tool {
        "memory_search" => memory_search(serde_json::from_str(args)?),
        "memory_get" => memory_get(serde_json::from_str(args)?).map(Output::from),
        "memory_store" => memory_store(serde_json::from_str(args)?).map(Output::from),
        _ => Err(Error::failed(format!("there is no tool {tool}"))),
    }
}

fn memory_search(Search { query, max_results, min_score }: Search) -> Result<Output> {
    let settings = memory::settings()?;
    if settings.enabled == Some(false) {
        return Err(Error::Denied("memory search is off, because memory.search.enabled is false".into()));
    }
    if query.trim().is_empty() || query.len() > MAX_QUERY_BYTES {
        return Err(Error::invalid(format!("the query must be 1 to {MAX_QUERY_BYTES} bytes")));
    }
    let limit = max_results.map_or(settings.max_results.unwrap_or(USUAL_RESULTS), |limit| limit as u32);
    let (limit, least) = ((limit as usize).clamp(1, MAX_RESULTS), min_score.or(settings.min_score).unwrap_or(0.0));
    let (mut hits, warning) = search::search(&Index::up_to_date()?, &query, settings.vectors.as_deref(), limit)?;
    hits.retain(|hit| hit.score >= least);

    let shown = hits.iter().map(|hit| {
        format!("{}:{}-{} (score {:.2})\n{}", hit.path, hit.start_line, hit.end_line, hit.score, hit.snippet)
    });
    let sections: Vec<String> =
        shown.chain(hits.is_empty().then(|| "No notes match.".into())).chain(warning.clone()).collect();
    Ok(Output { details: Some(json!({"results": hits, "warning": warning})), ..sections.join("\n\n").into() })
}

fn memory_get(Get { path, from, lines }: Get) -> Result<String> {
    let text = memory::read(path.trim().trim_start_matches("./"))?;
    let (from, count) = (from.map_or(1, |from| from as usize).max(1), lines.map_or(usize::MAX, |lines| lines as usize));
    let mut shown = String::new();
    for (number, line) in (1..).zip(text.lines()).skip(from - 1).take(count.max(1)) {
        if !shown.is_empty() && shown.len() + line.len() > MAX_READ_BYTES {
            return Ok(format!("{shown}[More from line {number}.]"));
        }
        let end = line.floor_char_boundary(MAX_READ_BYTES);
        shown.extend([&line[..end], if end < line.len() { " […]\n" } else { "\n" }]);
    }
    Ok(if shown.is_empty() { format!("[{path} has {} lines.]", text.lines().count()) } else { shown })
}

fn memory_store(Store { text, path }: Store) -> Result<String> {
    if text.trim().is_empty() || text.len() > MAX_NOTE_BYTES {
        return Err(Error::invalid(format!("a note must be 1 to {MAX_NOTE_BYTES} bytes")));
    }
    let path = match path.as_deref().map(str::trim).filter(|path| !path.is_empty()) {
        Some(path) => path.trim_start_matches("./").to_owned(),
        None => format!("memory/{}.md", memory::settings()?.today),
    };
    // If the file cannot be read for any reason but its absence, appending says why.
    let old = memory::read(&path).unwrap_or_default();
    let newline = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let lines: Vec<&str> = text.trim().trim_start_matches("- ").lines().collect();
    let note = format!("- {}{newline}", lines.join(&format!("{newline}  ")));
    if old.starts_with(&note) || old.contains(&format!("\n{note}")) {
        return Ok(format!("That is already in {path}."));
    }
    let gap = if old.is_empty() || old.ends_with('\n') { "" } else { newline };
    memory::append(&path, &format!("{gap}{note}"))?;
    Ok(format!("Saved in {path}."))
}

openclaw_sdk::manifest!();
// Not `tools!`: the schemas are in the manifest, written by hand because every byte of them is sent on every turn.
openclaw_sdk::export!(tools, impl tools {
    fn call(name: String, args: String) -> Result<ToolOutput, HostError> {
        Ok(run(&name, &args)?.into())
    }
});
