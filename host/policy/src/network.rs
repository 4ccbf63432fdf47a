//! Which addresses may be reached.
//!
//! [`AddressRules::permit`] finds the grant that covers a URL, or the one that is missing. A name says little about
//! where it leads, so the caller must also put each address that it resolves to through [`AddressRules::is_public`],
//! unless the grant is a [`Capability::PrivateNet`] or a [`Capability::PrivateHost`].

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
    Needs(Box<Capability>),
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
            Capability::PrivateHost(host) => {
                let named = url.host_str().is_some_and(|name| name.trim_end_matches('.') == host.as_str());
                (named || host == "*") && matches!(origin.scheme, Scheme::Http | Scheme::Https)
            }
            Capability::Net(endpoint) => !private && covers(endpoint, method, url),
            Capability::AnyPublicOrigin => !private && !matches!(origin.scheme, Scheme::Tcp | Scheme::Tls),
            _ => false,
        };
        match grants.iter().filter(fits).max_by_key(|grant| rank(grant)) {
            Some(Capability::AnyPublicOrigin | Capability::PrivateHost(_)) if self.blocks(url) => Err(Refusal::Blocked),
            Some(grant) => Ok(grant),
            None if private => Err(Refusal::Needs(Capability::PrivateNet(origin).into())),
            None => Err(Refusal::Needs(Capability::Net(origin).into())),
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
    let (Capability::Net(endpoint) | Capability::PrivateNet(endpoint)) = grant else {
        return (matches!(grant, Capability::PrivateHost(_)), 0, 0, false);
    };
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The grant that covers `request`, or `needs` and the one that is missing.
    fn verdict(rules: &AddressRules, grants: &[&str], request: &str) -> String {
        let grants: Vec<Capability> = grants.iter().map(|grant| grant.parse().unwrap()).collect();
        let (method, url) = request.split_once(' ').map_or((None, request), |(method, url)| (Some(method), url));
        match rules.permit(&grants, method, &url.parse().unwrap()) {
            Ok(grant) => grant.to_string(),
            Err(Refusal::Needs(grant)) => format!("needs {grant}"),
            Err(other) => format!("{other:?}"),
        }
    }

    fn permit(grants: &[&str], request: &str) -> String {
        verdict(&AddressRules::default(), grants, request)
    }

    #[test]
    fn the_most_specific_grant_is_the_one_used() {
        let grants =
            ["net:GET https://a.example.com/v1", "net:https://a.example.com", "net:https://*.example.com", "net:*"];
        assert_eq!(permit(&grants, "GET https://a.example.com/v1/x"), grants[0]);
        assert_eq!(permit(&grants, "PUT https://a.example.com/v1/x"), grants[1]);
        assert_eq!(permit(&grants, "GET https://b.example.com"), grants[2]);
        assert_eq!(permit(&grants, "GET http://a.example.com"), grants[3]);
    }

    #[test]
    fn what_is_missing_is_the_origin() {
        assert_eq!(permit(&[], "GET https://u:p@a.example:8443/x?key=1"), "needs net:https://a.example:8443");
    }

    #[test]
    fn a_private_host_needs_a_private_grant_however_it_is_spelt() {
        let hosts = [
            "127.0.0.1",
            "0x7f.1",
            "2130706433",
            "0",
            "[::1]",
            "[::ffff:10.0.0.1]",
            "LocalHost.",
            "a.localhost",
            "nas",
            "db.internal",
        ];
        for host in hosts {
            let (public, private) = (format!("net:http://{host}"), format!("private:http://{host}"));
            let request = format!("GET http://{host}/");
            assert!(permit(&["net:*", &public], &request).starts_with("needs private:"), "{host}");
            assert!(permit(&[&private], &request).starts_with("private:"), "{host}");
        }
    }

    #[test]
    fn a_private_grant_covers_a_public_host_and_wins() {
        let grants = ["private:https://a.example", "net:https://a.example/v1"];
        assert_eq!(permit(&grants, "GET https://a.example/v1"), grants[0]);
    }

    #[test]
    fn any_public_origin_covers_websockets_but_no_raw_connection() {
        assert_eq!(permit(&["net:*"], "GET wss://a.example"), "net:*");
        assert_eq!(permit(&["net:*"], "tls://a.example:443"), "needs net:tls://a.example:443");
        assert_eq!(permit(&["net:tls://a.example:443"], "tcp://a.example:443"), "needs net:tcp://a.example:443");
    }

    #[test]
    fn an_http_grant_covers_a_websocket_at_the_same_place_only() {
        assert_eq!(permit(&["net:https://a.example/v1"], "GET wss://a.example/v1/live"), "net:https://a.example/v1");
        for (grant, request) in [
            ("net:https://a.example/v1", "GET wss://a.example/v2"),
            ("net:https://a.example", "GET ws://a.example:443"),
            ("net:GET https://a.example", "GET wss://a.example"),
            ("net:wss://a.example", "GET https://a.example"),
        ] {
            assert!(permit(&[grant], request).starts_with("needs"), "{grant} {request}");
        }
    }

    #[test]
    fn blocked_hosts_are_left_out_of_any_public_origin() {
        let rules =
            AddressRules { blocked_hosts: vec!["Bad.example.".into(), "*.ads.example".into()], ..Default::default() };
        assert_eq!(verdict(&rules, &["net:*"], "GET https://bad.example./"), "Blocked");
        assert_eq!(verdict(&rules, &["net:*"], "GET https://x.ads.example"), "Blocked");
        assert_eq!(verdict(&rules, &["net:*"], "GET https://ads.example"), "net:*");
    }

    #[test]
    fn each_special_range_has_its_class() {
        let classes = [
            (Class::Public, "1.1.1.1 172.32.0.1 100.128.0.1 198.20.0.1 2606:4700::1 64:ff9b::1.1.1.1 2002:101:101::1"),
            (Class::Loopback, "127.9.9.9 ::1"),
            (Class::Private, "10.0.0.1 172.31.255.255 192.168.1.1 fd12::1 fec0::1"),
            (Class::LinkLocal, "169.254.0.1 fe80::1"),
            (Class::Shared, "100.64.0.1 100.127.255.255"),
            (Class::Multicast, "224.0.0.1 ff02::1"),
            (
                Class::Reserved,
                "0.0.0.0 192.0.2.1 198.19.0.1 255.255.255.255 :: 100::1 2001::1 2001:db8::1 64:ff9b:1::1",
            ),
        ];
        for (class, addresses) in classes {
            addresses.split(' ').for_each(|address| assert_eq!(classify(address.parse().unwrap()), class, "{address}"));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_ipv6_form_makes_a_special_ipv4_address_public(range in 0..SPECIAL_V4.len(), low: u32) {
            let range = SPECIAL_V4[range].0;
            let address = range.network() | (Ipv4Addr::from(low) & range.hostmask());
            let hex = format!("{:x}:{:x}", address.to_bits() >> 16, address.to_bits() & 0xffff);
            for form in "::X ::ffff:X ::ffff:0:X 64:ff9b::X 64:ff9b:1::X 2002:X::1 2001:0:X::1 2600::5efe:X".split(' ') {
                let wrapped = form.replace('X', &hex);
                prop_assert!(!AddressRules::default().is_public(wrapped.parse().unwrap()), "{}", wrapped);
            }
        }

        #[test]
        fn a_fake_ip_setting_opens_its_own_range_alone(
            first in prop_oneof![any::<u16>(), 0xc610..0xc616u16, 0xfb00..0xff00u16],
            rest: u16,
        ) {
            let v4 = IpAddr::from(Ipv4Addr::from(u32::from(first) << 16 | u32::from(rest)));
            let v6 = IpAddr::from([first, 0, 0, 0, 0, 0, 0, rest]);
            let opens = |fake_ipv4, fake_ipv6, address| {
                AddressRules { fake_ipv4, fake_ipv6, ..Default::default() }.is_public(address)
                    != AddressRules::default().is_public(address)
            };
            prop_assert_eq!(opens(true, false, v4), matches!(first, 0xc612 | 0xc613));
            prop_assert_eq!(opens(false, true, v6), matches!(first, 0xfc00..=0xfdff));
            prop_assert!(!opens(false, true, v4) && !opens(true, false, v6));
        }

        #[test]
        fn granting_what_is_missing_allows_the_request(
            url in r"(https?|wss?|tcp|tls)://(localhost|a\.(example|local)|(10|11|127)\.0\.0\.1|\[::[12]\]):(80|443|81)"
        ) {
            let needs = permit(&[], &url);
            let grant = needs.strip_prefix("needs ").unwrap();
            prop_assert_eq!(permit(&[grant], &url), grant);
        }
    }
}
