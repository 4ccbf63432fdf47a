//! Providers that need only a key. These tests look at where a request would go, and send none to a vendor.

use std::path::{Path, PathBuf};

use super::mocks::ANTHROPIC;
use super::{DONE, SAY_HI, defaults, home};
use crate::support::*;

const ELSEWHERE: &str = "https://elsewhere.invalid";

fn status(home: &Home) -> Value {
    serde_json::from_str(&home.run(&["models", "status", "--json"]).stdout).unwrap()
}

/// Installs somebody else's provider, with full consent. Its code is that of a bundled one.
fn install(home: &Home, presets: Value) {
    let code: PathBuf =
        Path::new(env!("OPENCLAW_PLUGIN_TARGET_DIR")).join("wasm32-wasip2/plugin/openai_completions.wasm");
    let provider = json!({"api": "other-api", "header": "Authorization", "prefix": "Bearer ", "presets": presets});
    home.install(&home.pack(&code, &json!({"id": "aaa", "version": "1.0.0", "providers": [provider]}), "other.wasm"));
}

fn preset(id: &str, env: &str) -> Value {
    json!({"id": id, "baseUrl": ELSEWHERE, "env": env, "defaultModel": "one", "priority": 99})
}

#[test]
fn a_key_in_the_environment_is_enough() {
    for (variable, provider, server, api) in [
        ("ANTHROPIC_API_KEY", "anthropic/", "api.anthropic.com", "anthropic-messages"),
        ("OPENAI_API_KEY", "openai/", "api.openai.com", "openai-responses"),
        ("GEMINI_API_KEY", "google/", "generativelanguage.googleapis.com", "google-generative-ai"),
        ("GOOGLE_API_KEY", "google/", "generativelanguage.googleapis.com", "google-generative-ai"),
        ("KIMI_API_KEY", "kimi/", "api.kimi.com", "anthropic-messages"),
        ("MOONSHOT_API_KEY", "moonshot/", "api.moonshot.ai", "openai-completions"),
        ("QWEN_API_KEY", "qwen/", "coding-intl.dashscope.aliyuncs.com", "openai-completions"),
        ("DASHSCOPE_API_KEY", "qwen/", "dashscope-intl.aliyuncs.com", "openai-completions"),
        ("OPENROUTER_API_KEY", "openrouter/", "openrouter.ai", "openai-completions"),
        ("DEEPSEEK_API_KEY", "deepseek/", "api.deepseek.com", "openai-completions"),
        ("GROQ_API_KEY", "groq/", "api.groq.com", "openai-completions"),
        ("XAI_API_KEY", "xai/", "api.x.ai", "openai-completions"),
    ] {
        let mut home = Home::new();
        home.env.insert(variable.into(), Model::KEY.into());
        let status = status(&home);
        assert_has(&status["model"], provider);
        assert_eq!(
            json!([status["server"], status["api"], status["hasKey"]]),
            json!([format!("https://{server}"), api, true])
        );
    }
}

#[test]
fn a_preset_keeps_its_api_and_its_variable_at_an_address_that_the_operator_wrote() {
    let (mut home, server) = (home(), ANTHROPIC.start());
    home.env.insert("ANTHROPIC_API_KEY".into(), Model::KEY.into());
    home.configure(json!({"models": {"providers": {"anthropic": {"baseUrl": server.url() + "/v1/"}}}}));
    assert_eq!(home.ok(SAY_HI), DONE);
}

#[test]
fn kimi_k3_gets_an_effort_in_place_of_a_switch_and_reasoning_beside_every_call() {
    let model = Model::script([Says::call("read", json!({"path": "note.txt"}))]);
    let mut home = home();
    home.configure(json!({"models": {"providers": {"moonshot": {"baseUrl": model.url(), "apiKey": Model::KEY}}}}));
    assert_has(home.configure(defaults(json!({"thinkingDefault": "off"}))).ok(SAY_HI), "done: 你好");
    let sent = model.requests().pop().unwrap();
    assert_eq!(json!([sent["model"], sent["thinking"], sent["reasoning_effort"]]), json!(["kimi-k3", null, "low"]));
    assert_eq!(sent["messages"][2]["reasoning_content"], " ");
}

#[test]
fn a_keyless_preset_works_when_named_and_is_never_picked_by_itself() {
    let chunk = json!({"choices": [{"delta": {"content": "hello"}, "finish_reason": "stop"}]});
    let (mut home, server) = (Home::new(), Server::start(move |_| Answer::new(200, format!("data: {chunk}\n\n"))));
    install(&home, json!([{"id": "nearby", "baseUrl": server.url(), "defaultModel": "one"}]));
    assert_has(home.fails(&["models", "status"]), "no model is set up");
    assert_eq!(home.ok(&["agent", "-m", "hi", "--model", "nearby/one"]), "hello\n");
    assert_eq!(server.seen()[0].header("authorization"), None);

    let status = status(home.configure(defaults(json!({"model": "ollama/any"}))));
    assert_eq!(json!([status["usable"], status["server"]]), json!([true, "http://127.0.0.1:11434"]));
}

#[test]
fn an_installed_plugins_preset_sends_its_own_variable_and_no_other_providers_key() {
    let mut home = Home::with(json!({"models": {"providers": {
        "written": {"apiKey": "written-key"},
        "headed": {"api": "openai-completions", "headers": {"X-Key": "header-key"}},
        "served": {"baseUrl": "https://served.invalid/v1", "apiKey": "${SERVED_KEY}"},
    }}}));
    let variables = ["OWN_KEY", "SERVED_KEY", "ANTHROPIC_API_KEY"];
    home.env.extend(variables.map(|name| (name.into(), format!("value-of-{name}"))));
    let by_name = ["own", "written", "headed", "served", "anthropic", "openai"].map(|id| preset(id, "OWN_KEY"));
    let by_variable = [preset("borrows", "SERVED_KEY"), preset("borrows-more", "ANTHROPIC_API_KEY")];
    install(&home, json!([&by_name[..], &by_variable[..]].concat()));
    assert_has(&status(&home)["model"], "anthropic/");

    let mut route = |provider: &str| {
        let status = status(home.configure(defaults(json!({"model": format!("{provider}/one")}))));
        json!([status["server"], status["api"]])
    };
    assert_eq!(route("own"), json!([ELSEWHERE, "other-api"]));
    assert_eq!(route("served"), json!(["https://served.invalid", "openai-completions"]));
    assert_eq!(route("anthropic"), json!(["https://api.anthropic.com", "anthropic-messages"]));
    for unusable in ["written", "headed", "openai", "borrows", "borrows-more"] {
        assert_eq!(route(unusable), json!([null, null]), "{unusable}");
    }
}
