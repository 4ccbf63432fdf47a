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
    let single = format!("openai:{}", uuid::Uuid::new_v4());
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
