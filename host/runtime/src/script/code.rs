//! `code_execution`: the model's own JavaScript, in an instance that ends with the call.

use openclaw_api::{Call, ToolError};
use serde_json::{Value, json};

use super::instance::Instance;
use super::{Errand, Powers, Reply};
use crate::plugin::Plugin;

impl Plugin {
    /// The engine with no plugin in it.
    pub(crate) fn is_code_sandbox(&self) -> bool {
        self.setup().script.as_ref().is_some_and(|script| script.entries.is_empty())
    }

    pub(crate) async fn run_code(&self, call: &Call, args: &Value) -> Result<Reply, ToolError> {
        let tools = call.host.tools_for_scripts(call);
        let names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
        let errand = Errand::new("run", json!({"code": args["code"], "tools": names}));
        let errand = Errand { powers: Powers { tools, ..Powers::default() }, ..errand };
        // One script's endless loop says nothing about the next.
        self.health().lock().finished();
        self.send_to(call, errand, || Instance::start(self, "api/code")).await
    }
}
