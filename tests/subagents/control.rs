use super::*;

#[test]
fn stopping_a_parent_stops_its_whole_tree_and_announces_nothing() {
    let model = model();
    let home = home_with(&model, subagents(json!({"maxSpawnDepth": 2})));
    let gateway = home.gateway();
    let mut socket = gateway.connect(&[]);
    ask(&mut socket, &spawn(json!({"task": spawn(json!({"task": "hang"}))})));
    eventually("the worker", || model.requests().iter().any(|request| last_text(request) == "hang").then_some(()));
    assert_eq!(ask(&mut socket, "/stop"), "Stopped, with 1 subagent.");
    let sessions = socket.call("sessions.list", json!({})).unwrap()["sessions"].as_array().unwrap().clone();
    assert!(sessions.len() == 3 && sessions.iter().all(|session| session["hasActiveRun"] == false), "{sessions:?}");
    assert_has(ask(&mut socket, "/subagents list"), "killed");
    assert!(announced(&mut socket).is_empty());
}

#[test]
fn subagents_are_listed_inspected_and_killed_one_by_one_or_all_at_once() {
    let model = model();
    let home = home_with(&model, json!({}));
    let gateway = home.gateway();
    let mut socket = gateway.connect(&[]);
    let started: Vec<_> = (0..3).map(|_| ask(&mut socket, "/subagents spawn main hang")).collect();
    let id = started[1].rsplit(' ').next().unwrap().trim_end_matches('.');
    assert_has(ask(&mut socket, &format!("/subagents info {id}")), "Model: mock/one");
    assert_eq!(ask(&mut socket, "/subagents log 1 50"), "user: hang");
    assert_eq!(ask(&mut socket, &format!("/subagents kill {id}")), "Subagents stopped: 1.");
    assert_has(ask(&mut socket, "/subagents"), &format!("2. {id}  killed"));
    let elsewhere = ask_with(&mut socket, &format!("/subagents log {id}"), json!({"sessionKey": "other"}));
    assert_has(elsewhere.unwrap_err(), "has no subagent");
    assert_has(ask(&mut socket, r#"call subagents {"action":"kill","target":"3"}"#), r#"{"killed":1}"#);
    assert_eq!(ask(&mut socket, "/subagents kill all"), "Subagents stopped: 1.");
}

#[test]
fn steering_changes_a_running_subagents_result_and_sending_wakes_a_finished_one() {
    let latch = Latch::default();
    let gate = latch.clone();
    let model = Model::start(move |request| match last_text(request).as_str() {
        "job" => {
            gate.wait();
            Says::call("ls", json!({}))
        }
        _ => obey(request),
    });
    let home = home_with(&model, json!({}));
    let gateway = home.gateway();
    let mut socket = gateway.connect(&[]);
    ask(&mut socket, "/subagents spawn main job");
    wait_for_requests(&model, 1);
    ask(&mut socket, "/subagents steer 1 换个方向");
    latch.open();
    wait_until_idle(&mut socket);
    ask_with(&mut socket, "/subagents send 1 改用新方法", json!({"waitForSubagents": true})).unwrap();
    let [steered, woken] = &announced(&mut socket)[..] else { panic!("expected two announcements") };
    assert_has(steered, "heard: 换个方向");
    assert_has(woken, "heard: 改用新方法");
}

#[test]
fn a_finished_subagent_is_archived_when_its_time_has_come() {
    let model = model();
    let kept = home_with(&model, json!({}));
    say(&kept, "/subagents spawn main job");
    assert_eq!(kept.json(&["sessions", "--json"])["count"], 2);
    let brief = home_with(&model, subagents(json!({"archiveAfterMinutes": 0.001})));
    say(&brief, "/subagents spawn main job");
    eventually("archiving", || (brief.json(&["sessions", "--json"])["count"] == 1).then_some(()));
    assert_eq!(say(&brief, "/subagents list"), "This session has no subagents.");
}
