//! Errors that point into a config file.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::Key;

#[derive(Debug, Clone, PartialEq)]
pub struct Location {
    pub file: PathBuf,
    pub line: Option<usize>,
}

/// Prints as `file:line: key: message`.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub struct ConfigError {
    pub location: Location,
    pub key: Key,
    pub message: String,
}

impl ConfigError {
    pub(crate) fn in_file(file: &Path, line: Option<usize>, message: impl ToString) -> Self {
        Self { location: Location { file: file.into(), line }, key: Key::default(), message: message.to_string() }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.key.is_empty() {
            write!(f, "{}: {}", self.location, self.message)
        } else {
            write!(f, "{}: {}: {}", self.location, self.key, self.message)
        }
    }
}
