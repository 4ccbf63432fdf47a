//! The record of what tools and plugins did, and were refused.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Takes records without blocking. Arguments, bodies and query strings are never recorded.
pub trait Audit: Send + Sync {
    fn record(&self, record: AuditRecord);
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditRecord {
    pub at_ms: u64,
    pub plugin: Option<String>,
    pub kind: AuditKind,
    /// The tool, hook, origin or whatever else `kind` acted on.
    pub target: String,
    pub outcome: Outcome,
    pub micros: u64,
    /// Why it failed or was refused.
    pub detail: Option<String>,
}

impl AuditRecord {
    pub fn new(plugin: Option<&str>, kind: AuditKind, target: impl Into<String>) -> Self {
        let (plugin, target) = (plugin.map(String::from), target.into());
        Self { at_ms: crate::now_ms(), plugin, kind, target, outcome: Outcome::Ok, micros: 0, detail: None }
    }

    pub fn took(self, time: Duration) -> Self {
        Self { micros: time.as_micros() as u64, ..self }
    }

    pub fn ended(self, outcome: Outcome, detail: impl Into<String>) -> Self {
        Self { outcome, detail: Some(detail.into()), ..self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AuditKind {
    /// The host called a tool.
    Tool,
    /// The host called a plugin's provider, hook, route, method, command or service.
    Entry,
    /// A plugin used a capability, or tried to.
    Use,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Ok,
    Failed,
    Denied,
}
