//! `exec` on a node.

use super::*;

#[test]
fn a_command_runs_on_the_node_and_is_followed_and_ended_like_any_other() {
    let (hub, machine) = (hub(), Home::with(exec_settings("full", "off")));
    let gateway = hub.gateway();
    let _node = paired_node(&machine, &gateway, "build");
    let home = machine.dir.display();
    assert_eq!(
        sh(&gateway, "pwd; echo 你好 >&2; exit 3"),
        Ok(format!("{}\n你好\n\n[exit code 3]", machine.workspace.display()))
    );
    let placed = json!({"command": "echo $PWD $A ${OPENCLAW_GATEWAY_TOKEN:-none}", "workdir": "~", "env": {"A": "a"}});
    assert_eq!(gateway.call("exec", placed), Ok(format!("{home} a none")));
    assert_has(gateway.call("exec", json!({"command": "true", "env": {"PATH": "/tmp"}})).unwrap_err(), "cannot be set");
    assert_eq!(gateway.call("exec", json!({"command": "test -t 1 && echo tty", "pty": true})), Ok("tty".into()));
    let flood = sh(&gateway, "seq 500000").unwrap();
    assert!(flood.starts_with("1\n2\n") && flood.ends_with("\n500000") && flood.len() < 31_000, "{}", flood.len());

    let sleeper = Sleeper::new(&machine);
    let started = gateway.call("exec", json!({"command": sleeper.command(), "background": true})).unwrap();
    let id = started.rsplit_once("sessionId ").unwrap().1.trim_end_matches(']');
    let process = |action| gateway.call("process", json!({"action": action, "sessionId": id})).unwrap();
    eventually("its output", || process("log").contains("started").then_some(()));
    process("kill");
    sleeper.ends();
    assert_has(gateway.call("exec", json!({"command": "sleep 300", "timeoutSeconds": 0.2})).unwrap_err(), "timed out");
}

#[test]
fn the_nodes_own_approvals_decide_whatever_the_gateway_allows() {
    let (hub, mut machine) = (hub(), Home::new());
    let gateway = hub.gateway();
    let _node = paired_node(&machine, &gateway, "build");
    assert_has(sh(&gateway, "uname").unwrap_err(), "denies every command on the host (on the node build)");
    machine.configure(exec_settings("allowlist", "off"));
    assert_has(sh(&gateway, "uname").unwrap_err(), "turns asking off");

    machine.configure(exec_settings("allowlist", "on-miss"));
    let mut operator = gateway.connect(&["exec-approvals"]);
    let mut answer = |command: &str, decision: &str, meanwhile: &dyn Fn()| {
        let call = operator.send("tools.invoke", json!({"name": "exec", "args": {"command": command}}));
        let asked = operator.event("exec.approval.requested");
        assert_eq!((&asked["request"]["host"], &asked["request"]["command"]), (&json!("node"), &json!(command)));
        meanwhile();
        operator.call("exec.approval.resolve", json!({"id": asked["id"], "decision": decision})).unwrap();
        operator.response(&call).unwrap()
    };
    let made = machine.workspace.join("made");
    assert_has(answer("touch made", "deny", &|| ()), "the operator denied it");
    let shadow = || {
        fs::copy("/usr/bin/touch", machine.write("bin/touch", "")).unwrap();
        let mut config = exec_settings("allowlist", "on-miss");
        config["tools"]["exec"]["pathPrepend"] = json!(["~/bin"]);
        machine.write(".openclaw/openclaw.json", config.to_string());
    };
    assert_has(answer("touch made", "allow-once", &shadow), "it was not approved");
    assert!(!made.exists());
    assert!(answer("touch made", "allow-once", &|| ())["ok"] == true && made.exists());

    assert_has(answer("uname", "allow-always", &|| ()), "Linux");
    assert_eq!(sh(&gateway, "uname -s"), Ok("Linux".into()));
    assert_has(machine.read(".openclaw/exec-approvals.json"), "uname");
    assert!(!hub.state.join("exec-approvals.json").exists());
}

#[test]
fn the_gateway_adds_its_own_rules_and_nothing_but_exec_starts_a_program() {
    let (mut hub, one, two) = (Home::with(json!({})), Home::with(exec_settings("full", "off")), Home::new());
    let gateway = hub.gateway();
    let _nodes = [paired_node(&one, &gateway, "one"), paired_node(&two, &gateway, "two")];
    let mut operator = gateway.connect(&[]);
    for command in ["system.run", "system.run.prepare"] {
        assert_has(operator.call("node.invoke", json!({"nodeId": "one", "command": command})).unwrap_err(), "`exec`");
        let invoke = json!({"action": "invoke", "node": "one", "invokeCommand": command});
        assert_has(gateway.call("nodes", invoke).unwrap_err(), "`exec`");
    }
    let on = |node: &str| gateway.call("exec", json!({"command": "uname", "node": node}));
    let mut set = |more: Value| {
        hub.configure(more);
        operator.call("plugins.reload", json!({})).unwrap();
    };
    assert_has(on("one").unwrap_err(), "must stay in the sandbox");
    set(json!({"tools": {"exec": {"host": "node"}}}));
    assert_has(on("one").unwrap_err(), "on the gateway denies every command");
    set(exec_settings("allowlist", "on-miss"));
    assert_has(on("one").unwrap_err(), "the gateway's `security` requires the allowlist");
    set(exec_settings("full", "off"));
    assert_eq!(on("one"), Ok("Linux".into()));
    assert_has(on("").unwrap_err(), "more than one node");
    assert_has(gateway.call("exec", json!({"command": "true", "host": "gateway"})).unwrap_err(), "must run where");

    set(json!({"tools": {"exec": {"node": "one"}}}));
    assert_eq!(on(""), Ok("Linux".into()));
    assert_has(on("two").unwrap_err(), "tools.exec.node keeps commands to the node one");
    set(json!({"gateway": {"nodes": {"denyCommands": ["system.run"]}}}));
    assert_has(on("one").unwrap_err(), "commands.deny");
    assert_has(gateway.call("nodes", json!({"action": "which", "node": "two", "bins": ["sh"]})).unwrap(), "/bin/sh");
}
