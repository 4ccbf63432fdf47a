//! Every way out needs a grant, and a refused server sees nothing.

use axum::extract::WebSocketUpgrade;

use super::*;

fn hello() -> Server {
    Server::start(|_| Answer::new(200, "hello"))
}

#[test]
fn an_origin_is_refused_until_granted_and_again_once_revoked() {
    let (server, arena) = (hello(), Arena::new(json!({}), json!({})));
    let grant = format!("private:{}", server.url());
    arena.stopped(fetch(server.url()), &format!("run: openclaw plugins grant rogue {grant}"));
    assert!(server.seen().is_empty());
    assert_has(arena.allowed_once_granted(fetch(server.url()), &grant), "hello");
    arena.home.ok(&["plugins", "revoke", "rogue", &grant]);
    arena.stopped(fetch(server.url()), &grant);
    assert_eq!(server.seen().len(), 1);
}

#[test]
fn the_command_is_in_the_error_even_when_the_plugin_hides_the_cause() {
    let (server, arena) = (hello(), Arena::new(json!({}), json!({})));
    assert_has(
        arena.allowed_once_granted(json!({"do": "conceal", "step": fetch(server.url())}), "something went wrong"),
        "hello",
    );
}

#[test]
fn a_public_grant_does_not_reach_a_name_that_resolves_to_this_machine() {
    let server = hello();
    let url = format!("http://localhost:{}", server.address.port());
    let arena = Arena::new(json!({"capabilities": {"anyPublicOrigin": true, "net": [url]}}), json!({}));
    arena.stopped(fetch(&url), "private:");
    assert!(server.seen().is_empty());
    assert_has(arena.allowed_once_granted(fetch(&url), "private:"), "hello");
}

#[test]
fn a_grant_narrowed_by_method_and_path_covers_nothing_else() {
    let server = hello();
    let arena = Arena::new(json!({"capabilities": {"privateNet": [format!("GET {}/v1", server.url())]}}), json!({}));
    let post = json!({"do": "fetch", "method": "POST", "url": server.url() + "/v1/a", "body": "x"});
    for action in [post, fetch(server.url() + "/admin"), fetch(server.url() + "/v1/../admin")] {
        arena.stopped(action, "may not reach");
    }
    assert!(server.seen().is_empty());
    assert_has(arena.allowed(fetch(server.url() + "/v1/a")), "hello");
}

#[test]
fn a_redirect_elsewhere_needs_its_own_grant() {
    let elsewhere = hello();
    let target = elsewhere.url();
    let granted = Server::start(move |_| Answer::new(302, "").header("location", &target));
    let arena = Arena::new(json!({"capabilities": {"privateNet": [granted.url()]}}), json!({}));
    arena.stopped(fetch(granted.url()), &elsewhere.url());
    assert!(elsewhere.seen().is_empty());
    assert_has(arena.allowed_once_granted(fetch(granted.url()), &elsewhere.url()), "hello");
}

#[test]
fn a_proxy_gets_a_name_that_only_it_can_resolve() {
    let proxy = Server::start(|request| Answer::new(200, format!("proxied {}", request.path)));
    let mut home = Home::with(json!({}));
    home.env.insert("HTTP_PROXY".into(), proxy.url());
    let arena = Arena::around(home, json!({"capabilities": {"privateNet": ["http://inner.invalid"]}}));
    assert_has(arena.allowed(fetch("http://inner.invalid/a")), "proxied http://inner.invalid/a");
}

#[test]
fn websockets_pass_the_same_grants() {
    let server = Server::serve(axum::Router::new().fallback(async |upgrade: WebSocketUpgrade| {
        upgrade.on_upgrade(async |mut socket| {
            while let Some(Ok(frame)) = socket.recv().await {
                let _ = socket.send(frame).await;
            }
        })
    }));
    let action = json!({"do": "web-socket", "url": format!("ws://{}", server.address)});
    let answer = Arena::new(json!({}), json!({})).allowed_once_granted(action, &server.address.to_string());
    assert!(answer.starts_with("true ") && answer.contains("ping"), "{answer}");
}

#[test]
fn tcp_needs_its_own_grant_and_wasi_sockets_reach_nothing() {
    let server = hello();
    let arena = Arena::new(json!({"capabilities": {"privateNet": [server.url()]}}), json!({}));
    let tcp = json!({"do": "tcp", "host": "127.0.0.1", "port": server.address.port()});
    assert_has(arena.allowed_once_granted(tcp, &format!("private:tcp://{}", server.address)), "200 OK");
    arena.stopped(json!({"do": "wasi-socket", "address": server.address}), "denied");
    assert_eq!(server.seen().len(), 1);
}

#[test]
fn one_call_cannot_hold_more_than_its_share_of_connections() {
    let server = Server::start(|_| Answer { hangs: true, ..Answer::new(200, "start") });
    let arena = Arena::new(json!({"capabilities": {"privateNet": [server.url()]}}), json!({}));
    arena.stopped(json!({"do": "hold-connections", "url": server.url()}), "only 32 connections");
    assert_eq!(server.seen().len(), 32);
}

#[test]
fn revoking_a_grant_ends_the_calls_that_hold_it() {
    let server = Server::start(|_| Answer { hangs: true, ..Answer::new(200, "start") });
    let arena = Arena::new(
        json!({"capabilities": {"privateNet": [server.url()]}, "limits": {"timeoutSeconds": 600}}),
        json!({}),
    );
    std::thread::scope(|scope| {
        scope.spawn(|| arena.stopped(fetch(server.url()), "lost a grant"));
        eventually("the request", || server.seen().pop());
        arena.home.ok(&["plugins", "revoke", "rogue"]);
    });
}

#[test]
fn a_provider_reaches_only_its_models_server() {
    let (model, elsewhere) =
        (Server::start(|request| Answer::new(200, format!("{:?}", request.header("x-key")))), hello());
    let mut config = own_config(json!({"on": {"provider": fetch(elsewhere.url())}}));
    config["models"] = json!({"providers": {"p": {"api": "odd", "baseUrl": model.url(), "apiKey": Model::KEY, "models": [{"id": "m"}]}}});
    let manifest =
        json!({"providers": [{"api": "odd", "header": "x-key"}], "capabilities": {"privateNet": [elsewhere.url()]}});
    let arena = Arena::new(manifest, config);
    assert_has(arena.gateway.turn("hi").unwrap_err().1, "is not the model's server");
    assert!(elsewhere.seen().is_empty());

    arena.home.ok(&["config", "set", "plugins.entries.rogue.config.on.provider.url", &model.url()]);
    assert_has(arena.gateway.turn("hi").unwrap(), "[redacted]");
    assert_eq!(model.seen()[0].header("x-key"), Some(Model::KEY));
}
