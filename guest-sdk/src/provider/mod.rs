//! Model providers: a function from a [`Request`] to a stream of [`Event`]s.
//!
//! A provider writes its API's body from the request, posts it with [`send`], and emits an event for each piece of
//! the reply. What the APIs share is here: a history and schemas that any of them accepts, their [`Options`], and their errors.

mod failure;
mod history;
mod options;
mod request;
mod schema;

use serde::Serialize;
use serde_json::Value;

pub use self::failure::{broken, cut_short, failure_in_stream, rejection};
pub use self::history::Turn;
pub use self::options::{Caching, Options, Thinking};
pub use self::request::{Message, Part, PartKind, Request, Role, ToolSpec};
use crate::bindings::openclaw::plugin::model_stream::Sink;
pub use crate::bindings::openclaw::plugin::model_stream::{Event, ToolCall, Usage};
use crate::bindings::provider::exports::openclaw::plugin::provider as wit;
pub use crate::bindings::provider::exports::openclaw::plugin::provider::{Failure, Rejection, StopReason};
use crate::{http, log};

/// Exports a `fn(&Request, emit: &mut dyn FnMut(Event)) -> Result<StopReason, Failure>`.
#[macro_export]
macro_rules! provider {
    ($complete:path) => {
        $crate::export!(provider, impl provider {
            fn complete(
                request: $crate::bindings::provider::exports::openclaw::plugin::provider::Request,
                sink: &$crate::bindings::openclaw::plugin::model_stream::Sink,
            ) -> ::core::result::Result<$crate::provider::StopReason, $crate::provider::Failure> {
                $crate::provider::dispatch($complete, request, sink)
            }
        });
    };
}

#[doc(hidden)]
pub fn dispatch(
    complete: impl Fn(&Request, &mut dyn FnMut(Event)) -> Result<StopReason, Failure>,
    request: wit::Request,
    sink: &Sink,
) -> Result<StopReason, Failure> {
    let body = serde_json::from_str(&request.body).expect("the host sends what the interface describes");
    let mut request = Request { api: request.api, base_url: request.base_url, ..body };
    request.make_history_portable();
    request.tools.iter_mut().for_each(ToolSpec::make_schema_portable);
    let mut has_emitted = false;
    loop {
        let result = complete(&request, &mut |event| {
            has_emitted = true;
            sink.push(&event);
        });
        match &result {
            Err(Failure::Rejected(rejection)) if !has_emitted && withdraw(&mut request, rejection) => {}
            _ => return result,
        }
    }
}

/// Takes out of `request` what the server objects to, if it can do without. No table can know which settings and images
/// each model takes, and a signature can go stale when the prompt before it changes.
fn withdraw(request: &mut Request, rejection: &Rejection) -> bool {
    let message = rejection.message.to_lowercase();
    let is_about = |words: &[&str]| rejection.status == 400 && words.iter().any(|word| message.contains(word));
    let is_about_images = matches!(rejection.status, 400 | 404 | 413 | 422) && message.contains("image");
    let is_least = matches!(request.thinking, Some(Thinking::Off | Thinking::Minimal));
    let what = if is_about(&["signature", "encrypted", "thinking` block"]) && request.forget_signatures() {
        "without its earlier thinking"
    } else if is_about(&["temperature", "top_p"]) && request.forget_sampling() {
        "without temperature and topP"
    } else if is_about_images && request.forget_images() {
        "with fewer images"
    } else if is_least && is_about(&["'none'", "minimal", "disabled"]) {
        request.thinking = Some(Thinking::Low);
        "with low thinking"
    } else if is_about(&["think", "reasoning", "effort"]) && request.thinking.take().is_some() {
        "without the thinking level"
    } else {
        return false;
    };
    log::warn(&format!("asking {} again {what}: {}", request.model, rejection.message));
    true
}

/// Sends `body` as JSON. A status outside 2xx is a failure.
pub fn send(request: http::Request, body: &impl Serialize) -> Result<http::Response, Failure> {
    let response = request.json(body).and_then(http::Request::send);
    let response = response.map_err(|error| Failure::Unreachable(error.to_string()))?;
    if response.is_success() { Ok(response) } else { Err(rejection(response)) }
}

/// The JSON in each server-sent event. One that holds an `error` is a failure.
pub fn chunks(response: http::Response) -> impl Iterator<Item = Result<Value, Failure>> {
    let events = response.events().filter(|event| !event.as_ref().is_ok_and(|event| event.data.trim().is_empty()));
    events.map(|event| chunk(&event.map_err(broken)?.data))
}

/// One piece of a stream. One that holds an `error` is a failure.
pub fn chunk(json: &str) -> Result<Value, Failure> {
    let chunk: Value = serde_json::from_str(json).map_err(|error| {
        broken(format!(
            "it sent something that is not a completion ({error}): {}",
            json.chars().take(200).collect::<String>()
        ))
    })?;
    if chunk["error"].is_null() { Ok(chunk) } else { Err(failure_in_stream(&chunk["error"])) }
}

/// Reads the fields of a chunk, which servers leave out or send as null when they have nothing to say.
pub trait Field {
    fn text(&self) -> &str;
    /// The text, unless it is empty.
    fn filled(&self) -> Option<String>;
    fn count(&self) -> u32;
    fn items(&self) -> &[Value];
}

impl Field for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn filled(&self) -> Option<String> {
        self.as_str().filter(|text| !text.is_empty()).map(String::from)
    }

    fn count(&self) -> u32 {
        self.as_u64().map_or(0, |count| count.try_into().unwrap_or(u32::MAX))
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
}

impl ToolCall {
    pub fn new(id: &str, name: &str, arguments: impl Into<String>) -> Self {
        Self { id: id.into(), name: name.into(), arguments: arguments.into(), signature: None }
    }
}

impl Usage {
    /// For the APIs whose count of the prompt includes what was read from the cache, and written to it.
    pub fn with_cache_in_prompt(prompt: u32, cache_read: u32, cache_write: u32, output: u32) -> Self {
        Self { input: prompt.saturating_sub(cache_read).saturating_sub(cache_write), output, cache_read, cache_write }
    }
}
