//! `plugins.lock.json`: what was installed, and what the operator consented to.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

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
    pub source: String,
    pub version: String,
}

impl Lock {
    pub fn file(paths: &Paths) -> PathBuf {
        paths.host().join("plugins.lock.json")
    }

    /// A lock that cannot be read is an error, never an empty lock: that would forget every revocation and guard.
    pub fn read(paths: &Paths) -> Result<Self, LockError> {
        let file = Self::file(paths);
        let json = match std::fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Self { version: VERSION, plugins: BTreeMap::new() });
            }
            json => json.map_err(|error| LockError::new(&file, error))?,
        };
        let damaged = |error| {
            LockError::new(&file, format!("{error}; restore it, or move it away and install your plugins again"))
        };
        match serde_json::from_slice::<Self>(&json).map_err(damaged)? {
            lock if lock.version == VERSION => Ok(lock),
            _ => Err(LockError::new(&file, "was written by a newer openclaw; upgrade to read it")),
        }
    }

    /// Reads, changes and saves the lock, with other processes kept out meanwhile.
    pub fn update<T>(paths: &Paths, change: impl FnOnce(&mut Self) -> Result<T, LockError>) -> Result<T, LockError> {
        let file = Self::file(paths);
        let fail = |error| LockError::new(&file, error);
        let _turn = paths.create_host().and_then(|host| lock_file(&host.join("plugins.lock"))).map_err(fail)?;
        let mut lock = Self::read(paths)?;
        let result = change(&mut lock)?;
        let json = serde_json::to_string_pretty(&lock).expect("a lock is always JSON") + "\n";
        write_atomically(&file, json.as_bytes()).map_err(fail)?;
        Ok(result)
    }
}
