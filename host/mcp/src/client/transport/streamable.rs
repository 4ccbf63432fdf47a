//! The streamable HTTP transport. The library keeps the session and resumes streams; this makes its requests.

use std::collections::HashMap;
use std::sync::Arc;

use http::{HeaderMap, HeaderName, HeaderValue, Method, Response};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use openclaw_net::Body;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError, StreamableHttpPostResponse,
};

use super::http::{Events, Http, events, is_event_stream};
use crate::MAX_MESSAGE_BYTES;
use crate::client::error::Problem;

const SESSION: &str = "mcp-session-id";

type Error = StreamableHttpError<Problem>;
type Headers = HashMap<HeaderName, HeaderValue>;

pub fn open(http: Http) -> StreamableHttpClientTransport<Http> {
    // The address may hold a secret, so the library, which only hands it back, is not told it.
    StreamableHttpClientTransport::with_client(http, StreamableHttpClientTransportConfig::with_uri(""))
}

impl Http {
    async fn send_in_session(
        &self,
        method: Method,
        session: Option<Arc<str>>,
        headers: Headers,
        message: Option<&ClientJsonRpcMessage>,
    ) -> Result<Response<Body>, Error> {
        let headers = headers.into_iter().chain(header(SESSION, session.as_deref()));
        self.send(method.clone(), HeaderMap::from_iter(headers), message).await.map_err(|problem| match problem {
            Problem::Status { status: 405 } if method == Method::GET => Error::ServerDoesNotSupportSse,
            Problem::Status { status: 404 } if session.is_some() => Error::SessionExpired,
            problem => Error::Client(problem),
        })
    }
}

impl StreamableHttpClient for Http {
    type Error = Problem;

    async fn post_message(
        &self,
        _uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Error> {
        let response = self.send_in_session(Method::POST, session, headers, Some(&message)).await?;
        if !matches!(message, JsonRpcMessage::Request(_)) || response.status() == http::StatusCode::ACCEPTED {
            return Ok(StreamableHttpPostResponse::Accepted);
        }
        let session = response.headers().get(SESSION).and_then(|id| id.to_str().ok()).map(String::from);
        if is_event_stream(&response) {
            return Ok(StreamableHttpPostResponse::Sse(events(response.into_body()), session));
        }
        let body = Limited::new(response.into_body(), MAX_MESSAGE_BYTES).collect().await.map_err(|error| {
            Error::Client(if error.is::<LengthLimitError>() { Problem::TooLarge } else { Problem::other(error) })
        })?;
        let not_mcp =
            |error| Error::Client(Problem::other(format!("its answer is not MCP ({error}); check its `url`")));
        Ok(StreamableHttpPostResponse::Json(serde_json::from_slice(&body.to_bytes()).map_err(not_mcp)?, session))
    }

    async fn delete_session(
        &self,
        _uri: Arc<str>,
        session: Arc<str>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        self.send_in_session(Method::DELETE, Some(session), headers, None).await.map(drop)
    }

    async fn get_stream(
        &self,
        _uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _token: Option<String>,
        mut headers: Headers,
    ) -> Result<Events, Error> {
        headers.extend(header("last-event-id", last_event.as_deref()));
        let response = self.send_in_session(Method::GET, session, headers, None).await?;
        if is_event_stream(&response) { Ok(events(response.into_body())) } else { Err(Error::ServerDoesNotSupportSse) }
    }
}

fn header(name: &'static str, value: Option<&str>) -> Option<(HeaderName, HeaderValue)> {
    Some((HeaderName::from_static(name), value?.try_into().ok()?))
}
