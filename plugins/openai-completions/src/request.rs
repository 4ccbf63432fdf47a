//! The body of a Chat Completions request.

use std::borrow::Cow;

use openclaw_sdk::provider::{Message, Part, PartKind, Request, Role};
use openclaw_sdk::serde_json::value::RawValue;
use openclaw_sdk::serde_json::{self, Map};
use openclaw_sdk::{Value, json};
use serde::Serialize;

use crate::reply::REASONING_CONTENT;

#[derive(Serialize)]
pub struct Body<'a> {
    model: &'a str,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Function<'a, Definition<'a>>>,
    #[serde(flatten)]
    options: Map<String, Value>,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Content<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<&'a str>,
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

fn options(request: &Request) -> Map<String, Value> {
    let mut options = Map::from_iter([("stream".into(), true.into())]);
    if request.compat["supportsUsageInStreaming"] != false {
        options.insert("stream_options".into(), json!({"include_usage": true}));
    }
    if let Some(limit) = request.max_tokens {
        // OpenAI's reasoning models refuse the old name, and many other servers know only that one.
        let is_openai = request.base_url.starts_with("https://api.openai.com/");
        let usual = if is_openai { "max_completion_tokens" } else { "max_tokens" };
        options.insert(request.compat["maxTokensField"].as_str().unwrap_or(usual).into(), limit.into());
    }
    for (ours, theirs) in [("temperature", "temperature"), ("topP", "top_p"), ("seed", "seed"), ("stop", "stop")] {
        options.extend(request.params.get(ours).map(|value| (theirs.into(), value.clone())));
    }
    options.extend(request.params["extra_body"].as_object().cloned().unwrap_or_default());
    options
}

fn turns(request: &Request) -> Vec<Turn<'_>> {
    let mut turns = Vec::with_capacity(request.messages.len() + 1);
    if !request.system.is_empty() {
        turns.push(Turn::new("system", Content::Text(request.system.as_str().into())));
    }
    for run in request.messages.chunk_by(|a, b| a.role == Role::ToolResult && b.role == Role::ToolResult) {
        turns.extend(run.iter().filter_map(|message| turn(message, request)));
        // A tool's message can hold only text, so its images follow the last of the results.
        let results = run.iter().filter(|message| message.role == Role::ToolResult);
        let images: Vec<Value> = results.flat_map(|result| result.parts(PartKind::Image)).filter_map(part).collect();
        if !images.is_empty() {
            let label = json!({"type": "text", "text": "Images from the tool results above:"});
            turns.push(Turn::new("user", Content::Parts([vec![label], images].concat())));
        }
    }
    turns
}

fn turn<'a>(message: &'a Message, request: &Request) -> Option<Turn<'a>> {
    Some(match message.role {
        Role::User if message.parts(PartKind::Image).next().is_some() => {
            Turn::new("user", Content::Parts(message.content.iter().filter_map(part).collect()))
        }
        Role::User => Turn::new("user", Content::Text(text(message))),
        Role::ToolResult => {
            Turn { tool_call_id: Some(&message.tool_call_id), ..Turn::new("tool", Content::Text(text(message))) }
        }
        Role::Assistant => return assistant(message, request),
    })
}

fn assistant<'a>(message: &'a Message, request: &Request) -> Option<Turn<'a>> {
    let same_model = message.provider == request.provider && message.model == request.model;
    let signature = |part: &'a Part| part.signature.as_deref().filter(|_| same_model);
    let calls = message.parts(PartKind::ToolCall).map(|call| {
        // Servers parse old arguments again, and refuse the whole request if they are not an object.
        let arguments = call.arguments.as_deref().map(RawValue::get).filter(|json| json.starts_with('{'));
        let function = Call { name: &call.name, arguments: arguments.unwrap_or("{}") };
        let extra_content = signature(call).and_then(|json| serde_json::from_str(json).ok());
        Function { id: Some(&call.id), function, extra_content }
    });
    let (tool_calls, text): (Vec<_>, _) = (calls.collect(), text(message));
    let content = match (text.is_empty(), tool_calls.is_empty()) {
        (true, true) => return None,
        (true, false) => Content::Null,
        (false, _) => Content::Text(text),
    };
    // Servers that send `reasoning_content` need it back beside the calls that it led to.
    let reasoning = message.parts(PartKind::Thinking).find(|part| signature(part) == Some(REASONING_CONTENT));
    let reasoning_content = reasoning.filter(|_| !tool_calls.is_empty()).map(|part| part.text.as_str());
    Some(Turn { tool_calls, reasoning_content, ..Turn::new("assistant", content) })
}

fn text(message: &Message) -> Cow<'_, str> {
    let mut texts = message.parts(PartKind::Text).map(|part| part.text.as_str());
    let first = Cow::Borrowed(texts.next().unwrap_or_default());
    texts.fold(first, |joined, text| joined + "\n" + text)
}

fn part(part: &Part) -> Option<Value> {
    match part.kind {
        PartKind::Text => Some(json!({"type": "text", "text": part.text})),
        PartKind::Image => Some(
            json!({"type": "image_url", "image_url": {"url": format!("data:{};base64,{}", part.mime_type, part.data)}}),
        ),
        _ => None,
    }
}

impl<'a> Turn<'a> {
    fn new(role: &'static str, content: Content<'a>) -> Self {
        Self { role, content, reasoning_content: None, tool_calls: Vec::new(), tool_call_id: None }
    }
}
