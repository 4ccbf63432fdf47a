//! HTTP to one server, through the egress, which checks its address and puts its secrets in place.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::stream::{BoxStream, StreamExt};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response};
use http_body_util::BodyExt;
use openclaw_api::{BoundSecret, Capability, Endpoint, Placement};
use openclaw_config::{Config, is_secret_name};
use openclaw_net::{Body, Egress, NetError, Scope, full};
use rmcp::model::ClientJsonRpcMessage;
use sse_stream::{Sse, SseStream};
use url::Url;

use crate::MAX_MESSAGE_BYTES;
use crate::client::error::Problem;
use crate::client::settings::Protocol;

pub type Events = BoxStream<'static, Result<Sse, sse_stream::Error>>;

/// A server that is reached over HTTP.
pub struct Remote {
    url: Url,
    pub origin: Endpoint,
    pub protocol: Option<Protocol>,
    pub may_be_private: bool,
    headers: HeaderMap,
    secrets: Vec<BoundSecret>,
}

impl Remote {
    pub fn new(
        config: &Config,
        url: &str,
        headers: BTreeMap<String, String>,
        protocol: Option<Protocol>,
    ) -> Result<Self, String> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("its `url` must be an address that begins with http:// or https://")?;
        let origin = Endpoint::origin(&url).map_err(|error| error.to_string())?;
        let mut remote =
            Self { url, origin, protocol, may_be_private: false, headers: HeaderMap::new(), secrets: Vec::new() };
        for (name, value) in headers {
            let header = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(&value).ok());
            let (header, plain) =
                header.ok_or_else(|| format!("its header {name:?} has a character that cannot be sent"))?;
            // Other values stay readable, since a secret is taken out of all that the server says.
            if is_secret_name(&name) || ["key", "auth", "cookie"].iter().any(|part| header.as_str().contains(part)) {
                remote.bind(config, name, &value);
            } else {
                remote.headers.insert(header, plain);
            }
        }
        Ok(remote)
    }

    /// In `Bearer TOKEN`, it is the token alone that a server might repeat.
    fn bind(&mut self, config: &Config, header: String, value: &str) {
        let (prefix, token) = value.split_at(value.trim_end().rfind(' ').map_or(0, |space| space + 1));
        self.secrets.extend(config.remember_secret(token).map(|value| BoundSecret {
            endpoint: self.origin.clone(),
            placement: Placement::Header(header),
            prefix: prefix.into(),
            value,
        }));
    }

    pub(super) fn client(&self, egress: &Egress) -> Http {
        let grant = if self.may_be_private { Capability::PrivateNet } else { Capability::Net }(self.origin.clone());
        let secrets = self.secrets.iter().map(|secret| (grant.clone(), secret.clone())).collect();
        let scope = Arc::new(Scope::new(vec![grant], secrets, None));
        let (url, headers) = (self.url.clone(), self.headers.clone());
        Http { url, egress: egress.clone(), scope, headers, may_be_private: self.may_be_private }
    }
}

#[derive(Clone)]
pub struct Http {
    pub url: Url,
    egress: Egress,
    scope: Arc<Scope>,
    headers: HeaderMap,
    may_be_private: bool,
}

impl Http {
    /// Any status but a success is an error.
    pub async fn send(
        &self,
        method: Method,
        more_headers: HeaderMap,
        message: Option<&ClientJsonRpcMessage>,
    ) -> Result<Response<Body>, Problem> {
        let body = message.map(serde_json::to_vec).transpose().map_err(Problem::other)?.unwrap_or_default();
        let request = Request::builder().method(method).uri(self.url.as_str()).body(full(body));
        let mut request = request.map_err(Problem::other)?;
        let headers = request.headers_mut();
        headers.extend(self.headers.clone());
        headers.extend(more_headers);
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        headers.extend(message.map(|_| (CONTENT_TYPE, HeaderValue::from_static("application/json"))));
        match self.egress.http(&self.scope, request).await {
            Ok(response) if response.status().is_success() => Ok(response),
            Ok(response) => Err(Problem::Status { status: response.status().as_u16() }),
            Err(NetError::Denied { .. }) if self.may_be_private => {
                Err(Problem::other("it points to another origin; if you trust that one, put it in its `url`"))
            }
            Err(NetError::Denied { .. }) => Err(Problem::NotPublic),
            Err(error) => Err(error.into()),
        }
    }
}

pub fn is_event_stream(response: &Response<Body>) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    kind.is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/event-stream"))
}

/// The stream may go on for ever, but one event may not.
pub fn events(body: Body) -> Events {
    let since_last_event = Arc::new(AtomicUsize::new(0));
    let count = since_last_event.clone();
    let chunks = body.into_data_stream().map(move |chunk| {
        let chunk = chunk?;
        let size = count.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len();
        if size > MAX_MESSAGE_BYTES { Err(Problem::TooLarge) } else { Ok(chunk) }
    });
    SseStream::from_bytes_stream(chunks).inspect(move |_| since_last_event.store(0, Ordering::Relaxed)).boxed()
}
