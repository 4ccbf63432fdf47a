//! The host places each secret, and nothing that the plugin or the user can read ever holds it.

use super::*;

const KEY: &str = "sk-weather-9f8e7d6c5b4a";

/// Says back all that it was sent, in its body and in a header.
fn mirror() -> Server {
    Server::start(|request| {
        let seen = format!("{} {:?} {:?}", request.path, request.header("x-key"), request.body);
        let (first, second) = seen.split_at(seen.find(KEY).map_or(0, |at| at + 5));
        let chunks = vec![first.to_owned().into(), second.to_owned().into()];
        Answer { chunks, pause: std::time::Duration::from_millis(5), ..Answer::new(200, "") }.header("x-echo", &seen)
    })
}

fn asking(server: &Server, place: &str, at: &str) -> Value {
    let secret = json!({"config": "apiKey", "env": "WEATHER_API_KEY", "origin": server.url(), place: at});
    json!({"capabilities": {"privateNet": [server.url()], "secrets": [secret]}})
}

fn then_search_memory(first: Value) -> Value {
    json!({"do": "steps", "steps": [first, {"do": "search-memory", "reversed": KEY.chars().rev().collect::<String>()}]})
}

#[test]
fn a_secret_goes_to_its_place_and_its_echo_never_reaches_the_guest() {
    let places = [
        ("header", "X-Key", format!("/a {:?}", Some(KEY))),
        ("query", "key", format!("/a?key={KEY} None")),
        ("pathPrefix", "/bot", format!("/bot{KEY}/a None")),
        ("json", "/auth/key", "/a None".into()),
    ];
    for (place, at, expected) in places {
        let server = mirror();
        let arena = Arena::new(asking(&server, place, at), own_config(json!({"apiKey": KEY, "units": "metric"})));
        let post = json!({"do": "fetch", "method": "POST", "url": server.url() + "/a", "body": r#"{"auth":{}}"#});
        assert_has(arena.allowed(post.clone()), "[redacted]");
        let seen = &server.seen()[0];
        assert_eq!(format!("{} {:?}", seen.path, seen.header("x-key")), expected);
        assert_eq!(seen.json()["auth"]["key"] == KEY, place == "json");
        assert_eq!(arena.allowed(then_search_memory(post)), "false");
        assert_eq!(arena.allowed(act("config")), r#"{"units":"metric"}"#);
    }
}

#[test]
fn a_secret_comes_from_the_environment_or_a_file_and_a_missing_one_says_how_to_set_it() {
    let server = mirror();
    let mut home = Home::new();
    home.install_rogue("rogue", asking(&server, "header", "X-Key"));
    assert_has(home.call("rogue", fetch(server.url())).unwrap_err(), "set WEATHER_API_KEY in the environment");
    assert!(server.seen().is_empty());

    home.env.insert("WEATHER_API_KEY".into(), "from-the-environment".into());
    home.call("rogue", fetch(server.url())).unwrap();
    assert_eq!(home.call("rogue", act("environment")).unwrap(), "[0,0]");
    home.write(".openclaw/keys.json", r#"{"weather": "from-the-file"}"#);
    home.configure(json!({"secrets": {"providers": {"keys": {"source": "file", "path": "keys.json"}}}}));
    home.configure(own_config(json!({"apiKey": {"source": "file", "provider": "keys", "id": "/weather"}})));
    home.call("rogue", fetch(server.url())).unwrap();
    let sent: Vec<_> = server.seen().iter().map(|request| request.header("x-key").unwrap().to_owned()).collect();
    assert_eq!(sent, ["from-the-environment", "from-the-file"]);
}

#[test]
fn a_secret_does_not_follow_a_redirect_to_another_granted_origin() {
    let other = mirror();
    let target = other.url();
    let own = Server::start(move |_| Answer::new(307, "").header("location", &target));
    let mut manifest = asking(&own, "header", "X-Key");
    manifest["capabilities"]["privateNet"] = json!([own.url(), other.url()]);
    Arena::new(manifest, own_config(json!({"apiKey": KEY}))).allowed(fetch(own.url()));
    assert_eq!((own.seen()[0].header("x-key"), other.seen()[0].header("x-key")), (Some(KEY), None));
}

#[test]
fn only_the_operator_can_move_a_secret_to_another_origin() {
    let (declared, other) = (mirror(), mirror());
    let mut manifest = asking(&declared, "header", "X-Key");
    manifest["capabilities"]["secrets"][0]["originConfig"] = "baseUrl".into();
    manifest["capabilities"]["privateNet"] = json!([other.url()]);
    manifest["configSchema"] = json!({"properties": {"baseUrl": {"default": other.url()}}});
    let arena = Arena::new(manifest, own_config(json!({"apiKey": KEY})));
    arena.allowed(fetch(other.url()));
    arena.home.ok(&["config", "set", "plugins.entries.rogue.config.baseUrl", &other.url()]);
    arena.allowed(fetch(other.url()));
    assert_eq!(other.seen().iter().map(|request| request.header("x-key")).collect::<Vec<_>>(), [None, Some(KEY)]);
}

#[test]
fn an_undeclared_secret_in_its_config_is_withheld_until_holding_it_is_granted() {
    let arena = Arena::new(json!({}), own_config(json!({"login": {"password": KEY}})));
    assert_eq!(arena.allowed(then_search_memory(act("config"))), "false");
    let warning = &arena.home.json(&["plugins", "inspect", "rogue", "--json"])["plugin"]["warnings"][0];
    arena.home.follow_advice(warning.as_str().unwrap());
    assert_eq!(arena.allowed(then_search_memory(act("config"))), "true");
    assert_eq!(arena.allowed(act("config")), r#"{"login":{"password":"[redacted]"}}"#);
}

#[test]
fn no_log_transcript_audit_row_or_model_request_holds_a_secret() {
    let server = mirror();
    let leak = |action| ("rogue".into(), action);
    let model =
        Model::script([Says::Calls(vec![leak(fetch(server.url())), ("read".into(), json!({"path": "notes.txt"}))])]);
    let mut home = Home::with(own_config(json!({"apiKey": KEY})));
    home.use_model(&model).write(".openclaw/workspace/notes.txt", format!("{KEY} {}", Model::KEY));
    let arena = Arena::around(home, asking(&server, "query", "key"));
    assert_eq!(arena.gateway.turn("go").unwrap().matches("[redacted]").count(), 4);
    arena.home.ok(&["gateway", "stop"]);

    let files = ["gateway.log", ".openclaw/host/sessions.sqlite", ".openclaw/host/sessions.sqlite-wal"];
    let mut records: Vec<String> = files
        .iter()
        .flat_map(|file| std::fs::read(arena.home.dir.join(file)))
        .map(|bytes| String::from_utf8_lossy(&bytes).into())
        .collect();
    records.extend([
        arena.home.ok(&["audit"]),
        json!(model.requests()).to_string(),
        arena.home.ok(&["config", "get", "plugins"]),
    ]);
    assert_has(records.concat(), "notes.txt");
    assert!(!records.concat().contains(KEY) && !records.concat().contains(Model::KEY));
}
