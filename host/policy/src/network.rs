//! Which addresses may be reached.
//!
//! [`AddressRules::permit`] finds the grant that covers a URL, or the one that is missing. A name says little about
//! where it leads, so the caller must also put each address that it resolves to through [`AddressRules::is_public`],
//! unless the grant is a [`Capability::PrivateNet`].

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};
use openclaw_api::{Capability, Endpoint, EndpointError, HostPattern, Scheme};
use url::{Host, Url};

/// What the operator has said about addresses, for every plugin alike.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct AddressRules {
    /// Counts 198.18.0.0/15 as public, for a proxy that hands out stand-in addresses from there.
    pub fake_ipv4: bool,
    /// The same for fc00::/7.
    pub fake_ipv6: bool,
    /// Hosts that "any public origin" leaves out. `*.example.com` is the names below that domain.
    pub blocked_hosts: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Refusal {
    /// Granting this would allow it.
    Needs(Capability),
    /// The host is one of [`AddressRules::blocked_hosts`].
    Blocked,
    /// No grant could name this URL.
    Invalid(EndpointError),
}

impl AddressRules {
    /// The grant that covers a request. Raw connections have no method.
    ///
    /// A private grant wins, because the address may turn out to need it. After that the most specific one does.
    pub fn permit<'a>(
        &self,
        grants: &'a [Capability],
        method: Option<&str>,
        url: &Url,
    ) -> Result<&'a Capability, Refusal> {
        let origin = Endpoint::origin(url).map_err(Refusal::Invalid)?;
        let private = matches!(&origin.host, HostPattern::Exact(host) if self.is_private_host(host));
        let fits = |grant: &&Capability| match grant {
            Capability::PrivateNet(endpoint) => covers(endpoint, method, url),
            Capability::Net(endpoint) => !private && covers(endpoint, method, url),
            Capability::AnyPublicOrigin => !private && !matches!(origin.scheme, Scheme::Tcp | Scheme::Tls),
            _ => false,
        };
        match grants.iter().filter(fits).max_by_key(|grant| rank(grant)) {
            Some(Capability::AnyPublicOrigin) if self.blocks(url) => Err(Refusal::Blocked),
            Some(grant) => Ok(grant),
            None if private => Err(Refusal::Needs(Capability::PrivateNet(origin))),
            None => Err(Refusal::Needs(Capability::Net(origin))),
        }
    }

    /// Whether a grant that is not private may connect to `address`.
    pub fn is_public(&self, address: IpAddr) -> bool {
        let fake = match address.to_canonical() {
            IpAddr::V4(address) => self.fake_ipv4 && BENCHMARK.contains(&address),
            IpAddr::V6(address) => self.fake_ipv6 && UNIQUE_LOCAL.contains(&address) && !is_metadata(address),
        };
        fake || classify(address) == Class::Public
    }

    /// Whether a host is known to be private before any lookup.
    pub fn is_private_host(&self, host: &Host) -> bool {
        match host {
            Host::Ipv4(address) => !self.is_public((*address).into()),
            Host::Ipv6(address) => !self.is_public((*address).into()),
            Host::Domain(name) => {
                let name = name.trim_end_matches('.');
                !name.contains('.') || PRIVATE_DOMAINS.iter().any(|domain| is_below(name, domain))
            }
        }
    }

    fn blocks(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        self.blocked_hosts.iter().any(|pattern| {
            let pattern = pattern.trim().trim_end_matches('.');
            let (name, wildcard) = pattern.strip_prefix("*.").map_or((pattern, false), |domain| (domain, true));
            let name = Host::parse(name).map_or_else(|_| name.to_owned(), |host| host.to_string());
            if wildcard { is_below(host, &name) } else { host == name }
        })
    }
}

/// Like [`Endpoint::covers`], except that an HTTP endpoint also covers a WebSocket at the same place.
/// One that is narrowed to some methods does not, because a socket carries anything.
pub fn covers(endpoint: &Endpoint, method: Option<&str>, url: &Url) -> bool {
    match (endpoint.scheme, url.scheme()) {
        (Scheme::Http, "ws") => Endpoint { scheme: Scheme::Ws, ..endpoint.clone() }.covers(None, url),
        (Scheme::Https, "wss") => Endpoint { scheme: Scheme::Wss, ..endpoint.clone() }.covers(None, url),
        _ => endpoint.covers(method, url),
    }
}

/// Whether `host` means this machine, by its address or by a name that is reserved for that.
pub fn is_loopback(host: &Host) -> bool {
    match host {
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.to_canonical().is_loopback(),
        Host::Domain(name) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
    }
}

/// Whether `name` is a subdomain of `domain`, and not that domain itself.
pub fn is_below(name: &str, domain: &str) -> bool {
    name.strip_suffix(domain).is_some_and(|below| below.ends_with('.'))
}

fn rank(grant: &Capability) -> (bool, usize, usize, bool) {
    let (Capability::Net(endpoint) | Capability::PrivateNet(endpoint)) = grant else { return Default::default() };
    let host = match &endpoint.host {
        HostPattern::Exact(_) => usize::MAX,
        HostPattern::Subdomains(domain) => domain.len(),
    };
    (matches!(grant, Capability::PrivateNet(_)), host, endpoint.path.len(), !endpoint.methods.is_empty())
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Public,
    Loopback,
    Private,
    LinkLocal,
    /// Carrier-grade NAT, which overlay networks also use.
    Shared,
    Multicast,
    Reserved,
}

/// Domains that the public DNS does not have.
const PRIVATE_DOMAINS: [&str; 8] =
    ["localhost", "localdomain", "local", "internal", "home.arpa", "lan", "home", "corp"];

const BENCHMARK: Ipv4Net = v4([198, 18, 0, 0], 15);
const UNIQUE_LOCAL: Ipv6Net = v6([0xfc00, 0], 7);
const GLOBAL_UNICAST: Ipv6Net = v6([0x2000, 0], 3);

/// From IANA's registries of special-purpose addresses.
const SPECIAL_V4: [(Ipv4Net, Class); 15] = [
    (v4([0, 0, 0, 0], 8), Class::Reserved),
    (v4([10, 0, 0, 0], 8), Class::Private),
    (v4([100, 64, 0, 0], 10), Class::Shared),
    (v4([127, 0, 0, 0], 8), Class::Loopback),
    (v4([169, 254, 0, 0], 16), Class::LinkLocal),
    (v4([172, 16, 0, 0], 12), Class::Private),
    (v4([192, 0, 0, 0], 24), Class::Reserved),
    (v4([192, 0, 2, 0], 24), Class::Reserved),
    (v4([192, 88, 99, 0], 24), Class::Reserved),
    (v4([192, 168, 0, 0], 16), Class::Private),
    (BENCHMARK, Class::Reserved),
    (v4([198, 51, 100, 0], 24), Class::Reserved),
    (v4([203, 0, 113, 0], 24), Class::Reserved),
    (v4([224, 0, 0, 0], 4), Class::Multicast),
    (v4([240, 0, 0, 0], 4), Class::Reserved),
];

const SPECIAL_V6: [(Ipv6Net, Class); 7] = [
    // Includes Teredo, whose addresses lead to whatever lies behind a NAT.
    (v6([0x2001, 0], 23), Class::Reserved),
    (v6([0x2001, 0xdb8], 32), Class::Reserved),
    (v6([0x3fff, 0], 20), Class::Reserved),
    (UNIQUE_LOCAL, Class::Private),
    (v6([0xfe80, 0], 10), Class::LinkLocal),
    (v6([0xfec0, 0], 10), Class::Private),
    (v6([0xff00, 0], 8), Class::Multicast),
];

const fn v4(octets: [u8; 4], prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::from_octets(octets), prefix)
}

const fn v6([first, second]: [u16; 2], prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(first, second, 0, 0, 0, 0, 0, 0), prefix)
}

pub fn classify(address: IpAddr) -> Class {
    match address {
        IpAddr::V4(address) => {
            SPECIAL_V4.iter().find(|(range, _)| range.contains(&address)).map_or(Class::Public, |(_, class)| *class)
        }
        IpAddr::V6(address) => classify_v6(address),
    }
}

fn classify_v6(address: Ipv6Addr) -> Class {
    let inner = |high: u16, low: u16| classify(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into());
    if let Some((_, class)) = SPECIAL_V6.iter().find(|(range, _)| range.contains(&address)) {
        return *class;
    }
    match address.segments() {
        _ if address.is_loopback() => Class::Loopback,
        // Mapped, and NAT64.
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] => inner(high, low),
        // Includes the compatible and translated forms, and NAT64 for local use.
        _ if !GLOBAL_UNICAST.contains(&address) => Class::Reserved,
        // ISATAP, which may itself be inside 6to4.
        [_, _, _, _, 0 | 0x200, 0x5efe, high, low] if inner(high, low) != Class::Public => inner(high, low),
        // 6to4.
        [0x2002, high, low, ..] => inner(high, low),
        _ => Class::Public,
    }
}

/// Clouds hand out credentials at these unique local prefixes, which no fake-IP proxy uses.
fn is_metadata(address: Ipv6Addr) -> bool {
    matches!(address.segments(), [0xfd00, 0xec2, ..] | [0xfd20, 0xce, ..])
}
