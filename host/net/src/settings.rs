//! What the config and the environment say about the network.

use std::path::PathBuf;

use openclaw_config::{Config, ConfigError, Schema, SecretInput};
use openclaw_policy::network::AddressRules;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::proxy::{LoopbackMode, Proxies, Proxy};

#[derive(Clone, Default, PartialEq)]
pub struct NetSettings {
    pub(crate) rules: AddressRules,
    pub(crate) proxies: Proxies,
    /// Authorities to trust beside the system's.
    pub(crate) ca_files: Vec<PathBuf>,
    /// An authority to trust for the proxy's own host name, and no other.
    pub(crate) proxy_ca: Option<(String, PathBuf)>,
}

/// A forward proxy for every outbound connection. It takes the place of the proxy variables.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct ProxySection {
    /// Set to false to keep `proxyUrl` without using it.
    enabled: Option<bool>,
    /// An http, https or socks5 URL. This proxy resolves names, and is trusted to refuse private addresses.
    proxy_url: Option<SecretInput>,
    tls: ProxyTls,
    loopback_mode: LoopbackMode,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct ProxyTls {
    /// A PEM file with the authority that signed the certificate of an https proxy.
    ca_file: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct FetchSection {
    /// Trusts the proxy in the environment to resolve names, and to refuse private addresses.
    use_trusted_env_proxy: bool,
    ssrf_policy: SsrfPolicy,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct SsrfPolicy {
    /// Counts 198.18.0.0/15 as public, for a fake-IP proxy.
    allow_rfc2544_benchmark_range: bool,
    /// Counts fc00::/7 as public, for a fake-IP proxy.
    allow_ipv6_unique_local_range: bool,
    /// Hosts that the grant for any public origin leaves out. `*.example.com` is the names below that domain.
    blocked_hostnames: Vec<String>,
    /// Hosts that web_fetch may reach even at a private address. Exact names or addresses.
    allowed_hostnames: Vec<String>,
    /// Lets web_fetch reach every private address, this machine's and a cloud's metadata service included.
    dangerously_allow_private_network: bool,
}

pub(crate) const BLOCKED_HOSTS_KEY: &str = "tools.web.fetch.ssrfPolicy.blockedHostnames";

pub fn describe(schema: &mut Schema) {
    schema.add::<ProxySection>(&["proxy"]);
    schema.add::<FetchSection>(&["tools.web.fetch"]);
    schema.restrict(&["proxy", BLOCKED_HOSTS_KEY]);
}

impl NetSettings {
    /// The same proxies and certificates, for a caller that has an `ssrfPolicy` of its own.
    pub fn with_rules(self, rules: AddressRules) -> Self {
        Self { rules, ..self }
    }

    pub fn load(config: &Config) -> Result<Self, ConfigError> {
        let (section, fetch): (ProxySection, FetchSection) =
            (config.section("proxy")?, config.section("tools.web.fetch")?);
        config.require_variables(BLOCKED_HOSTS_KEY)?;
        let managed = managed_proxy(config, &section)?;
        let proxy_ca = managed.as_ref().zip(section.tls.ca_file);
        let ca_files = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"].into_iter().filter_map(|name| config.env().get(name));
        Ok(Self {
            rules: AddressRules {
                fake_ipv4: fetch.ssrf_policy.allow_rfc2544_benchmark_range,
                fake_ipv6: fetch.ssrf_policy.allow_ipv6_unique_local_range,
                blocked_hosts: fetch.ssrf_policy.blocked_hostnames,
            },
            ca_files: ca_files.map(|file| config.paths().expand_home(file)).collect(),
            proxy_ca: proxy_ca.map(|(proxy, file)| (proxy.host(), config.paths().resolve(&file))),
            proxies: match managed {
                Some(proxy) => Proxies::managed(proxy, section.loopback_mode),
                None => Proxies::from_env(config.env(), fetch.use_trusted_env_proxy),
            },
        })
    }
}

fn managed_proxy(config: &Config, section: &ProxySection) -> Result<Option<Proxy>, ConfigError> {
    const KEY: &str = "proxy.proxyUrl";
    const VARIABLE: &str = "OPENCLAW_PROXY_URL";
    let parsed = match (section.enabled, &section.proxy_url) {
        (Some(false), _) => None,
        // Not read as a secret, or the proxy's address would be redacted from the errors that name it.
        (_, Some(SecretInput::Text(url))) if !url.trim().is_empty() => {
            config.require_variables(KEY)?;
            Some(Proxy::parse(url, KEY))
        }
        _ => match config.secret(KEY)? {
            Some(url) => Some(Proxy::parse(url.expose(), KEY)),
            None => config.env().get(VARIABLE).map(|url| Proxy::parse(url, VARIABLE)),
        },
    };
    if parsed.is_none() && section.enabled == Some(true) {
        return Err(config.error("proxy.enabled", format!("needs {KEY}, or the variable {VARIABLE}")));
    }
    parsed.transpose().map_err(|error| config.error(KEY, error.to_string()))
}
