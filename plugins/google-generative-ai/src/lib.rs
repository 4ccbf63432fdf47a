//! The provider for Google's Gemini API.
//!
//! [`request`] turns a conversation into the API's body, and [`reply`] turns its stream back into events.

mod reply;
mod request;

use openclaw_sdk::http;
use openclaw_sdk::provider::{self, Event, Failure, Request, StopReason};

/// Begins the id of a call that the server numbered. Only those go back, since some servers refuse any id.
const NUMBERED: &str = "gemini_";

fn complete(request: &Request, emit: &mut dyn FnMut(Event)) -> Result<StopReason, Failure> {
    // The name goes into the path, where it must not lead to another of the key's resources.
    let model = request.model.trim_start_matches("models/");
    if !model.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)) {
        let message = format!("{model} is not the name of a model");
        return Err(Failure::Rejected(provider::Rejection { status: 404, message, retry_after_ms: None }));
    }
    let version = if request.base_url.contains("/v1") { "" } else { "v1beta/" };
    let url = request.url(&format!("{version}models/{model}:streamGenerateContent?alt=sse"));
    reply::read(provider::send(http::post(url), &request::body(request))?, emit)
}

openclaw_sdk::manifest!();
openclaw_sdk::provider!(complete);
