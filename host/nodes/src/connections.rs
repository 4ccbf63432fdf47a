//! Who is connected: what the gateway hands over as nodes and pages come and go.

use std::net::IpAddr;

use openclaw_api::ToolError;
use openclaw_api::text::short_line;
use openclaw_gateway::{Devices, Line, RpcError};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{CANVAS, Nodes, State, failed, identity};

const MAX_LABEL_BYTES: usize = 80;

/// What a node says of itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    pub node_id: String,
    pub display_name: String,
    pub platform: String,
    pub remote_ip: Option<IpAddr>,
    pub commands: Vec<String>,
}

impl Profile {
    fn new(node_id: String, connect: &Value, unnamed: &str) -> Self {
        let label = |value: &Value| {
            let text = value.as_str().map(str::trim).filter(|text| !text.is_empty())?;
            Some(short_line(text, MAX_LABEL_BYTES).into_owned())
        };
        Self {
            node_id,
            display_name: label(&connect["client"]["displayName"]).unwrap_or_else(|| unnamed.into()),
            platform: label(&connect["client"]["platform"]).unwrap_or_default(),
            remote_ip: None,
            commands: connect["commands"].as_array().into_iter().flatten().filter_map(label).collect(),
        }
    }

    /// Enough of the id to tell nodes apart by eye.
    pub fn short_id(&self) -> &str {
        &self.node_id[..self.node_id.floor_char_boundary(12)]
    }

    pub(crate) fn offers(&self, command: &str) -> bool {
        self.commands.iter().any(|offered| offered == command)
    }
}

pub struct Connection {
    pub profile: Profile,
    pub line: Line,
    /// An operator's page, which has shown the token and needs no pairing.
    pub is_page: bool,
}

impl State {
    pub fn connection(&self, id: &str) -> Option<&Connection> {
        self.connections.iter().find(|connection| connection.profile.node_id == id)
    }

    /// Tells the node why, and hangs up. Nothing that it sends from now on counts.
    pub fn cut_off(&mut self, id: &str, decision: &str) {
        let Some(line) = self.connection(id).map(|connection| connection.line.clone()) else { return };
        line.send("node.pair.resolved", &json!({"nodeId": id, "decision": decision}));
        line.close();
        self.forget(&line);
    }

    fn forget(&mut self, line: &Line) {
        self.connections.retain(|connection| connection.line != *line);
        self.invocations.retain(|_, invocation| invocation.line != *line);
    }
}

impl Devices for Nodes {
    fn identify(&self, connect: &Value, nonce: &str) -> Result<bool, RpcError> {
        let id = identity::verify(connect, nonce)?;
        // Whoever is asking has not shown the token yet, and learns nothing of a damaged file.
        let paired = self.paired.read().inspect_err(|error| tracing::warn!("{error}"));
        let paired = paired.map_err(|_| RpcError::unavailable("the gateway cannot read its nodes; see its log"))?;
        Ok(paired.iter().any(|node| node.node_id == id))
    }

    fn node_joined(&self, line: Line, connect: &Value, remote_ip: Option<IpAddr>) {
        let id = connect["device"]["id"].as_str().unwrap_or_default();
        let (profile, mut state) =
            (Profile { remote_ip, ..Profile::new(id.into(), connect, "node") }, self.state.lock());
        state.cut_off(id, "replaced");
        tracing::info!("the node {} ({}) has connected", profile.display_name, profile.short_id());
        self.request_pairing(&mut state, &profile, &line);
        state.connections.push(Connection { profile, line, is_page: false });
    }

    fn canvas_joined(&self, line: Line, connect: &Value) {
        let id = format!("ui-{}", uuid::Uuid::new_v4().simple());
        let profile = Profile { commands: CANVAS.map(String::from).into(), ..Profile::new(id, connect, "Control UI") };
        self.state.lock().connections.push(Connection { profile, line, is_page: true });
    }

    fn hear(&self, line: &Line, method: &str, params: Value) -> Result<(), RpcError> {
        let mut state = self.state.lock();
        let id = params["id"].as_str().unwrap_or_default();
        let Some(invocation) = state.invocations.get(id).filter(|invocation| invocation.line == *line) else {
            return Err(RpcError::invalid("nothing with this id is waiting for this connection"));
        };
        if method == "node.invoke.progress" {
            invocation.on_output.as_ref().inspect(|on_output| on_output(params["chunk"].as_str().unwrap_or_default()));
        } else if let Some(invocation) = state.invocations.remove(id) {
            let _ = invocation.answer.send(result(params));
        }
        Ok(())
    }

    fn left(&self, line: &Line) {
        self.state.lock().forget(line);
    }
}

fn result(mut params: Value) -> Result<Value, ToolError> {
    if params["ok"] != true {
        let message = params["error"]["message"].as_str().unwrap_or("it failed, and gave no reason").to_owned();
        return Err(match params["error"]["code"].as_str() {
            Some("FORBIDDEN") => ToolError::Denied(message),
            Some("INVALID_REQUEST") => ToolError::InvalidArguments(message),
            _ => failed(message),
        });
    }
    match params["payloadJSON"].as_str() {
        Some(text) => serde_json::from_str(text).map_err(|error| failed(format!("its answer is not JSON: {error}"))),
        None => Ok(params["payload"].take()),
    }
}
