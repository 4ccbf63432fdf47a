//! Turns a Messages stream into events.

use openclaw_sdk::Value;
use openclaw_sdk::http::Response;
use openclaw_sdk::provider::{Event, Failure, Field, StopReason, ToolCall, Usage, chunks, cut_short};

use crate::REDACTED;

pub fn read(response: Response, emit: &mut dyn FnMut(Event)) -> Result<StopReason, Failure> {
    let usage = Usage { input: 0, output: 0, cache_read: 0, cache_write: 0 };
    let mut reply = Reply { emit, calls: Vec::new(), signature: None, usage };
    let mut stop_reason = None;
    for chunk in chunks(response) {
        let chunk = chunk?;
        let index = chunk["index"].count();
        match chunk["type"].text() {
            "message_start" => reply.count(&chunk["message"]["usage"]),
            "content_block_start" => reply.start(index, &chunk["content_block"]),
            "content_block_delta" => reply.add(index, &chunk["delta"]),
            "content_block_stop" => reply.stop(index),
            "message_delta" => {
                reply.count(&chunk["usage"]);
                stop_reason = chunk["delta"]["stop_reason"].as_str().map(reason).or(stop_reason);
            }
            "message_stop" => return Ok(stop_reason.unwrap_or(StopReason::Stop)),
            _ => {}
        }
    }
    stop_reason.ok_or_else(cut_short)
}

fn reason(name: &str) -> StopReason {
    match name {
        "tool_use" => StopReason::ToolUse,
        "max_tokens" | "model_context_window_exceeded" => StopReason::Length,
        "refusal" => StopReason::Filtered,
        _ => StopReason::Stop,
    }
}

struct Reply<'a> {
    emit: &'a mut dyn FnMut(Event),
    /// The calls that are arriving: each one's index, the input that it began with, and the rest.
    calls: Vec<(u32, Value, ToolCall)>,
    /// Of the thinking that is arriving.
    signature: Option<String>,
    usage: Usage,
}

impl Reply<'_> {
    fn start(&mut self, index: u32, block: &Value) {
        match block["type"].text() {
            "tool_use" => {
                let call = ToolCall::new(block["id"].text(), block["name"].text(), "");
                self.calls.push((index, block["input"].clone(), call));
            }
            "redacted_thinking" => self.signature = Some(format!("{REDACTED}{}", block["data"].text())),
            _ => self.add(index, block),
        }
    }

    fn add(&mut self, index: u32, delta: &Value) {
        let said = [delta["thinking"].filled().map(Event::Thinking), delta["text"].filled().map(Event::Text)];
        said.into_iter().flatten().for_each(&mut self.emit);
        if let Some(more) = delta["signature"].filled() {
            *self.signature.get_or_insert_default() += &more;
        }
        if let Some((.., call)) = self.calls.iter_mut().find(|(at, ..)| *at == index) {
            call.arguments += delta["partial_json"].text();
        }
    }

    fn stop(&mut self, index: u32) {
        if let Some(signature) = self.signature.take() {
            (self.emit)(Event::ThinkingSignature(signature));
        }
        for (_, input, mut call) in self.calls.extract_if(.., |(at, ..)| *at == index) {
            if call.arguments.is_empty() && input.is_object() {
                call.arguments = input.to_string();
            }
            (self.emit)(Event::ToolCall(call));
        }
    }

    /// Each count is a running total, and is left out when it has not changed.
    fn count(&mut self, counts: &Value) {
        let Usage { input, output, cache_read, cache_write } = &mut self.usage;
        for (total, name) in [
            (input, "input_tokens"),
            (output, "output_tokens"),
            (cache_read, "cache_read_input_tokens"),
            (cache_write, "cache_creation_input_tokens"),
        ] {
            if counts[name].is_number() {
                *total = counts[name].count();
            }
        }
        (self.emit)(Event::Usage(self.usage));
    }
}
