//! Proxies, including those that alone can resolve names.

use ::http::HeaderMap;

use super::servers::*;
use super::*;
use crate::Frame;
use crate::route::Destination;

const TRUSTED: &str = "{tools: {web: {fetch: {useTrustedEnvProxy: true}}}}";

/// Uses HTTP, WebSocket and TCP at a name that only a proxy knows, under grants for public addresses.
async fn use_every_protocol(egress: &Egress, identity: Option<&Identity>) {
    let (s, raw) = if identity.is_some() { ("s", "tls") } else { ("", "tcp") };
    let (web, echo, greeter) =
        (secure_web(identity, |_| ok("hi")).await, websocket_echo(identity).await, greeter(identity).await);
    let scope = scope(&["net:*", &format!("net:{raw}://far.test:{}", greeter.port)]);
    assert_eq!(get(egress, &scope, &format!("http{s}://far.test:{}", web.port)).await.unwrap(), "hi");
    let mut socket =
        egress.websocket(&scope, &format!("ws{s}://far.test:{}", echo.port), HeaderMap::new()).await.unwrap();
    socket.send(Frame::Text("hi".into())).await.unwrap();
    assert_eq!(socket.receive().await, Ok(Some(Frame::Text("hi".into()))));
    let mut tcp = egress.tcp(&scope, "far.test", greeter.port, identity.is_some()).await.unwrap();
    assert_eq!(tcp.read(9).await.unwrap(), b"hello");
}

#[tokio::test]
async fn a_trusted_proxy_gets_the_name_with_no_local_lookup() {
    let proxy = proxy(None).await;
    let Setup { egress, lookups } = setup(TRUSTED, &[("http_proxy", &format!("me:p%40ss@127.0.0.1:{}", proxy.port))]);
    use_every_protocol(&egress, None).await;
    assert!(lookups.lock().is_empty());
    assert_eq!(
        proxy.seen().iter().filter(|head| head.contains("far.test") && head.contains("Basic bWU6cEBzcw==")).count(),
        3
    );
}

#[tokio::test]
async fn socks_works_alike() {
    let proxy = socks_proxy().await;
    use_every_protocol(&setup(TRUSTED, &[("ALL_PROXY", &format!("socks5://127.0.0.1:{}", proxy.port))]).egress, None)
        .await;
    assert_eq!(proxy.seen(), ["far.test"; 3]);
}

#[tokio::test]
async fn by_default_a_name_that_only_the_proxy_knows_needs_tls() {
    let (proxy, identity, plain) = (proxy(None).await, Identity::new(&["far.test"]), web(|_| ok("hi")).await);
    let egress = setup("{}", &[("ALL_PROXY", &proxy.url()), ("SSL_CERT_FILE", identity.file())]).egress;
    let url = format!("http://far.test:{}", plain.port);
    assert!(matches!(get(&egress, &scope(&["net:*"]), &url).await, Err(NetError::UntrustedProxy { .. })));
    assert_eq!(proxy.connections(), 0);
    assert_eq!(get(&egress, &scope(&[&format!("private:{url}")]), &url).await.unwrap(), "hi");
    use_every_protocol(&egress, Some(&identity)).await;
    assert_eq!(proxy.seen().iter().filter(|head| head.starts_with("CONNECT far.test:")).count(), 3);
}

#[tokio::test]
async fn a_proxy_is_no_way_round_the_rule_for_private_addresses() {
    let (proxy, server) = (proxy(None).await, web(|_| ok("hi")).await);
    for (config, host) in [("{}", SNEAKY), (TRUSTED, "wiki.internal"), (TRUSTED, "127.0.0.1")] {
        let (egress, url) =
            (setup(config, &[("HTTP_PROXY", &proxy.url())]).egress, format!("http://{host}:{}", server.port));
        let before = server.connections();
        let grant = needs(get(&egress, &scope(&["net:*"]), &url).await);
        assert_eq!(server.connections(), before);
        assert_eq!(get(&egress, &scope(&[&grant]), &url).await.unwrap(), "hi");
    }
    assert_eq!(proxy.connections(), 2, "loopback goes direct");
}

#[tokio::test]
async fn the_proxys_authority_vouches_for_the_proxy_alone() {
    let identity = Identity::new(&["127.0.0.1", "far.test"]);
    let proxy = proxy(Some(&identity)).await;
    let config =
        format!("{{proxy: {{proxyUrl: 'https://127.0.0.1:{}', tls: {{caFile: '{}'}}}}}}", proxy.port, identity.file());
    let egress = setup(&config, &[("NO_PROXY", "*")]).egress;
    use_every_protocol(&egress, None).await;
    let server = secure_web(Some(&identity), |_| ok("hi")).await;
    let refused = get(&egress, &scope(&["net:*"]), &format!("https://far.test:{}", server.port)).await;
    assert!(refused.unwrap_err().to_string().contains("certificate") && server.seen().is_empty());
}

#[tokio::test]
async fn loopback_follows_its_mode() {
    let server = web(|_| ok("hi")).await;
    for (mode, reached, proxied) in [("gateway-only", true, 0), ("proxy", true, 1), ("block", false, 0)] {
        let proxy = proxy(None).await;
        let egress =
            setup(&format!("{{proxy: {{loopbackMode: '{mode}'}}}}"), &[("OPENCLAW_PROXY_URL", &proxy.url())]).egress;
        let outcome = get(&egress, &scope(&[&server.grant()]), &server.url()).await;
        assert_eq!((outcome.is_ok(), proxy.connections()), (reached, proxied), "{mode}");
    }
}

#[tokio::test]
async fn a_proxy_that_fails_is_named_without_its_password_and_never_bypassed() {
    let (server, refuser) = (web(|_| ok("hi")).await, web(|_| with(407, &[], "")).await);
    let grant = scope(&[&format!("private:tcp://{SNEAKY}:{}", server.port)]);
    for (proxy, named) in
        [(refuser.url().replace("//", "//me:hunter2@"), "407"), ("ftp://me:hunter2@a".into(), "ALL_PROXY")]
    {
        let egress = setup("{}", &[("ALL_PROXY", &proxy)]).egress;
        let error = egress.tcp(&grant, SNEAKY, server.port, false).await.err().unwrap().to_string();
        assert!(error.contains(named) && !error.contains("hunter2"), "{error}");
    }
    assert_eq!(server.connections(), 0);
    assert!(
        settings("{proxy: {proxyUrl: 'ftp://a'}}", &[]).is_err() && settings("{proxy: {enabled: true}}", &[]).is_err()
    );
    assert!(settings("{proxy: {proxyUrl: 'ftp://a', enabled: false}}", &[]).is_ok());
}

#[test]
fn no_proxy_is_read_as_people_write_it() {
    let list = "A.test, .b.test,*.c.test d.test:8443,10.0.0.0/8,fd12::1,[fd12::2]:443";
    let direct = |list, url: &str| {
        let proxies = settings("{}", &[("HTTPS_PROXY", "proxy.test:3128"), ("no_proxy", list)]).unwrap().proxies;
        proxies.choose(&Destination::of(&format!("https://{url}").parse().unwrap()).unwrap()).unwrap().is_none()
    };
    for host in ["a.test.", "x.a.test", "b.test", "x.c.test", "d.test:8443", "10.1.2.3", "[fd12::1]", "[fd12::2]"] {
        assert!(direct(list, host), "{host}");
    }
    for host in ["nota.test", "d.test", "11.1.2.3", "[fd12::3]"] {
        assert!(!direct(list, host) && direct("*", host), "{host}");
    }
}
