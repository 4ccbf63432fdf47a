//! Turns a `streamGenerateContent` stream into events.

use openclaw_sdk::Value;
use openclaw_sdk::http::Response;
use openclaw_sdk::provider::{Event, Failure, Field, StopReason, ToolCall, Usage, broken, chunks, cut_short};

use crate::NUMBERED;

pub fn read(response: Response, emit: &mut dyn FnMut(Event)) -> Result<StopReason, Failure> {
    let (mut finish_reason, mut has_called) = (None, false);
    for chunk in chunks(response) {
        let chunk = chunk?;
        if chunk["promptFeedback"]["blockReason"].is_string() {
            return Ok(StopReason::Filtered);
        }
        let candidate = &chunk["candidates"][0];
        for part in candidate["content"]["parts"].items() {
            has_called |= part["functionCall"].is_object();
            add(part, emit);
        }
        if let Some(counts) = chunk.get("usageMetadata") {
            emit(Event::Usage(usage(counts)));
        }
        finish_reason = candidate["finishReason"].filled().or(finish_reason);
    }
    match finish_reason.ok_or_else(cut_short)?.as_str() {
        "STOP" if has_called => Ok(StopReason::ToolUse),
        "STOP" => Ok(StopReason::Stop),
        "MAX_TOKENS" | "CONTINUATION" => Ok(StopReason::Length),
        "SAFETY" | "RECITATION" | "LANGUAGE" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" | "IMAGE_SAFETY" => {
            Ok(StopReason::Filtered)
        }
        other => Err(broken(format!("it ended with {other}"))),
    }
}

fn add(part: &Value, emit: &mut dyn FnMut(Event)) {
    let signature = part["thoughtSignature"].filled();
    if let Some(call) = part.get("functionCall") {
        let arguments = call.get("args").map_or("{}".into(), Value::to_string);
        let id = call["id"].filled().map(|id| format!("{NUMBERED}{id}")).unwrap_or_default();
        return emit(Event::ToolCall(ToolCall { signature, ..ToolCall::new(&id, call["name"].text(), arguments) }));
    }
    let text = part["text"].filled().map(if part["thought"] == true { Event::Thinking } else { Event::Text });
    text.into_iter().chain(signature.map(Event::ThinkingSignature)).for_each(emit);
}

fn usage(counts: &Value) -> Usage {
    let output = counts["candidatesTokenCount"].count().saturating_add(counts["thoughtsTokenCount"].count());
    Usage::with_cache_in_prompt(
        counts["promptTokenCount"].count(),
        counts["cachedContentTokenCount"].count(),
        0,
        output,
    )
}
