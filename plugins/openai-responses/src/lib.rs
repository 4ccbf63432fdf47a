//! The provider for OpenAI's Responses API. It has the server store nothing, and sends the whole conversation each time.
//!
//! [`request`] turns a conversation into the API's body, and [`reply`] turns its stream back into events.

mod reply;
mod request;

use openclaw_sdk::http;
use openclaw_sdk::provider::{self, Event, Failure, Request, StopReason};

fn complete(request: &Request, emit: &mut dyn FnMut(Event)) -> Result<StopReason, Failure> {
    reply::read(provider::send(http::post(request.url("responses")), &request::body(request))?, emit)
}

openclaw_sdk::manifest!();
openclaw_sdk::provider!(complete);
