//! The HTTP clients: one for each route, built on first use, each with its own pool of connections.

use std::collections::HashMap;

use parking_lot::Mutex;
use reqwest::Client;

use crate::dial::CONNECT_TIMEOUT;
use crate::route::Route;
use crate::{Egress, NetError, tls};

const IDLE_CONNECTIONS_PER_HOST: usize = 256;

/// Keyed by route, and by whether the client has loaded the authorities that TLS needs.
pub(crate) type Clients = Mutex<HashMap<(Route, bool), Client>>;

impl Egress {
    pub(crate) async fn client(&self, route: &Route, https: bool) -> Result<Client, NetError> {
        let encrypted = https || matches!(route, Route::Through(proxy) if proxy.0.scheme() == "https");
        let key = (route.clone(), encrypted);
        if let Some(client) = self.0.clients.lock().get(&key) {
            return Ok(client.clone());
        }
        let tls = if encrypted { self.tls().await?.as_ref().clone() } else { tls::trusting_nobody()? };
        let client = self.build(route, tls).map_err(|error| NetError::Invalid(error.without_url().to_string()))?;
        Ok(self.0.clients.lock().entry(key).or_insert(client).clone())
    }

    fn build(&self, route: &Route, tls: rustls::ClientConfig) -> reqwest::Result<Client> {
        let builder = Client::builder()
            .tls_backend_preconfigured(tls)
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .no_decompression()
            .no_proxy()
            .http1_only()
            .tcp_nodelay(true)
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_max_idle_per_host(IDLE_CONNECTIONS_PER_HOST);
        match route {
            Route::Direct { private } => builder.dns_resolver(self.resolver(*private)).build(),
            // The only name that this client resolves is the proxy's own.
            Route::Through(proxy) => {
                builder.dns_resolver(self.resolver(true)).proxy(reqwest::Proxy::all(proxy.0.clone())?).build()
            }
        }
    }
}
