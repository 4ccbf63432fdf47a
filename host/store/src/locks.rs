//! Named locks between processes. Each ends with its process, however that ends.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;
use std::sync::OnceLock;

use openclaw_api::Digest;

use crate::StoreError;

/// Keeps other processes out of one session until it is dropped.
pub struct SessionLock {
    path: PathBuf,
    _file: File,
}

impl Drop for SessionLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

pub struct Locks {
    folder: PathBuf,
    presence: OnceLock<Option<SessionLock>>,
}

impl Locks {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, presence: OnceLock::new() }
    }

    /// `None` while somebody else has it.
    pub fn try_lock(&self, name: &str) -> Result<Option<SessionLock>, StoreError> {
        let path = self.folder.join(Digest::of(name.as_bytes()).hex());
        let open = || File::options().create(true).append(true).open(&path);
        let make_folder = |_| DirBuilder::new().recursive(true).mode(0o700).create(&self.folder).and_then(|()| open());
        let file = open().or_else(make_folder).map_err(|error| StoreError::new(&path, error))?;
        match file.try_lock() {
            // Its last holder removed the file as it was being opened.
            Ok(()) if file.metadata().is_ok_and(|file| file.nlink() == 0) => self.try_lock(name),
            Ok(()) => Ok(Some(SessionLock { path, _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(StoreError::new(&path, error)),
        }
    }

    /// Lets other processes see that this one is running, and returns its id.
    pub fn announce(&self) -> u32 {
        let process = std::process::id();
        self.presence.get_or_init(|| self.try_lock(&presence(process)).ok().flatten());
        process
    }

    /// Whether `process` is another one, which has announced itself and still runs.
    pub fn is_another(&self, process: u32) -> bool {
        process != std::process::id() && matches!(self.try_lock(&presence(process)), Ok(None))
    }
}

fn presence(process: u32) -> String {
    format!("process {process}")
}
