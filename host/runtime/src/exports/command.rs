//! A plugin's slash commands.

use openclaw_api::{Call, ToolError};

use crate::plugin::{Guest, Plugin};

impl Plugin {
    pub(super) async fn slash_command(&self, call: &Call, name: &str, args: &str) -> Result<String, ToolError> {
        let (entry, name, args) = (format!("command /{name}"), name.to_owned(), args.to_owned());
        let reply = self.enter(call, &entry, None, |Guest { mut store, instance, exports }| async move {
            exports.commands.get()?.load(&mut store, &instance)?.call_run(&mut store, &name, &args).await
        });
        reply.await
    }
}
