//! Model providers: a function from a [`Request`] to a stream of [`Event`]s.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::bindings::openclaw::plugin::model_stream::Sink;
pub use crate::bindings::openclaw::plugin::model_stream::{Event, ToolCall, Usage};
use crate::bindings::provider::exports::openclaw::plugin::provider as wit;
pub use crate::bindings::provider::exports::openclaw::plugin::provider::{Failure, Rejection, StopReason};
use crate::http::Response;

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
    complete(&Request { api: request.api, base_url: request.base_url, ..body }, &mut |event| sink.push(&event))
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    pub api: String,
    /// The only origin that this call can reach. The host adds the key.
    pub base_url: String,
    pub provider: String,
    pub model: String,
    pub system: String,
    pub messages: Vec<Message>,
    pub tools: Vec<ToolSpec>,
    pub max_tokens: Option<u32>,
    /// The model's `compat` settings, for servers that depart from the API.
    pub compat: Value,
    /// The model's `params`, such as `temperature`.
    pub params: Value,
}

#[derive(Debug, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Box<RawValue>,
}

/// Flat rather than an enum, because serde reads a tagged enum twice, and histories are long.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    pub role: Role,
    pub content: Vec<Part>,
    /// For an assistant's message: who wrote it. A signature means nothing to another model.
    pub provider: String,
    pub model: String,
    /// For a tool's result.
    pub tool_call_id: String,
    pub tool_name: String,
    pub is_error: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    #[default]
    User,
    Assistant,
    ToolResult,
}

/// A part of a message. Only the fields of its `kind` are filled.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Part {
    #[serde(rename = "type")]
    pub kind: PartKind,
    /// The text, or the thinking.
    #[serde(alias = "thinking")]
    pub text: String,
    pub signature: Option<String>,
    pub mime_type: String,
    /// An image, in base64.
    pub data: String,
    pub id: String,
    pub name: String,
    pub arguments: Option<Box<RawValue>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PartKind {
    Text,
    Thinking,
    Image,
    ToolCall,
    #[default]
    #[serde(other)]
    Unknown,
}

impl Message {
    pub fn parts(&self, kind: PartKind) -> impl Iterator<Item = &Part> {
        self.content.iter().filter(move |part| part.kind == kind)
    }
}

/// The failure for an HTTP error, with the server's own words and its `Retry-After`.
pub fn rejection(response: Response) -> Failure {
    let header = |name| response.header(name).and_then(|value| value.trim().parse::<f64>().ok());
    let wait_ms = header("retry-after-ms").or_else(|| header("retry-after").map(|seconds| seconds * 1000.0));
    let status = response.status;
    let body = response.excerpt(16 << 10);
    let message = serde_json::from_str(&body).ok().as_ref().and_then(error_message);
    let message = message.unwrap_or_else(|| body.trim().chars().take(500).collect());
    Failure::Rejected(Rejection { status, message, retry_after_ms: wait_ms.map(|ms| ms as u32) })
}

/// The message in an error body, wherever the common APIs put it.
pub fn error_message(body: &Value) -> Option<String> {
    let places =
        [&body["error"]["message"], &body["error"], &body["message"], &body["detail"], &body[0]["error"]["message"]];
    places.into_iter().find_map(Value::as_str).map(String::from)
}
