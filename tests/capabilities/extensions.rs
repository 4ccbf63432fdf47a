//! Plugins' HTTP routes, gateway methods, subcommands and services.

use super::*;

#[test]
fn the_host_authenticates_a_route_and_keeps_its_own_credentials() {
    let arena = Arena::new(json!({"routes": [{"path": "/api"}, {"path": "/hook", "public": true}]}), json!({}));
    let (gateway, bearer) = (&arena.gateway, format!("Bearer {}", arena.gateway.token));
    assert_eq!(gateway.send("/plugins/rogue/api", &[], None).status(), 401);
    assert_eq!(gateway.request("/plugins/rogue/apiary", None).status(), 404);

    let headers =
        [("authorization", bearer.as_str()), ("x-copy", &gateway.token), ("cookie", "session=1"), ("x-own", "kept")];
    let response = gateway.send(&format!("/plugins/rogue/api/a?token={}", gateway.token), &headers, None);
    assert_has(response.body(), r#"["GET","/api/a?token="#);
    assert_has(response.body(), r#"["x-own","kept"]"#);
    assert!(!response.body().contains(&gateway.token) && !response.body().contains("session=1"), "{}", response.body());
    assert!(
        response.headers().get("set-cookie").is_none() && response.headers()["content-security-policy"] == "sandbox"
    );

    let webhook =
        |action: Value| gateway.send("/plugins/rogue/hook", &[("host", "tunnel.example")], Some(&action.to_string()));
    assert_eq!(webhook(act("caller")).body(), "agent:main:plugin:rogue false");
    assert!(webhook(act("panic")).status() == 500 && !webhook(act("panic")).body().contains("panicked"));
    arena.home.ok(&["plugins", "revoke", "rogue", "public-route:/hook"]);
    assert_eq!(webhook(act("caller")).status(), 403);
}

#[test]
fn a_route_cannot_answer_without_end() {
    let arena = Arena::new(json!({"routes": [{"path": "/"}], "limits": {"memoryMb": 256}}), json!({}));
    let bulk =
        |mib| arena.gateway.request("/plugins/rogue", Some(&json!({"do": "bulk", "mib": mib}).to_string())).into_body();
    assert_eq!(bulk(2).len(), 2 << 20);
    assert_has(bulk(33), "larger than 32 MiB");
}

#[test]
fn gateway_methods_live_under_the_plugins_own_prefix() {
    let home = Home::with(json!({}));
    home.install_rogue("rogue", json!({"methods": ["run"]})).install_rogue("chat", json!({"methods": ["history"]}));
    let gateway = home.gateway();
    let mut socket = gateway.connect(&[]);
    assert_eq!(socket.call("rogue.run", json!({"do": "say", "text": "hi"})), Ok(json!("hi")));
    assert_has(socket.call("rogue.run", act("panic")).unwrap_err(), "the rogue panicked");
    assert_has(socket.call("rogue.other", json!({})).unwrap_err(), "unknown method");
    assert_eq!(socket.call("chat.history", json!({"sessionKey": "main"})).unwrap()["messages"], json!([]));
}

#[test]
fn a_subcommand_gets_its_arguments_and_cannot_steer_the_terminal() {
    let home = Home::new();
    assert_has(home.fails(&["greet"]), "no plugin adds it");
    home.install_rogue("rogue", json!({"cli": [{"name": "greet"}]}));
    let ran = home.run(&["greet", "--loud", "a b"]);
    assert_eq!(
        (ran.code, ran.stdout.as_str(), ran.stderr.as_str()),
        (Some(2), "greet --loud+a b\n", "\\u{1b}[2Jaside\n")
    );
}

#[test]
fn a_service_is_restarted_after_a_crash_or_a_spin_and_may_wait_for_ever() {
    let on = json!({"crasher": act("trap"), "spinner": act("spin"), "sleeper": {"do": "sleep", "ms": 100_000_000}});
    let manifest = json!({"services": ["crasher", "spinner", "sleeper"], "limits": {"timeoutSeconds": 0.5}});
    let arena = Arena::new(manifest, own_config(json!({"on": on})));
    eventually("a restart", || {
        arena.gateway.log().contains("service crasher failed, and restarts in 2s").then_some(())
    });
    eventually("the budget", || arena.gateway.log().contains("computed for 500ms without once waiting").then_some(()));
    assert_eq!(arena.gateway.call("echo", json!({"text": "hi"})).unwrap(), "hi");
    assert!(!arena.gateway.log().contains("sleeper"));
}

#[test]
fn a_service_runs_only_once_granted() {
    let home = Home::with(json!({}));
    home.put_rogue(".openclaw/extensions/r.wasm", "rogue", json!({"services": ["worker"]}));
    let gateway = home.gateway();
    let started = || gateway.call("rogue", sql("SELECT name FROM seen")).ok().filter(|names| names.contains("worker"));
    assert_eq!(started(), None);
    home.ok(&["plugins", "grant", "rogue", "service:worker"]);
    eventually("the service", started);
}
