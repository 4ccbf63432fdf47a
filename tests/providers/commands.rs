//! `openclaw models`, and the settings that it shows.

use super::mocks::items;
use super::{SAY_HI, defaults};
use crate::support::*;

fn home(model: &Model) -> Home {
    let mut home = Home::new();
    let choice = json!({"primary": "mock/one", "fallbacks": ["groq/spare"]});
    home.use_model(model).configure(defaults(json!({"model": choice, "models": {"Mock/two": {"alias": "Quick"}}})));
    home
}

#[test]
fn the_list_says_which_models_are_ready_and_what_the_rest_need() {
    let home = home(&Model::script([]));
    let list = home.json(&["models", "list", "--json"]);
    let rows = items(&list["models"]).iter().map(|it| json!([it["model"], it["alias"], it["role"], it["usable"]]));
    let expected = json!([
        ["mock/one", null, "default", true],
        ["groq/spare", null, "fallback", false],
        ["mock/two", "Quick", null, true]
    ]);
    assert_eq!(rows.collect::<Value>(), expected);
    let everything = home.ok(&["models", "list", "--all"]) + &home.ok(&["models", "status"]);
    ["set GROQ_API_KEY", "ollama/", "Fallback   groq/spare (not usable"]
        .iter()
        .for_each(|it| assert_has(&everything, it));
    assert!(!everything.contains(Model::KEY));
}

#[test]
fn set_takes_an_alias_or_a_number_keeps_the_fallbacks_and_reaches_a_running_gateway() {
    let model = Model::script([]);
    let home = home(&model);
    let _gateway = home.gateway();
    assert_has(home.ok(&["models", "set", "quick"]), "mock/two");
    home.ok(SAY_HI);
    assert_eq!(model.requests()[0]["model"], "two");

    assert_has(home.ok(&["models", "set", "3"]), "mock/one");
    assert_has(home.fails(&["models", "set", "9"]), "there is no model 9");
    assert_has(home.fails(&["models", "set", "nonsense"]), "provider/model");
    let saved = home.json(&["config", "get", "agents.defaults.model"]);
    assert_eq!(saved, json!({"primary": "mock/one", "fallbacks": ["groq/spare"]}));
}

#[test]
fn status_fails_while_the_model_lacks_its_key() {
    let mut home = Home::new();
    assert_has(home.run(&["models", "set", "xai/any"]).stderr, "warning: xai/any needs a key");
    assert_eq!(home.run(&["models", "status"]).code, Some(1));
    home.env.insert("XAI_API_KEY".into(), Model::KEY.into());
    assert_has(home.ok(&["models", "status"]), "https://api.x.ai");
}

#[test]
fn an_agent_has_its_own_model_and_thinking_level() {
    let model = Model::script([]);
    let mut home = home(&model);
    let entries = json!({"main": {"default": true}, "deep": {"thinkingDefault": "max"}});
    home.configure(json!({"agents": {"defaults": {"thinkingDefault": "low"}, "entries": entries}}));
    home.ok(&["models", "set", "quick", "--agent", "deep"]);
    assert_eq!(home.json(&["models", "status", "--agent", "deep", "--json"])["fallbacks"], json!([]));
    home.ok(SAY_HI);
    home.ok(&["agent", "-m", "hi", "--agent", "deep"]);
    let sent: Value = model.requests().iter().map(|it| json!([it["model"], it["reasoning_effort"]])).collect();
    assert_eq!(sent, json!([["one", "low"], ["two", "high"]]));
}

#[test]
fn a_model_that_cannot_think_is_not_asked_to() {
    let model = Model::script([]);
    let mut home = home(&model);
    home.configure(json!({"models": {"providers": {"mock": {"models": [{"id": "one", "reasoning": false}]}}}}));
    home.configure(defaults(json!({"thinkingDefault": "high"}))).ok(SAY_HI);
    assert_eq!(model.requests()[0].get("reasoning_effort"), None);
    assert_has(home.fails(&["config", "set", "agents.defaults.thinkingDefault", "hard"]), "thinkingDefault");
}
