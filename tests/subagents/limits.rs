use super::*;

#[test]
fn a_subagent_uses_the_model_asked_for_or_the_spawn_fails() {
    let model = model();
    let home = home_with(&model, subagents(json!({"model": "mock/cheap"})));
    assert_has(say(&home, &spawn(json!({"task": "job", "model": "nowhere/x"}))), "Error: nothing serves nowhere/x");
    assert!(!model.requests().iter().any(is_child));
    say(&home, &spawn(json!({"task": "job"})));
    say(&home, &spawn(json!({"task": "job", "model": "mock/dear", "thinking": "high"})));
    let children: Vec<_> = model.requests().into_iter().filter(is_child).collect();
    assert_eq!((&children[0]["model"], &children[1]["model"]), (&json!("cheap"), &json!("dear")));
    assert_eq!(children[1]["reasoning_effort"], "high");
}

#[test]
fn a_subagent_has_no_right_that_its_parent_lacks_even_as_another_agent() {
    let model = model();
    let free = json!({"tools": {"exec": {"host": "gateway", "security": "full", "ask": "off"}}});
    let mut home =
        home_with(&model, json!({"agents": {"entries": {"main": {"tools": {"deny": ["write"]}}, "free": free}}}));
    home.write("outside.txt", "on the host");
    let (write, peek) =
        (r#"call write {"path":"a","content":"x"}"#, r#"call exec {"command":"cat ../../outside.txt"}"#);
    let as_free = |task| spawn(json!({"agentId": "free", "task": task}));
    assert_has(say(&home, &as_free(write)), "allowAgents");

    home.configure(json!({"agents": {"entries": {"main": {"subagents": {"allowAgents": ["free"]}}}}}));
    assert_has(say(&home, "call agents_list {}"), r#""id":"free""#);
    assert_has(say(&home, &as_free(write)), "write is not allowed");
    assert_has(say(&home, &as_free(peek)), "cat: ");
    assert!(!home.state.join("workspace-free/a").exists());
    home.ok(&["agent", "--agent", "free", "-m", &as_free(write)]);
    assert!(home.state.join("workspace-free/a").exists());
    assert_has(home.ok(&["agent", "--agent", "free", "-m", &as_free(peek)]), "done: on the host");
}

#[test]
fn a_subagent_calls_a_plugins_tool_under_its_hooks_and_explain_names_the_rule_that_removes_it() {
    let model = model();
    let mut home = home_with(&model, json!({}));
    home.install(plugins::echo());
    let recall = spawn(json!({"task": r#"call echo {"text":"recalled"}"#}));
    assert_has(say(&home, &recall), "done: recalled");

    let block = json!({"do": "answer", "with": {"block": true, "blockReason": "not today"}});
    home.configure(json!({"plugins": {"entries": {"guard": {"config": {"on": {"before_tool_call": block}}}}}}));
    home.install_rogue("guard", json!({"hooks": [{"event": "before_tool_call", "tools": ["echo"]}]}));
    assert_has(say(&home, &recall), "guard says: not today");

    home.configure(json!({"tools": {"subagents": {"tools": {"deny": ["echo"]}}}}));
    assert_has(say(&home, &recall), "echo is not allowed");
    let explain = |depth| home.run(&["tools", "explain", "echo", "--depth", depth]).stdout;
    assert_has(explain("1"), "tools.subagents.tools.deny");
    assert!(!explain("0").contains("tools.subagents.tools.deny"));
}

#[test]
fn only_an_orchestrator_can_spawn_and_a_pool_of_one_does_not_deadlock_it() {
    let model = model();
    let chain = spawn(json!({"task": spawn(json!({"task": spawn(json!({"task": "too deep"}))}))}));
    assert_has(say(&home_with(&model, json!({})), &chain), "sessions_spawn is not allowed");

    let home = home_with(&model, subagents(json!({"maxSpawnDepth": 2, "maxConcurrent": 1})));
    let said = say(&home, &chain);
    assert_eq!(said.matches("has ended: ok").count(), 2, "{said}");
    assert_has(said, "sessions_spawn is not allowed");
    let keys = home.ok(&["sessions"]);
    assert_eq!(keys.lines().map(|line| line.matches(":subagent:").count()).max(), Some(2));
    assert!(!model.requests().iter().any(|request| task(request) == "too deep"));
}

#[test]
fn past_the_limits_a_spawn_waits_or_is_refused() {
    let model = model();
    let home = home_with(&model, subagents(json!({"maxChildrenPerAgent": 2, "maxConcurrent": 1})));
    let gateway = home.gateway();
    let mut socket = gateway.connect(&[]);
    ask(&mut socket, "/subagents spawn main hang");
    wait_for_requests(&model, 1);
    ask(&mut socket, "/subagents spawn main second");
    assert_has(ask_with(&mut socket, "/subagents spawn main third", json!({})).unwrap_err(), "maxChildrenPerAgent");
    assert_eq!(model.requests().len(), 1);
    ask(&mut socket, "/subagents kill 1");
    wait_until_idle(&mut socket);
    assert_has(&announced(&mut socket)[0], "heard: second");
    ask(&mut socket, "/subagents spawn main third");
}

#[test]
fn a_subagent_that_runs_too_long_is_announced_as_timed_out_whatever_the_model_asked_for() {
    let model = model();
    let home = home_with(&model, subagents(json!({"runTimeoutSeconds": 1})));
    assert_has(say(&home, &spawn(json!({"task": "hang", "runTimeoutSeconds": 0}))), "has ended: timeout");
}
