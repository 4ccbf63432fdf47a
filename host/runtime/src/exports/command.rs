//! A plugin's slash commands.

use openclaw_api::{Call, ToolError};
use serde_json::json;

use crate::plugin::{Guest, Plugin};
use crate::script::Errand;

impl Plugin {
    pub(super) async fn slash_command(&self, call: &Call, name: &str, args: &str) -> Result<String, ToolError> {
        let (entry, name, args) = (format!("command /{name}"), name.to_owned(), args.to_owned());
        if self.is_script() {
            let errand = Errand::new("command", json!({"name": name, "args": args}));
            return self.enter_script(call, &entry, None, errand).await?.parse();
        }
        let reply = self.enter(call, &entry, None, |Guest { mut store, instance, exports }| async move {
            exports.commands.get()?.load(&mut store, &instance)?.call_run(&mut store, &name, &args).await
        });
        reply.await
    }
}
