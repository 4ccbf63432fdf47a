//! Limits, sampling and thinking. The servers that copy the API have each their own way to ask for thinking.

use openclaw_sdk::json;
use openclaw_sdk::provider::{Field, Options, Request, Thinking};

pub fn options(request: &Request) -> Options {
    let mut options = request.openai_options();
    options.set("stream", true);
    if request.compat["supportsUsageInStreaming"] != false {
        options.set("stream_options", json!({"include_usage": true}));
    }
    // OpenAI's reasoning models refuse the old name, and many other servers know only that one.
    let usual = if request.is_openai() { "max_completion_tokens" } else { "max_tokens" };
    options.set(request.compat["maxTokensField"].as_str().unwrap_or(usual), request.max_tokens);
    options.copy(request, &[("temperature", "temperature"), ("topP", "top_p"), ("seed", "seed"), ("stop", "stop")]);
    if let Some(level) = request.thinking {
        ask_to_think(request, level, &mut options);
    }
    options.with_extra_body(request)
}

fn ask_to_think(request: &Request, level: Thinking, options: &mut Options) {
    let on = level != Thinking::Off;
    let switch = json!({"type": if on { "enabled" } else { "disabled" }});
    match request.compat["thinkingFormat"].text() {
        "qwen" => options.set("enable_thinking", on),
        "qwen-chat-template" => options.set("chat_template_kwargs", json!({"enable_thinking": on})),
        "together" => options.set("reasoning", json!({"enabled": on})),
        // It always thinks, and has no switch.
        "zai" if request.model.contains("kimi-k3") => options.set("reasoning_effort", level.low_high_or_max()),
        "zai" => options.set("thinking", switch),
        "deepseek" => {
            options.set("thinking", switch);
            options.set("reasoning_effort", on.then_some(level.low_high_or_max()));
        }
        "openrouter" if level == Thinking::Adaptive => options.set("reasoning", json!({"enabled": true})),
        "openrouter" => options.set("reasoning", json!({"effort": if on { level.name() } else { "none" }})),
        _ => options.set("reasoning_effort", request.effort()),
    }
}
