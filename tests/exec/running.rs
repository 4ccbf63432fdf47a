//! `exec`, `process` and `terminal`, on the host and in the built-in sandbox.

use super::*;

#[test]
fn a_command_gives_its_output_errors_and_exit_code_in_order() {
    for home in everywhere() {
        home.write(".openclaw/workspace/sub dir/name", "你好\n");
        let call =
            json!({"command": "cat name - ; echo $WORD >&2; exit 3", "workdir": "sub dir", "env": {"WORD": "a b"}});
        assert_eq!(home.call("exec", call).unwrap(), "你好\na b\n\n[exit code 3]");
        assert_has(home.call("exec", json!({"command": "true", "workdir": "missing"})).unwrap_err(), "no folder");
    }
}

#[test]
fn long_output_keeps_its_start_and_end() {
    let output = sh(&Home::new(), "echo first; yes | head -c 20000000; echo last");
    assert!(output.starts_with("first\ny\n") && output.ends_with("y\nlast") && output.len() < 31_000);
    assert_has(output, "19970011 bytes left out");
}

#[test]
fn commands_do_not_inherit_the_gateways_secrets() {
    for mut home in everywhere() {
        home.env.extend([("SERVICE_PASS".into(), "from-env".into()), ("LC_TIME".into(), "C".into())]);
        home.write(".openclaw/.env", "OTHER=from-dotenv\n");
        let variables = sh(&home, "env");
        assert!(!variables.contains("SERVICE_PASS") && !variables.contains("OTHER"), "{variables}");
        assert_has(variables, "LC_TIME=C");
    }
}

#[test]
fn the_path_and_the_loader_cannot_be_overridden_on_the_host() {
    let home = on_host("full", "off");
    for name in ["PATH", "LD_PRELOAD", "BASH_ENV"] {
        assert_has(home.call("exec", json!({"command": "touch ran", "env": {name: "x"}})).unwrap_err(), name);
    }
    assert!(!home.workspace.join("ran").exists());
    assert_eq!(home.call("exec", json!({"command": "echo $A", "env": {"A": "x"}})).unwrap(), "x");
}

#[test]
fn a_timeout_ends_the_whole_tree_and_keeps_the_output() {
    for home in everywhere() {
        let (gateway, sleepers) = (home.gateway(), Sleepers::new());
        let command = format!("echo before; {}", sleepers.command());
        let error = gateway.call("exec", json!({"command": command, "timeout": 1})).unwrap_err();
        assert_has(&error, "before\n\n[timed out after 1s");
        sleepers.wait_for(0);
    }
}

#[test]
fn a_kill_and_the_gateways_death_each_end_the_whole_tree() {
    for home in everywhere() {
        let (gateway, sleepers) = (home.gateway(), Sleepers::new());
        let start = || session_id(gateway.call("exec", json!({"command": sleepers.command(), "background": true})));
        let id = start();
        sleepers.wait_for(3);
        assert_eq!(gateway.call("process", json!({"action": "kill", "sessionId": id})).unwrap(), "[killed]");
        sleepers.wait_for(0);
        start();
        sleepers.wait_for(3);
        drop(gateway);
        sleepers.wait_for(0);
    }
}

#[test]
fn stopping_a_turn_ends_its_command() {
    let sleepers = Sleepers::new();
    let (model, mut home) = (Model::script([Says::call("exec", json!({"command": sleepers.command()}))]), Home::new());
    let gateway = home.use_model(&model).gateway();
    let mut chat = Terminal::start(&home, &["agent", "--message", "go"]);
    sleepers.wait_for(3);
    chat.press("\x03");
    sleepers.wait_for(0);
    drop(gateway);
}

#[test]
fn what_a_finished_command_left_running_can_be_ended() {
    for home in everywhere() {
        let (gateway, sleepers) = (home.gateway(), Sleepers::new());
        let id = session_id(gateway.call("exec", json!({"command": format!("setsid sleep {} &", sleepers.0)})));
        sleepers.wait_for(1);
        gateway.call("process", json!({"action": "remove", "sessionId": id})).unwrap();
        sleepers.wait_for(0);
    }
}

/// Polls until the command has ended, and gives all that it said.
pub fn poll_to_end(gateway: &Gateway, id: &str) -> String {
    let mut said = String::new();
    eventually("the command to end", || {
        let news = gateway.call("process", json!({"action": "poll", "sessionId": id, "timeout": 5000})).unwrap();
        said += &news;
        (!news.ends_with("[running]")).then_some(())
    });
    said
}

#[test]
fn a_background_command_can_be_fed_polled_and_paged() {
    let home = Home::new();
    let gateway = home.gateway();
    let id = session_id(gateway.call("exec", json!({"command": "read n; seq $n; cat", "yieldMs": 1})));
    let process = |mut args: Value| {
        args["sessionId"] = id.as_str().into();
        gateway.call("process", args)
    };
    assert_has(process(json!({"action": "list"})).unwrap(), &format!("{id}  running"));
    process(json!({"action": "send-keys", "keys": ["300", "Enter"]})).unwrap();
    process(json!({"action": "write", "data": "done", "eof": true})).unwrap();
    assert_has(poll_to_end(&gateway, &id), "[exit code 0]");
    assert_eq!(process(json!({"action": "poll"})).unwrap(), "[exit code 0]");
    assert!(
        process(json!({"action": "log"}))
            .unwrap()
            .ends_with("300\ndone\n\n[exit code 0; 200 of 301 lines, from offset 101]")
    );
    assert!(process(json!({"action": "log", "offset": 9, "limit": 2})).unwrap().starts_with("10\n11\n\n["));
    assert_has(process(json!({"action": "write", "data": "late"})).unwrap_err(), "has ended");
    let elsewhere = json!({"tool": "process", "sessionKey": "other", "args": {"action": "log", "sessionId": id}});
    assert_has(gateway.post("/tools/invoke", elsewhere).1, "there is no session");
    process(json!({"action": "clear"})).unwrap();
    assert_eq!(process(json!({"action": "list"})).unwrap(), "There are none.");
}

#[test]
fn a_slow_command_is_left_running_only_for_a_model_that_can_follow_it() {
    let slow = json!({"command": "sleep 0.5; echo finished"});
    for (denied, expected) in [("write", "still running"), ("process", "finished")] {
        let model = Model::script([Says::call("exec", slow.clone()), Says::text("ok")]);
        let mut home = Home::with(json!({"tools": {"deny": [denied], "exec": {"backgroundMs": 0}}}));
        home.use_model(&model).ok(&["agent", "--message", "go"]);
        assert_has(model.requests()[1]["messages"].as_array().unwrap().last().unwrap(), expected);
        assert_eq!(home.call("exec", slow.clone()).unwrap(), "finished");
    }
}

#[test]
fn a_pty_is_a_real_terminal_in_which_ctrl_c_interrupts() {
    for home in everywhere() {
        let (gateway, sleepers) = (home.gateway(), Sleepers::new());
        let command = format!("tty; stty size; printf '\\033[31mred\\033[m\\n' >/dev/stderr; sleep {}", sleepers.0);
        let id = session_id(gateway.call("exec", json!({"command": command, "pty": true, "background": true})));
        sleepers.wait_for(1);
        gateway.call("process", json!({"action": "send-keys", "sessionId": id, "keys": ["C-c"]})).unwrap();
        assert_has(poll_to_end(&gateway, &id), "[exit code 130]");
        let log = gateway.call("process", json!({"action": "log", "sessionId": id})).unwrap();
        assert!(log.starts_with("/dev/pts/") && log.contains("\n30 120\nred\n"), "{log}");
    }
}

/// Opens a terminal, sets a variable and the size, and reads both back from another session.
pub fn use_a_shared_terminal(gateway: &Gateway) {
    let id = session_id(gateway.call("terminal", json!({"action": "open"})));
    gateway.call("terminal", json!({"action": "input", "sessionId": id, "data": "N=$((6 * 7))\n"})).unwrap();
    gateway.call("terminal", json!({"action": "resize", "sessionId": id, "cols": 99, "rows": 11})).unwrap();
    let args = json!({"action": "input", "sessionId": id, "data": "echo $N $(stty size)\n"});
    eventually("the shell to answer", || {
        let (_, answer) =
            gateway.post("/tools/invoke", json!({"tool": "terminal", "sessionKey": "other", "args": args}));
        answer.to_string().contains("42 11 99").then_some(())
    });
    gateway.call("terminal", json!({"action": "close", "sessionId": id})).unwrap();
    assert_eq!(gateway.call("terminal", json!({"action": "list"})).unwrap(), "There are none.");
}

#[test]
fn a_terminal_keeps_its_state_and_is_shared_between_sessions() {
    everywhere().iter().for_each(|home| use_a_shared_terminal(&home.gateway()));
}
