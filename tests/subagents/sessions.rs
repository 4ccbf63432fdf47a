use super::*;

fn two_agents(model: &Model, tools: Value) -> Home {
    let entries = json!({"main": {}, "docs": {"name": "Scribe", "model": "mock/two"}});
    let home = home_with(model, json!({"agents": {"entries": entries}, "tools": tools}));
    home.ok(&["agent", "--agent", "docs", "-m", "a private matter"]);
    home.ok(&["agent", "--session", "side", "-m", "a side matter"]);
    home
}

fn history(home: &Home, key: &str) -> String {
    say(home, &format!(r#"call sessions_history {{"sessionKey":"{key}"}}"#))
}

#[test]
fn an_agent_reaches_its_own_sessions_and_another_agents_only_when_allowed() {
    let model = model();
    let mut home = two_agents(&model, json!({}));
    let listed = say(&home, "call sessions_list {}");
    assert!(listed.contains("agent:main:side") && !listed.contains("agent:docs"), "{listed}");
    assert_has(history(&home, "side"), "heard: a side matter");
    assert_has(history(&home, "agent:docs:main"), "tools.agentToAgent.enabled");
    home.configure(json!({"tools": {"agentToAgent": {"enabled": true, "allow": ["main"]}}}));
    assert_has(history(&home, "agent:docs:main"), "out of reach");
    home.configure(json!({"tools": {"agentToAgent": {"allow": ["main", "do*"]}}}));
    assert_has(history(&home, "agent:docs:main"), "a private matter");
    home.configure(json!({"tools": {"sessions": {"visibility": "tree"}}}));
    assert_has(history(&home, "side"), "tools.sessions.visibility");
}

#[test]
fn a_message_to_another_agent_is_answered_by_its_model_and_is_never_a_command() {
    let model = model();
    let home = two_agents(&model, json!({"agentToAgent": {"enabled": true}}));
    let reply = say(&home, r#"call sessions_send {"agentId":"docs","message":"/think high"}"#);
    assert_has(reply, r#"goes back to it.]\n/think high"#);
    let answered = model.requests().into_iter().rev().nth(1).unwrap();
    assert_eq!((&answered["model"], &answered["reasoning_effort"]), (&json!("two"), &Value::Null));
    assert_has(text_of(&answered["messages"][0]), "Scribe");
    assert_has(text_of(&answered["messages"][0]), "workspace-docs");
}

#[test]
fn two_sessions_cannot_wait_on_each_other() {
    let model = model();
    let home = two_agents(&model, json!({}));
    let send = |key, message: &str| format!("call sessions_send {}", json!({"sessionKey": key, "message": message}));
    assert_has(say(&home, &send("side", &send("main", "hello"))), "is waiting on it");
    assert_has(say(&home, &send("typo", "hello")), "there is no session");
}

#[test]
fn session_status_tells_the_model_its_own_state_and_yield_needs_something_to_wait_for() {
    let model = model();
    let home = home_with(&model, json!({}));
    assert_has(say(&home, "call session_status {}"), "Session: agent:main:main\nModel: mock/one");
    assert_has(say(&home, "call sessions_yield {}"), "nothing to wait for");
}
