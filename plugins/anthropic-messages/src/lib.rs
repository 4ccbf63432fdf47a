//! The provider for Anthropic's Messages API, and for the servers that copy it.
//!
//! [`request`] turns a conversation into the API's body, with the [`options`] that suit the model's generation, and
//! [`reply`] turns its stream back into events.

mod options;
mod reply;
mod request;

use openclaw_sdk::http;
use openclaw_sdk::provider::{self, Event, Failure, Request, StopReason};

/// Begins the signature of thinking that came encrypted, with no text.
const REDACTED: &str = "redacted:";

fn complete(request: &Request, emit: &mut dyn FnMut(Event)) -> Result<StopReason, Failure> {
    let mut post = http::post(request.url("v1/messages")).header("anthropic-version", "2023-06-01");
    if options::is_fast(request) {
        post = post.header("anthropic-beta", "fast-mode-2026-02-01");
    }
    reply::read(provider::send(post, &request::body(request))?, emit)
}

openclaw_sdk::manifest!();
openclaw_sdk::provider!(complete);
