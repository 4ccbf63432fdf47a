//! Finds the file that a command's first word names.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq)]
pub struct Program {
    /// What is run. Its last part is not resolved, because many programs go by the name that they are called by.
    pub path: PathBuf,
    /// With every link followed. Outside the search path it equals `path`: such a link may be the agent's to change.
    pub target: PathBuf,
    /// Whether it was named without a folder.
    pub searched: bool,
}

impl Program {
    /// With `cwd` unknown, a relative path names nothing.
    pub fn find(name: &str, search_path: &[PathBuf], cwd: Option<&Path>) -> Option<Self> {
        if name.contains('/') {
            return Self::at(name, search_path, cwd).filter(|program| is_executable(&program.path));
        }
        let path = search_path.iter().map(|folder| folder.join(name)).find(|path| is_executable(path))?;
        Some(Self { target: path.canonicalize().ok()?, path, searched: true })
    }

    /// The file at `path`, whether or not it is executable.
    pub fn at(path: &str, search_path: &[PathBuf], cwd: Option<&Path>) -> Option<Self> {
        let written = if path.starts_with('/') { path.into() } else { cwd?.join(path) };
        let (folder, name) = (written.parent()?, written.file_name()?);
        let (path, target) = if search_path.iter().any(|searched| searched == folder) {
            (folder.join(name), written.canonicalize().ok()?)
        } else {
            let path = folder.canonicalize().ok()?.join(name);
            (path.clone(), path)
        };
        path.is_file().then_some(Self { path, target, searched: false })
    }

    pub fn name(&self) -> &str {
        file_name(&self.path)
    }

    /// Its own name, and that of what it links to, unless that is a multi-call binary.
    pub fn names(&self) -> [&str; 2] {
        match file_name(&self.target) {
            "busybox" | "toybox" => [self.name(); 2],
            target => [self.name(), target],
        }
    }

    pub fn is_in(&self, folders: &[PathBuf]) -> bool {
        folders.iter().any(|folder| self.path.parent() == Some(folder))
    }
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
