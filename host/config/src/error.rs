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

/// Serde names Rust's types, which mean nothing to somebody who is writing a config.
pub(crate) fn in_plain_words(message: String) -> String {
    let mismatch =
        ["invalid type: ", "invalid value: ", "unknown variant "].iter().find_map(|it| message.strip_prefix(it));
    let Some((found, wanted)) = mismatch.and_then(|it| it.rsplit_once(", expected ")) else { return message };
    let plain = |name| match name {
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "f32" | "f64" => "a number",
        "a boolean" => "true or false",
        "sequence" | "a sequence" => "a list",
        "map" | "a map" => "an object",
        _ if str::starts_with(name, "struct ") => "an object",
        _ if str::starts_with(name, "a nonzero u") => "a whole number above 0",
        _ => name,
    };
    let value = ["string ", "integer ", "floating point ", "boolean "].iter().find_map(|it| found.strip_prefix(it));
    format!("must be {}, not {}", plain(wanted), value.unwrap_or(plain(found)))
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
