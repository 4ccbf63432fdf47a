//! `security.installPolicy`.

use std::os::unix::fs::PermissionsExt;

use super::*;

/// A policy that saves its request and its environment beside itself, and then runs `script`.
fn judge(home: &mut Home, script: &str) -> PathBuf {
    let file = home.write("policy/judge", format!("#!/bin/sh\ncat > request.json; env > env.txt\n{script}\n"));
    fs::set_permissions(&file, PermissionsExt::from_mode(0o700)).unwrap();
    fs::set_permissions(home.dir.join("policy"), PermissionsExt::from_mode(0o700)).unwrap();
    let exec = json!({"source": "exec", "command": file, "passEnv": ["PATH"], "env": {"MODE": "strict"}});
    home.configure(json!({"security": {"installPolicy": {"enabled": true, "exec": exec}}}));
    file
}

fn answer(decision: &str) -> String {
    let findings = json!([{"ruleId": "r1", "severity": "warn", "message": "Looks odd", "file": "a", "line": 3.5}, 7]);
    format!(
        "echo '{}'",
        json!({"protocolVersion": 1, "decision": decision, "reason": "We say so", "findings": findings})
    )
}

fn request(home: &Home) -> Value {
    serde_json::from_str(&home.read("policy/request.json")).unwrap()
}

#[test]
fn anything_but_a_clear_allow_is_a_refusal() {
    let (mut home, source) = (Home::new(), text(plugins::echo()));
    home.env.insert("PRIVATE".into(), "not for the policy".into());
    let install = ["install", &source, "--yes", "--acknowledge-install-policy-warning"];
    for (script, reason) in [
        (answer("block"), "blocks it: We say so\n  warn r1: Looks odd (a:3)"),
        (answer("maybe"), "has no `decision`"),
        (answer("allow") + "; echo broke >&2; exit 3", "broke"),
        ("echo yes".into(), "is not JSON"),
        (r#"echo '{"decision": "allow"}'"#.into(), "protocolVersion"),
        (r#"echo '{"protocolVersion": 1, "decision": "warn"}'"#.into(), "has no reason"),
        ("yes".into(), "printed more than"),
    ] {
        judge(&mut home, &script);
        assert_has(refused(&home, &install), reason);
    }
    assert!(kept(&home).is_empty());

    judge(&mut home, &answer("allow"));
    run(&home, &install);
    let asked = request(&home);
    let facts = json!([asked["targetType"], asked["targetName"], asked["request"]["mode"], asked["sourcePathKind"]]);
    assert_eq!(facts, json!(["plugin", "echo", "install", "file"]));
    assert!(home.read("policy/env.txt").contains("MODE=strict") && !home.read("policy/env.txt").contains("PRIVATE"));

    judge(&mut home, "sleep 600");
    for (limit, reason) in [("noOutputTimeoutMs", "printed nothing"), ("timeoutMs", "took more than")] {
        let mut exec = json!({"noOutputTimeoutMs": null});
        exec[limit] = json!(50);
        home.configure(json!({"security": {"installPolicy": {"exec": exec}}}));
        assert_has(refused(&home, &install), reason);
    }
}

#[test]
fn a_warning_needs_its_own_acknowledgement_on_updates_too() {
    let mut home = Home::new();
    install(&home, &put(&home, FILE, json!({})));
    put(&home, FILE, second());
    judge(&mut home, &answer("warn"));
    assert_has(refused(&home, &["update", "echo", "--yes"]), "warns: We say so");
    assert_eq!(request(&home)["request"]["mode"], "update");
    let mut terminal = Terminal::start(&home, &["plugins", "update", "echo"]);
    assert_has(terminal.expect("[y/N]"), "Looks odd");
    terminal.press("y\n");
    assert_eq!((terminal.exit_code(), &listed(&home, "echo")["version"]), (Some(0), &json!("2.0.0")));
}

#[test]
fn a_policy_that_others_could_change_is_not_run() {
    let (mut home, source) = (Home::new(), text(plugins::echo()));
    let file = judge(&mut home, &answer("allow"));
    fs::set_permissions(&file, PermissionsExt::from_mode(0o777)).unwrap();
    assert_has(refused(&home, &["install", &source, "--yes"]), "could be changed by another user");
    fs::set_permissions(&file, PermissionsExt::from_mode(0o755)).unwrap();
    home.configure(json!({"security": {"installPolicy": {"exec": {"trustedDirs": ["/usr/bin"]}}}}));
    assert_has(refused(&home, &["install", &source, "--yes"]), "trustedDirs");
    assert!(!home.dir.join("policy/request.json").exists());
    home.configure(json!({"security": {"installPolicy": {"exec": {"trustedDirs": ["~/policy"]}}}}));
    install(&home, &source);
}

#[test]
fn it_judges_skills_as_well_unless_its_targets_leave_them_out() {
    let mut home = Home::new();
    home.write("notes/SKILL.md", "---\nname: notes\ndescription: Takes notes.\n---\n");
    let install = ["skills", "install", "~/notes", "--force", "--acknowledge-install-policy-warning"];
    judge(&mut home, &answer("block"));
    assert_has(home.fails(&install), "blocks it");
    assert_eq!(request(&home)["request"]["kind"], "skill-install");
    judge(&mut home, &answer("warn"));
    assert_has(home.fails(&install[..4]), "warns");
    assert!(!home.workspace.join("skills/notes").exists());
    home.ok(&install);
    home.configure(json!({"security": {"installPolicy": {"targets": ["plugin"]}}}));
    home.ok(&install[..4]);
}
