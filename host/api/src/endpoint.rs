//! Patterns for places on the network, as manifests and grants write them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::{Host, Url};

/// `[METHOD,… ]scheme://host[:port][/path]`, where the host may begin with `*.`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Endpoint {
    /// Upper case. Empty means every method.
    pub methods: Vec<String>,
    pub scheme: Scheme,
    pub host: HostPattern,
    pub port: u16,
    /// A prefix of whole path segments with no slash at its end. Empty means every path.
    pub path: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scheme {
    Http,
    Https,
    Ws,
    Wss,
    Tcp,
    /// TCP, with TLS done by the host.
    Tls,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum HostPattern {
    Exact(Host),
    /// Any name below this domain, but not the domain itself.
    Subdomains(String),
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("`{text}` is not an origin such as https://api.example.com: {problem}")]
pub struct EndpointError {
    text: String,
    problem: String,
}

impl Scheme {
    const ALL: [Self; 6] = [Self::Http, Self::Https, Self::Ws, Self::Wss, Self::Tcp, Self::Tls];

    pub fn name(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Https => "https",
            Self::Ws => "ws",
            Self::Wss => "wss",
            Self::Tcp => "tcp",
            Self::Tls => "tls",
        }
    }

    fn default_port(self) -> Option<u16> {
        match self {
            Self::Http | Self::Ws => Some(80),
            Self::Https | Self::Wss => Some(443),
            Self::Tcp | Self::Tls => None,
        }
    }
}

impl Endpoint {
    /// Every method and path at the origin of `url`.
    pub fn origin(url: &Url) -> Result<Self, EndpointError> {
        let fail = |problem: &str| EndpointError { text: url.origin().ascii_serialization(), problem: problem.into() };
        let scheme = Scheme::ALL.into_iter().find(|scheme| scheme.name() == url.scheme());
        let scheme = scheme.ok_or_else(|| fail("its scheme must be http, https, ws, wss, tcp or tls"))?;
        // Parsed again because `url` normalises hosts only under the schemes that browsers know.
        let host = Host::parse(url.host_str().unwrap_or_default()).map_err(|error| fail(&error.to_string()))?;
        if host.to_string().contains('*') {
            return Err(fail("a wildcard can only come first, as in *.example.com"));
        }
        let port = url.port().or(scheme.default_port()).ok_or_else(|| fail("it needs a port"))?;
        Ok(Self { methods: Vec::new(), scheme, host: HostPattern::Exact(host), port, path: String::new() })
    }

    /// Whether a request is within this pattern. Raw connections have no method.
    pub fn covers(&self, method: Option<&str>, url: &Url) -> bool {
        let Ok(Self { scheme, host: HostPattern::Exact(host), port, .. }) = Self::origin(url) else { return false };
        let host_fits = match (&self.host, &host) {
            (HostPattern::Exact(wanted), _) => *wanted == host,
            (HostPattern::Subdomains(domain), Host::Domain(name)) => {
                name.strip_suffix(domain.as_str()).is_some_and(|below| below.len() > 1 && below.ends_with('.'))
            }
            (HostPattern::Subdomains(_), _) => false,
        };
        let method_fits = self.methods.is_empty() || self.methods.iter().any(|name| Some(name.as_str()) == method);
        scheme == self.scheme && port == self.port && host_fits && method_fits && self.covers_path(url.path())
    }

    fn covers_path(&self, path: &str) -> bool {
        if self.path.is_empty() {
            return true;
        }
        // Some servers decode a path, or drop its `;` parameters, before they resolve `..` in it.
        let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
        let climbs = decoded.split(['/', '\\', ';']).any(|segment| segment == "..");
        !climbs && path.strip_prefix(&self.path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl FromStr for Endpoint {
    type Err = EndpointError;

    fn from_str(text: &str) -> Result<Self, EndpointError> {
        let fail = |problem: &str| EndpointError { text: text.into(), problem: problem.into() };
        let (methods, place) = text.trim().rsplit_once(' ').unwrap_or(("", text.trim()));
        let mut methods: Vec<String> =
            methods.split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_uppercase).collect();
        methods.sort_unstable();
        if !methods.iter().all(|name| name.bytes().all(|byte| byte.is_ascii_alphabetic())) {
            return Err(fail("only methods such as GET,POST can come before it"));
        }
        let (scheme, rest) = place.split_once("://").ok_or_else(|| fail("it has no scheme"))?;
        let wildcard = rest.strip_prefix("*.");
        let url = format!("{scheme}://{}", wildcard.unwrap_or(rest));
        let url = Url::parse(&url).map_err(|error| fail(&error.to_string()))?;
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
            return Err(fail("it cannot have a user, a query or a fragment"));
        }
        let origin = Self::origin(&url).map_err(|error| fail(&error.problem))?;
        let host = match (wildcard, origin.host) {
            (None, host) => host,
            (Some(_), HostPattern::Exact(Host::Domain(name))) if name.trim_end_matches('.').contains('.') => {
                HostPattern::Subdomains(name)
            }
            (Some(_), _) => return Err(fail("a wildcard needs a domain after it, as in *.example.com")),
        };
        let path = url.path().trim_end_matches(['/', '*']).to_owned();
        // `/a/..*` would print as `/a/..`, which reads back as the whole origin.
        let decoded = percent_encoding::percent_decode_str(&path).decode_utf8_lossy();
        if decoded.ends_with("/.") || decoded.ends_with("/..") {
            return Err(fail("its path cannot end in . or .."));
        }
        if origin.scheme.default_port().is_none() && !(path.is_empty() && methods.is_empty()) {
            return Err(fail("a raw connection has no methods or path"));
        }
        Ok(Self { methods, host, path, ..origin })
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(host) => host.fmt(f),
            Self::Subdomains(domain) => write!(f, "*.{domain}"),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.methods.is_empty() {
            write!(f, "{} ", self.methods.join(","))?;
        }
        write!(f, "{}://{}", self.scheme.name(), self.host)?;
        if self.scheme.default_port() != Some(self.port) {
            write!(f, ":{}", self.port)?;
        }
        f.write_str(&self.path)
    }
}

impl TryFrom<String> for Endpoint {
    type Error = EndpointError;

    fn try_from(text: String) -> Result<Self, EndpointError> {
        text.parse()
    }
}

impl From<Endpoint> for String {
    fn from(endpoint: Endpoint) -> Self {
        endpoint.to_string()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn covers(pattern: &str, method: &str, url: &str) -> bool {
        pattern.parse::<Endpoint>().unwrap().covers(Some(method), &url.parse().unwrap())
    }

    #[test]
    fn an_origin_covers_only_its_own_scheme_host_and_port() {
        assert!(covers("https://API.example.com", "PUT", "https://api.example.com:443/a?b"));
        for other in ["http://api.example.com", "https://api.example.com:444", "https://api.example.com.other.test"] {
            assert!(!covers("https://api.example.com", "GET", other), "{other}");
        }
    }

    #[test]
    fn a_wildcard_covers_subdomains_only() {
        assert!(covers("https://*.example.com", "GET", "https://a.b.example.com"));
        assert!(!covers("https://*.example.com", "GET", "https://example.com"));
        assert!(!covers("https://*.example.com", "GET", "https://notexample.com"));
    }

    #[test]
    fn methods_and_whole_segments_narrow_an_origin() {
        let pattern = "get,head https://example.com/v1/";
        assert!(
            covers(pattern, "GET", "https://example.com/v1") && covers(pattern, "HEAD", "https://example.com/v1/a")
        );
        assert!(!covers(pattern, "POST", "https://example.com/v1/a"));
        for path in ["/v10", "/v1/../admin", "/v1/%2e%2e/admin", "/v1/..%2fadmin", "/v1/..;/admin"] {
            assert!(!covers(pattern, "GET", &format!("https://example.com{path}")), "{path}");
        }
    }

    #[test]
    fn unclear_patterns_are_refused() {
        for text in ["example.com", "https://*.com", "https://a.*.com", "ftp://a.b", "tcp://db", "https://u@a.b"] {
            assert!(text.parse::<Endpoint>().is_err(), "{text}");
        }
        assert!("https://a.b/c/..*".parse::<Endpoint>().is_err() && "https://a.b/c/*".parse::<Endpoint>().is_ok());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_pattern_reads_back_as_it_prints(
            text in r"(GET,post )?(https?|wss?|tcp|tls)://(\*\.)?[a-cA]{1,3}\.(com|测试)(:(80|443|8080))?(/[a%.*]{0,3}){0,2}"
        ) {
            if let Ok(endpoint) = text.parse::<Endpoint>() {
                prop_assert_eq!(endpoint.to_string().parse(), Ok(endpoint));
            }
        }
    }
}
