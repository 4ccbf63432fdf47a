//! Changes to a gateway that is running.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier};
use std::thread;

use super::*;

const CONFIG: &str = ".openclaw/openclaw.json";

#[track_caller]
fn await_echo(gateway: &Gateway, works: bool) {
    eventually("the change to apply", || (gateway.call("echo", json!({"text": "hi"})).is_ok() == works).then_some(()));
}

#[track_caller]
fn await_log(gateway: &Gateway, wanted: &str) {
    eventually(wanted, || gateway.log().contains(wanted).then_some(()));
}

fn running(gateway: &Gateway) -> Value {
    gateway.connect(&[]).call("plugins.runtime", json!({"pluginId": "echo"})).unwrap()
}

#[test]
fn an_edit_to_the_config_an_include_or_dotenv_applies_by_itself() {
    let mut home = Home::with(json!({}));
    let gateway = home.install(plugins::echo()).gateway();
    home.configure(json!({"tools": {"deny": ["echo"]}}));
    await_echo(&gateway, false);

    home.write(".openclaw/parts/plugins.json5", "{deny: ['nothing']}");
    home.configure(json!({"tools": {"deny": []}, "plugins": {"$include": "./parts/plugins.json5"}}));
    await_echo(&gateway, true);
    // As editors save: a new file takes the old one's name.
    home.write(".openclaw/.env", "DENIED=echo");
    fs::rename(home.write(".openclaw/parts/.swap", "{deny: ['${DENIED}']}"), home.state.join("parts/plugins.json5"))
        .unwrap();
    await_echo(&gateway, false);
    home.write(".openclaw/.env", "DENIED=other");
    await_echo(&gateway, true);
}

#[test]
fn a_bad_edit_leaves_the_last_good_config_and_says_so() {
    let mut home = Home::with(json!({"tools": {"deny": ["echo"]}}));
    let gateway = home.install(plugins::echo()).gateway();
    let misspelt = home.read(CONFIG).replace("deny", "denny");
    for (text, reason) in
        [("{tools: ", "openclaw.json:1"), ("", "is gone or empty"), (&misspelt, "did you mean tools.deny?")]
    {
        home.write(CONFIG, text);
        await_log(&gateway, reason);
        assert!(gateway.call("echo", json!({"text": "hi"})).is_err());
        if !text.is_empty() {
            assert_has(home.ok(&["gateway", "status"]), reason);
        }
    }
    assert_has(home.ok(&["gateway", "status", "--require-rpc"]), "the last good config stays in force");
    home.configure(json!({"tools": {"deny": []}}));
    await_log(&gateway, "good again");
    await_echo(&gateway, true);
    assert_eq!(home.json(&["gateway", "status", "--json"])["problems"], json!([]));
}

#[test]
fn a_file_that_is_dropped_in_or_deleted_and_a_change_to_the_lock_apply_by_themselves() {
    let home = Home::new();
    let gateway = home.gateway();
    let file = put(&home, ".openclaw/extensions/echo/dist/echo.wasm", json!({}));
    await_echo(&gateway, true);
    fs::remove_file(file).unwrap();
    await_echo(&gateway, false);
    fs::remove_dir_all(home.state.join("extensions")).unwrap();

    home.install(plugins::echo());
    assert_eq!(running(&gateway)["loaded"], true);
    home.write(".openclaw/host/plugins.lock.json", r#"{"version": 1, "plugins": {}}"#);
    await_echo(&gateway, false);
}

#[test]
fn a_linked_file_is_followed_and_a_bad_build_leaves_the_last_good_one() {
    let home = Home::with(json!({}));
    let file = put(&home, FILE, with_origin());
    run(&home, &["install", "--link", &file, "--yes"]);
    let (gateway, good) = (home.gateway(), listed(&home, "echo")["digest"].take());
    home.write(FILE, "half a build");
    await_log(&gateway, "plugin echo runs as it was last good");
    assert_eq!(gateway.call("echo", json!({"text": "hi"})).unwrap(), "hi");
    assert_has(home.ok(&["gateway", "status", "--deep"]), "not a WebAssembly component");
    let inspected = home.json(&["plugins", "inspect", "echo", "--runtime", "--json"]);
    assert_eq!((&inspected["runtime"]["digest"], &inspected["plugin"]["status"]), (&good, &json!("error")));
    assert_has(run(&home, &["inspect", "echo", "--runtime"]), "That is not the code on disk");
    assert_has(refused(&home, &["reload", "echo"]), "was not reloaded");

    // What was last good keeps nothing that has been taken from it since.
    run(&home, &["revoke", "echo"]);
    assert_eq!(running(&gateway)["loaded"], false);
    put(&home, FILE, second());
    eventually("the new build", || (running(&gateway)["version"] == "2.0.0").then_some(()));
    assert_eq!(
        home.json(&["plugins", "inspect", "echo", "--runtime", "--json"])["tools"],
        json!([{"names": ["echo"]}])
    );
    let inspected = gateway.connect(&[]).call("plugins.inspect", json!({"pluginId": "echo"})).unwrap();
    assert_eq!(inspected["declared"]["tools"], json!(["echo"]));
}

#[test]
fn a_running_call_finishes_on_the_old_version_but_not_past_a_revocation() {
    let (home, gate) = (Home::new(), Arc::new(Barrier::new(2)));
    let held = gate.clone();
    let server = Server::start(move |_| {
        held.wait();
        Answer::new(200, "at last")
    });
    let manifest = |version| json!({"version": version, "capabilities": {"privateNet": [server.url()]}, "limits": {"timeoutSeconds": 600}});
    let gateway = home.install_rogue("rogue", manifest("1")).gateway();
    let call_during = |change: &dyn Fn()| {
        let requests = server.seen().len();
        thread::scope(|scope| {
            let call = scope.spawn(|| gateway.call("rogue", json!({"do": "fetch", "url": server.url()})));
            eventually("the request", || (server.seen().len() > requests).then_some(()));
            change();
            gate.wait();
            call.join().unwrap()
        })
    };
    assert_has(call_during(&|| _ = home.install_rogue("rogue", manifest("2"))).unwrap(), "at last");
    assert_has(home.ok(&["gateway", "status", "--deep"]), "Plugin rogue 2 sha256:");
    assert_has(call_during(&|| _ = run(&home, &["revoke", "rogue"])).unwrap_err(), "lost a grant");
}

#[test]
fn a_thousand_reloads_under_load_fail_no_call() {
    let home = Home::with(json!({}));
    let builds = [json!({}), second()].map(|changes| {
        let file = put(&home, FILE, changes);
        run(&home, &["install", "--link", &file, "--yes"]);
        fs::read(file).unwrap()
    });
    let (gateway, done) = (home.gateway(), AtomicBool::new(false));
    let mut socket = gateway.connect(&[]);
    thread::scope(|scope| {
        let load = || {
            // The pause leaves the reloads enough of two cores.
            let pause = |_: &u32| thread::sleep(std::time::Duration::from_millis(10));
            let calls = (0..).inspect(pause).take_while(|_| !done.load(Ordering::Relaxed));
            calls.map(|n| assert_eq!(gateway.call("echo", json!({"text": format!("{n}")})), Ok(format!("{n}")))).count()
        };
        let callers = [scope.spawn(load), scope.spawn(load)];
        let versions = (0..1000).map(|round| {
            fs::rename(home.write("next", &builds[round % 2]), home.dir.join(FILE)).unwrap();
            let _ = socket.call("plugins.reload", json!({}));
            socket.call("plugins.runtime", json!({"pluginId": "echo"})).unwrap_or_default()["version"].take()
        });
        let swaps = versions.zip(["1.0.0", "2.0.0"].iter().cycle()).filter(|(got, wanted)| got == **wanted).count();
        done.store(true, Ordering::Relaxed);
        assert_eq!(swaps, 1000);
        callers.into_iter().for_each(|caller| assert!(caller.join().unwrap() > 0));
    });
}
