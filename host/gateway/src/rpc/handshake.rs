//! The first request on a connection, `connect`, and the answer that says what this gateway offers.

use std::net::IpAddr;

use serde::Deserialize;
use serde_json::{Value, json};

use super::connection::{Close, POLICY_VIOLATION, TICK};
use super::hub::{MAX_BUFFERED_BYTES, Topic};
use super::{PROTOCOL, RpcError, Scope, methods};
use crate::http::MAX_BODY_BYTES;
use crate::logins::LoginError;
use crate::{Gateway, VERSION};

const PROTOCOL_ERROR: u16 = 1002;
const PROTOCOL_MISMATCH: &str = "PROTOCOL_MISMATCH";
const CLIENT_IDS: &[&str] = &["cli", "gateway-client", "node-host", "test", "webchat", "webchat-ui", "fingerprint"];
const EVENTS: &[&str] = &[
    "connect.challenge",
    "tick",
    "agent",
    "chat",
    "exec.approval.requested",
    "exec.approval.resolved",
    "plugin.approval.requested",
    "plugin.approval.resolved",
    "node.pair.requested",
    "node.pair.resolved",
    "node.invoke.request",
    "node.invoke.cancel",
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

/// A connection's first request, with what the gateway knows of the connection.
pub struct Greeting<'a> {
    pub method: &'a str,
    pub params: &'a Value,
    pub nonce: &'a str,
    pub from: Option<IpAddr>,
}

pub fn close_for(refusal: &RpcError) -> Close {
    let code = if refusal.details["code"] == PROTOCOL_MISMATCH { PROTOCOL_ERROR } else { POLICY_VIOLATION };
    (code, "the handshake was refused")
}

impl Connect {
    fn read(greeting: &Greeting) -> Result<Self, RpcError> {
        if greeting.method != "connect" {
            return Err(RpcError::refused("CONNECT_REQUIRED", "the first request must be `connect`"));
        }
        let invalid = |problem: String| RpcError::refused("INVALID_PARAMS", problem);
        let connect =
            Self::deserialize(greeting.params).map_err(|error| invalid(format!("invalid connect params: {error}")))?;
        if !CLIENT_IDS.contains(&connect.client.id.as_str()) && !connect.client.id.starts_with("openclaw-") {
            return Err(invalid("unknown client.id; your own client can use `gateway-client`".into()));
        }
        if !(connect.min_protocol..=connect.max_protocol).contains(&PROTOCOL) {
            return Err(RpcError::refused(PROTOCOL_MISMATCH, format!("this gateway speaks protocol {PROTOCOL}")));
        }
        Ok(connect)
    }

    fn log_in(&self, gateway: &Gateway, from: IpAddr) -> Result<(), RpcError> {
        let offered = ["token", "password"].map(|name| self.auth[name].as_str().unwrap_or_default());
        gateway.logins.check(&gateway.settings.load(), from, &offered).map_err(|error| match error {
            LoginError::Wrong => RpcError::refused("AUTH_TOKEN_MISMATCH", error),
            LoginError::LockedOut(wait) => {
                let details = json!({"code": "AUTH_RATE_LIMITED", "retryAfterMs": wait.as_millis() as u64});
                RpcError { details, ..RpcError::invalid(error) }
            }
        })
    }
}

/// An operator who has shown the token, or a node.
pub struct Peer {
    pub name: String,
    pub is_node: bool,
    /// A node has none, whatever it asks for.
    pub scopes: Vec<String>,
    caps: Vec<String>,
}

impl Peer {
    pub fn admit(gateway: &Gateway, greeting: &Greeting) -> Result<Self, RpcError> {
        let connect = Connect::read(greeting)?;
        let (is_node, is_paired) = match (connect.role.as_deref(), gateway.devices.get()) {
            (None | Some("operator"), _) => (false, false),
            (Some("node"), Some(devices)) => (true, devices.identify(greeting.params, greeting.nonce)?),
            _ => return Err(RpcError::refused("ROLE_NOT_SUPPORTED", "the role must be `operator` or `node`")),
        };
        if let Some(from) = greeting.from.filter(|_| !is_paired) {
            connect.log_in(gateway, from)?;
        }
        let scopes = if is_node { Vec::new() } else { connect.scopes.unwrap_or(vec![Scope::Admin.name().into()]) };
        Ok(Self { name: connect.client.id, is_node, scopes, caps: connect.caps })
    }

    pub fn offers_canvas(&self) -> bool {
        Scope::Write.is_within(&self.scopes) && self.caps.iter().any(|cap| cap == "canvas")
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
        let mut hello = json!({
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
        });
        if self.is_node {
            // Nodes expect a token to send next time. It proves nothing here: their key does.
            hello["auth"] = json!({"role": "node", "scopes": [], "deviceToken": uuid::Uuid::new_v4().to_string()});
            hello["features"]["methods"] = json!(methods::OF_DEVICES);
            hello["snapshot"] = json!({"presence": [], "health": {"ok": true}});
        }
        hello
    }
}
