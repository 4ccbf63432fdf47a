//! Which gateways a node reaches without TLS. Whoever can pose as its gateway can send it commands.

use url::{Host, Url};

/// Whether `url` is plainly on this machine, on its own network or on a private overlay.
pub fn may_go_unencrypted(url: &str) -> bool {
    match Url::parse(url).ok().as_ref().and_then(Url::host) {
        Some(Host::Ipv4(ip)) => {
            ip.is_loopback() || ip.is_private() || ip.is_link_local() || matches!(ip.octets(), [100, 64..128, ..])
        }
        Some(Host::Ipv6(ip)) => ip.is_loopback() || ip.is_unique_local() || ip.is_unicast_link_local(),
        Some(Host::Domain(name)) => {
            name.rsplit_once('.').is_none_or(|(_, last)| ["local", "lan", "internal", "localhost"].contains(&last))
        }
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_nearby_hosts_go_without_tls() {
        let goes = |host: &str| may_go_unencrypted(&format!("ws://{host}:1"));
        assert!(
            ["localhost", "127.0.0.1", "10.0.0.2", "100.64.0.1", "[fd00::1]", "nas", "Mac.LOCAL"].into_iter().all(goes)
        );
        assert!(
            !["192.0.2.1", "100.128.0.1", "[2001:db8::1]", "example.com", "a.local.example", ""].into_iter().any(goes)
        );
    }
}
