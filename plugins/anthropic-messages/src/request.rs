//! The body of a Messages request.

use openclaw_sdk::provider::{Caching, Message, Options, Part, PartKind, Request, Role};
use openclaw_sdk::serde_json::value::RawValue;
use openclaw_sdk::{Value, json};
use serde::Serialize;

use crate::REDACTED;
use crate::options::options;

#[derive(Serialize)]
pub struct Body<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Cacheable<Tool<'a>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    system: Vec<Cacheable<Block<'a>>>,
    messages: Vec<Turn<'a>>,
    #[serde(flatten)]
    options: Options,
}

/// The server caches the prompt up to each of these that has a mark.
#[derive(Serialize)]
struct Cacheable<T> {
    #[serde(flatten)]
    item: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Value>,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a RawValue,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Vec<Cacheable<Block<'a>>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text { text: &'a str },
    Image { source: Image<'a> },
    Thinking { thinking: &'a str, signature: &'a str },
    RedactedThinking { data: &'a str },
    ToolUse { id: &'a str, name: &'a str, input: &'a RawValue },
    ToolResult { tool_use_id: &'a str, content: Vec<Block<'a>>, is_error: bool },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Image<'a> {
    media_type: &'a str,
    data: &'a str,
}

pub fn body(request: &Request) -> Body<'_> {
    let tools = request.tools.iter();
    let tools = tools.map(|it| Tool { name: &it.name, description: &it.description, input_schema: &it.parameters });
    let system = Some(request.system.as_str()).filter(|text| !text.trim().is_empty());
    let turns = request.turns().map(|turn| Turn {
        role: if turn.is_assistant { "assistant" } else { "user" },
        content: unmarked(turn.messages.iter().flat_map(blocks)),
    });
    let mut body = Body {
        model: &request.model,
        tools: unmarked(tools),
        system: unmarked(system.map(|text| Block::Text { text })),
        messages: turns.collect(),
        options: options(request),
    };
    match request.caching() {
        Caching::None => {}
        Caching::Short => body.mark(&json!({"type": "ephemeral"})),
        Caching::Long => body.mark(&json!({"type": "ephemeral", "ttl": "1h"})),
    }
    body
}

impl Body<'_> {
    /// Uses the four marks that the API allows. The last but one is where the previous request ended.
    fn mark(&mut self, mark: &Value) {
        let latest = self.messages.iter_mut().rev().filter(|turn| turn.role == "user").take(2);
        let ends = latest.map(|turn| &mut turn.content).chain([&mut self.system]).filter_map(|it| it.last_mut());
        let ends = ends.map(|block| &mut block.cache_control);
        for slot in ends.chain(self.tools.last_mut().map(|tool| &mut tool.cache_control)) {
            *slot = Some(mark.clone());
        }
    }
}

fn unmarked<T>(items: impl IntoIterator<Item = T>) -> Vec<Cacheable<T>> {
    items.into_iter().map(|item| Cacheable { item, cache_control: None }).collect()
}

fn blocks(message: &Message) -> Vec<Block<'_>> {
    let content = message.content.iter().filter_map(block).collect();
    if message.role != Role::ToolResult {
        return content;
    }
    vec![Block::ToolResult { tool_use_id: &message.tool_call_id, content, is_error: message.is_error }]
}

fn block(part: &Part) -> Option<Block<'_>> {
    Some(match part.kind {
        PartKind::Text => Block::Text { text: &part.text },
        PartKind::Image => Block::Image { source: Image { media_type: &part.mime_type, data: &part.data } },
        PartKind::ToolCall => Block::ToolUse { id: &part.id, name: &part.name, input: part.arguments_object() },
        PartKind::Thinking => {
            let signature = part.signature.as_deref()?;
            let redacted = signature.strip_prefix(REDACTED).map(|data| Block::RedactedThinking { data });
            redacted.unwrap_or(Block::Thinking { thinking: &part.text, signature })
        }
        PartKind::Unknown => return None,
    })
}
