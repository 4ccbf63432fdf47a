//! What is deleted from the store of sessions, by itself and when asked.

use super::*;

/// Each message that a user wrote, in any session, ended or not.
fn stored(home: &Home) -> Vec<String> {
    let db = rusqlite::Connection::open(home.state.join("host/sessions.sqlite")).unwrap();
    let sql = "SELECT json ->> '$.content[0].text' FROM messages WHERE json ->> 'role' = 'user' ORDER BY number";
    db.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn pass_days(home: &Home, days: i64) {
    let db = rusqlite::Connection::open(home.state.join("host/sessions.sqlite")).unwrap();
    db.execute("UPDATE sessions SET updated_at = updated_at - ? * 86400000", [days]).unwrap();
}

#[test]
fn old_automatic_transcripts_go_by_themselves_and_conversations_only_when_asked() {
    let (mut home, model) = (Home::new(), Model::start(|_| Says::text("fine")));
    home.use_model(&model);
    let say = |home: &Home, session: &str, text: &str| home.ok(&["agent", "--session", session, "--message", text]);
    let single = "openai:chatcmpl_1".to_owned();
    for (session, text) in [("main", "reset talk"), ("cron:a", "old run"), ("heartbeat", "old beat")] {
        say(&home, session, text);
        home.ok(&["sessions", "reset", session]);
    }
    for (session, text) in [("main", "open talk"), ("openai:mine", "named talk"), (&single, "single request")] {
        say(&home, session, text);
    }
    pass_days(&home, 29);
    assert_eq!(home.ok(&["sessions", "cleanup"]), "Transcripts deleted: 0\n");
    pass_days(&home, 2);
    assert_eq!(home.ok(&["sessions", "cleanup", "--dry-run"]), "Transcripts due: 3\n");
    home.configure(json!({"session": {"maintenance": {"mode": "warn"}}}));
    assert_eq!(home.ok(&["sessions", "cleanup"]), "Transcripts due: 3\n");
    assert_eq!(stored(&home).len(), 6);

    home.configure(json!({"session": {"maintenance": {"mode": "enforce"}}}));
    say(&home, "other", "new talk");
    assert_eq!(stored(&home), ["reset talk", "open talk", "named talk", "new talk"]);
    home.configure(json!({"session": {"maintenance": {"mode": "warn", "resetArchiveRetention": "30d"}}}));
    assert_eq!(home.ok(&["sessions", "cleanup", "--enforce"]), "Transcripts deleted: 1\n");
    assert_eq!(stored(&home), ["open talk", "named talk", "new talk"]);
    assert_has(home.fails(&["config", "set", "session.maintenance.pruneAfter", "soon"]), "such as 12h");

    let gateway = home.gateway();
    home.ok(&["sessions", "reset", "main"]);
    say(&home, "main", "later talk");
    assert_has(home.fails(&["sessions", "delete", "main"]), "--yes");
    assert_eq!(home.ok(&["sessions", "delete", "main", "--yes"]), "Transcripts deleted: 2\n");
    assert_eq!(stored(&home), ["named talk", "new talk"]);
    assert_has(home.fails(&["sessions", "delete", "main", "--yes"]), "there is no session agent:main:main");
    assert_has(gateway.request("/metrics", None).body(), "openclaw_sessions_total 8");
}

#[test]
fn a_session_expires_only_as_configured_and_its_transcript_and_directives_are_kept() {
    let model = Model::start(|_| Says::text("fine"));
    let (idle, never) = (json!({"mode": "idle", "idleMinutes": 60}), json!({"mode": "none"}));
    let by_type = json!({"reset": idle, "resetByType": {"group": {"idleMinutes": 600}, "thread": never}});
    let by_channel = json!({"reset": never, "resetByChannel": {"chat": idle}});
    let day = 25 * 60;
    // The minutes since the session began, and since a person wrote. Its last message is new, as after a heartbeat.
    for (session, key, began, heard, expires) in [
        (json!({}), "main", day, day, false),
        (json!({"reset": {"atHour": 9}}), "main", day, 0, true),
        (json!({"reset": idle}), "main", day, 50, false),
        (json!({"idleMinutes": 60}), "main", 70, 70, true),
        (by_type.clone(), "chat:direct:1", 70, 70, true),
        (by_type.clone(), "chat:group:1", 70, 70, false),
        (by_type, "chat:group:1:thread:2", day, day, false),
        (by_channel.clone(), "chat:group:1", 70, 70, true),
        (by_channel, "main", day, day, false),
    ] {
        let mut home = Home::with(json!({"session": session}));
        home.use_model(&model);
        let say = |text| home.ok(&["agent", "--session", key, "--message", text]);
        say("old talk");
        say("/think high");
        let db = rusqlite::Connection::open(home.state.join("host/sessions.sqlite")).unwrap();
        let sql = "UPDATE sessions SET created_at = created_at - ? * 60000, heard_at = heard_at - ? * 60000";
        db.execute(sql, [began, heard]).unwrap();
        say("new talk");
        let remembers = model.requests().last().unwrap().to_string().contains("old talk");
        assert_eq!(remembers, !expires, "{key} under {session}");
        assert_eq!(stored(&home), ["old talk", "new talk"]);
        let kept: String = db.query_row("SELECT json FROM preferences", [], |row| row.get(0)).unwrap();
        assert_has(kept, "high");
    }
    assert_has(Home::new().fails(&["config", "set", "session.reset.atHour", "24"]), "from 0 to 23");
}
