//! Skills as the agent loop and the tools see them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{CommandSpec, Secret};

pub trait Skills: Send + Sync {
    /// The skills that `agent` has now. Cheap while nothing on disk has changed.
    fn snapshot(&self, agent: &str, workspace: &Path) -> Arc<SkillSet>;

    /// Rewrites a user's message that invokes skills by `$name` or `/name`. `Ok(None)` if it invokes none.
    fn expand(&self, agent: &str, workspace: &Path, message: &str) -> Result<Option<String>, String>;

    /// One slash command for each skill that a user may invoke, those of bundled skills last.
    fn commands(&self, agent: &str, workspace: &Path) -> Vec<CommandSpec>;
}

/// One agent's usable skills at the start of a turn.
#[derive(Debug, Default)]
pub struct SkillSet {
    /// The block for the system prompt. Empty if there are no skills.
    pub prompt: String,
    /// Folders that hold the skills' files, which tools may read but not write.
    pub folders: Vec<PathBuf>,
    /// Variables for commands that run on the host. They never enter a sandbox.
    pub env: Vec<(String, Secret)>,
    /// The programs that the skills require, each with the skill's name.
    pub bins: Vec<(String, String)>,
}
