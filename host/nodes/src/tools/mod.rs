//! The `nodes` and `canvas` tools. A model is told of each only while there is something to use it on.

mod canvas;
mod nodes;

use std::sync::Arc;

use openclaw_api::{Tool, ToolSpec};
use serde_json::{Value, json};

pub use self::canvas::decode_snapshot;
use crate::Nodes;

pub fn all(nodes: &Arc<Nodes>) -> Vec<Arc<dyn Tool>> {
    vec![Arc::new(nodes::NodesTool::new(nodes.clone())), Arc::new(canvas::CanvasTool::new(nodes.clone()))]
}

fn spec(name: &str, description: &str, properties: Value) -> ToolSpec {
    let parameters = json!({"type": "object", "required": ["action"], "properties": properties});
    ToolSpec::new(name, description, parameters)
}
