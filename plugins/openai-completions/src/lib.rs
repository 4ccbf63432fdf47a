//! The provider for OpenAI's Chat Completions API, and for the many servers that copy it.
//!
//! [`request`] turns a conversation into the API's body, and [`reply`] turns its stream back into events.

mod reply;
mod request;

use openclaw_sdk::http;
use openclaw_sdk::provider::{Event, Failure, Request, StopReason, rejection};

use crate::reply::Reply;

fn complete(request: &Request, emit: &mut dyn FnMut(Event)) -> Result<StopReason, Failure> {
    let url = format!("{}/chat/completions", request.base_url.trim_end_matches('/'));
    let response = http::post(url).json(&request::body(request)).and_then(http::Request::send);
    let response = response.map_err(|error| Failure::Unreachable(error.to_string()))?;
    if !response.is_success() {
        return Err(rejection(response));
    }

    let mut reply = Reply::new(emit);
    // Some servers ignore `stream`, and send the whole reply as one object.
    if response.header("content-type").is_some_and(|kind| kind.starts_with("application/json")) {
        reply.read(&response.text().map_err(|error| Failure::BrokenStream(error.to_string()))?)?;
        return reply.finish(true);
    }
    for event in response.events() {
        match event.map_err(|error| Failure::BrokenStream(error.to_string()))?.data.trim() {
            "[DONE]" => return reply.finish(true),
            "" => {}
            chunk => reply.read(chunk)?,
        }
    }
    reply.finish(false)
}

openclaw_sdk::manifest!();
openclaw_sdk::provider!(complete);

#[cfg(test)]
mod tests;
