//! WebSocket and TCP pass the same checks as HTTP.

use std::time::Duration;

use ::http::HeaderMap;

use super::servers::*;
use super::*;
use crate::Frame;

#[tokio::test]
async fn a_websocket_needs_a_grant_for_its_address() {
    let (server, egress) = (websocket_echo(None).await, egress());
    let url = format!("ws://{SNEAKY}:{}", server.port);
    assert_eq!(needs(egress.websocket(&scope(&["net:*"]), &url, HeaderMap::new()).await), format!("private:{url}"));
    assert_eq!(server.connections(), 0);

    let granted = scope(&[&format!("private:http://{SNEAKY}:{}", server.port)]);
    let mut socket = egress.websocket(&granted, &url, HeaderMap::new()).await.unwrap();
    assert!(tokio::time::timeout(Duration::from_millis(5), socket.receive()).await.is_err());
    assert!(matches!(socket.send(Frame::Binary(vec![0; 17 << 20])).await, Err(NetError::TooLarge { .. })));
    socket.send(Frame::Binary(vec![1, 2])).await.unwrap();
    assert_eq!(socket.receive().await, Ok(Some(Frame::Binary(vec![1, 2]))));
    socket.send(Frame::Text("bye".into())).await.unwrap();
    assert_eq!((socket.receive().await, socket.receive().await), (Ok(None), Ok(None)));
}

#[tokio::test]
async fn a_websocket_gets_its_secrets_and_gives_none_back() {
    let identity = Identity::new(&["127.0.0.1"]);
    let server = websocket_echo(Some(&identity)).await;
    let url = format!("wss://127.0.0.1:{}", server.port);
    let secrets = [Placement::PathPrefix("/bot".into()), Placement::Json("/d/token".into())].map(|at| secret(&url, at));
    let scope = Arc::new(Scope::new(grants(&[&format!("private:{url}")]), secrets.into(), None));
    let headers = HeaderMap::from_iter([(::http::header::HOST, "other.test".parse().unwrap())]);
    let egress = setup("{}", &[("SSL_CERT_FILE", identity.file())]).egress;
    let mut socket = egress.websocket(&scope, &format!("{url}/live"), headers).await.unwrap();
    for (sent, back) in
        [(r#"{"d":{}}"#, r#"{"d":{"token":"[redacted]"}}"#), (r#"{"d": 7}"#, r#"{"d": 7}"#), ("{ }", "{ }")]
    {
        socket.send(Frame::Text(sent.into())).await.unwrap();
        assert_eq!(socket.receive().await, Ok(Some(Frame::Text(back.into()))));
    }
    socket.close().await;
    let seen = server.seen();
    assert!(seen[0].starts_with(&format!("/bot{KEY}/live")) && !seen[0].contains("other.test"));
    assert_eq!(seen[1], format!(r#"{{"d":{{"token":"{KEY}"}}}}"#));
}

#[tokio::test]
async fn a_refused_handshake_gives_its_status_and_is_not_followed() {
    let server = web(|_| redirect(302, "/elsewhere")).await;
    let outcome =
        egress().websocket(&scope(&[&server.grant()]), &server.url().replace("http", "ws"), HeaderMap::new()).await;
    assert!(matches!(outcome, Err(NetError::Handshake { status: 302, .. })) && server.seen().len() == 1);
}

#[tokio::test]
async fn tcp_needs_a_grant_for_its_own_scheme_port_and_address() {
    let identity = Identity::new(&[SNEAKY]);
    let egress = setup("{}", &[("SSL_CERT_FILE", identity.file())]).egress;
    for (scheme, identity) in [("tcp", None), ("tls", Some(&identity))] {
        let (server, tls) = (greeter(identity).await, identity.is_some());
        let place = format!("{scheme}://{SNEAKY}:{}", server.port);
        let connect = async |grant: &str| egress.tcp(&scope(&[grant]), SNEAKY, server.port, tls).await;
        assert_eq!(needs(connect("net:*").await), format!("net:{place}"));
        assert_eq!(needs(connect(&format!("net:{place}")).await), format!("private:{place}"));
        assert_eq!(server.connections(), 0);

        let mut tcp = connect(&format!("private:{place}")).await.unwrap();
        assert_eq!([tcp.read(2).await.unwrap(), tcp.read(usize::MAX).await.unwrap()], [&b"he"[..], b"llo"]);
        tcp.write(b"ping").await.unwrap();
        assert_eq!(tcp.read(9).await.unwrap(), b"ping");
    }
}

#[tokio::test]
async fn a_tcp_host_cannot_smuggle_in_another() {
    let server = greeter(None).await;
    let scope = scope(&[&format!("private:tcp://127.0.0.1:{}", server.port)]);
    for host in ["a@127.0.0.1", &format!("127.0.0.1:{}/", server.port), ""] {
        assert!(matches!(egress().tcp(&scope, host, server.port, false).await, Err(NetError::Invalid(_))), "{host}");
    }
    assert_eq!(server.connections(), 0);
}
