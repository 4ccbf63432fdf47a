//! A plugin that is JavaScript, as the shared engine runs it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Digest, Secret};

#[derive(Clone)]
pub struct Script {
    pub modules: Arc<dyn Modules>,
    /// The ids of the ES modules whose default exports register the plugin.
    pub entries: Vec<String>,
    /// Of the plugin's files.
    pub digest: Digest,
    /// The plugin's own folder, which it may read.
    pub root: Option<PathBuf>,
    /// The folder that it may write to, which may not exist yet.
    pub data: PathBuf,
    /// The variables that it was granted.
    pub env: Vec<(String, Secret)>,
}

/// All the code that a script can load: its own, the platform's, and the facades between them.
///
/// The id of a plugin's file is its absolute path, and that of a module of the host's is like `lib:api/plugin`.
/// Each error is a sentence to throw.
pub trait Modules: Send + Sync {
    /// The id of what `specifier` means in the module `referrer`. An import always gives an ES module.
    fn resolve(&self, referrer: &str, specifier: &str, by: By) -> Result<String, String>;

    fn load(&self, id: &str) -> Result<Module, String>;

    /// The file and line, as the author wrote them, of a line of a module's source. Both count from 1.
    fn locate(&self, id: &str, line: u32) -> Option<(String, u32)>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum By {
    Import,
    Require,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Module {
    pub kind: ModuleKind,
    /// With no types left in it.
    pub source: Arc<str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModuleKind {
    Esm,
    Cjs,
    Json,
}

/// The digest stands for the modules.
impl PartialEq for Script {
    fn eq(&self, other: &Self) -> bool {
        (self.digest, &self.root, &self.data, &self.env) == (other.digest, &other.root, &other.data, &other.env)
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Script").field("entries", &self.entries).field("digest", &self.digest).finish_non_exhaustive()
    }
}
