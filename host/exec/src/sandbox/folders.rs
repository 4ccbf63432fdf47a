//! The user's folders that a sandbox is given. Both back ends get the same ones.

use std::path::{Path, PathBuf};

use openclaw_api::{Caller, Digest, ToolError};
use openclaw_config::Config;

use crate::settings::{SandboxSection, Scope, WorkspaceAccess};

#[derive(Debug, Clone, PartialEq)]
pub struct Folders {
    /// Where commands start.
    pub work: PathBuf,
    pub writable: Vec<PathBuf>,
    pub readable: Vec<PathBuf>,
}

impl Folders {
    /// Makes the working folder if it is missing. Other folders that are missing are left out.
    pub fn of(config: &Config, section: &SandboxSection, caller: &Caller) -> Result<Self, ToolError> {
        let work = match section.workspace_access {
            WorkspaceAccess::None => {
                let root = section.workspace_root.as_deref().map(|root| config.paths().resolve(root));
                root.unwrap_or_else(|| config.paths().state().join("sandboxes")).join(scope_name(section.scope, caller))
            }
            WorkspaceAccess::Ro | WorkspaceAccess::Rw => caller.workspace.clone(),
        };
        let work = config.check_folder(&work).map_err(ToolError::Denied)?;
        make(&work)?;
        let granted = openclaw_files::granted_folders(config, &caller.agent);
        let granted = granted.map_err(|error| ToolError::Failed(error.to_string()))?;
        let mut all = vec![(work.clone(), section.workspace_access != WorkspaceAccess::Ro)];
        all.extend(granted.into_iter().map(|folder| (folder.path, folder.write)));
        // Those in the workspace come with it, or stay closed with it.
        let skills = caller.skills.folders.iter().filter(|folder| !folder.starts_with(&caller.workspace));
        all.extend(skills.map(|folder| (folder.clone(), false)));
        // Writable ones first, and each before those inside it.
        all.sort_by(|(a, writes_a), (b, writes_b)| (writes_b, a).cmp(&(writes_a, b)));
        let mut folders = Self { work, writable: Vec::new(), readable: Vec::new() };
        for (path, writes) in all {
            // A path inside a writable folder must not be opened: a command could have turned it into a link.
            if path.exists() && !folders.contains(&path) {
                if writes { folders.writable.push(path) } else { folders.readable.push(path) }
            }
        }
        Ok(folders)
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.writable.iter().chain(&self.readable).any(|folder| path.starts_with(folder))
    }
}

pub fn make(folder: &Path) -> Result<(), ToolError> {
    std::fs::create_dir_all(folder)
        .map_err(|error| ToolError::Failed(format!("cannot make {}: {error}", folder.display())))
}

/// A name that is the same for callers who share a sandbox, and safe for a folder or a container.
pub fn scope_name(scope: Scope, caller: &Caller) -> String {
    let key = match scope {
        Scope::Shared => return "shared".into(),
        Scope::Agent => &format!("agent:{}", caller.agent),
        Scope::Session => &caller.session_key,
    };
    let readable: String = key.chars().take(32).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    format!("{readable}-{}", &Digest::of(key.as_bytes()).hex()[..16])
}
