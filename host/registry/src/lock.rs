//! `plugins.lock.json`: what was installed, and what the operator consented to.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use openclaw_api::Capability;
use openclaw_api::text::without_bom;
use openclaw_config::{Paths, lock_file, write_atomically};
use openclaw_policy::plugins::Pin;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", file.display())]
pub struct LockError {
    file: PathBuf,
    problem: String,
}

impl LockError {
    pub(crate) fn new(file: &Path, problem: impl ToString) -> Self {
        Self { file: file.into(), problem: problem.to_string() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    version: u32,
    pub plugins: BTreeMap<String, Record>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub pin: Pin,
    /// Absent for a plugin that was found rather than installed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub installed: Option<Installed>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Installed {
    /// As the operator gave it. Updates come from here.
    pub source: String,
    /// A source for exactly this build.
    pub resolved: String,
    pub version: String,
    /// What this build asks for, which tells its grants from those that the operator added.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub requested: BTreeSet<Capability>,
    /// A source for exactly each package that was added to a script, by its folder.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dependencies: BTreeMap<String, String>,
}

impl Lock {
    pub fn file(paths: &Paths) -> PathBuf {
        paths.host().join("plugins.lock.json")
    }

    /// A lock that cannot be read is an error, never an empty lock: that would forget every revocation and guard.
    pub fn read(paths: &Paths) -> Result<Self, LockError> {
        let file = Self::file(paths);
        match file.try_exists() {
            Ok(false) => Ok(Self { version: VERSION, plugins: BTreeMap::new() }),
            _ => Self::read_file(&file),
        }
    }

    pub fn read_file(file: &Path) -> Result<Self, LockError> {
        let json = std::fs::read_to_string(file).map_err(|error| LockError::new(file, error))?;
        let damaged = |error| {
            LockError::new(file, format!("{error}; restore it, or move it away and install your plugins again"))
        };
        let lock = serde_json::from_str::<Self>(without_bom(&json)).map_err(damaged)?;
        if lock.version != VERSION {
            return Err(LockError::new(file, "was written by a newer openclaw; upgrade to read it"));
        }
        Ok(lock)
    }

    /// Reads, changes and saves the lock, with other processes kept out meanwhile.
    pub fn update<T>(paths: &Paths, change: impl FnOnce(&mut Self) -> Result<T, LockError>) -> Result<T, LockError> {
        let (file, _turn) = (Self::file(paths), Self::exclude_others(paths)?);
        let mut lock = Self::read(paths)?;
        let result = change(&mut lock)?;
        let json = serde_json::to_string_pretty(&lock).expect("a lock is always JSON") + "\n";
        write_atomically(&file, json.as_bytes()).map_err(|error| LockError::new(&file, error))?;
        Ok(result)
    }

    pub(crate) fn exclude_others(paths: &Paths) -> Result<File, LockError> {
        let turn = paths.create_host().and_then(|host| lock_file(&host.join("plugins.lock")));
        turn.map_err(|error| LockError::new(&Self::file(paths), error))
    }
}
