//! Clients that guess, repeat themselves or stop reading, beside one that does not.

use std::net::TcpStream;

use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use super::*;

/// The status for `token`, as if a proxy on this machine had passed it on from `address`.
fn http_login(gateway: &Gateway, address: &str, token: &str) -> u16 {
    let headers = [("x-forwarded-for", address), ("authorization", &format!("Bearer {token}"))];
    let response = gateway.send("/v1/models", &headers, None);
    assert_eq!(response.headers().contains_key("retry-after"), response.status() == 429);
    response.status().as_u16()
}

fn frame(method: &str, params: Value) -> Message {
    Message::text(json!({"type": "req", "id": "1", "method": method, "params": params}).to_string())
}

/// A connection that offers a canvas, and the answer to its `connect`.
fn connect_from(gateway: &Gateway, address: &str, token: &str) -> (WebSocket<TcpStream>, Value) {
    let mut request = format!("ws://{}", gateway.address).into_client_request().unwrap();
    request.headers_mut().insert("x-forwarded-for", address.parse().unwrap());
    let (mut socket, _) = tungstenite::client(request, TcpStream::connect(&gateway.address).unwrap()).unwrap();
    let mut params = gateway.connect_params(&["canvas", "tool-events"]);
    params["auth"]["token"] = token.into();
    socket.read().unwrap();
    socket.send(frame("connect", params)).unwrap();
    let answer = serde_json::from_str(socket.read().unwrap().to_text().unwrap()).unwrap();
    (socket, answer)
}

/// The code of the refusal, or null.
fn socket_login(gateway: &Gateway, address: &str, token: &str) -> Value {
    connect_from(gateway, address, token).1["error"]["details"]["code"].take()
}

#[test]
fn wrong_tokens_lock_out_their_own_address_and_never_the_operator() {
    let mut home = Home::with(json!({"gateway": {"auth": {"rateLimit": {"maxAttempts": 3, "windowMs": 600_000}}}}));
    let gateway = home.gateway();
    let (stranger, operator, right) = ("192.0.2.1", "192.0.2.2", &*gateway.token);
    // What a client wrote before the proxy added its own part counts for nothing.
    assert_eq!(http_login(&gateway, &format!("{operator}, {stranger}"), "a"), 401);
    assert_eq!(socket_login(&gateway, stranger, "b"), "AUTH_TOKEN_MISMATCH");
    assert_eq!([right, "c", "d", right].map(|token| http_login(&gateway, stranger, token)), [200, 401, 429, 429]);
    assert_eq!(["e", right].map(|token| socket_login(&gateway, stranger, token)), ["AUTH_RATE_LIMITED"; 2]);
    assert_eq!(gateway.send("/healthz", &[("x-forwarded-for", stranger)], None).status(), 200);

    assert_eq!(["", "", "", "", right].map(|token| http_login(&gateway, operator, token)), [401, 401, 401, 401, 200]);
    assert_eq!(socket_login(&gateway, operator, right), Value::Null);
    assert_eq!(["a", "b", "c", "d", right].map(|token| http_login(&gateway, "127.0.0.1", token))[3..], [401, 200]);
    assert_eq!([1, 2, 3, 4].map(|host| http_login(&gateway, &format!("2001:db8::{host}"), "a"))[3], 429);

    // Now everybody shares one address, and the operator still gets in with a token that cannot be guessed.
    let (mut socket, long) = (gateway.connect(&[]), "0123456789abcdef".repeat(2));
    home.configure(json!({"gateway": {"auth": {"token": long, "rateLimit": {"exemptLoopback": false}}}}));
    socket.call("plugins.reload", json!({})).unwrap();
    assert_eq!([5, 6, 7, 8].map(|host| http_login(&gateway, &format!("192.0.2.{host}"), "a"))[3], 429);
    assert_eq!((http_login(&gateway, stranger, &long), socket_login(&gateway, stranger, &long)), (200, Value::Null));
    home.configure(json!({"gateway": {"trustedProxies": ["127.0.0.0/8"]}}));
    socket.call("plugins.reload", json!({})).unwrap();
    assert_eq!(http_login(&gateway, "192.0.2.9", "a"), 401);
}

#[test]
fn nothing_beyond_this_machine_goes_without_auth_or_unencrypted_unasked() {
    // No machine has this address, so nothing would listen even if the refusal failed.
    let mut home =
        Home::with(json!({"gateway": {"bind": "custom", "customBindHost": "192.0.2.1", "auth": {"mode": "none"}}}));
    assert_has(home.fails(&["gateway", "run", "--port", "0"]), "refuses to listen on 192.0.2.1 without auth");
    home.configure(json!({"gateway": {"tls": {"enabled": true}}}));
    let gateway = home.gateway();
    assert!(gateway.address.starts_with("127.0.0.1:"));
    assert_eq!(gateway.send("/v1/models", &[], None).status(), 401);
}

#[test]
fn a_call_that_is_sent_again_with_its_key_runs_once_even_if_the_first_sender_hung_up() {
    let home = Home::with(json!({"tools": {"exec": {"host": "gateway", "security": "full", "ask": "off"}}}));
    let gateway = home.gateway();
    let command = "echo ran >> runs; until [ -e go ]; do sleep 0.02; done; wc -l < runs";
    let call = |key: &str, command: &str| json!({"name": "exec", "args": {"command": command}, "idempotencyKey": key});
    let (mut first, mut second) = (gateway.connect(&[]), gateway.connect(&[]));
    first.send("tools.invoke", call("k", command));
    eventually("the command to start", || home.workspace.join("runs").exists().then_some(()));
    drop(first);
    let again = second.send("tools.invoke", call("k", command));
    assert_has(second.call("tools.invoke", call("k", "true")).unwrap(), "used for another call");
    home.write(home.workspace.join("go"), "");
    assert_eq!(second.response(&again).unwrap()["output"]["content"][0]["text"], "1");
    let over_http = |key| gateway.post("/tools/invoke", call(key, command)).1["result"]["content"][0]["text"].take();
    assert_eq!(["k", "other"].map(over_http), ["1", "2"]);
}

#[test]
fn a_client_that_stops_reading_holds_up_nobody_and_is_cut_off() {
    let (model, mut home) = (Model::start(|_| Says::text("hello")), Home::new());
    let gateway = home.use_model(&model).gateway();
    let (mut reader, (mut stalled, _)) = (gateway.connect(&[]), connect_from(&gateway, "127.0.0.1", &gateway.token));
    home.write(home.workspace.join("long"), ("x".repeat(99) + "\n").repeat(400));
    let read = json!({"name": "read", "args": {"path": "long"}, "idempotencyKey": "k"});
    let size = reader.call("tools.invoke", read.clone()).unwrap().to_string().len();
    // Its own sends fail once it has been cut off.
    let mut ask_for =
        |bytes: usize| (0..bytes / size).all(|_| stalled.send(frame("tools.invoke", read.clone())).is_ok());
    let is_connected = |reader: &mut Socket| reader.call("node.list", json!({})).unwrap()["nodes"] != json!([]);

    // More than the kernel holds for a socket, so the turn's events have to queue behind it.
    assert!(ask_for(12 << 20));
    reader.call("chat.send", json!({"message": "hi"})).unwrap();
    assert_has(reader.frame(|frame| frame["payload"]["state"] == "final"), "hello");
    assert!(is_connected(&mut reader));

    ask_for(64 << 20);
    eventually("it to be cut off", || (!is_connected(&mut reader)).then_some(()));
    assert_eq!(gateway.turn("hi"), Ok("hello".into()));
}
