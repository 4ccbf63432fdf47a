//! The gateway's log file, and `openclaw logs`.

use std::io::{BufRead, BufReader};

use super::*;

/// Each makes the gateway log one line that holds `word`.
fn provoke(home: &Home, gateway: &Gateway, word: &str) {
    home.write(".openclaw/openclaw.json", format!("{{gateway: {{port: '{word}'}}}}"));
    gateway.connect(&[]).call("plugins.reload", json!({})).unwrap_err();
    eventually(word, || gateway.log().contains(word).then_some(()));
}

#[test]
fn the_log_is_json_and_can_be_followed_into_its_next_file_until_the_reader_leaves() {
    let home = Home::with(json!({"logging": {"maxFileBytes": 600, "consoleStyle": "json"}}));
    assert_has(home.run(&["logs"]).stderr, "There is no log");
    let gateway = home.gateway();
    let mut following = home.command(&["logs", "--follow", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(following.stdout.take().unwrap()).lines();
    let mut next = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
    assert!(next()["time"].is_string());

    for word in ["first-word", "second-word", "third-word", "fourth-word", "fifth-word"] {
        provoke(&home, &gateway, word);
        while !next()["message"].to_string().contains(word) {}
    }
    drop(lines);
    assert!(following.wait().unwrap().success());

    assert!(
        home.read(".openclaw/host/gateway.log").len() <= 600 && !home.read(".openclaw/host/gateway.log.1").is_empty()
    );
    assert!(gateway.log().lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
    let last = home.ok(&["logs", "--limit", "1"]);
    assert!(last.contains("fifth-word") && !last.contains("fourth-word") && !last.starts_with('{'), "{last}");
}

#[test]
fn a_log_that_is_deleted_moved_or_emptied_loses_no_later_line() {
    let home = Home::with(json!({}));
    let (gateway, file) = (home.gateway(), home.state.join("host/gateway.log"));
    let mut following = home.command(&["logs", "--follow"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(following.stdout.take().unwrap()).lines();
    lines.next().unwrap().unwrap();
    let long_word = "long".repeat(1000);
    for (word, script) in [("first-word", "rm $0"), (&long_word, "mv $0 $0.old"), ("third-word", ": > $0")] {
        assert!(std::process::Command::new("sh").args(["-c", script]).arg(&file).status().unwrap().success());
        provoke(&home, &gateway, word);
        eventually(script, || std::fs::read_to_string(&file).ok().filter(|text| text.contains(word)));
        while !lines.next().unwrap().unwrap().contains(word) {}
    }
    drop(lines);
    assert!(following.wait().unwrap().success());
}

#[test]
fn the_file_and_the_console_each_have_their_level() {
    let home = Home::with(json!({"logging": {"level": "error", "file": "mine.log"}}));
    let gateway = home.gateway();
    eventually("the console", || gateway.log().contains("listening").then_some(()));
    assert_has(home.run(&["logs"]).stderr, "mine.log yet");
}
