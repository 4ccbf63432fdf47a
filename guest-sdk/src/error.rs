//! The one error type. `?` turns any standard error into it.

use std::fmt;

use crate::bindings::HostError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The message goes to a model or a person, so it should say what to do next.
#[derive(Debug, Clone, PartialEq)]
pub enum Error {
    /// A grant, a policy or a person said no.
    Denied(String),
    /// The arguments were wrong, and other ones could work.
    Invalid(String),
    Failed(String),
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::Failed(message.into())
    }

    pub(crate) fn from_host(error: HostError) -> Self {
        match error {
            HostError::Denied(message) => Self::Denied(message),
            HostError::Invalid(message) => Self::Invalid(message),
            HostError::Failed(message) => Self::Failed(message),
        }
    }
}

impl From<Error> for HostError {
    fn from(error: Error) -> Self {
        match error {
            Error::Denied(message) => Self::Denied(message),
            Error::Invalid(message) => Self::Invalid(message),
            Error::Failed(message) => Self::Failed(message),
        }
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Failed(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Denied(message) | Self::Invalid(message) | Self::Failed(message)) = self;
        f.write_str(message)
    }
}
