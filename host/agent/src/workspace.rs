//! Reads the files in a workspace that instruct the agent.
//!
//! The agent can write here, so a name may be a link to a secret, or a pipe. Neither is followed.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use openclaw_api::text::without_bom;
use openclaw_policy::tools::WorkspaceRules;
use parking_lot::Mutex;
use rustix::fs::OFlags;

use crate::Dispatcher;

pub const INSTRUCTION_FILES: [&str; 5] = ["AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "TOOLS.md"];
const MAX_FILE_BYTES: u64 = 2 << 20;

pub struct Workspace<'a> {
    path: &'a Path,
    folder: Option<Dir>,
}

impl<'a> Workspace<'a> {
    pub fn open(path: &'a Path) -> Self {
        Self { path, folder: Dir::open_ambient_dir(path, cap_std::ambient_authority()).ok() }
    }

    /// The text of the file with this name, or with the same name in lower case.
    pub fn read(&self, name: &str) -> Option<String> {
        let folder = self.folder.as_ref()?;
        let read = |name: &str| -> io::Result<String> {
            let file =
                folder.open_with(name, OpenOptions::new().read(true).custom_flags(OFlags::NONBLOCK.bits() as i32))?;
            let mut bytes = Vec::new();
            file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
            Ok(without_bom(&String::from_utf8_lossy(&bytes)).replace("\r\n", "\n"))
        };
        let missing = |error: &io::Error| error.kind() == ErrorKind::NotFound;
        let text = read(name).or_else(|error| if missing(&error) { read(&name.to_lowercase()) } else { Err(error) });
        if let Some(error) = text.as_ref().err().filter(|error| !missing(error)) {
            tracing::warn!("{} is left out: {error}", self.path.join(name).display());
        }
        text.ok()
    }
}

/// Enough of a file's metadata to tell that it changed.
type Stamp = Option<(u64, u64, i64, i64)>;

#[derive(Default)]
pub struct RulesCache(Mutex<HashMap<PathBuf, (Stamp, Arc<WorkspaceRules>)>>);

impl Dispatcher {
    /// The tool rules in a workspace's `AGENTS.md`, as it is now.
    pub fn rules(&self, workspace: &Path) -> Arc<WorkspaceRules> {
        let file = ["AGENTS.md", "agents.md"].iter().find_map(|name| workspace.join(name).metadata().ok());
        let stamp = file.map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()));
        let mut cache = self.rules_cache.0.lock();
        if let Some((_, rules)) = cache.get(workspace).filter(|(cached, _)| *cached == stamp) {
            return rules.clone();
        }
        let rules = Arc::new(WorkspaceRules::parse(&Workspace::open(workspace).read("AGENTS.md").unwrap_or_default()));
        cache.insert(workspace.into(), (stamp, rules.clone()));
        rules
    }
}
