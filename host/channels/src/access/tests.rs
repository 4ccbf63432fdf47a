//! Who is let in, under each way of writing it.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, from_value, json};

use super::*;

fn judge(shared: &Settings, settings: &Value, message: &Value, standing: Standing) -> Verdict {
    let (settings, message) = (from_value(settings.clone()).unwrap(), from_value(message.clone()).unwrap());
    Gate { shared, settings: &settings, channel: "chat", message: &message, standing }.judge(false)
}

#[track_caller]
fn check(message: &Value, cases: &[(Value, &str)]) {
    for (settings, wanted) in cases {
        let verdict = format!("{:?}", judge(&Settings::default(), settings, message, Standing::default()));
        assert!(verdict.starts_with(wanted), "{settings}: {verdict}");
    }
}

fn ann() -> Value {
    json!({"id": "7", "name": "Ann", "username": "ann", "roles": ["staff"]})
}

#[test]
fn a_direct_sender_must_be_listed_by_something_that_is_theirs_alone() {
    let cases = [
        (json!({}), "Pair"),
        (json!({"allowFrom": ["Ann", "ann", "other:7"]}), "Pair"),
        (json!({"allowFrom": [7]}), "Answer"),
        (json!({"allowFrom": ["chat:@ANN"]}), "Answer"),
        (json!({"dm": {"policy": "allowlist", "allowFrom": ["user:7"]}}), "Answer"),
        (json!({"dm": {"policy": "allowlist"}}), "Ignore"),
        (json!({"dmPolicy": "open"}), "Ignore"),
        (json!({"dmPolicy": "open", "allowFrom": ["*"]}), "Answer(Admission { owner: false, listed: false"),
        (json!({"dm": {"enabled": false}, "allowFrom": [7]}), "Ignore"),
    ];
    check(&json!({"kind": "direct", "sender": ann()}), &cases);
}

#[test]
fn a_group_must_be_listed_and_its_sender_allowed() {
    let conversation = json!({"id": "g", "thread": "t", "community": "c"});
    let mut message =
        json!({"kind": "channel", "conversation": conversation, "aliases": ["#g"], "sender": ann(), "mentioned": true});
    let cases = [
        (json!({}), "Ignore"),
        (json!({"groups": {"*": {}}}), "Ignore"),
        (json!({"groupPolicy": "open"}), "Answer"),
        (json!({"groupPolicy": "open", "groups": {"g": {"enabled": false}}}), "Ignore"),
        (json!({"groupPolicy": "open", "groups": {"g": {"users": [8]}}}), "Ignore"),
        (json!({"groupPolicy": "disabled", "groups": {"g": {"groupPolicy": "open"}}}), "Ignore"),
        (json!({"groupAllowFrom": [7]}), "Answer"),
        (json!({"groupAllowFrom": [7], "rooms": {"h": {}}}), "Ignore"),
        (json!({"groupAllowFrom": [8], "rooms": {"g": {}}}), "Ignore"),
        (
            json!({"allowFrom": [8], "channels": {"#g": {}}}),
            "Answer(Admission { owner: false, listed: false, group: Some(\"#g\")",
        ),
        (json!({"groups": {"g": {"topics": {"t": {"allowFrom": [8]}}}}}), "Ignore"),
        (json!({"guilds": {"c": {"users": [8], "roles": ["staff"], "channels": {"*": {"allow": true}}}}}), "Answer"),
        (json!({"guilds": {"c": {"channels": {"h": {}}}}}), "Ignore"),
        (json!({"guilds": {"d": {}}, "allowFrom": [7]}), "Ignore"),
    ];
    check(&message, &cases);
    message["kind"] = "group".into();
    check(&message, &[(json!({"allowFrom": [8], "groups": {"g": {}}}), "Ignore")]);
    message["mentioned"] = false.into();
    let quiet = json!({"groups": {"*": {"requireMention": false}, "g": {}}});
    check(&message, &[(json!({"groups": {"g": {}}}), "Overhear"), (quiet, "Answer")]);
    message["sender"]["bot"] = true.into();
    let open = |bots: Value| json!({"groupPolicy": "open", "requireMention": false, "allowBots": bots});
    check(&message, &[(open(json!("mentions")), "Ignore"), (open(json!(true)), "Answer")]);
    let own = |usual, bots| json!({"requireMention": false, "allowBots": usual, "groups": {"g": {"allowBots": bots}}});
    check(&message, &[(own(true, false), "Ignore"), (own(false, true), "Answer")]);
}

#[test]
fn the_config_names_the_owners_in_place_of_pairing() {
    let is_owner = |owners: Value, was_first| {
        let access_groups = from_value(json!({"us": {"type": "message.senders", "members": {"chat": [7]}}})).unwrap();
        let settings = Settings { owners: from_value(owners).unwrap(), access_groups, ..Settings::default() };
        settings.is_owner("chat", &from_value(ann()).unwrap(), Standing { paired: true, was_first })
    };
    assert!(
        is_owner(json!([]), true) && is_owner(json!(["chat:7"]), false) && is_owner(json!(["accessGroup:us"]), false)
    );
    assert!(!is_owner(json!([]), false) && !is_owner(json!(["other:7", "*", "chat:*"]), true));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_stranger_in_an_unlisted_chat_gets_no_turn_unless_something_is_open(
        dm in select(&["pairing", "allowlist", "open", "disabled"][..]),
        kind in select(&["direct", "group", "channel"][..]),
        map in select(&["groups", "rooms", "channels", "guilds", "teams"][..]),
        key in select(&["*", "other"][..]),
        list in select(&["allowFrom", "groupAllowFrom"][..]),
        senders in prop::collection::vec("(8|Ann|other:7|@bob)", 0..3),
    ) {
        let settings = json!({"dmPolicy": dm, map: {key: {"requireMention": false}}, list: senders});
        let message = json!({"kind": kind, "conversation": {"id": "g"}, "sender": ann(), "mentioned": true});
        let verdict = judge(&Settings::default(), &settings, &message, Standing::default());
        prop_assert!(matches!(verdict, Verdict::Pair | Verdict::Ignore(_)), "{settings}");
    }
}
