//! What came of running a script's `register`, as the cache keeps it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use openclaw_api::{Digest, Manifest};
use openclaw_config::Paths;
use openclaw_script::Findings;
use serde::{Deserialize, Serialize};

const FILE: &str = "registration-1.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Registration {
    /// Of the plugin's files.
    pub files: Digest,
    /// Of all that the outcome depends on: those files, the config that it was given, and this executable.
    pub key: Digest,
    /// The error finishes the sentence "PATH cannot be used: …".
    pub manifest: Result<Arc<Manifest>, String>,
    /// `None` if its code could not even be read.
    pub findings: Option<Findings>,
    /// What it registered that will not work here.
    pub unsupported: Vec<String>,
    /// The end of what it logged.
    pub log: String,
    /// When to try again, if it failed so slowly that the machine may only have been busy.
    pub(crate) retry_at_ms: Option<u64>,
}

/// Holds the modules and the registration of the script at `location`.
pub fn cache_folder(paths: &Paths, location: &Path) -> PathBuf {
    let place = [paths.state(), location].map(|path| path.as_os_str().as_encoded_bytes()).join(&0);
    paths.cache().join("scripts").join(&Digest::of(&place).hex()[..32])
}

impl Registration {
    /// The last one in `folder`, unless it is of other files.
    pub(crate) fn read(folder: &Path, files: Digest) -> Option<Self> {
        serde_json::from_slice::<Self>(&fs::read(Self::file(folder)).ok()?).ok().filter(|it| it.files == files)
    }

    pub(crate) fn file(folder: &Path) -> PathBuf {
        folder.join(FILE)
    }

    /// A sentence for each thing that it uses and this host lacks.
    pub fn lacks(&self) -> impl Iterator<Item = &String> {
        self.unsupported.iter().chain(self.findings.iter().flat_map(|findings| &findings.lacks))
    }
}
