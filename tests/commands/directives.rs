use super::*;

fn last(model: &Model) -> Value {
    model.requests().pop().unwrap()
}

#[test]
fn a_directive_alone_lasts_and_one_inside_a_message_holds_for_that_message() {
    let model = Model::start(obey);
    let home = home_with(&model, json!({}));
    assert_eq!(say(&home, "帮我分析这段代码 /think:high"), "heard: 帮我分析这段代码");
    assert_eq!(last(&model)["reasoning_effort"], "high");
    say(&home, "again");
    assert_eq!(last(&model)["reasoning_effort"], Value::Null);

    assert_eq!(say(&home, "/t medium"), "Thinking level set to medium.");
    assert_eq!(model.requests().len(), 2);
    say(&home, "/think low one message");
    assert_eq!(last(&model)["reasoning_effort"], "low");
    say(&home, "and the next");
    assert_eq!(last(&model)["reasoning_effort"], "medium");
    home.ok(&["agent", "--session", "other", "--message", "elsewhere"]);
    assert_eq!(last(&model)["reasoning_effort"], Value::Null);
    assert!(!json!(model.requests()).to_string().contains("/think"));
}

#[test]
fn every_thinking_level_is_taken_and_a_misspelt_one_changes_nothing() {
    let home = Home::new();
    for level in ["off", "minimal", "low", "medium", "high", "xhigh", "adaptive"] {
        assert_eq!(say(&home, &format!("/think:{level}")), format!("Thinking level set to {level}."));
    }
    assert_has(refused(&home, "/fast on /think hihg"), "hihg is not one of");
    assert_has(say(&home, "/status"), "Thinking: adaptive, fast: default");
    say(&home, "/fast on /think default");
    assert_has(say(&home, "/status"), "Thinking: default, fast: on");
}

#[test]
fn a_model_is_chosen_by_name_alias_or_number() {
    let model = Model::start(obey);
    let models = json!({"mock/big-opus-4": {"alias": "smart"}, "mock/small": {}});
    let home = home_with(&model, json!({"agents": {"defaults": {"models": models}}}));
    assert_has(say(&home, "/model"), "2. mock/big-opus-4 (smart)\n3. mock/small");
    for (name, id) in [("smart", "big-opus-4"), ("3", "small"), ("opus", "big-opus-4"), ("mock/small", "small")] {
        assert_eq!(say(&home, &format!("/model {name}")), format!("Model set to mock/{id}."));
        say(&home, "hello");
        assert_eq!(last(&model)["model"], id);
    }
    assert_has(refused(&home, "/model nowhere/x"), "nothing serves");
    assert_eq!(say(&home, "look in the /model folder"), "heard: look in the /model folder");
    assert_eq!(last(&model)["model"], "small");
}

#[test]
fn verbose_and_usage_add_to_the_reply_and_not_to_the_conversation() {
    let model = Model::start(obey);
    let home = home_with(&model, json!({}));
    home.write(".openclaw/workspace/a.txt", "alpha");
    let call = r#"call read {"path":"a.txt"}"#;
    assert_eq!(say(&home, call), "done: alpha");
    say(&home, "/verbose on");
    assert_eq!(say(&home, call), "· read {\"path\":\"a.txt\"}\n\ndone: alpha");
    say(&home, "/usage tokens");
    let full = say(&home, &format!("/verbose full {call}"));
    assert_eq!(full, "· read {\"path\":\"a.txt\"}\nalpha\n\ndone: alpha\n\nUsage: 20 in, 10 out");
    assert_has(say(&home, "/usage"), "60 tokens in, and 30 out");
    assert!(!last(&model)["messages"].to_string().contains("· read"));
}

#[test]
fn reasoning_is_shown_only_when_asked_for() {
    let chunk = |delta, finish| {
        format!("data: {}\n\n", json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}))
    };
    let body = chunk(json!({"reasoning_content": "Hmm."}), None) + &chunk(json!({"content": "Yes."}), Some("stop"));
    let answer = Answer::new(200, body + "data: [DONE]\n\n").header("content-type", "text/event-stream");
    let model = Model::start(move |_| Says::Raw(answer.clone()));
    let home = home_with(&model, json!({}));
    assert_eq!(say(&home, "well?"), "Yes.");
    assert_eq!(say(&home, "well? /reasoning on"), "Reasoning: Hmm.\n\nYes.");
    assert_eq!(say(&home, "well? /reasoning stream"), "Hmm.\n\nYes.");
}
