//! The gateway as a process: stopping it, and running it in little memory or address space.

use rustix::process::{Pid, Signal, kill_process};

use super::*;

#[test]
fn sigterm_ends_the_gateway_whatever_its_plugins_are_doing() {
    let server = Server::start(|_| Answer { hangs: true, ..Answer::new(200, "start") });
    let model = Model::start(|_| Says::Stall("thinking".into()));
    let (spin, sleep) = (json!({"do": "spin"}), json!({"do": "sleep", "ms": 600_000}));
    let on = json!({"worker": sleep, "gateway_stop": spin});
    let home = home_with(&model, json!({"plugins": {"entries": {"rogue": {"config": {"on": on}}}}}));
    let manifest = json!({
        "services": ["worker"],
        "hooks": [{"event": "gateway_stop"}],
        "capabilities": {"privateNet": [server.url()]},
        "limits": {"timeoutSeconds": 600},
    });
    let mut gateway = home.install_rogue("rogue", manifest).gateway();
    let mut socket = gateway.connect(&[]);
    begin(&mut socket, "hello", json!({})).unwrap();
    wait_for_requests(&model, 1);
    let query =
        json!({"do": "sql", "sql": "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x FROM c) SELECT max(x) FROM c"});
    for (name, action) in [("a", spin), ("b", sleep), ("c", json!({"do": "fetch", "url": server.url()})), ("d", query)]
    {
        let steps = json!([{"do": "set", "key": name, "value": ""}, action]);
        socket.send("tools.invoke", json!({"name": "rogue", "args": {"do": "steps", "steps": steps}}));
    }
    let begun = || gateway.call("rogue", json!({"do": "keys", "prefix": ""})).unwrap();
    eventually("all to begin", || (begun() == "a,b,c,d" && !server.seen().is_empty()).then_some(()));

    // It sends SIGTERM, and gives up long before any of those would end.
    assert_has(home.ok(&["gateway", "stop"]), "has stopped");
    assert_eq!(gateway.process.wait().unwrap().code(), Some(0));
    assert_eq!(transcript(&mut home.gateway().connect(&[]))[0], "hello");
}

#[test]
fn sigterm_waits_for_no_compiler_and_leaves_none_behind() {
    let mut home = Home::with(json!({}));
    home.install(plugins::rogue());
    home.env.remove("XDG_CACHE_HOME");
    let mut gateway = home.gateway();
    let mut socket = gateway.connect(&[]);
    socket.send("tools.invoke", json!({"name": "rogue", "args": {"do": "count-calls"}}));
    let read = |path: String| fs::read_to_string(path).unwrap_or_default();
    let compiler = eventually("the compiler to take its input", || {
        let threads = fs::read_dir(format!("/proc/{}/task", gateway.process.id())).unwrap().flatten();
        let children = String::from_iter(threads.map(|thread| read(format!("{}/children", thread.path().display()))));
        let has_input = |id: &&str| {
            let counts = read(format!("/proc/{id}/io"));
            let bytes = counts.split_whitespace().nth(1).and_then(|bytes| bytes.parse().ok());
            bytes >= Some(plugins::rogue().metadata().unwrap().len())
        };
        children.split_whitespace().find(has_input).map(String::from)
    });
    // Paused, it never finishes, however fast this machine is.
    kill_process(Pid::from_raw(compiler.parse().unwrap()).unwrap(), Signal::STOP).unwrap();

    assert_has(home.ok(&["gateway", "stop"]), "has stopped");
    assert_eq!(gateway.process.wait().unwrap().code(), Some(0));
    eventually("the compiler to end", || read(format!("/proc/{compiler}/cmdline")).is_empty().then_some(()));
}

#[test]
fn the_gateway_runs_turns_and_many_calls_where_address_space_is_limited() {
    under(Command::new("sh").args(["-c", r#"ulimit -v 3000000 && exec "$@""#, "sh"]), |rogue| {
        let model = Model::start(obey);
        let home = home_with(&model, json!({}));
        let gateway = home.install(rogue).gateway();
        assert_eq!(gateway.turn(r#"call rogue {"do": "say", "text": "small"}"#).unwrap(), "done: small");
        let mut socket = gateway.connect(&[]);
        let sleep = json!({"name": "rogue", "args": {"do": "sleep", "ms": 300}});
        for id in [(); 16].map(|()| socket.send("tools.invoke", sleep.clone())) {
            let answer = socket.response(&id).unwrap();
            assert_eq!(answer["ok"], true, "{answer}");
        }
    });
}

#[test]
fn a_gateway_and_a_command_beside_it_fit_a_small_machine() {
    let model = Model::start(obey);
    let home = home_with(&model, json!({}));
    let gateway = home.install(plugins::echo()).gateway();
    assert_eq!(gateway.turn(r#"call echo {"text": "small"}"#).unwrap(), "done: small");
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"ulimit -d 131072 && exec "$0" gateway status"#, &executable()]);
    assert_has(Ran::from(shell.env_clear().envs(&home.env).output().unwrap()).stdout, &gateway.address);
    assert!(gateway.memory() < 256 << 10, "{} KiB", gateway.memory());
}
