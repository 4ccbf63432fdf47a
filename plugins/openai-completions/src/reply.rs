//! Joins the chunks of a Chat Completions stream into events.

use openclaw_sdk::Value;
use openclaw_sdk::provider::{Event, Failure, Field, StopReason, ToolCall, Usage, broken, chunk, cut_short};

/// The signature of reasoning that arrived in the field of this name. Any other is a list of `reasoning_details`.
pub const REASONING_CONTENT: &str = "reasoning_content";

pub struct Reply<'a> {
    emit: &'a mut dyn FnMut(Event),
    /// Each call so far, with the index that its fragments carry.
    calls: Vec<(Option<u64>, ToolCall)>,
    finish_reason: Option<String>,
    has_unsigned_reasoning: bool,
    /// The signed thinking of a model behind a router.
    reasoning_details: Vec<Value>,
}

impl<'a> Reply<'a> {
    pub fn new(emit: &'a mut dyn FnMut(Event)) -> Self {
        let (calls, reasoning_details) = Default::default();
        Self { emit, calls, finish_reason: None, has_unsigned_reasoning: false, reasoning_details }
    }

    pub fn read(&mut self, json: &str) -> Result<(), Failure> {
        let chunk = chunk(json)?;
        let choice = &chunk["choices"][0];
        self.add(if choice["delta"].is_object() { &choice["delta"] } else { &choice["message"] });
        self.finish_reason = choice["finish_reason"].filled().or(self.finish_reason.take());
        let places = [&chunk["usage"], &choice["usage"], &chunk["x_groq"]["usage"]];
        if let Some(counts) = places.into_iter().find(|counts| counts.is_object()) {
            (self.emit)(Event::Usage(usage(counts)));
        }
        Ok(())
    }

    fn add(&mut self, delta: &Value) {
        self.has_unsigned_reasoning |= !delta[REASONING_CONTENT].text().is_empty();
        if let Some(thinking) = delta[REASONING_CONTENT].filled().or_else(|| delta["reasoning"].filled()) {
            (self.emit)(Event::Thinking(thinking));
        }
        delta["reasoning_details"].items().iter().for_each(|detail| self.add_detail(detail));
        if let Some(text) = delta["content"].filled().or_else(|| delta["refusal"].filled()) {
            self.sign_reasoning();
            (self.emit)(Event::Text(text));
        }
        // Mistral's reasoning models send a list of parts in place of the text.
        for part in delta["content"].items() {
            let thoughts = part["thinking"].items().iter().filter_map(|it| it["text"].filled().map(Event::Thinking));
            thoughts.chain(part["text"].filled().map(Event::Text)).for_each(&mut self.emit);
        }
        delta["tool_calls"].items().iter().for_each(|fragment| self.add_fragment(fragment));
    }

    fn sign_reasoning(&mut self) {
        if std::mem::take(&mut self.has_unsigned_reasoning) {
            (self.emit)(Event::ThinkingSignature(REASONING_CONTENT.into()));
        }
    }

    /// A detail's text arrives in pieces, and its signature last.
    fn add_detail(&mut self, piece: &Value) {
        let continues = |detail: &&mut Value| {
            ["type", "index"].iter().all(|name| detail[name] == piece[name]) && detail["data"].is_null()
        };
        let (Some(fields), Some(Value::Object(detail))) =
            (piece.as_object(), self.reasoning_details.last_mut().filter(continues))
        else {
            return self.reasoning_details.push(piece.clone());
        };
        for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            match detail.entry(name).or_insert(Value::Null) {
                Value::String(text) if name == "text" || name == "summary" => *text += value.text(),
                other => *other = value.clone(),
            }
        }
    }

    /// Some servers give no index, and some give every call the same one, so a new id also starts a new call.
    fn add_fragment(&mut self, fragment: &Value) {
        let (index, id) = (fragment["index"].as_u64(), fragment["id"].filled());
        let name = fragment["function"]["name"].filled();
        let begun = self.calls.iter().rposition(|(at, _)| index.is_none() || *at == index);
        let begun = begun.filter(|&at| match &id {
            Some(id) => ["", id].contains(&self.calls[at].1.id.as_str()) || (name.is_none() && index.is_some()),
            None => name.is_none() || index.is_some(),
        });
        let at = begun.unwrap_or_else(|| {
            self.calls.push((index, ToolCall::new("", "", "")));
            self.calls.len() - 1
        });
        let call = &mut self.calls[at].1;
        if call.id.is_empty() {
            call.id = id.unwrap_or_default();
        }
        call.name = name.unwrap_or(std::mem::take(&mut call.name));
        if fragment["extra_content"].is_object() {
            call.signature = Some(fragment["extra_content"].to_string());
        }
        match &fragment["function"]["arguments"] {
            Value::Null => {}
            Value::String(more) => call.arguments += more,
            whole => call.arguments = whole.to_string(),
        }
    }

    /// `said_done` is whether the server marked the end. Without that or a reason, the reply was cut short.
    pub fn finish(mut self, said_done: bool) -> Result<StopReason, Failure> {
        let reason = match self.finish_reason.as_deref() {
            None if !said_done => return Err(cut_short()),
            Some(fault @ ("error" | "insufficient_system_resource")) => {
                return Err(broken(format!("it ended with {fault}")));
            }
            Some("length" | "model_length") => StopReason::Length,
            Some("content_filter") => StopReason::Filtered,
            _ if self.calls.is_empty() => StopReason::Stop,
            _ => StopReason::ToolUse,
        };
        self.sign_reasoning();
        if !self.reasoning_details.is_empty() {
            (self.emit)(Event::ThinkingSignature(Value::from(self.reasoning_details).to_string()));
        }
        self.calls.into_iter().for_each(|(_, call)| (self.emit)(Event::ToolCall(call)));
        Ok(reason)
    }
}

fn usage(counts: &Value) -> Usage {
    let (prompt, cache) = (counts["prompt_tokens"].count(), &counts["prompt_tokens_details"]);
    // Some servers count reasoning only in the total.
    let output = counts["completion_tokens"].count().max(counts["total_tokens"].count().saturating_sub(prompt));
    let read = cache["cached_tokens"].count().max(counts["cached_tokens"].count());
    Usage::with_cache_in_prompt(prompt, read, cache["cache_write_tokens"].count(), output)
}
