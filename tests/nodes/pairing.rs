//! How a node gets in, and how it is put out.

use super::*;

#[test]
fn a_node_needs_the_token_and_the_operator_once_and_then_only_its_key() {
    let (mut hub, machine) = (hub(), Home::with(exec_settings("full", "off")));
    let gateway = hub.gateway();
    start_node(&machine, &gateway, "build", "").fails_with("needs the gateway's token");
    start_node(&machine, &gateway, "build", "wrong").fails_with("wrong token");
    assert_has(gateway.call("nodes", json!({"action": "status"})).unwrap_err(), "no node is paired");

    let mut operator = gateway.connect(&[]);
    let mut first = start_node(&machine, &gateway, "build\x1b[2J", &gateway.token);
    let (id, request) = (first.says("this node's id is "), first.request());
    assert_eq!(operator.event("node.pair.requested")["nodeId"], id);
    let listed = hub.ok(&["nodes", "pending"]);
    assert!(listed.contains(&request) && listed.contains(&id[..12]) && !listed.contains('\x1b'), "{listed}");
    let which = json!({"nodeId": id, "command": "system.which", "params": {"bins": ["sh", "nonesuch"]}});
    assert_eq!(operator.call("node.invoke", which.clone()).unwrap_err()["code"], "UNAVAILABLE");
    assert_has(gateway.call("exec", json!({"command": "true", "node": id})).unwrap_err(), "not paired yet");
    hub.ok(&["nodes", "reject", &request]);
    first.fails_with("has rejected this node");

    let mut second = start_node(&machine, &gateway, "build", &gateway.token);
    assert_has(hub.fails(&["nodes", "approve", &request]), "no request is called");
    assert_eq!(hub.ok(&["nodes", "approve", &second.request()]), "Paired build\n");
    assert_eq!(operator.call("node.invoke", which).unwrap()["payload"], json!({"bins": {"sh": "/usr/bin/sh"}}));

    // The name is part of what was approved, so a node cannot take another's.
    let mut third = start_node(&machine, &gateway, "production", "");
    second.fails_with("connected in its place");
    assert_has(hub.ok(&["nodes", "describe", "--node", "BUILD"]), "build: connected");
    assert_has(hub.fails(&["nodes", "describe", "--node", "production"]), "no node is called production");

    let port = gateway.address.rsplit_once(':').unwrap().1.parse::<u16>().unwrap();
    drop(gateway);
    third.says("trying again");
    assert_has(hub.ok(&["nodes", "list"]), "offline");
    hub.configure(json!({"gateway": {"port": port}}));
    let mut restarted = Daemon::start(&hub, &mut hub.command(&["gateway", "run"]));
    restarted.says("has connected");
    assert_eq!(hub.call("exec", json!({"command": "echo back"})), Ok("back".into()));
}

#[test]
fn removing_a_node_ends_its_commands_and_its_key_opens_nothing_more() {
    let (hub, machine) = (hub(), Home::with(exec_settings("full", "off")));
    let gateway = hub.gateway();
    let (node, sleeper) = (paired_node(&machine, &gateway, "build"), Sleeper::new(&machine));
    std::thread::scope(|scope| {
        let running = scope.spawn(|| sh(&gateway, &sleeper.command()));
        sleeper.started();
        assert_eq!(hub.ok(&["nodes", "remove", "--node", "build"]), "Removed build\n");
        assert_has(sh(&gateway, "true").unwrap_err(), "no node is connected");
        assert_has(running.join().unwrap().unwrap_err(), "was disconnected");
    });
    sleeper.ends();
    node.fails_with("has removed this node");
    start_node(&machine, &gateway, "build", "").fails_with("needs the gateway's token");
    assert_eq!(hub.json(&["nodes", "list", "--json"])["nodes"], json!([]));
}

#[test]
fn a_node_that_offers_more_keeps_what_it_had_until_the_operator_agrees_which_a_model_cannot_do_for_them() {
    let (hub, mut machine) = (hub(), Home::with(json!({"browser": {"enabled": false}})));
    let gateway = hub.gateway();
    drop(paired_node(&machine, &gateway, "kiosk"));
    machine.configure(json!({"browser": {"enabled": true}}));
    let mut node = start_node(&machine, &gateway, "kiosk", "");
    let approve = json!({"action": "approve", "requestId": node.request()});
    let described = || gateway.call("nodes", json!({"action": "describe", "node": "kiosk"})).unwrap();
    assert!(described().contains("system.run") && !described().contains("canvas"));

    assert_has(gateway.call("nodes", approve.clone()).unwrap_err(), "nobody is there");
    let mut operator = gateway.connect(&["exec-approvals"]);
    let call = operator.send("tools.invoke", json!({"name": "nodes", "args": approve}));
    let asked = operator.event("plugin.approval.requested");
    assert_has(&asked["request"], "canvas.eval");
    operator.call("plugin.approval.resolve", json!({"id": asked["id"], "decision": "allow-once"})).unwrap();
    assert_eq!(operator.response(&call).unwrap()["ok"], true);
    assert_has(described(), "canvas.eval");
}

/// Node's own Ed25519 stands in for another implementation of the wire format.
#[test]
#[ignore = "needs node"]
fn another_program_can_be_a_node_and_gets_no_rights_by_asking() {
    const SIGN: &str = r#"
        const crypto = require("crypto"), [token, nonce] = process.argv.slice(1);
        const {publicKey, privateKey} = crypto.generateKeyPairSync("ed25519"), key = publicKey.export({format: "jwk"}).x;
        const id = crypto.createHash("sha256").update(key, "base64url").digest("hex");
        const text = `v3|${id}|node-host|node|node|operator.admin|7|${token}|${nonce}|ios|iphone`;
        const signature = crypto.sign(null, Buffer.from(text), privateKey).toString("base64url");
        console.log(JSON.stringify({id, publicKey: key, signature, signedAt: 7, nonce}));"#;
    let hub = Home::with(json!({"gateway": {"nodes": {"commands": {"allow": ["location.get"]}}}}));
    let gateway = hub.gateway();
    let mut node = gateway.open();
    let device = Command::new("node").args(["-e", SIGN, &gateway.token, &node.nonce]).output().unwrap().stdout;
    let mut connect = gateway.connect_params(&["canvas"]);
    connect["client"] = json!({"id": "node-host", "mode": "node", "platform": "iOS", "deviceFamily": "iPhone"});
    (connect["role"], connect["device"]) = (json!("node"), serde_json::from_slice(&device).unwrap());
    connect["commands"] = json!(["location.get", "camera.snap"]);
    assert!(node.call("connect", connect.clone()).unwrap()["auth"]["deviceToken"].is_string());
    let replayed = gateway.open().call("connect", connect).unwrap_err();
    assert_eq!(replayed["details"]["code"], "DEVICE_AUTH_NONCE_MISMATCH");

    let request = json!({"requestId": node.event("node.pair.requested")["requestId"]});
    assert_eq!(node.call("node.pair.approve", request.clone()).unwrap_err()["code"], "FORBIDDEN");
    let mut operator = gateway.connect(&[]);
    operator.call("node.pair.approve", request).unwrap();
    assert_eq!(node.call("health", json!({})).unwrap_err()["code"], "FORBIDDEN");
    assert_has(operator.call("node.invoke", json!({"command": "camera.snap"})).unwrap_err(), "commands.allow");
    let call = operator.send("node.invoke", json!({"command": "location.get", "params": {"maxAgeMs": 5}}));
    let asked = node.event("node.invoke.request");
    assert_eq!(asked["paramsJSON"], r#"{"maxAgeMs":5}"#);
    node.call("node.invoke.result", json!({"id": asked["id"], "ok": true, "payloadJSON": r#"{"lat":1}"#})).unwrap();
    assert_eq!(operator.response(&call).unwrap()["payload"], json!({"lat": 1}));
}
