//! Finds, gates and lists skills.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use openclaw_api::{SkillSet, Skills, Tool};
use openclaw_config::{Config, ConfigError, Schema};

pub fn describe(_schema: &mut Schema) {}

pub struct Library;

impl Library {
    pub fn new(_config: &Arc<Config>, _plugin_folders: Vec<PathBuf>) -> Result<Arc<Self>, ConfigError> {
        Ok(Arc::new(Self))
    }

    pub fn tools(self: &Arc<Self>) -> Vec<Arc<dyn Tool>> {
        Vec::new()
    }

    pub fn status(&self, agent: &str, workspace: &Path) -> serde_json::Value {
        serde_json::json!({"agentId": agent, "workspaceDir": workspace, "skills": []})
    }

    pub fn problems(&self, _agent: &str, _workspace: &Path) -> Vec<String> {
        Vec::new()
    }
}

impl Skills for Library {
    fn snapshot(&self, _agent: &str, _workspace: &Path) -> Arc<SkillSet> {
        Arc::default()
    }

    fn expand(&self, _agent: &str, _workspace: &Path, _message: &str) -> Result<Option<String>, String> {
        Ok(None)
    }
}
