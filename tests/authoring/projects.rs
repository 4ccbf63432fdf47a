//! `plugins new`, and the example.

use crate::support::*;

#[test]
fn a_typescript_project_passes_its_cases_and_installs() {
    let home = Home::new();
    home.ok(&["plugins", "new", "code/my-news", "--lang", "ts"]);
    assert_has(home.ok(&["plugins", "test", "code/my-news"]), "2 passed, 0 failed");
    assert!(!home.ok(&["plugins", "list"]).contains("my-news"));
    assert_has(home.fails(&["plugins", "build", "code/my-news"]), "TypeScript needs no build");
    home.install(&home.workspace.join("code/my-news"));
    assert_eq!(home.call("my_news_greet", json!({"name": "世界"})).unwrap(), "Hello, 世界!");
}

#[test]
fn a_bad_name_or_a_folder_in_use_is_refused_and_nothing_is_written() {
    let home = Home::new();
    for name in ["My Plugin", "9lives", "a\"b", "..", &"a".repeat(49)] {
        assert_has(home.fails(&["plugins", "new", name]), "cannot be an id");
    }
    assert_has(home.fails(&["tools", "create", "web-fetch"]), "built-in tool");
    assert_eq!(home.workspace.read_dir().unwrap().count(), 0);

    let mine = home.write(home.workspace.join("taken/index.ts"), "mine");
    assert_has(home.fails(&["tools", "create", "taken"]), "already exists");
    assert_eq!(home.read(&mine), "mine");
    std::fs::remove_file(mine).unwrap();
    home.ok(&["tools", "create", "taken"]);
}

#[test]
fn the_server_monitor_passes_its_cases_and_tells_up_from_down() {
    let (wasm, web) = (plugins::build("examples/server-monitor"), Server::start(|_| Answer::new(200, "")));
    let (port, ops) = (web.address.port(), Server::start(|_| Answer::new(202, "")));
    let servers = json!([{"name": "web-1", "host": "127.0.0.1", "port": port, "restartUrl": ops.url()}]);
    let mut home = Home::with(json!({"plugins": {"entries": {"server-monitor": {"config": {"servers": servers}}}}}));
    let cases = plugins::repository().join("examples/server-monitor/cases.json5");
    assert_has(home.ok(&["plugins", "test", wasm.to_str().unwrap(), "--cases", cases.to_str().unwrap()]), "5 passed");

    home.install(&wasm);
    home.follow_advice(&home.call("server_status", json!({})).unwrap_err());
    assert_has(home.call("server_status", json!({})).unwrap(), "is up");
    drop(web);
    let status = || home.call("server_status", json!({"serverName": "web-1"})).unwrap();
    eventually("the server to be down", || status().contains("is down").then_some(()));

    home.call("server_restart", json!({"serverName": "web-1"})).unwrap_err();
    assert!(ops.seen().is_empty());
    home.configure(json!({"tools": {"allow": ["server_restart"]}}));
    assert_eq!(home.call("server_restart", json!({"serverName": "web-1"})).unwrap(), "Asked web-1 to restart");
    assert_eq!(ops.seen()[0].method, "POST");
}
