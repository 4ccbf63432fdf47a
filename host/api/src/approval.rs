//! Questions to the operator before something runs. Exec, `ask` tools and hooks all use these.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Approval {
    AllowOnce,
    AllowAlways,
    Deny,
}

/// Decides which WebSocket events and methods carry the request: `exec.approval.*` or `plugin.approval.*`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ApprovalKind {
    Exec,
    Plugin,
}

#[derive(Debug, Clone)]
pub struct ApprovalRequest {
    pub kind: ApprovalKind,
    /// What would run: the command, or the tool with its arguments.
    pub title: String,
    /// Why it needs asking.
    pub description: String,
    /// Whether [`Approval::AllowAlways`] is on offer. Whoever asks is the one to remember it.
    pub can_remember: bool,
    /// More fields for the request as clients see it, such as `command`, `cwd` and `host`.
    pub fields: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
pub enum NoAnswer {
    #[error("nobody is there to approve it: run `openclaw chat` or `openclaw approvals watch` in a terminal")]
    NobodyToAsk,
    #[error("nobody answered within {0:?}")]
    Expired(Duration),
}
