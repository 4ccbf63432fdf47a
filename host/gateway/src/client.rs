//! A client of protocol 4, over a WebSocket or to a gateway in the same process.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::error::Error;
use std::future::ready;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::BoxStream;
use futures_util::{Sink, SinkExt, StreamExt, sink, stream};
use openclaw_api::{Capability, Endpoint, Secret};
use openclaw_config::Config;
use openclaw_net::{Egress, NetSettings, Scope};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error as WsError, Message};
use url::Url;

use crate::rpc::{self, PROTOCOL, RpcError};
use crate::{Gateway, VERSION};

const CONNECT_TIME: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("cannot reach the gateway at {url}: {reason}. See `openclaw gateway status`")]
    Unreachable { url: String, reason: String },
    #[error("the gateway closed the connection")]
    Closed,
    #[error(transparent)]
    Refused(#[from] RpcError),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// Nobody is watching, so requests for approval do not wait for this client.
    Script,
    /// A person, who can be asked.
    Approver,
}

#[derive(Debug)]
pub enum Incoming {
    Event { name: String, payload: Value },
    Response { id: String, result: Result<Value, RpcError> },
}

/// Makes the params of `connect` from the gateway's nonce.
type Introduction<'a> = &'a (dyn Fn(&str) -> Value + Sync);

pub struct Client {
    outgoing: Pin<Box<dyn Sink<String, Error = ClientError> + Send>>,
    incoming: BoxStream<'static, String>,
    /// What arrived while `call` was waiting for something else.
    unread: VecDeque<Incoming>,
    requests: u64,
}

impl Client {
    /// To a `ws://` URL.
    pub async fn connect(url: &str, token: Option<&Secret>, role: Role) -> Result<Self, ClientError> {
        Self::dial(None, url, &|_| operator(token, role)).await
    }

    /// To a `ws://` or `wss://` URL. The second goes by `config`'s proxy and certificate authorities.
    pub async fn remote(config: &Config, url: &str, token: Option<&Secret>, role: Role) -> Result<Self, ClientError> {
        Self::dial(Some(config), url, &|_| operator(token, role)).await
    }

    /// Like [`Self::remote`], for a client that is not an operator.
    pub async fn introduce(config: &Config, url: &str, introduction: Introduction<'_>) -> Result<Self, ClientError> {
        Self::dial(Some(config), url, introduction).await
    }

    async fn dial(config: Option<&Config>, url: &str, introduction: Introduction<'_>) -> Result<Self, ClientError> {
        let unreachable = |reason: String| ClientError::Unreachable { url: url.into(), reason };
        let connect = async {
            let stream = open(config, url).await.map_err(|error| unreachable(error.to_string()))?;
            let limits = WebSocketConfig::default().max_frame_size(None).max_message_size(Some(256 << 20));
            let connected = tokio_tungstenite::client_async_with_config(url, stream, Some(limits)).await;
            let (sink, stream) = connected.map_err(|error| unreachable(error.to_string()))?.0.split();
            let outgoing = sink
                .with(|text: String| ready(Ok::<_, WsError>(Message::text(text))))
                .sink_map_err(|_| ClientError::Closed);
            let frames = stream.take_while(|frame| ready(frame.is_ok()));
            let incoming = frames.filter_map(|frame| {
                ready(if let Ok(Message::Text(text)) = frame { Some(text.as_str().to_owned()) } else { None })
            });
            Self::greet(Box::pin(outgoing), incoming.boxed(), introduction).await
        };
        tokio::time::timeout(CONNECT_TIME, connect)
            .await
            .map_err(|_| unreachable(format!("no answer in {CONNECT_TIME:?}")))?
    }

    pub async fn in_process(gateway: Arc<Gateway>, role: Role) -> Result<Self, ClientError> {
        let ((to_gateway, from_client), (to_client, from_gateway)) = (pipe(), pipe());
        tokio::spawn(rpc::serve(gateway, from_client, to_client, None));
        let outgoing = Box::pin(to_gateway.sink_map_err(|never| match never {}));
        Self::greet(outgoing, from_gateway, &|_| operator(None, role)).await
    }

    async fn greet(
        outgoing: Pin<Box<dyn Sink<String, Error = ClientError> + Send>>,
        incoming: BoxStream<'static, String>,
        introduction: Introduction<'_>,
    ) -> Result<Self, ClientError> {
        let mut client = Self { outgoing, incoming, unread: VecDeque::new(), requests: 0 };
        let Incoming::Event { payload: challenge, .. } = client.next().await? else {
            return Err(RpcError::invalid("the gateway sent no challenge").into());
        };
        client.call("connect", introduction(challenge["nonce"].as_str().unwrap_or_default())).await?;
        Ok(client)
    }

    /// Sends a request, and returns its id.
    pub async fn send(&mut self, method: &str, params: Value) -> Result<String, ClientError> {
        self.requests += 1;
        let id = self.requests.to_string();
        self.outgoing.send(json!({"type": "req", "id": id, "method": method, "params": params}).to_string()).await?;
        Ok(id)
    }

    /// Sends a request and waits for its first response. Whatever else arrives meanwhile is kept for `next`.
    pub async fn call(&mut self, method: &str, params: Value) -> Result<Value, ClientError> {
        let wanted = self.send(method, params).await?;
        loop {
            match self.receive().await? {
                Incoming::Response { id, result } if id == wanted => return Ok(result?),
                other => self.unread.push_back(other),
            }
        }
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Result<Incoming, ClientError> {
        match self.unread.pop_front() {
            Some(incoming) => Ok(incoming),
            None => self.receive().await,
        }
    }

    async fn receive(&mut self) -> Result<Incoming, ClientError> {
        let text = self.incoming.next().await.ok_or(ClientError::Closed)?;
        let mut frame: serde_json::Map<String, Value> =
            serde_json::from_str(&text).map_err(|error| RpcError::invalid(format!("invalid frame: {error}")))?;
        let mut take = |field| frame.remove(field).unwrap_or_default();
        if let Value::String(name) = take("event") {
            return Ok(Incoming::Event { name, payload: take("payload") });
        }
        let result = match take("ok") {
            Value::Bool(true) => Ok(take("payload")),
            _ => Err(serde_json::from_value(take("error")).unwrap_or_else(RpcError::invalid)),
        };
        Ok(Incoming::Response { id: take("id").as_str().unwrap_or_default().into(), result })
    }
}

fn operator(token: Option<&Secret>, role: Role) -> Value {
    json!({
        "minProtocol": PROTOCOL,
        "maxProtocol": PROTOCOL,
        "client": {"id": "cli", "version": VERSION, "platform": std::env::consts::OS, "mode": "cli"},
        "role": "operator",
        "scopes": ["operator.admin"],
        "caps": if role == Role::Approver { json!(["tool-events", "exec-approvals"]) } else { json!([]) },
        "auth": {"token": token.map_or("", Secret::expose)},
    })
}

trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

async fn open(config: Option<&Config>, url: &str) -> Result<Box<dyn Duplex>, Box<dyn Error + Send + Sync>> {
    let url = Url::parse(url)?;
    let (host, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    match (url.scheme(), config) {
        ("ws", _) => {
            let stream = TcpStream::connect(format!("{host}:{port}")).await?;
            stream.set_nodelay(true)?;
            Ok(Box::new(stream))
        }
        ("wss", Some(config)) => {
            // The user named this host, so it may be a private one.
            let grant = Capability::PrivateNet(Endpoint::origin(&Url::parse(&format!("tls://{host}:{port}"))?)?);
            let (egress, scope) = (Egress::new(NetSettings::load(config)?), Scope::new(vec![grant], Vec::new(), None));
            Ok(Box::new(egress.tcp(&Arc::new(scope), host, port, true).await?.into_stream()))
        }
        _ => Err("its URL must begin with ws:// or wss://".into()),
    }
}

fn pipe() -> (impl Sink<String, Error = Infallible> + Send, BoxStream<'static, String>) {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let sink = sink::unfold(sender, |sender, text| {
        let _ = sender.send(text);
        ready(Ok(sender))
    });
    (sink, stream::poll_fn(move |context| receiver.poll_recv(context)).boxed())
}
