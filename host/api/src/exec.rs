//! Where commands run and what may run there, as the config and a session's `/exec` both say it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ExecHost {
    Auto,
    Sandbox,
    Gateway,
    Node,
}

/// Ordered from the strictest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Security {
    Deny,
    Allowlist,
    Full,
}

/// Ordered from the fewest questions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Ask {
    Off,
    OnMiss,
    Always,
}

/// What one session has chosen. Each choice counts only as far as the config permits it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExecChoices {
    pub host: Option<ExecHost>,
    pub security: Option<Security>,
    pub ask: Option<Ask>,
    /// The node that `host: node` means.
    pub node: Option<String>,
    /// Whether a call may not ask to leave the sandbox.
    pub no_elevation: bool,
}

impl ExecChoices {
    /// These choices, made no freer than `limit`.
    pub fn within(self, limit: &Self) -> Self {
        Self {
            host: limit.host.filter(|host| *host == ExecHost::Sandbox).or(self.host),
            security: self.security.into_iter().chain(limit.security).min(),
            ask: self.ask.max(limit.ask),
            no_elevation: self.no_elevation || limit.no_elevation,
            node: self.node,
        }
    }
}

macro_rules! display_as_written {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}

display_as_written!(ExecHost, Security, Ask, crate::Thinking);
