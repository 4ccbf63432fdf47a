//! The body of a `streamGenerateContent` request.

use std::borrow::Cow;

use openclaw_sdk::provider::{self, Message, Options, PartKind, Request, Role, Thinking};
use openclaw_sdk::serde_json::value::RawValue;
use openclaw_sdk::{Value, json};
use serde::Serialize;

use crate::NUMBERED;

/// What Google says to send with a call that another model made, where a signature is required.
const UNSIGNED: &str = "skip_thought_signature_validator";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Body<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<[Tools<'a>; 1]>,
    contents: Vec<Content<'a>>,
    #[serde(flatten)]
    options: Options,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tools<'a> {
    function_declarations: Vec<Declaration<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Declaration<'a> {
    name: &'a str,
    description: &'a str,
    /// Not `parameters`, which refuses `$ref`, `const`, `additionalProperties` and much else.
    parameters_json_schema: &'a RawValue,
}

#[derive(Serialize)]
struct Content<'a> {
    role: &'static str,
    parts: Vec<Part<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Part<'a> {
    #[serde(flatten)]
    data: Data<'a>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    thought: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    thought_signature: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Data<'a> {
    Text(&'a str),
    #[serde(rename = "inlineData")]
    Inline {
        mime_type: &'a str,
        data: &'a str,
    },
    FunctionCall {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a str>,
        name: &'a str,
        args: &'a RawValue,
    },
    FunctionResponse {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a str>,
        name: &'a str,
        response: Outcome<'a>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Outcome<'a> {
    Output(Cow<'a, str>),
    Error(Cow<'a, str>),
}

pub fn body(request: &Request) -> Body<'_> {
    let declarations = request.tools.iter().map(|tool| Declaration {
        name: &tool.name,
        description: &tool.description,
        parameters_json_schema: &tool.parameters,
    });
    let tools = (!request.tools.is_empty()).then(|| [Tools { function_declarations: declarations.collect() }]);
    let contents = request.turns().flat_map(|turn| match turn.is_assistant {
        true => vec![Content { role: "model", parts: model_parts(turn.messages, is_modern(request)) }],
        false => user_contents(turn.messages),
    });
    Body { tools, contents: contents.collect(), options: options(request) }
}

/// From version 3, models take levels in place of budgets, and require their calls to be signed.
fn is_modern(request: &Request) -> bool {
    request.version("gemini").map_or(request.model.contains("latest"), |version| version >= (3, 0))
}

fn options(request: &Request) -> Options {
    let mut generation = Options::default();
    generation.set("maxOutputTokens", request.max_tokens);
    generation.set("thinkingConfig", request.thinking.map(|level| thinking(request, level)));
    generation.copy(request, &[("temperature", "temperature"), ("topP", "topP"), ("seed", "seed")]);
    generation.copy(request, &[("stop", "stopSequences")]);
    let mut options = Options::default();
    options
        .set("systemInstruction", (!request.system.is_empty()).then(|| json!({"parts": [{"text": request.system}]})));
    options.set("generationConfig", generation);
    options.set("serviceTier", request.fast.then_some("priority"));
    options.with_extra_body(request)
}

/// The Pro models cannot stop thinking, nor can Flash from 3.7. The first Pro of version 3 knew no medium.
fn thinking(request: &Request, level: Thinking) -> Value {
    let is_pro = request.model.contains("-pro");
    let has_minimal =
        request.model.contains("-lite") || !is_pro && request.version("gemini").is_some_and(|it| it < (3, 7));
    let mut config = json!({"includeThoughts": level != Thinking::Off});
    match (is_modern(request), level) {
        (true, Thinking::Adaptive) => {}
        (true, Thinking::Off | Thinking::Minimal) if has_minimal => config["thinkingLevel"] = "MINIMAL".into(),
        (true, Thinking::Medium) if request.model.contains("-3-pro") => config["thinkingLevel"] = "HIGH".into(),
        (true, _) => config["thinkingLevel"] = level.one_of_three().to_ascii_uppercase().into(),
        (false, Thinking::Adaptive) => config["thinkingBudget"] = (-1).into(),
        (false, _) => config["thinkingBudget"] = level.budget().max(if is_pro { 128 } else { 0 }).into(),
    }
    config
}

fn model_parts(messages: &[Message], needs_signature: bool) -> Vec<Part<'_>> {
    let mut parts: Vec<Part> = Vec::new();
    for part in messages.iter().flat_map(|message| &message.content) {
        let signature = part.signature.as_deref();
        match (part.kind, parts.last_mut()) {
            (PartKind::Thinking, _) if signature.is_none() => {}
            // A signature that came with text is kept as empty thinking after it.
            (PartKind::Thinking, Some(last)) if part.text.is_empty() => {
                last.thought_signature = last.thought_signature.or(signature);
            }
            (PartKind::Thinking, None) if part.text.is_empty() => {}
            (kind, _) => {
                parts.push(Part { data: data(part), thought: kind == PartKind::Thinking, thought_signature: signature })
            }
        }
    }
    let first_call = parts.iter_mut().find(|part| matches!(part.data, Data::FunctionCall { .. }));
    if let Some(call) = first_call.filter(|_| needs_signature) {
        call.thought_signature.get_or_insert(UNSIGNED);
    }
    parts
}

/// The responses to calls must come together and alone. Their images follow, with whatever the user said next.
fn user_contents(messages: &[Message]) -> Vec<Content<'_>> {
    let responses = messages.iter().filter(|message| message.role == Role::ToolResult).map(|result| {
        let outcome = if result.is_error { Outcome::Error } else { Outcome::Output };
        let id = result.tool_call_id.strip_prefix(NUMBERED);
        Data::FunctionResponse { id, name: &result.tool_name, response: outcome(result.joined(PartKind::Text)) }
    });
    let rest = messages.iter().flat_map(|message| {
        message.content.iter().filter(|part| message.role == Role::User || part.kind == PartKind::Image).map(data)
    });
    let plain = |data| Part { data, thought: false, thought_signature: None };
    let groups: [Vec<Part>; 2] = [responses.map(plain).collect(), rest.map(plain).collect()];
    groups.into_iter().filter(|parts| !parts.is_empty()).map(|parts| Content { role: "user", parts }).collect()
}

fn data(part: &provider::Part) -> Data<'_> {
    match part.kind {
        PartKind::Image => Data::Inline { mime_type: &part.mime_type, data: &part.data },
        PartKind::ToolCall => {
            Data::FunctionCall { id: part.id.strip_prefix(NUMBERED), name: &part.name, args: part.arguments_object() }
        }
        _ => Data::Text(&part.text),
    }
}
