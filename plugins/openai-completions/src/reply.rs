//! Joins the chunks of a Chat Completions stream into events.

use openclaw_sdk::provider::{Event, Failure, Rejection, StopReason, ToolCall, Usage, error_message};
use openclaw_sdk::{Value, json, serde_json};
use serde::Deserialize;

/// The signature of reasoning that arrived in the field of this name.
pub const REASONING_CONTENT: &str = "reasoning_content";

// Servers send null as often as they leave a field out, so every field is an `Option`.
#[derive(Deserialize)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<Counts>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    message: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Delta {
    content: Option<String>,
    refusal: Option<String>,
    reasoning_content: Option<String>,
    reasoning: Option<String>,
    tool_calls: Option<Vec<Fragment>>,
}

#[derive(Deserialize)]
struct Fragment {
    index: Option<u32>,
    id: Option<String>,
    function: Option<Function>,
    extra_content: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Function {
    name: Option<String>,
    arguments: Option<Value>,
}

#[derive(Deserialize)]
struct Counts {
    prompt_tokens: Option<u32>,
    completion_tokens: Option<u32>,
    prompt_tokens_details: Option<Cached>,
}

#[derive(Deserialize)]
struct Cached {
    cached_tokens: Option<u32>,
}

pub struct Reply<'a> {
    emit: &'a mut dyn FnMut(Event),
    /// Each call so far, with the index that its fragments carry.
    calls: Vec<(Option<u32>, ToolCall)>,
    finish_reason: Option<String>,
    signed: bool,
}

impl<'a> Reply<'a> {
    pub fn new(emit: &'a mut dyn FnMut(Event)) -> Self {
        Self { emit, calls: Vec::new(), finish_reason: None, signed: false }
    }

    pub fn read(&mut self, json: &str) -> Result<(), Failure> {
        let chunk: Chunk = serde_json::from_str(json).map_err(|error| {
            let start: String = json.chars().take(200).collect();
            Failure::BrokenStream(format!("it sent something that is not a completion ({error}): {start}"))
        })?;
        if let Some(error) = chunk.error {
            return Err(failure(error));
        }
        if let Some(choice) = chunk.choices.into_iter().flatten().next() {
            self.add(choice.delta.or(choice.message).unwrap_or_default());
            self.finish_reason = filled(choice.finish_reason).or(self.finish_reason.take());
        }
        if let Some(counts) = chunk.usage {
            let cache_read = counts.prompt_tokens_details.and_then(|details| details.cached_tokens).unwrap_or(0);
            let input = counts.prompt_tokens.unwrap_or(0).saturating_sub(cache_read);
            let output = counts.completion_tokens.unwrap_or(0);
            (self.emit)(Event::Usage(Usage { input, output, cache_read, cache_write: 0 }));
        }
        Ok(())
    }

    fn add(&mut self, delta: Delta) {
        if let Some(thinking) = filled(delta.reasoning_content) {
            (self.emit)(Event::Thinking(thinking));
            if !std::mem::replace(&mut self.signed, true) {
                (self.emit)(Event::ThinkingSignature(REASONING_CONTENT.into()));
            }
        } else if let Some(thinking) = filled(delta.reasoning) {
            (self.emit)(Event::Thinking(thinking));
        }
        if let Some(text) = filled(delta.content).or(filled(delta.refusal)) {
            (self.emit)(Event::Text(text));
        }
        delta.tool_calls.into_iter().flatten().for_each(|fragment| self.add_fragment(fragment));
    }

    /// Some servers give no index, and some give every call the same one, so a new id also starts a new call.
    fn add_fragment(&mut self, fragment: Fragment) {
        let (id, function) = (filled(fragment.id), fragment.function.unwrap_or_default());
        let name = filled(function.name);
        let begun = self.calls.iter().rposition(|(index, _)| fragment.index.is_none() || *index == fragment.index);
        let begun = begun.filter(|&at| match &id {
            Some(id) => {
                ["", id].contains(&self.calls[at].1.id.as_str()) || (name.is_none() && fragment.index.is_some())
            }
            None => name.is_none() || fragment.index.is_some(),
        });
        let at = begun.unwrap_or_else(|| {
            let (id, name, arguments) = Default::default();
            self.calls.push((fragment.index, ToolCall { id, name, arguments, signature: None }));
            self.calls.len() - 1
        });
        let call = &mut self.calls[at].1;
        if call.id.is_empty() {
            call.id = id.unwrap_or_default();
        }
        call.name = name.unwrap_or(std::mem::take(&mut call.name));
        call.signature = fragment.extra_content.map(|extra| extra.to_string()).or(call.signature.take());
        match function.arguments {
            Some(Value::String(more)) => call.arguments += &more,
            Some(whole) => call.arguments = whole.to_string(),
            None => {}
        }
    }

    /// `said_done` is whether the server marked the end. Without that or a reason, the reply was cut short.
    pub fn finish(self, said_done: bool) -> Result<StopReason, Failure> {
        let reason = match self.finish_reason.as_deref() {
            None if !said_done => return Err(Failure::BrokenStream("it ended before the reply was complete".into())),
            Some("error") => return Err(Failure::BrokenStream("it ended with an error".into())),
            Some("length") => StopReason::Length,
            Some("content_filter") => StopReason::Filtered,
            _ if self.calls.is_empty() => StopReason::Stop,
            _ => StopReason::ToolUse,
        };
        self.calls.into_iter().for_each(|(_, call)| (self.emit)(Event::ToolCall(call)));
        Ok(reason)
    }
}

/// An error that came after the 200, inside the stream.
fn failure(error: Value) -> Failure {
    let status = error["code"].as_u64().filter(|code| (400..600).contains(code));
    let message = error_message(&json!({"error": error})).unwrap_or_else(|| error.to_string());
    match status {
        Some(status) => Failure::Rejected(Rejection { status: status as u16, message, retry_after_ms: None }),
        None => Failure::BrokenStream(message),
    }
}

fn filled(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}
