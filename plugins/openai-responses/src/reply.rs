//! Turns a Responses stream into events.

use openclaw_sdk::Value;
use openclaw_sdk::http::Response;
use openclaw_sdk::provider::{
    Event, Failure, Field, StopReason, ToolCall, Usage, chunks, cut_short, failure_in_stream,
};

pub fn read(response: Response, emit: &mut dyn FnMut(Event)) -> Result<StopReason, Failure> {
    let mut ending = StopReason::Stop;
    for chunk in chunks(response) {
        let chunk = chunk?;
        let (item, response) = (&chunk["item"], &chunk["response"]);
        let event = match chunk["type"].text().trim_start_matches("response.") {
            "output_text.delta" | "refusal.delta" => chunk["delta"].filled().map(Event::Text),
            "reasoning_summary_text.delta" | "reasoning_text.delta" => chunk["delta"].filled().map(Event::Thinking),
            "reasoning_summary_part.added" if chunk["summary_index"].count() > 0 => {
                Some(Event::Thinking("\n\n".into()))
            }
            // A finished item is whole, so the fragments of a call need no joining.
            "output_item.done" if item["type"] == "function_call" => {
                ending = StopReason::ToolUse;
                let call = ToolCall::new(item["call_id"].text(), item["name"].text(), item["arguments"].text());
                Some(Event::ToolCall(call))
            }
            "output_item.done" if !item["encrypted_content"].text().is_empty() => {
                Some(Event::ThinkingSignature(item.to_string()))
            }
            "completed" | "incomplete" => {
                emit(Event::Usage(usage(&response["usage"])));
                return Ok(match response["incomplete_details"]["reason"].text() {
                    "" => ending,
                    "content_filter" => StopReason::Filtered,
                    _ => StopReason::Length,
                });
            }
            "failed" => return Err(failure_in_stream(&response["error"])),
            "error" => return Err(failure_in_stream(&chunk)),
            _ => None,
        };
        event.into_iter().for_each(&mut *emit);
    }
    Err(cut_short())
}

fn usage(counts: &Value) -> Usage {
    let cache = &counts["input_tokens_details"];
    let (read, written) = (cache["cached_tokens"].count(), cache["cache_write_tokens"].count());
    Usage::with_cache_in_prompt(counts["input_tokens"].count(), read, written, counts["output_tokens"].count())
}
