//! Settings that decide where commands run, and what is said about them.

use super::*;

const HOST_SETTING: &str = r#"tools: { exec: { host: "gateway", security: "allowlist", ask: "on-miss" } }"#;

#[test]
fn with_no_sandbox_to_be_had_exec_fails_closed_and_prints_the_setting_for_the_host() {
    for settings in [json!({"mode": "off"}), json!({"backend": "docker"}), json!({"backend": "ssh"})] {
        let mut home = Home::with(sandbox(settings));
        home.configure(json!({"tools": {"exec": {"security": "full"}}}));
        assert_has(home.call("exec", json!({"command": "touch ran"})).unwrap_err(), HOST_SETTING);
        assert_has(home.fails(&["sandbox", "explain"]), HOST_SETTING);
        assert!(!home.workspace.join("ran").exists());
        sh(home.configure(json!({"tools": {"exec": {"host": "gateway"}}})), "touch ran");
        assert_has(home.ok(&["sandbox", "explain"]), "run on the host, with security full");
        assert!(home.workspace.join("ran").exists());
    }
}

#[test]
fn explain_names_the_back_end_and_what_has_been_allowed() {
    let home = Home::new();
    let explained = home.ok(&["sandbox", "explain"]);
    for part in ["run in the sandbox", "built in: Landlock", "not Docker: the Docker engine at", "Network:  off"] {
        assert_has(&explained, part);
    }
    let project = home.write("project/file", "").parent().unwrap().to_owned();
    home.ok(&["sandbox", "allow", "../../project", "--network"]);
    let explained = home.json(&["sandbox", "explain", "--json"]);
    assert_eq!(
        (&explained["writable"], &explained["sandbox"]["network"]),
        (&json!([home.workspace, project]), &json!(true))
    );
    assert!(!home.state.join("openclaw.json").exists(), "OpenClaw would refuse these keys in its file");
}

#[test]
fn an_agents_own_settings_lie_over_the_shared_ones() {
    let own = json!({"main": {}, "ops": {"tools": {"exec": {"mode": "full"}}, "sandbox": {"mode": "off"}}});
    let home = Home::with(json!({"tools": {"exec": {"host": "auto", "security": "deny"}}, "agents": {"entries": own}}));
    let explain = |agent| home.json(&["sandbox", "explain", "--json", "--agent", agent]);
    assert_eq!([&explain("main")["host"], &explain("main")["security"]], ["sandbox", "deny"]);
    assert_eq!([&explain("ops")["host"], &explain("ops")["security"]], ["gateway", "full"]);
}

#[test]
fn an_interpreter_in_safe_bins_gets_a_warning_and_never_counts_as_safe() {
    let exec = json!({"mode": "ask", "safeBins": ["perl", "cat"], "safeBinProfiles": {"perl": {}}});
    let home = Home::with(json!({"tools": {"exec": exec}}));
    assert_has(home.run(&["config", "validate"]).stderr, "`perl` can run any code");
    assert!(home.ok(&["approvals", "check", "perl"]).starts_with("ask: "));
    assert!(home.ok(&["approvals", "check", "cat"]).starts_with("run: "));
}

#[test]
fn restrictions_that_would_not_be_applied_as_meant_are_errors() {
    for (config, expected) in [
        (json!({"tools": {"exec": {"securty": "deny"}}}), "did you mean tools.exec.security"),
        (json!({"tools": {"exec": {"ask": "never"}}}), "tools.exec.ask"),
        (sandbox(json!({"docker": {"memory": "lots"}})), "docker.memory"),
        (sandbox(json!({"docker": {"network": "host"}})), "docker.network"),
    ] {
        assert_has(Home::with(config).fails(&["config", "validate"]), expected);
    }
}
