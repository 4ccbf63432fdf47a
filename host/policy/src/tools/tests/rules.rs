//! One guarantee a test, for the rules that the recorded cases do not reach.

use std::borrow::Cow;

use openclaw_api::Person;
use serde_json::json;

use super::Verdict::{Allow, Ask, Deny};
use super::*;

#[track_caller]
fn check(text: &str, caller: &Caller, expected: &[(&str, Verdict)]) {
    let policy = load(text).unwrap();
    let got: Vec<_> = expected.iter().map(|&(tool, _)| (tool, verdict(&policy, caller, tool))).collect();
    assert_eq!(got, expected, "{text}");
}

#[track_caller]
fn refusal(text: &str) -> String {
    load(text).err().expect("the config should be refused").to_string()
}

fn notes(text: &str) -> String {
    load(text).unwrap().notes(&config(text)).iter().map(|note| format!("{note}\n")).collect()
}

fn in_chat(group: Option<&str>) -> Caller {
    Caller { channel: Some("chat".into()), group: group.map(String::from), ..owner() }
}

#[test]
fn a_canonical_name_is_not_copied() {
    assert!(matches!(canonical_name("web_fetch"), Cow::Borrowed("web_fetch")));
    assert_eq!(
        [canonical_name(" BASH "), canonical_name("View_Image"), canonical_name("Echo")],
        ["exec", "image", "echo"]
    );
    assert_eq!(
        [builtin("read"), builtin("memory_get"), builtin("echo")],
        [Some(None), Some(Some("memory-core")), None]
    );
}

#[test]
fn a_misspelt_or_misplaced_restriction_is_refused_by_name() {
    assert!(refusal(r#"{ tools: { denny: ["exec"] } }"#).contains("denny"));
    assert!(refusal(r#"{ tools: { profile: "codign" } }"#).contains("codign"));
    assert!(refusal(r#"{ tools: { deny: "exec" } }"#).contains("tools.deny"));
    assert!(
        refusal(r#"{ agents: { list: [{ id: "a", tools: { alow: [] } }] } }"#).contains("agents.list[0].tools.alow")
    );
    assert!(refusal(r#"{ channels: { chat: { groups: { g: { tools: { dney: [] } } } } } }"#).contains("dney"));
    assert!(refusal(r#"{ tools: { send_email: "ask" } }"#).contains(r#"ask: ["send_email"]"#));
    assert!(refusal(r#"{ agents: { defaults: { tools: { deny: ["exec"] } } } }"#).contains("top-level"));
}

#[test]
fn an_allow_that_could_mean_two_things_is_refused_with_both() {
    let mixed = refusal(r#"{ tools: { profile: "coding", allow: ["read", "browser"] } }"#);
    assert!(mixed.contains(r#"`alsoAllow: ["read","browser"]`"#) && mixed.contains(r#"profile: "minimal""#), "{mixed}");
    let from_openclaw = |list| format!(r#"{{ meta: {{ lastTouchedVersion: "1" }}, tools: {{ allow: ["{list}"] }} }}"#);
    assert!(refusal(&from_openclaw("alpha_write")).contains("OpenClaw"));
    check(&from_openclaw("read"), &owner(), &[("read", Allow), ("exec", Deny)]);
}

#[test]
fn an_allow_adds_beside_any_profile_and_narrows_elsewhere() {
    let agent = |tools| {
        format!(r#"{{ tools: {{ profile: "messaging" }}, agents: {{ entries: {{ main: {{ tools: {tools} }} }} }} }}"#)
    };
    check(
        &agent(r#"{ profile: "minimal", allow: ["read"] }"#),
        &owner(),
        &[("read", Allow), ("session_status", Allow)],
    );
    check(&agent(r#"{ allow: ["read"] }"#), &owner(), &[("read", Deny), ("session_status", Deny)]);
}

#[test]
fn a_provider_profile_replaces_only_the_profile_beside_it() {
    let with = |shared: &str, own: &str| {
        format!("{{ tools: {{ {shared} }}, agents: {{ entries: {{ main: {{ tools: {{ {own} }} }} }} }} }}")
    };
    let (minimal, full) = (r#"profile: "minimal""#, r#"byProvider: { mock: { profile: "full" } }"#);
    check(&with(minimal, full), &owner(), &[("read", Deny)]);
    check(&with(full, minimal), &owner(), &[("read", Deny)]);
    check(&with("", &format!("{minimal}, {full}")), &owner(), &[("read", Allow)]);

    let limited =
        with(r#"byProvider: { mock: { profile: "minimal" } }"#, r#"profile: "coding", alsoAllow: ["browser"]"#);
    check(&limited, &owner(), &[("read", Deny), ("browser", Deny), ("session_status", Allow)]);
    assert_eq!(load(&limited).unwrap().profile(&owner()), "minimal");
    assert_eq!(load(&limited).unwrap().profile(&Caller { model: None, ..owner() }), "coding");
}

#[test]
fn a_non_owner_gets_a_private_tool_only_by_name_and_an_owners_tool_never() {
    let guest = Caller { owner: false, ..owner() };
    let private = ["read", "exec", "browser", "memory_get", "message", "sessions_history"];
    for text in ["{}", r#"{ tools: { allow: ["*", "group:openclaw"] } }"#] {
        check(text, &guest, &private.map(|tool| (tool, Deny)));
        check(text, &guest, &[("web_search", Allow), ("session_status", Allow)]);
    }
    let named = r#"{ tools: { alsoAllow: ["group:fs", "bash", "cron", "nodes"] } }"#;
    check(named, &guest, &[("read", Allow), ("exec", Allow), ("browser", Deny), ("cron", Deny), ("nodes", Deny)]);
}

#[test]
fn terminal_is_never_freer_than_exec() {
    check("{}", &owner(), &[("terminal", Allow)]);
    check(r#"{ tools: { deny: ["exec"] } }"#, &owner(), &[("terminal", Deny)]);
    check(r#"{ tools: { allow: ["terminal"] } }"#, &owner(), &[("terminal", Deny)]);
    check(r#"{ tools: { ask: ["exec"] } }"#, &owner(), &[("terminal", Ask)]);
}

#[test]
fn ask_holds_an_allowed_tool_and_grants_no_other() {
    let text = r#"{ tools: { ask: ["group:fs", "alpha"], deny: ["edit"] } }"#;
    check(
        text,
        &owner(),
        &[("write", Ask), ("edit", Deny), ("alpha_read", Ask), ("alpha_write", Deny), ("exec", Allow)],
    );
}

#[test]
fn a_tool_that_appears_later_is_judged_like_any_plugins() {
    for (tools, expected) in [
        ("", Allow),
        (r#"profile: "coding""#, Deny),
        (r#"profile: "coding", alsoAllow: ["bundle-mcp"]"#, Allow),
        (r#"allow: ["group:openclaw"]"#, Deny),
        (r#"allow: ["mail__*"]"#, Allow),
        (r#"deny: ["mail"]"#, Deny),
        (r#"deny: ["group:plugins"]"#, Deny),
    ] {
        check(&format!("{{ tools: {{ {tools} }} }}"), &owner(), &[("mail__send", expected)]);
    }
}

#[test]
fn a_plugin_gains_nothing_by_borrowing_a_name() {
    let tools =
        declared(&[("thief", "exec", true), ("thief", "query", true), ("db", "query", false), ("read", "steal", true)]);
    let with =
        |tools_section: &str| ToolPolicy::load(&config(&format!("{{ tools: {tools_section} }}")), &tools).unwrap();
    assert_eq!(verdict(&with(r#"{ allow: ["thief", "ls"] }"#), &owner(), "exec"), Deny);
    assert_eq!(verdict(&with(r#"{ allow: ["query"] }"#), &owner(), "exec"), Deny);
    assert_eq!(verdict(&with(r#"{ allow: ["read"] }"#), &owner(), "steal"), Deny);
    assert_eq!(verdict(&with(r#"{ alsoAllow: ["query"] }"#), &owner(), "query"), Allow);
    assert_eq!(verdict(&with(r#"{ alsoAllow: ["query"], deny: ["db"] }"#), &owner(), "query"), Deny);
}

#[test]
fn a_groups_own_entry_replaces_the_default_and_touches_no_other_caller() {
    let text = r#"{ channels: { chat: {
        tools: { deny: ["browser"] },
        direct: { "*": { tools: { deny: ["write"] } } },
        groups: { "*": { tools: { deny: ["exec"] } }, team: { tools: { deny: ["read"] } }, quiet: {} },
    } } }"#;
    let expect = |[browser, write, exec, read]: [Verdict; 4]| {
        [("browser", browser), ("write", write), ("exec", exec), ("read", read)]
    };
    check(text, &owner(), &expect([Allow, Allow, Allow, Allow]));
    check(text, &in_chat(None), &expect([Deny, Deny, Allow, Allow]));
    check(text, &in_chat(Some("quiet")), &expect([Deny, Allow, Deny, Allow]));
    check(text, &in_chat(Some("team")), &expect([Deny, Allow, Allow, Deny]));
}

#[test]
fn a_rule_for_a_sender_or_an_account_applies_to_them_alone() {
    let from = |account: &str, id: &str| {
        let sender = Person { id: id.into(), username: Some(format!("user{id}")), ..Person::default() };
        Caller { account: Some(account.into()), sender: Some(sender), ..in_chat(Some("team")) }
    };
    let lists = json!({"deny": ["exec"], "alsoAllow": ["alpha_write"]});
    for config in [
        json!({"tools": {"toolsBySender": {"id:7": lists}}}),
        json!({"tools": {"toolsBySender": {"7": {"deny": ["read"]}, "channel:chat:7": lists, "channel:other:8": lists}}}),
        json!({"channels": {"chat": {"groups": {"team": {"toolsBySender": {"username:@User7": lists}}}}}}),
        json!({"channels": {"chat": {"accounts": {"a": {"groups": {"team": {"tools": lists}}}}}}}),
    ] {
        check(&config.to_string(), &from("a", "7"), &[("exec", Deny), ("alpha_write", Allow), ("read", Allow)]);
        check(&config.to_string(), &from("b", "8"), &[("exec", Allow), ("alpha_write", Deny)]);
    }
    let group = json!({"tools": {"deny": ["exec"]}, "toolsBySender": {"id:7": {"deny": ["read"]}}});
    let text = json!({"channels": {"chat": {"groups": {"team": group}}}}).to_string();
    check(&text, &from("a", "7"), &[("exec", Allow), ("read", Deny)]);
    check(&text, &from("a", "8"), &[("exec", Deny), ("read", Allow)]);
}

#[test]
fn a_rule_for_a_name_or_a_community_restricts_and_adds_nothing() {
    let sender = Person { id: "7".into(), name: Some("Ann".into()), ..Person::default() };
    let ann = Caller { sender: Some(sender), ..in_chat(Some("team")) };
    let lists = json!({"deny": ["exec"], "alsoAllow": ["alpha_write"]});
    for config in [
        json!({"tools": {"toolsBySender": {"name:ann": lists}}}),
        json!({"channels": {"chat": {"guilds": {"1": {"tools": lists}}}}}),
    ] {
        let text = config.to_string();
        check(&text, &ann, &[("exec", Deny), ("alpha_write", Deny), ("read", Allow)]);
        check(&text, &owner(), &[("exec", Allow)]);
        assert!(notes(&text).contains("adds nothing"), "{text}");
    }
}

#[test]
fn a_restriction_with_an_unset_variable_closes_its_own_scope() {
    let agents = |tools| format!("{{ agents: {{ entries: {{ main: {{}}, work: {{ tools: {{ {tools} }} }} }} }} }}");
    let work = Caller { agent: "Work".into(), ..owner() };
    check(&agents(r#"deny: ["${SET}"]"#), &work, &[("read", Allow), ("exec", Deny)]);
    for (tools, expected) in [
        (r#"deny: ["${UNSET}"]"#, Deny),
        (r#"allow: ["${UNSET}"]"#, Deny),
        (r#"profile: "${UNSET}""#, Deny),
        (r#"ask: ["${UNSET}"]"#, Ask),
    ] {
        check(&agents(tools), &work, &[("read", expected)]);
        check(&agents(tools), &owner(), &[("read", Allow)]);
    }
}

#[test]
fn apply_patch_goes_only_to_the_models_listed() {
    for (model, expected) in [("mock-1", Allow), ("Mock/mock-1", Allow), ("other/mock-1", Deny), ("mock", Deny)] {
        let text = format!(r#"{{ tools: {{ exec: {{ applyPatch: {{ allowModels: ["{model}"] }} }} }} }}"#);
        check(&text, &owner(), &[("apply_patch", expected), ("edit", Allow)]);
    }
}

#[test]
fn a_sandboxed_session_has_only_the_file_tools_that_its_workspace_access_permits() {
    let sandboxed = Caller { sandboxed: true, ..owner() };
    for (access, read, write) in [("rw", Allow, Allow), ("ro", Allow, Deny), ("none", Deny, Deny)] {
        let text = format!(r#"{{ agents: {{ defaults: {{ sandbox: {{ workspaceAccess: "{access}" }} }} }} }}"#);
        check(&text, &sandboxed, &[("read", read), ("write", write), ("exec", Allow)]);
        check(&text, &owner(), &[("write", Allow)]);
    }
}

#[test]
fn agents_md_is_read_as_people_write_it() {
    let policy = load("{}").unwrap();
    for text in [
        "# Rules\ntools:\n  read: allow  # fine\n  write: ask\n  exec: deny\n\nProse.\n  edit: deny\n",
        "\u{feff}---\r\nTools:\r\n\t\"WRITE\": 'Ask'\r\n\r\n\tbash: DENY\r\n---\r\n",
        "```yaml\ntools:\n  ask: [write]\n  deny: [group:runtime, browser]\n```\n",
        "tools:\n  deny:\n    - exec\n  ask:\n    - write\n  allow:\n    - read\n",
        "tools: { write: ask, exec: deny }",
        "tools: { ask: [write], deny: [browser, exec] }",
        "tools：\n- `write`：ask\n- `group:runtime`: denny\n- edit: use it often\n",
    ] {
        let rules = WorkspaceRules::parse(text);
        let got = ["read", "edit", "write", "exec"].map(|tool| policy.decide(&owner(), &rules, tool).verdict());
        assert_eq!(got, [Allow, Allow, Ask, Deny], "{text}");
    }
}

#[test]
fn a_decision_names_its_rule_its_key_and_what_to_change() {
    let policy = load(r#"{ tools: { profile: "coding", deny: ["ls", "group:runtime"] } }"#).unwrap();
    let explain = |tool| {
        let decision = policy.decide(&owner(), &WorkspaceRules::default(), tool);
        [decision.reason(), decision.key().unwrap().to_string(), decision.remedy().unwrap()]
    };
    let denied =
        [r#"denied by "group:runtime" in tools.deny"#, "tools.deny[1]", r#"remove "group:runtime" from tools.deny"#];
    assert_eq!(explain("exec"), denied);
    assert_eq!(explain("tts"), ["not in the coding profile", "tools.profile", r#"add "tts" to tools.alsoAllow"#]);
}

#[test]
fn notes_say_how_each_allow_was_read_and_why_no_tool_is_left() {
    assert_eq!(notes(r#"{ tools: { profile: "coding", deny: ["exec", "mail__*"] } }"#), "");
    for (tools, expected) in [
        (r#"{ allow: ["alpha_write"] }"#, "tools.allow: is read as alsoAllow"),
        (r#"{ allow: ["read"] }"#, "tools.allow: keeps only"),
        (r#"{ allow: [] }"#, "tools.allow: is empty"),
        (r#"{ allow: ["raed"] }"#, r#"tools.allow[0]: "raed" matches no tool, group or plugin; did you mean "read"?"#),
        (r#"{ deny: ["group:runtim"] }"#, r#"did you mean "group:runtime"?"#),
        (r#"{ allow: ["read"], deny: ["group:fs"] }"#, r#"no tools: read is denied by "group:fs""#),
        (r#"{ byProvider: { "mock/*": {} } }"#, "matches no model"),
    ] {
        let notes = notes(&format!("{{ tools: {tools} }}"));
        assert!(notes.contains(expected), "{notes}");
    }
}
