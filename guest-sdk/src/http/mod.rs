//! HTTP both ways: a blocking client, and [`routes!`](crate::routes) to serve requests.
//!
//! The host checks each request against the plugin's grants, adds its secrets and follows redirects.

mod form;
#[doc(hidden)]
pub mod wasi;

use std::io::{BufReader, Cursor, Read};

use serde::Serialize;
use serde::de::DeserializeOwned;

#[cfg(not(target_arch = "wasm32"))]
use crate::testing::host::http::send;
use crate::{Error, Result, sse};
pub use form::Form;
#[cfg(target_arch = "wasm32")]
use wasi::send;

/// Exports a `fn(http::Request) -> Result<http::Response>` that serves the manifest's `routes`.
/// The request's `url` is its path and query, without the leading `/plugins/<id>`.
#[macro_export]
macro_rules! routes {
    ($handler:path) => {
        const _: () = {
            use $crate::bindings::wasip2::{self, http::types};
            #[allow(dead_code)]
            struct Export;
            #[allow(dead_code)]
            impl wasip2::exports::http::incoming_handler::Guest for Export {
                fn handle(request: types::IncomingRequest, reply: types::ResponseOutparam) {
                    $crate::http::wasi::serve($handler, request, reply)
                }
            }
            #[cfg(target_arch = "wasm32")]
    wasip2::http::proxy::export!(Export with_types_in wasip2);
        };
    };
}

pub fn get(url: impl Into<String>) -> Request {
    Request::new("GET", url)
}

pub fn post(url: impl Into<String>) -> Request {
    Request::new("POST", url)
}

#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn new(method: &str, url: impl Into<String>) -> Self {
        Self { method: method.into(), url: url.into(), headers: Vec::new(), body: Vec::new() }
    }

    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Adds a parameter to the URL, encoded.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.url.push(if self.url.contains('?') { '&' } else { '?' });
        self.url += &form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish();
        self
    }

    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    pub fn json(self, body: &impl Serialize) -> Result<Self> {
        Ok(self.header("content-type", "application/json").body(serde_json::to_vec(body)?))
    }

    /// Returns once the headers have arrived. Any status is a response; see [`Response::ok`].
    pub fn send(self) -> Result<Response> {
        send(self)
    }
}

/// A response, whose body streams through [`Read`].
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    body: Box<dyn Read>,
}

impl Response {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: Box::new(Cursor::new(body.into())) }
    }

    pub fn with_header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Turns a status outside 2xx into an error that quotes the server.
    pub fn ok(self) -> Result<Self> {
        match self.status {
            _ if self.is_success() => Ok(self),
            status => Err(Error::failed(format!("the server answered {status}: {}", self.excerpt(500)))),
        }
    }

    /// As much of the first `limit` bytes as can be read, for an error message.
    pub fn excerpt(self, limit: u64) -> String {
        let mut bytes = Vec::new();
        let _ = self.take(limit).read_to_end(&mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    pub fn json<T: DeserializeOwned>(self) -> Result<T> {
        Ok(serde_json::from_slice(&self.bytes()?)?)
    }

    pub fn events(self) -> sse::Events<BufReader<Self>> {
        sse::Events::new(BufReader::new(self))
    }
}

impl Read for Response {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.body.read(buffer)
    }
}
