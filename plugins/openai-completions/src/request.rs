//! The body of a Chat Completions request.

use std::borrow::Cow;

use openclaw_sdk::provider::{Caching, Message, Options, Part, PartKind, Request, Role};
use openclaw_sdk::serde_json::value::RawValue;
use openclaw_sdk::{Value, json, serde_json};
use serde::Serialize;

use crate::options::options;
use crate::reply::REASONING_CONTENT;

#[derive(Serialize)]
pub struct Body<'a> {
    model: &'a str,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Function<'a, Definition<'a>>>,
    #[serde(flatten)]
    options: Options,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Content<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_details: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Function<'a, Call<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(Cow<'a, str>),
    Parts(Vec<Value>),
    Null,
}

/// The wrapper that the API puts around both a tool and a call to one.
#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Function<'a, T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    function: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<&'a RawValue>,
}

#[derive(Serialize)]
struct Definition<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a RawValue,
}

#[derive(Serialize)]
struct Call<'a> {
    name: &'a str,
    arguments: &'a str,
}

pub fn body(request: &Request) -> Body<'_> {
    let tools = request.tools.iter().map(|tool| {
        let function = Definition { name: &tool.name, description: &tool.description, parameters: &tool.parameters };
        Function { id: None, function, extra_content: None }
    });
    Body { model: &request.model, messages: turns(request), tools: tools.collect(), options: options(request) }
}

fn turns(request: &Request) -> Vec<Turn<'_>> {
    let mut turns = Vec::with_capacity(request.messages.len() + 1);
    if !request.system.is_empty() {
        turns.push(Turn::new("system", Content::Text(request.system.as_str().into())));
    }
    for run in request.messages.chunk_by(|a, b| a.role == Role::ToolResult && b.role == Role::ToolResult) {
        turns.extend(run.iter().map(|message| turn(message, request)));
        // A tool's message can hold only text, so its images follow the last of the results.
        let results = run.iter().filter(|message| message.role == Role::ToolResult);
        let images: Vec<Value> = results.flat_map(|result| result.parts(PartKind::Image)).filter_map(part).collect();
        if !images.is_empty() {
            let label = json!({"type": "text", "text": "Images from the tool results above:"});
            turns.push(Turn::new("user", Content::Parts([vec![label], images].concat())));
        }
    }
    mark_for_caching(request, &mut turns);
    turns
}

/// Anthropic's models cache only up to a mark, which routers pass on.
fn mark_for_caching(request: &Request, turns: &mut [Turn]) {
    let routed = request.compat["thinkingFormat"] == "openrouter" && request.model.starts_with("anthropic/");
    let mark = match request.caching() {
        _ if !routed && request.compat["cacheControlFormat"] != "anthropic" => return,
        Caching::None => return,
        Caching::Short => json!({"type": "ephemeral"}),
        Caching::Long => json!({"type": "ephemeral", "ttl": "1h"}),
    };
    let [first, .., last] = turns else { return };
    for turn in [first, last] {
        if let Content::Text(text) = &turn.content {
            turn.content = Content::Parts(vec![json!({"type": "text", "text": text, "cache_control": mark})]);
        }
    }
}

fn turn<'a>(message: &'a Message, request: &Request) -> Turn<'a> {
    let text = Content::Text(message.joined(PartKind::Text));
    match message.role {
        Role::User if message.has(PartKind::Image) => {
            Turn::new("user", Content::Parts(message.content.iter().filter_map(part).collect()))
        }
        Role::User => Turn::new("user", text),
        Role::ToolResult => Turn { tool_call_id: Some(&message.tool_call_id), ..Turn::new("tool", text) },
        Role::Assistant if message.has(PartKind::Text) => assistant(message, text, request),
        Role::Assistant => assistant(message, Content::Null, request),
    }
}

fn assistant<'a>(message: &'a Message, content: Content<'a>, request: &Request) -> Turn<'a> {
    let signed_json = |part: &'a Part| serde_json::from_str(part.signature.as_deref()?).ok();
    let calls = message.parts(PartKind::ToolCall).map(|call| {
        let function = Call { name: &call.name, arguments: call.arguments_object().get() };
        Function { id: Some(&call.id), function, extra_content: signed_json(call) }
    });
    // Servers that send `reasoning_content` need it back beside the calls that it led to, and some always do.
    let was_sent = message.parts(PartKind::Thinking).any(|part| part.signature.as_deref() == Some(REASONING_CONTENT));
    let is_needed = request.compat["requiresReasoningContentOnAssistantMessages"] == true
        || (was_sent && message.has(PartKind::ToolCall));
    // An empty one counts as missing.
    let thinking = || Some(message.joined(PartKind::Thinking)).filter(|it| !it.is_empty()).unwrap_or(" ".into());
    Turn {
        tool_calls: calls.collect(),
        reasoning_content: is_needed.then(thinking),
        reasoning_details: message.parts(PartKind::Thinking).find_map(signed_json),
        ..Turn::new("assistant", content)
    }
}

fn part(part: &Part) -> Option<Value> {
    match part.kind {
        PartKind::Text => Some(json!({"type": "text", "text": part.text})),
        PartKind::Image => Some(json!({"type": "image_url", "image_url": {"url": part.data_url()}})),
        _ => None,
    }
}

impl<'a> Turn<'a> {
    fn new(role: &'static str, content: Content<'a>) -> Self {
        Self {
            role,
            content,
            reasoning_content: None,
            reasoning_details: None,
            tool_calls: Vec::new(),
            tool_call_id: None,
        }
    }
}
