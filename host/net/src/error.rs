//! Why a connection was refused or failed.

use std::error::Error;

use openclaw_api::Capability;
use openclaw_api::text::one_line;
use url::Url;

/// No variant ever holds a secret, a query or a password.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum NetError {
    #[error("refused: it needs the grant {needs}")]
    Denied { needs: Capability },
    #[error("{host} is blocked by {setting}; change that setting to reach it")]
    Blocked { host: String, setting: &'static str },
    #[error("the request was not sent: {0}")]
    Invalid(String),
    #[error(
        "{host} does not resolve here, so it cannot be told from a private address; use https, or set \
         tools.web.fetch.useTrustedEnvProxy to true if your proxy refuses private addresses itself"
    )]
    UntrustedProxy { host: String },
    #[error("{setting} is not a usable proxy; write it as http://host:port, https://host:port or socks5://host:port")]
    BadProxy { setting: &'static str },
    #[error("cannot load the certificates to trust: {0}")]
    Certificates(String),
    #[error("cannot connect to {place}: {cause}; check the address, your network and your proxy settings")]
    Connect { place: String, cause: String },
    #[error("the connection to {place} failed: {cause}")]
    Broken { place: String, cause: String },
    #[error("{place} refused the WebSocket with HTTP {status}; check its address and credentials")]
    Handshake { place: String, status: u16 },
    #[error("cannot follow the redirect from {place}: {problem}")]
    Redirect { place: String, problem: String },
    #[error("{what} is over the limit of {} MiB", limit >> 20)]
    TooLarge { what: &'static str, limit: u64 },
    #[error("{place} answered in a compressed or partial form that was not asked for, which could hide a secret")]
    Unreadable { place: String },
    /// The body that the caller was sending failed.
    #[error("{0}")]
    Other(String),
}

impl NetError {
    pub(crate) fn connect(url: &Url, error: &(dyn Error + 'static)) -> Self {
        Self::Connect { place: place(url), cause: cause(error) }
    }

    pub(crate) fn broken(url: &Url, error: &(dyn Error + 'static)) -> Self {
        Self::Broken { place: place(url), cause: cause(error) }
    }

    pub(crate) fn redirect(url: &Url, problem: impl Into<String>) -> Self {
        Self::Redirect { place: place(url), problem: problem.into() }
    }
}

/// The scheme, host and port: as much of a URL as an error may show.
pub(crate) fn place(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPort])
}

pub(crate) fn chain<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

/// The innermost error, which is the one that says what happened. The outer ones may quote the URL.
fn cause(error: &(dyn Error + 'static)) -> String {
    one_line(&chain(error).last().unwrap_or(error).to_string()).into_owned()
}
