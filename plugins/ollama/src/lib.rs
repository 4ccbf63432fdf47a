//! The provider for Ollama's own API, which, unlike its copy of OpenAI's, lets a request set the size of the context.
//!
//! [`request`] turns a conversation into the API's body. The reply is one JSON object a line.

mod request;

use std::io::{BufRead, BufReader};

use openclaw_sdk::provider::{self, Event, Failure, Field, Request, StopReason, ToolCall, Usage, broken, cut_short};
use openclaw_sdk::{Value, http};

fn complete(request: &Request, emit: &mut dyn FnMut(Event)) -> Result<StopReason, Failure> {
    // People often give the address of the OpenAI-compatible API.
    let url = request.url("api/chat").replace("/v1/api/chat", "/api/chat");
    let response = provider::send(http::post(url), &request::body(request))?;
    let mut ending = StopReason::Stop;
    for line in BufReader::new(response).lines().filter(|line| !line.as_ref().is_ok_and(String::is_empty)) {
        let chunk = provider::chunk(&line.map_err(broken)?)?;
        let message = &chunk["message"];
        let said = [message["thinking"].filled().map(Event::Thinking), message["content"].filled().map(Event::Text)];
        said.into_iter().flatten().for_each(&mut *emit);
        for call in message["tool_calls"].items() {
            ending = StopReason::ToolUse;
            emit(Event::ToolCall(tool_call(call)));
        }
        if chunk["done"] == true {
            let (input, output) = (chunk["prompt_eval_count"].count(), chunk["eval_count"].count());
            emit(Event::Usage(Usage { input, output, cache_read: 0, cache_write: 0 }));
            return Ok(if chunk["done_reason"] == "length" { StopReason::Length } else { ending });
        }
    }
    Err(cut_short())
}

fn tool_call(call: &Value) -> ToolCall {
    let arguments = Some(&call["function"]["arguments"]).filter(|arguments| !arguments.is_null());
    ToolCall::new(call["id"].text(), call["function"]["name"].text(), arguments.map_or("{}".into(), Value::to_string))
}

openclaw_sdk::manifest!();
openclaw_sdk::provider!(complete);
