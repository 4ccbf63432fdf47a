//! Speech, transcription and images, against local servers that refuse what the vendors' do.
//!
//! Every provider that a test sets up has a `baseUrl`, and no test speaks with none set up, when the one that needs no
//! key would be used.

mod images;
mod replies;
mod vendors;
mod voices;

use std::path::PathBuf;

use crate::support::*;

/// The files in the workspace's media folder.
fn saved(home: &Home) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(home.workspace.join(".openclaw/media")).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some()).collect()
}

/// A provider's entry in the config.
fn served_by(server: &Server, path: &str) -> Value {
    json!({"baseUrl": format!("{}{path}", server.url()), "apiKey": vendors::KEY})
}
