//! The first request on a connection, `connect`, and the answer that says what this gateway offers.

use serde::Deserialize;
use serde_json::{Value, json};

use super::connection::{Close, POLICY_VIOLATION, TICK};
use super::hub::{MAX_BUFFERED_BYTES, Topic};
use super::{PROTOCOL, RpcError, Scope, methods};
use crate::http::MAX_BODY_BYTES;
use crate::{Gateway, VERSION};

const PROTOCOL_ERROR: u16 = 1002;
const CLIENT_IDS: &[&str] = &["cli", "gateway-client", "node-host", "test", "webchat", "webchat-ui", "fingerprint"];
const EVENTS: [&str; 8] = [
    "connect.challenge",
    "tick",
    "agent",
    "chat",
    "exec.approval.requested",
    "exec.approval.resolved",
    "plugin.approval.requested",
    "plugin.approval.resolved",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Connect {
    min_protocol: u64,
    max_protocol: u64,
    client: ClientInfo,
    role: Option<String>,
    scopes: Option<Vec<String>>,
    #[serde(default)]
    caps: Vec<String>,
    #[serde(default)]
    auth: Value,
}

#[derive(Deserialize)]
struct ClientInfo {
    id: String,
}

/// An operator who has shown the token.
pub struct Peer {
    pub name: String,
    pub scopes: Vec<String>,
    caps: Vec<String>,
}

impl Peer {
    /// A client in the gateway's own process is `trusted`, and needs no token.
    pub fn admit(
        gateway: &Gateway,
        method: &str,
        params: Value,
        trusted: bool,
    ) -> Result<Self, Box<(RpcError, Close)>> {
        let refuse = |message: &str, code: &str, close| {
            let error = RpcError { details: json!({"code": code}), ..RpcError::invalid(message) };
            Box::new((error, (close, "the handshake was refused")))
        };
        if method != "connect" {
            return Err(refuse("the first request must be `connect`", "CONNECT_REQUIRED", POLICY_VIOLATION));
        }
        let connect: Connect = serde_json::from_value(params)
            .map_err(|error| refuse(&format!("invalid connect params: {error}"), "INVALID_PARAMS", POLICY_VIOLATION))?;
        if !CLIENT_IDS.contains(&connect.client.id.as_str()) && !connect.client.id.starts_with("openclaw-") {
            return Err(refuse(
                "unknown client.id; your own client can use `gateway-client`",
                "INVALID_PARAMS",
                POLICY_VIOLATION,
            ));
        }
        if !(connect.min_protocol..=connect.max_protocol).contains(&PROTOCOL) {
            return Err(refuse(
                &format!("this gateway speaks protocol {PROTOCOL}"),
                "PROTOCOL_MISMATCH",
                PROTOCOL_ERROR,
            ));
        }
        let mut offered = ["token", "password"].into_iter().filter_map(|name| connect.auth[name].as_str());
        if !trusted && !offered.any(|token| gateway.settings.load().accepts(token)) {
            return Err(refuse(
                "wrong token; `openclaw gateway token` prints the right one",
                "AUTH_TOKEN_MISMATCH",
                POLICY_VIOLATION,
            ));
        }
        if connect.role.is_some_and(|role| role != "operator") {
            return Err(refuse("this gateway takes only the role `operator`", "ROLE_NOT_SUPPORTED", POLICY_VIOLATION));
        }
        let scopes = connect.scopes.unwrap_or_else(|| vec![Scope::Admin.name().into()]);
        Ok(Self { name: connect.client.id, scopes, caps: connect.caps })
    }

    pub fn topics(&self) -> Vec<Topic> {
        let (reads, approves) = (Scope::Read.is_within(&self.scopes), Scope::Approvals.is_within(&self.scopes));
        let wants_tools = self.caps.iter().any(|cap| cap == "tool-events");
        let topics = [(Topic::Runs, reads), (Topic::Tools, reads && wants_tools), (Topic::Approvals, approves)];
        topics.into_iter().filter_map(|(topic, wanted)| wanted.then_some(topic)).collect()
    }

    /// Whether a person is there to answer requests for approval.
    pub fn is_approver(&self) -> bool {
        Scope::Approvals.is_within(&self.scopes) && self.caps.iter().any(|cap| cap.ends_with("approvals"))
    }

    pub fn hello(&self, gateway: &Gateway) -> Value {
        let dispatcher = gateway.agents.dispatcher();
        let (paths, agent) = (dispatcher.config().paths(), dispatcher.config().default_agent());
        json!({
            "type": "hello-ok",
            "protocol": PROTOCOL,
            "server": {"version": VERSION, "connId": uuid::Uuid::new_v4().to_string()},
            "features": {"methods": methods::names(gateway), "events": EVENTS},
            "snapshot": {
                "presence": [],
                "health": {"ok": true},
                "stateVersion": {"presence": 0, "health": 0},
                "uptimeMs": gateway.started.elapsed().as_millis() as u64,
                "sessionDefaults": {"defaultAgentId": agent, "mainKey": "main", "mainSessionKey": format!("agent:{agent}:main")},
                "configPath": paths.config_file().to_string_lossy(),
                "stateDir": paths.state().to_string_lossy(),
                "authMode": "token",
            },
            "auth": {"method": "token", "role": "operator", "scopes": self.scopes},
            "policy": {"maxPayload": MAX_BODY_BYTES, "maxBufferedBytes": MAX_BUFFERED_BYTES, "tickIntervalMs": TICK.as_millis() as u64},
        })
    }
}
