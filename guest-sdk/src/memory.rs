//! The agent's notes, for the plugin that holds the `memory` slot. These work only inside the real host.
//!
//! Paths are `MEMORY.md`, or those of Markdown files under `memory/`.

use serde::Deserialize;

pub use crate::bindings::openclaw::plugin::memory_files::{File, Listing};
use crate::bindings::openclaw::plugin::{memory_files, memory_search};
use crate::{Error, Result};

/// What the operator set under `memory.search`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub enabled: Option<bool>,
    pub max_results: Option<u32>,
    pub min_score: Option<f64>,
    /// Names the model behind [`embed`], if there is one. Vectors from two models cannot be compared.
    pub vectors: Option<String>,
    /// The date where the user is, such as `2026-03-01`.
    pub today: String,
}

pub fn settings() -> Result<Settings> {
    Ok(serde_json::from_str(&memory_search::settings())?)
}

/// Sixteen hex digits that name the caller's workspace. Keep what you derive from each workspace apart.
pub fn workspace() -> String {
    memory_files::workspace()
}

/// What changed since the [`Listing`] with this cursor. An empty one gives every file.
pub fn changes(since: &str) -> Result<Listing> {
    memory_files::changes(since).map_err(Error::from_host)
}

/// A path that is not a memory file's, or not there, is [`Error::Invalid`].
pub fn read(path: &str) -> Result<String> {
    memory_files::read(path).map_err(Error::from_host)
}

/// At most 24 MiB in all. A file that cannot be read gives `None`.
pub fn read_many(paths: &[String]) -> Result<Vec<Option<String>>> {
    memory_files::read_many(paths).map_err(Error::from_host)
}

/// Makes the file if need be, and returns once the text is on disk.
pub fn append(path: &str, text: &str) -> Result<()> {
    memory_files::append(path, text).map_err(Error::from_host)
}

/// One vector for each of at most 256 texts, from the operator's embedding model.
pub fn embed(texts: &[String]) -> Result<Vec<Vec<f32>>> {
    memory_search::embed(texts).map_err(Error::from_host)
}
