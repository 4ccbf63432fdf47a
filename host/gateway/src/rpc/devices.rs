//! Connections that the gateway sends commands to: nodes, and operators' pages that offer a canvas.

use std::net::IpAddr;

use serde_json::Value;

use super::RpcError;
use super::hub::{Frame, Outbox};

/// Whoever keeps track of those connections. `connect` is always the params of the request by that name.
pub trait Devices: Send + Sync {
    /// Checks that a node signed `nonce`, and says whether its key is paired. One that is not needs the token too.
    fn identify(&self, connect: &Value, nonce: &str) -> Result<bool, RpcError>;

    fn node_joined(&self, line: Line, connect: &Value, address: Option<IpAddr>);

    fn canvas_joined(&self, line: Line, connect: &Value);

    /// Takes `node.invoke.result` and `node.invoke.progress`.
    fn hear(&self, line: &Line, method: &str, params: Value) -> Result<(), RpcError>;

    fn left(&self, line: &Line);
}

/// The gateway's end of one connection.
#[derive(Clone, PartialEq)]
pub struct Line(pub(super) Outbox);

impl Line {
    pub fn send(&self, event: &str, payload: &Value) {
        self.0.push(Frame::Event(event.into(), payload.to_string().into()));
    }

    /// Closes the connection, after the events that were sent before.
    pub fn close(&self) {
        self.0.push(Frame::Close);
    }
}
