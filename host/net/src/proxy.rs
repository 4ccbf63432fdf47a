//! Which proxy, if any, a connection goes through.

use std::net::IpAddr;

use ipnet::IpNet;
use openclaw_config::Env;
use openclaw_policy::network::{is_below, is_loopback};
use schemars::JsonSchema;
use serde::Deserialize;
use url::{Host, Url};

use crate::NetError;
use crate::route::Destination;

/// A proxy's URL. It may hold a password, so it has no `Debug`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Proxy(pub Url);

impl Proxy {
    pub fn parse(text: &str, setting: &'static str) -> Result<Self, NetError> {
        let (scheme, rest) = text.trim().split_once("://").unwrap_or(("http", text.trim()));
        let scheme = match scheme.to_ascii_lowercase().as_str() {
            "http" => "http",
            "https" => "https",
            // Every proxy is given the name, as an HTTP one is.
            "socks" | "socks5" | "socks5h" => "socks5h",
            _ => return Err(NetError::BadProxy { setting }),
        };
        let url = Url::parse(&format!("{scheme}://{rest}")).ok().filter(Url::has_host);
        url.map(Self).ok_or(NetError::BadProxy { setting })
    }

    pub fn host(&self) -> String {
        self.0.host_str().unwrap_or_default().trim_matches(['[', ']']).into()
    }

    pub fn port(&self) -> u16 {
        self.0.port_or_known_default().unwrap_or(1080)
    }
}

/// What becomes of connections to this machine while `proxy.proxyUrl` is set.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum LoopbackMode {
    /// They are made directly.
    #[default]
    GatewayOnly,
    Proxy,
    Block,
}

/// A variable that names no usable proxy fails the connections that need it. They never go direct instead.
type Choice = Option<Result<Proxy, NetError>>;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Proxies {
    plain: Choice,
    encrypted: Choice,
    /// The entries of `NO_PROXY`, in lower case.
    exceptions: Vec<String>,
    loopback: LoopbackMode,
    /// The operator vouches that the proxy refuses private addresses.
    pub trusted: bool,
}

impl Proxies {
    pub fn managed(proxy: Proxy, loopback: LoopbackMode) -> Self {
        let choice = Some(Ok(proxy));
        Self { plain: choice.clone(), encrypted: choice, exceptions: Vec::new(), loopback, trusted: true }
    }

    pub fn from_env(env: &Env, trusted: bool) -> Self {
        let first = |names: &[&'static str]| names.iter().find_map(|&name| Some((name, env.get(name)?)));
        let proxy = |names| first(names).map(|(name, url)| Proxy::parse(url, name));
        let exceptions = first(&["no_proxy", "NO_PROXY"]).map_or("", |(_, list)| list).split([',', ' ']);
        Self {
            plain: proxy(&["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]),
            encrypted: proxy(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "http_proxy", "HTTP_PROXY"]),
            exceptions: exceptions.filter(|entry| !entry.is_empty()).map(str::to_lowercase).collect(),
            loopback: LoopbackMode::default(),
            trusted,
        }
    }

    pub fn choose(&self, to: &Destination) -> Result<Option<&Proxy>, NetError> {
        let Some(proxy) = (if to.tls { &self.encrypted } else { &self.plain }) else { return Ok(None) };
        match self.loopback {
            LoopbackMode::GatewayOnly if is_loopback(&to.host) => Ok(None),
            LoopbackMode::Block if is_loopback(&to.host) => {
                Err(NetError::Blocked { host: to.host.to_string(), setting: "proxy.loopbackMode" })
            }
            _ if self.exceptions.iter().any(|entry| excepts(entry, to)) => Ok(None),
            _ => proxy.as_ref().map(Some).map_err(Clone::clone),
        }
    }
}

/// Whether one entry of `NO_PROXY` names a destination: `*`, a range, or a host and all below it.
fn excepts(entry: &str, to: &Destination) -> bool {
    let address = to.name().parse::<IpAddr>().ok();
    if let Ok(range) = entry.parse::<IpNet>().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)) {
        return address.is_some_and(|address| range.contains(&address));
    }
    let host = entry.strip_suffix(&format!(":{}", to.port)).unwrap_or(entry);
    match (Host::parse(host.trim_start_matches('*').trim_matches('.')), &to.host) {
        (Ok(Host::Domain(domain)), Host::Domain(name)) => {
            let name = name.trim_end_matches('.');
            name == domain || is_below(name, &domain)
        }
        (Ok(host), _) => host == to.host,
        (Err(_), _) => host == "*",
    }
}
