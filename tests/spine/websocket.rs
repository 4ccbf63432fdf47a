//! Protocol 4.

use super::*;

#[test]
fn each_mistake_in_the_handshake_has_its_error_and_close_code() {
    let home = Home::new();
    let gateway = home.gateway();
    let mistakes = [
        ("connect", "/auth/token", json!("wrong"), "AUTH_TOKEN_MISMATCH", 1008),
        ("connect", "/maxProtocol", json!(3), "PROTOCOL_MISMATCH", 1002),
        ("connect", "/client/id", json!("mystery"), "INVALID_PARAMS", 1008),
        ("health", "/role", json!("operator"), "CONNECT_REQUIRED", 1008),
    ];
    for (method, field, value, code, close) in mistakes {
        let (mut socket, mut params) = (gateway.open(), gateway.connect_params(&[]));
        *params.pointer_mut(field).unwrap() = value;
        let error = socket.call(method, params).unwrap_err();
        assert_eq!(
            (&error["code"], &error["details"]["code"], socket.close_code()),
            (&json!("INVALID_REQUEST"), &json!(code), close)
        );
    }
}

#[test]
fn scopes_bound_a_connection_and_a_bad_request_leaves_it_open() {
    let home = Home::new();
    let gateway = home.gateway();
    let (mut socket, mut params) = (gateway.open(), gateway.connect_params(&[]));
    params["scopes"] = json!(["operator.read"]);
    let hello = socket.call("connect", params).unwrap();
    assert_eq!((&hello["type"], &hello["protocol"]), (&json!("hello-ok"), &json!(4)));
    assert_eq!(
        socket.call("tools.invoke", json!({"name": "ls"})).unwrap_err()["details"]["missingScope"],
        "operator.write"
    );
    assert_eq!(socket.call("nonesuch", json!({})).unwrap_err()["code"], "INVALID_REQUEST");
    assert_has(socket.call("chat.history", json!({"sesionKey": "main"})).unwrap_err(), "sesionKey");
    assert_eq!(socket.call("health", json!({})).unwrap()["defaultAgentId"], "main");
    assert_eq!(socket.call("status", json!({})).unwrap()["pid"], gateway.process.id());
}

#[test]
fn a_turn_is_acknowledged_then_told_as_events_and_never_run_twice() {
    let (home, model) = scripted([echo("hi")]);
    let gateway = home.gateway();
    let mut socket = gateway.connect(&["tool-events"]);
    socket.send("chat.send", json!({"sessionKey": "agent:main:main", "message": "go", "idempotencyKey": "r1"}));
    assert_eq!(socket.frame(|frame| frame["event"] != "tick")["payload"], json!({"runId": "r1", "status": "started"}));
    assert_eq!(ending(&mut socket, "r1")["message"]["content"][0]["text"], "done: hi");
    let mut step = || {
        let event = socket.event("agent");
        format!(
            "{} {}",
            event["stream"].as_str().unwrap(),
            event["data"]["phase"].as_str().or(event["data"]["text"].as_str()).unwrap()
        )
    };
    let expected =
        ["lifecycle start", "tool start", "tool result", "assistant done: ", "assistant done: hi", "lifecycle end"];
    assert_eq!(expected.map(|_| step()), expected);

    assert_eq!(socket.call("agent.wait", json!({"runId": "r1"})).unwrap()["status"], "ok");
    assert_eq!((send(&mut socket, "r1", "go")["status"].take(), model.requests().len()), (json!("ok"), 2));
    let listed = socket.call("sessions.list", json!({})).unwrap();
    assert_eq!(
        (&listed["sessions"][0]["key"], &listed["sessions"][0]["totalTokens"]),
        (&json!("agent:main:main"), &json!(30))
    );
}

#[test]
fn the_agent_method_answers_twice() {
    let (home, _model) = scripted([Says::text("hello")]);
    let gateway = home.gateway();
    let mut socket = gateway.connect(&[]);
    let id = socket.send(
        "agent",
        json!({"message": "hi", "agentId": "main", "deliver": false, "timeout": 600, "idempotencyKey": "r"}),
    );
    assert_eq!(socket.response(&id).unwrap()["status"], "accepted");
    assert_eq!(socket.response(&id).unwrap()["result"]["payloads"][0]["text"], "hello");
}

#[test]
fn tools_are_listed_and_invoked() {
    let home = Home::with(json!({"tools": {"deny": ["write"]}}));
    let gateway = home.install(plugins::echo()).gateway();
    let mut socket = gateway.connect(&[]);
    let mut lists =
        |method, tool: &str| socket.call(method, json!({})).unwrap().to_string().contains(&format!(r#""id":"{tool}""#));
    assert!(lists("tools.catalog", "write") && lists("tools.effective", "echo") && !lists("tools.effective", "write"));
    let answer = socket.call("tools.invoke", json!({"name": "echo", "args": {"text": "hi"}})).unwrap();
    assert_eq!((&answer["output"]["content"][0]["text"], &answer["source"]), (&json!("hi"), &json!("plugin")));
    assert_eq!(socket.call("tools.invoke", json!({"name": "nope"})).unwrap()["error"]["code"], "not_found");
}
