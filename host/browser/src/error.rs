//! Why an action failed.

use openclaw_api::ToolError;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    TimedOut(String),
    #[error("the ref is stale: its element is gone, or the page has navigated; take a new snapshot")]
    Stale,
    #[error("the browser has closed or crashed; the next call starts it again")]
    Gone,
    #[error("the browser refused {method}: {message}")]
    Protocol { method: String, message: String },
    #[error("{0}")]
    Failed(String),
}

impl Error {
    /// For `map_err`: says what could not be done, and then why.
    pub fn cannot<E: std::fmt::Display>(what: impl std::fmt::Display) -> impl FnOnce(E) -> Self {
        move |cause| Self::Failed(format!("cannot {what}: {cause}"))
    }
}

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(message) => Self::InvalidArguments(message),
            Error::Refused(message) => Self::Denied(message),
            Error::TimedOut(message) => Self::TimedOut(message),
            other => Self::Failed(other.to_string()),
        }
    }
}
