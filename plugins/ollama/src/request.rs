//! The body of an `/api/chat` request.

use std::borrow::Cow;

use openclaw_sdk::Value;
use openclaw_sdk::provider::{Message, Options, PartKind, Request, Role, Thinking};
use openclaw_sdk::serde_json::value::RawValue;
use serde::Serialize;

#[derive(Serialize)]
pub struct Body<'a> {
    model: &'a str,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Function<'a>>,
    #[serde(flatten)]
    options: Options,
}

#[derive(Default, Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    thinking: Cow<'a, str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call<'a>>,
    #[serde(skip_serializing_if = "str::is_empty")]
    tool_name: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    tool_call_id: &'a str,
}

/// Some models' templates pair a call with its result by the id alone.
#[derive(Serialize)]
struct Call<'a> {
    id: &'a str,
    #[serde(flatten)]
    function: Function<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "function")]
enum Function<'a> {
    #[serde(rename = "function")]
    Definition { name: &'a str, description: &'a str, parameters: &'a RawValue },
    #[serde(rename = "function")]
    Call { name: &'a str, arguments: &'a RawValue },
}

pub fn body(request: &Request) -> Body<'_> {
    let system = Turn { role: "system", content: request.system.as_str().into(), ..Turn::default() };
    let system = Some(system).filter(|turn| !turn.content.is_empty());
    let tools = request.tools.iter().map(|tool| Function::Definition {
        name: &tool.name,
        description: &tool.description,
        parameters: &tool.parameters,
    });
    Body {
        model: &request.model,
        messages: system.into_iter().chain(request.messages.iter().map(turn)).collect(),
        tools: tools.collect(),
        options: options(request),
    }
}

fn options(request: &Request) -> Options {
    let mut model = Options::default();
    // Left to itself, the server keeps a few thousand tokens, and drops the rest without a word.
    model.set("num_ctx", request.context_window);
    model.set("num_predict", request.max_tokens);
    model.copy(request, &[("temperature", "temperature"), ("topP", "top_p"), ("seed", "seed"), ("stop", "stop")]);
    model.copy(request, &[("num_ctx", "num_ctx")]);
    let mut options = Options::default();
    options.set("stream", true);
    options.set("options", model);
    options.set("think", request.thinking.map(|level| think(request, level)));
    options.copy(request, &[("keep_alive", "keep_alive")]);
    options.with_extra_body(request)
}

/// gpt-oss takes only a level, and most other models only a switch.
fn think(request: &Request, level: Thinking) -> Value {
    let takes_levels = request.compat["supportsReasoningEffort"].as_bool().unwrap_or(request.model.contains("gpt-oss"));
    if takes_levels { level.one_of_three().into() } else { (level != Thinking::Off).into() }
}

fn turn(message: &Message) -> Turn<'_> {
    let calls = message.parts(PartKind::ToolCall).map(|call| Call {
        id: &call.id,
        function: Function::Call { name: &call.name, arguments: call.arguments_object() },
    });
    Turn {
        role: match message.role {
            Role::User => "user",
            Role::Assistant => "assistant",
            Role::ToolResult => "tool",
        },
        content: message.joined(PartKind::Text),
        thinking: message.joined(PartKind::Thinking),
        images: message.parts(PartKind::Image).map(|image| image.data.as_str()).collect(),
        tool_calls: calls.collect(),
        tool_name: &message.tool_name,
        tool_call_id: &message.tool_call_id,
    }
}
