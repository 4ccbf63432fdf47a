//! The one way out to the network.
//!
//! An [`Egress`] makes every outbound connection: HTTP, [`WebSocket`] and [`Tcp`]. Each is made for a [`Scope`], which
//! holds one caller's grants and secrets. The steps never vary: check the grant, resolve the name, check every address,
//! connect to those addresses, put the secrets in place, and stream under caps, taking the secrets out of whatever
//! comes back. A redirect starts again from the first step. An [`Observer`] hears which grants were used.
//!
//! [`NetSettings`] holds what the operator has said about proxies, certificates and address ranges.

mod body;
mod client;
mod dial;
mod echo;
mod error;
mod headers;
mod proxy;
mod request;
mod route;
mod scope;
mod secrets;
mod settings;
mod tape;
mod tcp;
#[cfg(test)]
mod tests;
mod tls;
mod websocket;

use std::sync::{Arc, OnceLock};

pub use crate::body::{Body, full};
pub use crate::error::NetError;
pub use crate::request::{FINAL_URL, MAX_REDIRECTS};
pub use crate::scope::{Observer, Scope};
pub use crate::settings::{NetSettings, describe};
pub use crate::tape::Tape;
pub use crate::tcp::Tcp;
pub use crate::websocket::{Frame, WebSocket};

/// Clones share their connections.
#[derive(Clone)]
pub struct Egress(Arc<Shared>);

struct Shared {
    settings: NetSettings,
    lookup: route::Lookup,
    clients: client::Clients,
    tls: tokio::sync::OnceCell<Arc<rustls::ClientConfig>>,
    filters: echo::EchoFilters,
    tape: OnceLock<Arc<dyn Tape>>,
}

impl Egress {
    /// Builds nothing until the first connection.
    pub fn new(settings: NetSettings) -> Self {
        Self::with_lookup(settings, route::system_lookup())
    }

    fn with_lookup(settings: NetSettings, lookup: route::Lookup) -> Self {
        let (clients, tls, filters, tape) = Default::default();
        Self(Arc::new(Shared { settings, lookup, clients, tls, filters, tape }))
    }
}
