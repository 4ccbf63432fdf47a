//! `tools.exec` and `tools.elevated`.

use std::collections::BTreeMap;
use std::fmt;

use openclaw_api::Caller;
pub use openclaw_api::{Ask, ExecHost as Host, Security};
use openclaw_config::{Config, ConfigError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{ELEVATED, EXEC};
use crate::approvals::Setting;
use crate::judge::Profile;

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Deny,
    Allowlist,
    Ask,
    Auto,
    Full,
}

impl Mode {
    fn meaning(self) -> (Security, Ask) {
        match self {
            Self::Deny => (Security::Deny, Ask::Off),
            Self::Allowlist => (Security::Allowlist, Ask::Off),
            Self::Ask | Self::Auto => (Security::Allowlist, Ask::OnMiss),
            Self::Full => (Security::Full, Ask::Off),
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ExecSection {
    /// Where commands run. `auto` is the sandbox, unless `sandbox.mode` leaves the session without one.
    pub host: Host,
    /// The only node that commands may run on, by its name or id.
    pub node: Option<String>,
    /// What may run on the host. The default is `deny`, or `allowlist` once elevated mode is on.
    security: Option<Security>,
    /// When the operator is asked about a command on the host. The default is `on-miss`.
    ask: Option<Ask>,
    /// Shorthand for `security` and `ask`. Beside one of them, the stricter counts.
    mode: Option<Mode>,
    /// How long a command may run. 0 means no limit.
    pub timeout_seconds: u32,
    /// How long `exec` waits before it leaves a command running in the background.
    pub background_ms: u32,
    /// How long the output of a finished background command is kept.
    pub cleanup_ms: u32,
    /// Folders to search for programs before those in `PATH`.
    pub path_prepend: Vec<String>,
    /// Filters that need no allowlist entry while they only read standard input.
    pub safe_bins: Vec<String>,
    /// Folders, besides `/bin` and `/usr/bin`, in which safe bins, wrappers and shells are trusted.
    pub safe_bin_trusted_dirs: Vec<String>,
    /// The arguments that each custom safe bin may have.
    pub safe_bin_profiles: BTreeMap<String, Profile>,
    /// Whether code on an interpreter's command line, as in `python -c`, always needs approval.
    pub strict_inline_eval: bool,
}

impl Default for ExecSection {
    fn default() -> Self {
        Self {
            host: Host::Sandbox,
            node: None,
            security: None,
            ask: None,
            mode: None,
            timeout_seconds: 1800,
            background_ms: 10_000,
            cleanup_ms: 1_800_000,
            path_prepend: Vec::new(),
            safe_bins: ["cut", "uniq", "head", "tail", "tr", "wc"].map(String::from).into(),
            safe_bin_trusted_dirs: Vec::new(),
            safe_bin_profiles: BTreeMap::new(),
            strict_inline_eval: false,
        }
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ElevatedSection {
    /// Whether the owner's sandboxed agent may ask to run a command on the host. An agent can only turn this off.
    enabled: Option<bool>,
    /// The chat channels in which that works too, each with the ids of the senders, or `["*"]` for any owner.
    allow_from: Option<BTreeMap<String, Vec<Value>>>,
}

impl ElevatedSection {
    fn covers(&self, channel: &str, caller: &Caller) -> Option<bool> {
        let names = |entry: &Value| {
            let entry = entry.as_str().map_or_else(|| entry.to_string(), String::from);
            entry == "*" || caller.sender.as_ref().is_some_and(|sender| sender.is(channel, &entry))
        };
        Some(self.allow_from.as_ref()?.get(channel).is_some_and(|senders| senders.iter().any(names)))
    }
}

#[derive(Debug)]
pub struct ExecSettings {
    pub section: ExecSection,
    pub security: Setting<Security>,
    pub ask: Setting<Ask>,
    /// The shared section and the agent's own. Both must agree.
    pub(super) elevated: [ElevatedSection; 2],
}

impl ExecSettings {
    pub fn load(config: &Config, agent: &str) -> Result<Self, ConfigError> {
        let [shared, own] = ELEVATED.keys(agent);
        let elevated: [ElevatedSection; 2] = [config.section(shared)?, config.section(own)?];
        let usual = if elevated[0].enabled == Some(true) { Security::Allowlist } else { Security::Deny };
        let (mut security, mut ask) =
            (setting(usual, EXEC.shared, "security"), setting(Ask::OnMiss, EXEC.shared, "ask"));
        for key in EXEC.keys(agent) {
            let layer: ExecSection = config.section(&key)?;
            let (by_mode, ask_by_mode) = layer.mode.map(Mode::meaning).unzip();
            let securities = [(layer.security, "security"), (by_mode, "mode")].into_iter();
            let strictest = securities.filter_map(|(value, name)| Some((value?, name))).min();
            security = strictest.map_or(security, |(value, name)| setting(value, &key, name));
            let asks = [(layer.ask, "ask"), (ask_by_mode, "mode")].into_iter();
            let strictest = asks.filter_map(|(value, name)| Some((value?, name))).max();
            ask = strictest.map_or(ask, |(value, name)| setting(value, &key, name));
        }
        Ok(Self { section: EXEC.read(config, agent)?, security, ask, elevated })
    }

    /// Whether this caller may ask to leave the sandbox.
    pub fn may_elevate(&self, caller: &Caller) -> bool {
        let [shared, own] = &self.elevated;
        let covers =
            |channel| shared.covers(channel, caller) == Some(true) && own.covers(channel, caller) != Some(false);
        shared.enabled == Some(true)
            && own.enabled != Some(false)
            && caller.owner
            && !caller.exec.no_elevation
            && caller.channel.as_deref().is_none_or(covers)
    }
}

fn setting<T>(value: T, section: impl fmt::Display, name: &str) -> Setting<T> {
    Setting { value, source: format!("{section}.{name}") }
}
