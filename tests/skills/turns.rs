//! What a model gets of skills in a turn.

use super::*;

fn with_model(config: Value, model: &Model) -> Home {
    let mut home = home(config);
    home.use_model(model);
    home
}

#[test]
fn the_next_turn_of_a_running_gateway_sees_each_change() {
    let model = Model::start(|_| Says::text("ok"));
    let home = with_model(json!({}), &model);
    let gateway = home.gateway();
    for round in 0..5 {
        skill(&home, "a", &format!("description: Version {round}."));
        gateway.turn("hello").unwrap();
        assert_has(model.system(), &format!("\n- a: Version {round}."));
    }
    assert!(!model.system().contains("The steps."));
    assert_eq!(
        gateway.connect(&[]).call("skills.status", json!({})).unwrap()["skills"][0]["description"],
        "Version 4."
    );
}

#[test]
fn a_bundled_skill_is_read_by_its_listed_path_even_without_the_read_tool() {
    let model = Model::start(|request| {
        let messages = request["messages"].as_array().unwrap();
        let system = messages[0]["content"].as_str().unwrap();
        let root = system.lines().find_map(|line| line.strip_prefix("In ")?.split_once(" (NAME/")).unwrap().0;
        let read = |path: &str| ("read".to_owned(), json!({"path": format!("{root}{path}")}));
        match messages.last().unwrap()["role"] == "user" {
            true => Says::Calls(vec![read("summarize/SKILL.md"), read("../workspace/notes.md")]),
            false => Says::Results,
        }
    });
    let mut home = Home::with(json!({"tools": {"deny": ["read"]}}));
    home.use_model(&model).write(".openclaw/workspace/notes.md", "private notes");
    let reply = home.ok(&["agent", "--message", "summarise this"]);
    assert_has(&reply, "# Summarise");
    assert!(!reply.contains("private notes"));
}

#[test]
fn a_shared_skill_can_be_read_but_not_changed_and_only_while_it_is_on() {
    let mut home = home(json!({}));
    let file = home.write(".openclaw/skills/a/SKILL.md", text(""));
    assert_has(home.call("read", json!({"path": file})).unwrap(), "The steps.");
    assert!(home.call("write", json!({"path": file, "content": "changed"})).is_err());
    home.configure(json!({"skills": {"entries": {"a": {"enabled": false}}}}));
    assert!(home.call("read", json!({"path": file})).is_err());
}

#[test]
fn a_key_reaches_a_skills_script_on_the_host_for_its_agent_alone() {
    let home = home(json!({
        "tools": {"exec": {"host": "gateway", "security": "full", "ask": "off"}},
        "agents": {"entries": {"main": {}, "other": {"skills": []}}},
        "skills": {"entries": {"lab": {"apiKey": "0123456789abcdef"}}},
    }));
    home.write(".openclaw/skills/lab/SKILL.md", text("metadata: {openclaw: {primaryEnv: 'LAB'}}"));
    let script = home.write(".openclaw/skills/lab/run.sh", "echo \"${#LAB} characters: $LAB\"\n");
    let args = json!({"command": format!("sh {}", script.display())}).to_string();
    assert_has(home.ok(&["tools", "call", "exec", &args]), "16 characters: [redacted]");
    assert_has(home.ok(&["tools", "call", "exec", &args, "--agent", "other"]), "0 characters");
}

#[test]
fn references_and_commands_reach_the_model_as_files_to_read() {
    let model = Model::start(|_| Says::text("ok"));
    let home = with_model(json!({"skills": {"entries": {"off": {"enabled": false}}}}), &model);
    let file = skill(&home, "deploy", "disable-model-invocation: true");
    skill(&home, "off", "");
    for message in ["/deploy to staging", "Use $deploy to staging"] {
        home.ok(&["agent", "--message", message]);
        let asked = model.requests().pop().unwrap()["messages"].as_array().unwrap().last().unwrap().to_string();
        assert_has(&asked, file.to_str().unwrap());
        assert_has(&asked, "to staging");
    }
    assert_has(home.fails(&["agent", "--message", "Use $off"]), "Turned off by skills.entries.off.enabled");
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn skills_past_the_budget_are_found_by_search() {
    let model = Model::script([Says::text("ok"), Says::call("skills_search", json!({"query": "invoices"}))]);
    let home = with_model(json!({"skills": {"limits": {"maxSkillsInPrompt": 1}}}), &model);
    skill(&home, "a", "");
    home.ok(&["agent", "--message", "hello"]);
    assert!(!model.tools().contains(&"skills_search".into()));

    let file = skill(&home, "b", "description: Files invoices.");
    assert_has(home.ok(&["agent", "--message", "file this"]), &format!("- b ({}): Files invoices.", file.display()));
    assert!(model.tools().contains(&"skills_search".into()) && !model.system().contains("Files invoices."));
}

#[test]
fn a_skill_that_ships_a_script_loads_and_the_script_runs_only_as_exec_policy_allows() {
    let home = home(json!({"tools": {"exec": {"host": "gateway", "security": "allowlist", "ask": "off"}}}));
    let script = home.write(skill(&home, "lab", "").with_file_name("run.sh"), "echo ran\n");
    assert_eq!(visible(&home, &[]), ["lab"]);
    let command = json!({"command": format!("sh {}", script.display())});
    assert_has(home.call("exec", command.clone()).unwrap_err(), "run.sh, which is not on the allowlist");
    let approvals = json!({"version": 1, "agents": {"main": {"allowlist": [{"pattern": script}]}}});
    home.write(".openclaw/exec-approvals.json", approvals.to_string());
    assert_has(home.call("exec", command).unwrap(), "ran");
}
