//! Why something could not be fetched.

use std::io;
use std::path::{Path, PathBuf};

use openclaw_config::ConfigError;
use openclaw_net::NetError;
use serde_json::Value;

/// Text from a server or an archive is already safe to print in each of these.
#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Net(Box<NetError>),
    #[error("{url} did not answer in time; check your network and your proxy settings, and try again")]
    TimedOut { url: String },
    /// `body` is the server's answer if that is JSON, and null otherwise.
    #[error("{url} answered HTTP {status}{detail}")]
    Status { url: String, status: u16, detail: String, body: Box<Value> },
    #[error("{url} gave an answer that cannot be used: {problem}")]
    Answer { url: String, problem: String },
    #[error("{what} is over the limit of {} MiB", limit >> 20)]
    TooLarge { what: String, limit: u64 },
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Refused(String),
    #[error("{what} has the digest {actual}, but should have {expected}; it was changed or damaged, so it is not used")]
    Mismatch { what: String, expected: String, actual: String },
    #[error("the package cannot be unpacked: {0}")]
    Archive(String),
    #[error("git failed: {0}")]
    Git(String),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
}

impl SourceError {
    /// The HTTP status, if a server answered with an error.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Status { status, .. } => Some(*status),
            _ => None,
        }
    }

    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }
}

impl From<NetError> for SourceError {
    fn from(error: NetError) -> Self {
        Self::Net(error.into())
    }
}
