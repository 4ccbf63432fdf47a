//! Runs commands, in a sandbox or under approvals.

use std::sync::Arc;

use openclaw_api::Tool;
use openclaw_config::{Config, ConfigError, Schema};

pub fn describe(_schema: &mut Schema) {}

pub fn run_helper_if_asked() {}

pub fn warnings(_config: &Config) -> Vec<ConfigError> {
    Vec::new()
}

pub struct Exec;

impl Exec {
    pub fn new() -> Arc<Self> {
        Arc::new(Self)
    }

    pub fn tools(self: &Arc<Self>, _config: &Arc<Config>) -> Result<Vec<Arc<dyn Tool>>, ConfigError> {
        Ok(Vec::new())
    }

    pub async fn stop_session(&self, _session_key: &str) {}

    pub async fn shutdown(&self) {}
}

pub struct SandboxModes;

impl SandboxModes {
    pub fn load(_config: &Config) -> Result<Self, ConfigError> {
        Ok(Self)
    }

    pub fn sandboxed(&self, _agent: &str, _session_key: &str) -> bool {
        false
    }
}
