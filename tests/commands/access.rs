use super::*;

fn from(sender: Value) -> Value {
    json!({"sender": sender})
}

#[test]
fn only_the_owners_turns_hold_what_is_known_of_the_owner() {
    let model = Model::start(obey);
    let home = home_with(&model, json!({}));
    home.write(".openclaw/workspace/USER.md", "lives at number 7");
    let gateway = home.gateway();
    let mut socket = gateway.connect(&[]);
    ask_with(&mut socket, "hi", from(json!({"channel": "chat", "id": "7", "listed": true}))).unwrap();
    assert!(!model.system().contains("number 7"));
    ask(&mut socket, "hi");
    assert_has(model.system(), "number 7");
}

#[test]
fn a_tool_result_or_a_reply_that_looks_like_a_command_is_only_text() {
    let model = Model::script([Says::call("read", json!({"path": "a.txt"})), Says::text("/think high")]);
    let home = home_with(&model, json!({}));
    home.write(".openclaw/workspace/a.txt", "/new");
    assert_eq!(say(&home, "read it"), "/think high");
    assert_has(say(&home, "/status"), "Tokens: 20 in, 10 out\nThinking: default");
}

#[test]
fn only_an_authorised_senders_message_is_read_for_commands() {
    let model = Model::start(obey);
    let cases = [
        (json!({}), json!({"channel": "chat", "id": "7"}), false),
        (json!({}), json!({"channel": "chat", "id": "7", "listed": true}), true),
        (json!({"useAccessGroups": false}), json!({"channel": "chat", "id": "7"}), true),
        (json!({"allowFrom": {"chat": ["user:7"]}}), json!({"channel": "chat", "id": "7"}), true),
        (json!({"allowFrom": {"*": [7]}}), json!({"channel": "chat", "id": "7"}), true),
        (json!({"allowFrom": {"*": ["7"], "chat": []}}), json!({"channel": "chat", "id": "7", "owner": true}), false),
        (json!({"allowFrom": {"*": ["7"]}}), json!({"owner": true}), true),
        (json!({"text": false}), json!({"owner": true}), false),
    ];
    for (commands, sender, is_read) in cases {
        let home = home_with(&model, json!({"commands": commands}));
        let gateway = home.gateway();
        let reply = ask_with(&mut gateway.connect(&[]), "/think high", from(sender.clone())).unwrap();
        let wanted = if is_read { "Thinking level set to high." } else { "heard: /think high" };
        assert_eq!(reply, wanted, "{commands} {sender}");
    }
}

#[test]
fn the_owners_commands_are_refused_to_other_senders_and_to_narrower_scopes() {
    let home = Home::with(json!({"commands": {"config": true}}));
    let gateway = home.gateway();
    let (mut admin, mut writer, mut params) = (gateway.connect(&[]), gateway.open(), gateway.connect_params(&[]));
    params["scopes"] = json!(["operator.write"]);
    writer.call("connect", params).unwrap();
    for command in ["/config get commands", "/exec ask=always", "/subagents list", "/approve"] {
        let guest = from(json!({"channel": "chat", "listed": true}));
        assert_has(ask_with(&mut admin, command, guest).unwrap_err(), "only the owner");
        ask(&mut admin, command);
    }
    assert_has(ask_with(&mut writer, "/config get commands", json!({})).unwrap_err(), "operator.admin");
    assert_has(ask_with(&mut writer, "/approve", json!({})).unwrap_err(), "operator.approvals");
    assert!(!ask(&mut writer, "/help").contains("/config"));
    assert_has(ask(&mut admin, "/help"), "/config");
}

#[test]
fn a_misspelt_list_of_senders_is_an_error() {
    let home = Home::with(json!({"commands": {"allowfrom": {"*": ["7"]}}}));
    assert_has(home.fails(&["config", "validate"]), "did you mean commands.allowFrom");
    Home::with(json!({"commands": {"allowFrom": {"*": ["7"]}}})).ok(&["config", "validate"]);
}
