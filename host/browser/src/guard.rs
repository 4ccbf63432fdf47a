//! Applies `browser.ssrfPolicy`. Our own Chromium connects through the SOCKS proxy here, which gets names unresolved
//! and hands them to the egress. Requests of any other browser are checked one by one.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use openclaw_api::Capability;
use openclaw_net::{Egress, NetError, NetSettings, Scope};
use openclaw_policy::network::{AddressRules, is_below};
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::OnceCell;
use url::{Host, Url};

use crate::error::{Error, Result};
use crate::settings::SsrfPolicy;

const FAILURES_KEPT: usize = 64;

pub struct Guard {
    egress: Egress,
    scope: Scope,
    only_hosts: Vec<String>,
    /// Chromium learns only that a connection failed, so the reasons are kept here, newest first.
    failures: Mutex<VecDeque<(String, Error)>>,
    proxy: OnceCell<SocketAddr>,
}

impl Guard {
    pub fn new(net: NetSettings, policy: &SsrfPolicy) -> Self {
        let rules = AddressRules {
            fake_ipv4: policy.allow_rfc2544_benchmark_range,
            fake_ipv6: policy.allow_ipv6_unique_local_range,
            blocked_hosts: policy.blocked_hostnames.clone(),
        };
        let everywhere = policy.dangerously_allow_private_network.unwrap_or(policy.allow_private_network);
        let named = policy.allowed_hostnames.iter().map(|name| canonical(name)).filter(|name| name != "*");
        let private = named.chain(everywhere.then(|| "*".into())).map(Capability::PrivateHost);
        Self {
            egress: Egress::new(net.with_rules(rules)),
            scope: Scope::new(private.chain([Capability::AnyPublicOrigin]).collect(), Vec::new(), None),
            only_hosts: policy.hostname_allowlist.iter().map(|name| canonical(name)).collect(),
            failures: Mutex::default(),
            proxy: OnceCell::new(),
        }
    }

    /// Whether a tab may show `url`.
    pub async fn check(&self, url: &Url) -> Result<()> {
        match url.scheme() {
            "http" | "https" => {
                self.check_listed(url)?;
                self.egress.check(&self.scope, url).await.map_err(|error| self.record(url, explain(url, error)))
            }
            "data" => Ok(()),
            "about" if url.path() == "blank" => Ok(()),
            scheme => Err(Error::Refused(format!("{scheme}: URLs are refused; use http, https or data"))),
        }
    }

    /// Why a connection for `url` last failed.
    pub fn failure(&self, url: &str) -> Option<Error> {
        let place = place(&Url::parse(url).ok()?);
        self.failures.lock().iter().find(|(failed, _)| *failed == place).map(|(_, error)| error.clone())
    }

    /// Starts the proxy, the first time.
    pub async fn proxy(self: &Arc<Self>) -> Result<SocketAddr> {
        let start = async || {
            let (guard, listener) = (self.clone(), TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?);
            let address = listener.local_addr();
            tokio::spawn(async move {
                loop {
                    match listener.accept().await {
                        Ok((stream, _)) => drop(tokio::spawn(guard.clone().relay(stream))),
                        Err(_) => tokio::time::sleep(std::time::Duration::from_millis(100)).await,
                    }
                }
            });
            address
        };
        self.proxy.get_or_try_init(start).await.copied().map_err(Error::cannot("start the browser's proxy"))
    }

    async fn relay(self: Arc<Self>, mut browser: TcpStream) -> io::Result<()> {
        browser.set_nodelay(true)?;
        let url = read_destination(&mut browser).await?;
        let opened = async {
            self.check_listed(&url)?;
            self.egress.passage(&self.scope, &url).await.map_err(|error| self.record(&url, explain(&url, error)))
        };
        let answer = |code| [5, code, 0, 1, 0, 0, 0, 0, 0, 0];
        let Ok(server) = opened.await else { return browser.write_all(&answer(2)).await };
        self.failures.lock().retain(|(failed, _)| *failed != place(&url));
        browser.write_all(&answer(0)).await?;
        tokio::io::copy_bidirectional(&mut browser, &mut server.into_stream()).await.map(drop)
    }

    fn check_listed(&self, url: &Url) -> Result<()> {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        let names = |pattern: &String| pattern.strip_prefix("*.").map_or(pattern == host, |it| is_below(host, it));
        if self.only_hosts.is_empty() || self.only_hosts.iter().any(names) {
            return Ok(());
        }
        Err(self.record(url, Error::Refused(format!("{host} is not in browser.ssrfPolicy.hostnameAllowlist"))))
    }

    fn record(&self, url: &Url, error: Error) -> Error {
        let mut failures = self.failures.lock();
        failures.truncate(FAILURES_KEPT - 1);
        failures.push_front((place(url), error.clone()));
        error
    }
}

/// A host as a URL would spell it.
fn canonical(name: &str) -> String {
    let name = name.trim().trim_end_matches('.');
    let host = name.parse().map(Host::Ipv6).or_else(|_| Host::parse(name));
    host.map_or_else(|_| name.to_lowercase(), |host| host.to_string())
}

fn place(url: &Url) -> String {
    format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(0))
}

fn explain(url: &Url, error: NetError) -> Error {
    let host = url.host_str().unwrap_or_default();
    match error {
        NetError::Denied { .. } => Error::Refused(format!(
            "{host} is a private address; to allow it, add it to browser.ssrfPolicy.allowedHostnames"
        )),
        NetError::Blocked { setting, .. } => {
            Error::Refused(format!("{host} is blocked by {}", setting.replace("tools.web.fetch", "browser")))
        }
        other => Error::Failed(other.to_string()),
    }
}

/// The start of SOCKS 5 (RFC 1928), as Chromium speaks it: no password, and always a name.
async fn read_destination(stream: &mut TcpStream) -> io::Result<Url> {
    let mut head = [0; 4];
    stream.read_exact(&mut head[..1]).await?;
    read_counted(stream).await?;
    stream.write_all(&[5, 0]).await?;
    stream.read_exact(&mut head).await?;
    if head != [5, 1, 0, 3] {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let name = String::from_utf8(read_counted(stream).await?).map_err(io::Error::other)?;
    let port = stream.read_u16().await?;
    let host = name.parse().map(Host::Ipv6).or_else(|_| Host::parse(&name)).map_err(io::Error::other)?;
    Url::parse(&format!("{}://{host}:{port}", if port == 443 { "https" } else { "http" })).map_err(io::Error::other)
}

async fn read_counted(stream: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; stream.read_u8().await?.into()];
    stream.read_exact(&mut bytes).await?;
    Ok(bytes)
}
