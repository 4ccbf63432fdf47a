//! WebSocket protocol 4: requests with ids, their responses, and events.

mod connection;
mod devices;
mod events;
mod handshake;
mod hub;
mod methods;

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade};
use axum::extract::{FromRequest, Request, State};
use axum::response::{IntoResponse, Response};
use futures_util::future::BoxFuture;
use futures_util::{SinkExt, StreamExt};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::connection::serve;
pub use self::devices::{Devices, Line};
pub use self::hub::{Hub, Topic};
use crate::http::MAX_BODY_BYTES;
use crate::{Gateway, logins};

pub const PROTOCOL: u64 = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scope {
    Read,
    Write,
    Approvals,
    Admin,
}

impl Scope {
    fn name(self) -> &'static str {
        match self {
            Self::Read => "operator.read",
            Self::Write => "operator.write",
            Self::Approvals => "operator.approvals",
            Self::Admin => "operator.admin",
        }
    }

    fn is_within(self, scopes: &[String]) -> bool {
        let has = |scope: Self| scopes.iter().any(|name| name == scope.name());
        has(self) || has(Self::Admin) || (self == Self::Read && has(Self::Write))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct RpcError {
    pub code: String,
    pub message: String,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub details: Value,
}

impl RpcError {
    pub fn invalid(message: impl ToString) -> Self {
        Self { code: "INVALID_REQUEST".into(), message: message.to_string(), details: Value::Null }
    }

    /// A refused handshake. Clients tell the causes apart by `code`.
    pub fn refused(code: &str, message: impl ToString) -> Self {
        Self { details: serde_json::json!({"code": code}), ..Self::invalid(message) }
    }

    pub fn unavailable(message: impl ToString) -> Self {
        Self { code: "UNAVAILABLE".into(), ..Self::invalid(message) }
    }
}

type Handler = dyn Fn(Value) -> BoxFuture<'static, Result<Value, RpcError>> + Send + Sync;

/// A method that another crate adds.
pub struct Method {
    name: &'static str,
    scope: Scope,
    handler: Box<Handler>,
}

impl Method {
    pub fn new<F>(name: &'static str, scope: Scope, handler: impl Fn(Value) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Value, RpcError>> + Send + 'static,
    {
        Self { name, scope, handler: Box::new(move |params| Box::pin(handler(params))) }
    }
}

pub async fn upgrade(State(gateway): State<Arc<Gateway>>, request: Request) -> Response {
    let from = logins::origin_of(&gateway.settings.load(), &request);
    let upgrade = WebSocketUpgrade::from_request(request, &()).await;
    let Ok(upgrade) = upgrade else { return "This is an openclaw gateway. Try `openclaw chat`.\n".into_response() };
    let upgrade = upgrade.max_message_size(MAX_BODY_BYTES).max_frame_size(MAX_BODY_BYTES).read_buffer_size(8 << 10);
    upgrade.on_upgrade(move |socket| over_websocket(gateway, socket, from))
}

async fn over_websocket(gateway: Arc<Gateway>, socket: WebSocket, from: IpAddr) {
    let (mut sink, stream) = socket.split();
    let incoming = stream.take_while(|message| std::future::ready(message.is_ok())).filter_map(|message| async {
        if let Ok(Message::Text(text)) = message { Some(text.as_str().to_owned()) } else { None }
    });
    let outgoing = (&mut sink).with(|text: String| std::future::ready(Ok::<_, axum::Error>(Message::text(text))));
    let (code, reason) = serve(gateway, incoming, outgoing, Some(from)).await;
    let close = sink.send(Message::Close(Some(CloseFrame { code, reason: reason.into() })));
    let _ = tokio::time::timeout(std::time::Duration::from_secs(1), close).await;
}
