//! This machine as a node: it connects, reconnects, and answers the gateway's requests side by side.

mod address;
mod canvas;
mod commands;

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use openclaw_api::{Secret, ToolError};
use openclaw_config::{Config, ConfigError};
use openclaw_gateway::{Client, ClientError, Incoming, PROTOCOL, RpcError};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep, sleep_until, timeout};

pub use self::address::may_go_unencrypted;
use self::commands::{Commands, LoadConfig};
use crate::identity::Identity;

const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(15);
/// The gateway ticks every 30 s, so a silence this long means that the connection is lost.
const SILENCE: Duration = Duration::from_secs(75);

#[derive(Debug, thiserror::Error)]
pub enum HostError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Key(#[from] std::io::Error),
    #[error("this node is not paired, and to ask for that it needs the gateway's token in OPENCLAW_GATEWAY_TOKEN")]
    NeedsToken,
    #[error("the gateway refused this node: {0}")]
    Refused(RpcError),
    #[error("the gateway's operator has {0} this node")]
    Dismissed(String),
    #[error("another process with this node's key has connected in its place")]
    Replaced,
}

pub struct NodeHost {
    config: Arc<Config>,
    identity: Identity,
    commands: Arc<Commands>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    id: String,
    node_id: String,
    command: String,
    #[serde(rename = "paramsJSON")]
    params: Option<String>,
}

/// A request for the gateway: its method and params.
type Report = (&'static str, Value);

impl NodeHost {
    /// `reload` gives the config for each command, so that a change to this machine's rules counts at once.
    pub fn new(config: Arc<Config>, reload: LoadConfig) -> Result<Self, HostError> {
        Ok(Self { identity: Identity::load(config.paths())?, commands: Commands::new(&config, reload)?.into(), config })
    }

    pub fn id(&self) -> String {
        self.identity.id()
    }

    /// Ends only when trying again cannot help.
    pub async fn serve(&self, url: &str, name: &str, token: Option<&Secret>) -> Result<Infallible, HostError> {
        let (version, platform) = (env!("CARGO_PKG_VERSION"), std::env::consts::OS);
        let connect = json!({
            "minProtocol": PROTOCOL,
            "maxProtocol": PROTOCOL,
            "client": {"id": "node-host", "mode": "node", "displayName": name, "version": version, "platform": platform},
            "role": "node",
            "scopes": [],
            "commands": self.commands.names(),
            "auth": {"token": token.map_or("", Secret::expose)},
        });
        let (introduction, mut wait) = (|nonce: &str| self.identity.sign(connect.clone(), nonce), FIRST_WAIT);
        loop {
            let problem = match Client::introduce(&self.config, url, &introduction).await {
                Ok(client) => {
                    tracing::info!("connected to {url} as {name}");
                    self.attend(client).await?;
                    wait = FIRST_WAIT;
                    "the connection to the gateway was lost".into()
                }
                Err(ClientError::Refused(error)) => match error.details["code"].as_str() {
                    None | Some("AUTH_RATE_LIMITED") => error.to_string(),
                    Some("AUTH_TOKEN_MISMATCH") if token.is_none() => return Err(HostError::NeedsToken),
                    Some(_) => return Err(HostError::Refused(error)),
                },
                Err(ClientError::Unreachable { reason, .. }) => format!("cannot reach {url}: {reason}"),
                Err(error) => error.to_string(),
            };
            tracing::warn!("{problem}; trying again in {wait:?}");
            sleep(wait).await;
            wait = LONGEST_WAIT.min(wait * 2);
        }
    }

    /// Closes the browsers that it started.
    pub async fn close(&self) {
        self.commands.close().await;
    }

    /// Serves one connection. Whatever is still running when it ends is stopped.
    async fn attend(&self, mut client: Client) -> Result<(), HostError> {
        let (reports, mut to_send) = mpsc::unbounded_channel::<Report>();
        let (mut running, mut by_id, mut heard_at) = (JoinSet::new(), HashMap::<_, AbortHandle>::new(), Instant::now());
        loop {
            let incoming = tokio::select! {
                incoming = client.next() => incoming,
                Some((method, params)) = to_send.recv() => match timeout(SILENCE, client.send(method, params)).await {
                    Ok(Ok(_)) => continue,
                    _ => return Ok(()),
                },
                Some(_) = running.join_next() => {
                    by_id.retain(|_, task| !task.is_finished());
                    continue;
                }
                () = sleep_until(heard_at + SILENCE) => return Ok(()),
            };
            heard_at = Instant::now();
            let (name, payload) = match incoming {
                Ok(Incoming::Event { name, payload }) => (name, payload),
                Ok(Incoming::Response { .. }) => continue,
                Err(_) => return Ok(()),
            };
            let field = |name: &str| payload[name].as_str().unwrap_or_default();
            match (name.as_str(), field("decision")) {
                ("node.invoke.request", _) => match Request::deserialize(&payload) {
                    Ok(request) => {
                        let task = running.spawn(answer(self.commands.clone(), request, reports.clone()));
                        by_id.insert(field("id").to_owned(), task);
                    }
                    Err(error) => tracing::warn!("the gateway sent a request that cannot be read: {error}"),
                },
                ("node.invoke.cancel", _) => by_id.remove(field("id")).iter().for_each(AbortHandle::abort),
                ("node.pair.requested", _) => {
                    let id = openclaw_api::text::shell_word(field("requestId"));
                    tracing::info!("waiting to be paired; on the gateway, run: openclaw nodes approve {id}");
                }
                ("node.pair.resolved", "approved") => tracing::info!("paired; this node needs no token from now on"),
                ("node.pair.resolved", "replaced") => return Err(HostError::Replaced),
                ("node.pair.resolved", decision) => return Err(HostError::Dismissed(decision.into())),
                _ => {}
            }
        }
    }
}

async fn answer(commands: Arc<Commands>, request: Request, reports: mpsc::UnboundedSender<Report>) {
    let (address, progress) = (json!({"id": request.id, "nodeId": request.node_id}), reports.clone());
    let mut result = address.clone();
    let on_output = Box::new(move |chunk: &str| {
        let mut params = address.clone();
        params["chunk"] = chunk.into();
        let _ = progress.send(("node.invoke.progress", params));
    });
    let outcome = commands.run(&request.command, request.params.as_deref().unwrap_or("{}"), on_output).await;
    result["ok"] = outcome.is_ok().into();
    match outcome {
        Ok(payload) => result["payloadJSON"] = payload.to_string().into(),
        Err(error) => {
            tracing::info!("{}", openclaw_api::text::one_line(&format!("{}: {error}", request.command)));
            let code = match error {
                ToolError::Denied(_) => "FORBIDDEN",
                ToolError::InvalidArguments(_) | ToolError::NotFound(_) => "INVALID_REQUEST",
                ToolError::TimedOut(_) | ToolError::Failed(_) => "UNAVAILABLE",
            };
            result["error"] = json!({"code": code, "message": error.to_string()});
        }
    }
    let _ = reports.send(("node.invoke.result", result));
}
