//! `session.sendPolicy`.

use super::homeserver::{TEAM, direct};
use super::*;

#[test]
fn the_send_policy_keeps_replies_drafts_and_the_message_tool_from_the_chats_that_it_denies() {
    let server = Homeserver::start();
    let model = Model::start(|request| match last_words(request) {
        words if words.ends_with("stall") => Says::Stall("Thinking ".into()),
        _ => obey(request),
    });
    let rule = |action, wanted| json!({"action": action, "match": wanted});
    let rules = [
        rule("allow", json!({"channel": "Matrix"})),
        rule("deny", json!({"channel": "slack"})),
        rule("deny", json!({"chatType": "group"})),
        rule("deny", json!({"chatType": "channel"})),
        rule("deny", json!({"keyPrefix": "matrix:direct:@BOB"})),
        rule("deny", json!({"rawKeyPrefix": "matrix:"})),
    ];
    let mut home = home(&server, &model, json!({"session": {"sendPolicy": {"rules": rules, "default": "deny"}}}));
    let gateway = listening(&home);
    let withheld = |count| {
        let times = || gateway.log().matches("cannot answer a message: session.sendPolicy").count();
        eventually("a reply to be withheld", || (times() == count).then_some(()));
    };
    let to_team = &format!("call message {}", json!({"target": TEAM, "message": "from Ann"}));
    server.ask(ANN, to_team, "session.sendPolicy");
    server.write(&direct(BOB), BOB, "one");
    server.write(TEAM, ANN, "@bot:test: two");
    withheld(2);
    assert!(server.shown(TEAM).is_empty() && server.shown(&direct(BOB)).is_empty());
    assert_has(home.ok(&["sessions", "history", &format!("matrix:direct:{BOB}")]), "re: one");
    home.ok(&["message", "send", "-t", TEAM, "-m", "from the operator"]);

    let mut allow = |wanted| {
        home.configure(json!({"session": {"sendPolicy": {"rules": [rule("allow", wanted)]}}}));
        gateway.connect(&[]).call("plugins.reload", json!({})).unwrap();
    };
    allow(json!({"chatType": "dm"}));
    server.ask(BOB, "three", "re: three");
    server.write(TEAM, ANN, "@bot:test: four");
    withheld(3);
    // A draft in the group would be due before this one is.
    server.write(TEAM, ANN, "@bot:test: stall");
    eventually("the group's turn", || last_words(model.requests().last()?).ends_with("stall").then_some(()));
    server.ask(BOB, "stall", "Thinking");
    gateway.connect(&[]).call("sessions.reset", json!({"key": format!("matrix:channel:{TEAM}")})).unwrap();
    allow(json!({"rawKeyPrefix": "agent:main:"}));
    server.ask(ANN, to_team, "\"sent\"");
    assert_eq!(server.shown(TEAM), ["from the operator", "from Ann"]);
    assert_eq!(server.shown(&direct(BOB)), ["re: three", "Thinking"]);
}

#[test]
fn a_misspelt_send_policy_is_an_error() {
    let rules = json!({"rules": [{"action": "allow", "match": {"chanel": "matrix"}}]});
    for (session, meant) in [(json!({"sendPolcy": {}}), "sendPolicy"), (json!({"sendPolicy": rules}), "channel")] {
        assert_has(Home::with(json!({"session": session})).fails(&["config", "validate"]), meant);
    }
}
