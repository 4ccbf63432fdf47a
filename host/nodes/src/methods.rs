//! The `node.*` methods that operators call.

use std::sync::Arc;

use openclaw_api::{ToolError, now_ms};
use openclaw_gateway::{Method, RpcError, Scope};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::invoke::Request;
use crate::{BROWSER, CANVAS, Nodes, failed, parse};

const METHODS: [(&str, Scope); 7] = [
    ("node.list", Scope::Read),
    ("node.describe", Scope::Read),
    ("node.invoke", Scope::Write),
    ("node.pair.list", Scope::Read),
    ("node.pair.approve", Scope::Admin),
    ("node.pair.reject", Scope::Admin),
    ("node.pair.remove", Scope::Admin),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Invoke {
    node_id: Option<String>,
    command: String,
    params: Option<Value>,
    timeout_ms: Option<u64>,
    idempotency_key: Option<String>,
}

impl Nodes {
    pub fn methods(self: &Arc<Self>) -> impl Iterator<Item = Method> {
        METHODS.into_iter().map(|(name, scope)| {
            let nodes = self.clone();
            Method::new(name, scope, move |params| {
                let answer = nodes.clone().answer(name, params);
                async {
                    answer.await.map_err(|error| match error {
                        ToolError::InvalidArguments(_) | ToolError::NotFound(_) => RpcError::invalid(error),
                        _ => RpcError::unavailable(error),
                    })
                }
            })
        })
    }

    pub(crate) async fn answer(self: Arc<Self>, method: &'static str, params: Value) -> Result<Value, ToolError> {
        if method == "node.invoke" {
            return self.invoke_for_client(parse(params)?).await;
        }
        tokio::task::spawn_blocking(move || self.manage(method, &params)).await.map_err(failed)?
    }

    fn manage(&self, method: &str, params: &Value) -> Result<Value, ToolError> {
        let field = |name: &str| params[name].as_str().ok_or(ToolError::InvalidArguments(format!("{name} is missing")));
        Ok(match method {
            "node.list" => json!({"ts": now_ms(), "nodes": self.list(&self.state.lock())?}),
            "node.describe" => json!(self.find(&self.state.lock(), field("nodeId")?)?),
            "node.pair.list" => json!({"pending": self.pending(), "paired": self.paired.read()?}),
            "node.pair.remove" => json!({"node": self.revoke(field("nodeId")?)?}),
            _ => {
                let id = field("requestId")?;
                json!({"requestId": id, "node": self.resolve(id, method == "node.pair.approve")?})
            }
        })
    }

    async fn invoke_for_client(&self, invoke: Invoke) -> Result<Value, ToolError> {
        let Invoke { node_id, command, params, timeout_ms, idempotency_key } = invoke;
        self.gateway().map_or(Ok(()), |gateway| gateway.admit_tool(tool_of(&command)))?;
        let (node, idempotency_key, params) =
            (node_id.as_deref(), idempotency_key.as_deref(), params.unwrap_or(json!({})));
        let (node, payload) =
            self.invoke(Request { node, command: &command, params, timeout_ms, idempotency_key }).await?;
        Ok(
            json!({"ok": true, "nodeId": node.node_id, "command": command, "payload": payload, "payloadJSON": payload.to_string()}),
        )
    }
}

/// The tool whose work a command does. Whoever is refused that tool is refused the command.
pub fn tool_of(command: &str) -> &'static str {
    match command {
        BROWSER => "browser",
        _ if CANVAS.contains(&command) => "canvas",
        _ => "nodes",
    }
}
