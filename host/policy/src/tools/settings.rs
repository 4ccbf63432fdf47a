//! The config keys of tool policy, as they are written.

use std::collections::BTreeMap;

use openclaw_config::Schema;
use schemars::JsonSchema;
use serde::Deserialize;

use super::catalog::Profile;

/// The keys below a channel whose entries are group chats.
pub(super) const GROUP_MAPS: [&str; 3] = ["groups", "rooms", "channels"];
/// The keys below a channel whose entries each hold group chats of their own.
pub(super) const COMMUNITY_MAPS: [&str; 2] = ["guilds", "teams"];

/// Each list takes tool names, `group:` names, plugin ids, and patterns with `*`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Lists {
    /// Keeps only these tools.
    pub allow: Option<Vec<String>>,
    /// Adds these tools to the profile, and turns on optional ones.
    pub also_allow: Option<Vec<String>>,
    /// Each call to one of these tools waits for approval.
    #[schemars(extend("x-own" = true))]
    pub ask: Option<Vec<String>>,
    /// Removes these tools, whatever else allows them.
    pub deny: Option<Vec<String>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "for the schema: an agent inherits each key apart, so each is read apart")]
struct PatchSettings {
    /// Set to false to remove `apply_patch`.
    enabled: Option<bool>,
    /// Offers `apply_patch` only to these models, each written as `model` or `provider/model`.
    allow_models: Option<Vec<String>>,
}

#[derive(JsonSchema)]
#[schemars(extend("x-own" = true))]
struct NotInOpenClaw {}

/// Declares the keys of tool policy.
pub fn describe(schema: &mut Schema) {
    for tools in ["tools", "agents.entries.*.tools"] {
        let key = |rest: &str| format!("{tools}.{rest}");
        schema.add::<Lists>(&[tools, &key("byProvider.*"), &key("sandbox.tools"), &key("subagents.tools")]);
        schema.add::<Profile>(&[&key("profile"), &key("byProvider.*.profile")]);
        schema.add::<BTreeMap<String, Lists>>(&[&key("toolsBySender")]);
        schema.add::<PatchSettings>(&[&key("exec.applyPatch")]);
        schema.restrict(&[tools]);
    }
    schema.add::<NotInOpenClaw>(&["agents.entries.*.tools.subagents", "channels.*.tools", "channels.*.toolsBySender"]);
    schema.add::<u8>(&["agents.defaults.subagents.maxSpawnDepth", "agents.entries.*.subagents.maxSpawnDepth"]);

    let groups = GROUP_MAPS.into_iter().chain(["direct"]).map(|map| format!(".{map}.*"));
    let communities = COMMUNITY_MAPS.into_iter().flat_map(|map| [format!(".{map}.*"), format!(".{map}.*.channels.*")]);
    for place in groups.chain(communities).chain([String::new()]) {
        for owner in ["channels.*", "channels.*.accounts.*"] {
            let (tools, by_sender) = (format!("{owner}{place}.tools"), format!("{owner}{place}.toolsBySender"));
            schema.add::<Lists>(&[&tools, &format!("{by_sender}.*")]);
            schema.restrict(&[&tools, &by_sender]);
        }
    }
}
