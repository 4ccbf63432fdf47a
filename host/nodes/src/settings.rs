//! `gateway.nodes`, which says what may be asked of nodes, and `nodeHost`, which says what this machine offers as one.

use openclaw_config::{Config, ConfigError, Schema};
use openclaw_exec::{PREPARE, RUN};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{BROWSER, CANVAS, WHICH};

/// Beside the canvas, what an approved node may be asked without being named in `commands.allow`.
const USUAL: [&str; 7] = [RUN, PREPARE, WHICH, BROWSER, "system.notify", "device.info", "device.status"];

pub fn describe(schema: &mut Schema) {
    schema.add::<CommandPolicy>(&["gateway.nodes"]);
    schema.restrict(&["gateway.nodes.commands", "gateway.nodes.allowCommands", "gateway.nodes.denyCommands"]);
    schema.add::<BrowserProxy>(&["nodeHost.browserProxy"]);
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CommandPolicy {
    commands: Commands,
    /// The older spelling of `commands.allow`.
    allow_commands: Vec<String>,
    /// The older spelling of `commands.deny`.
    deny_commands: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Commands {
    /// More commands that nodes may be asked, by their exact names.
    allow: Vec<String>,
    /// Commands that no node is asked, by their exact names.
    deny: Vec<String>,
}

impl CommandPolicy {
    pub fn load(config: &Config) -> Result<Self, ConfigError> {
        config.require_variables("gateway.nodes")?;
        config.section("gateway.nodes")
    }

    /// Why `command` may not be sent, if it may not.
    pub fn objection(&self, command: &str) -> Option<&'static str> {
        let names = |list: &Vec<String>| list.iter().any(|name| name.trim().eq_ignore_ascii_case(command));
        if names(&self.commands.deny) || names(&self.deny_commands) {
            return Some("it is in gateway.nodes.commands.deny");
        }
        let is_usual = USUAL.contains(&command) || CANVAS.contains(&command);
        let is_allowed = is_usual || names(&self.commands.allow) || names(&self.allow_commands);
        (!is_allowed).then_some("it is not in gateway.nodes.commands.allow")
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BrowserProxy {
    /// Whether the gateway's `browser` tool may drive this machine's browser, with all its profiles.
    pub enabled: bool,
    /// Not applied, so a list here keeps the proxy off.
    #[serde(rename = "allowProfiles")]
    pub allow_profiles: Vec<String>,
}
