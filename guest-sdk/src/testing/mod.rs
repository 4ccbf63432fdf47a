//! A stand-in for the host in native unit tests. Each test thread has its own.
//!
//! ```
//! use openclaw_sdk::{http, testing};
//!
//! testing::on_http(|request| http::Response::new(200, format!("you asked for {}", request.url)));
//! assert_eq!(http::get("https://example.com").send()?.text()?, "you asked for https://example.com");
//! # Ok::<(), openclaw_sdk::Error>(())
//! ```
//!
//! Stored keys and the log work by themselves, and files are the real ones. SQL and sockets need the real host.

pub(crate) mod host;

use serde_json::Value;

use self::host::FAKE;
use crate::http::{Request, Response};
use crate::{Output, Result};

pub fn set_config(config: Value) {
    FAKE.with_borrow_mut(|fake| fake.config = Some(config));
}

/// Takes the JSON form of an [`agent::Caller`](crate::agent::Caller).
pub fn set_caller(caller: Value) {
    FAKE.with_borrow_mut(|fake| fake.caller = Some(caller));
}

pub fn on_http(answer: impl FnMut(Request) -> Response + 'static) {
    FAKE.with_borrow_mut(|fake| fake.http = Some(Box::new(answer)));
}

pub fn on_tool(answer: impl FnMut(&str, Value) -> Result<Output> + 'static) {
    FAKE.with_borrow_mut(|fake| fake.tool = Some(Box::new(answer)));
}

/// `answer` gets the prompt.
pub fn on_model(answer: impl FnMut(&str) -> String + 'static) {
    FAKE.with_borrow_mut(|fake| fake.model = Some(Box::new(answer)));
}

/// What a channel has delivered so far, each in the JSON form of an [`Incoming`](crate::channel::Incoming).
pub fn delivered() -> Vec<Value> {
    FAKE.with_borrow(|fake| fake.delivered.clone())
}

/// The lines logged so far.
pub fn logged() -> Vec<String> {
    FAKE.with_borrow(|fake| fake.log.clone())
}
