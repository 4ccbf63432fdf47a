//! The provider for OpenAI's Chat Completions API, and for the many servers that copy it.
//!
//! [`request`] turns a conversation into the API's body, with its [`options`], and [`reply`] turns its stream back into events.

mod options;
mod reply;
mod request;

use openclaw_sdk::http;
use openclaw_sdk::provider::{self, Event, Failure, Request, StopReason, broken};

use crate::reply::Reply;

fn complete(request: &Request, emit: &mut dyn FnMut(Event)) -> Result<StopReason, Failure> {
    let response = provider::send(http::post(request.url("chat/completions")), &request::body(request))?;
    let mut reply = Reply::new(emit);
    // Some servers ignore `stream`, and send the whole reply as one object.
    if response.header("content-type").is_some_and(|kind| kind.starts_with("application/json")) {
        reply.read(&response.text().map_err(broken)?)?;
        return reply.finish(true);
    }
    for event in response.events() {
        match event.map_err(broken)?.data.trim() {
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
