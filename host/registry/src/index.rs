//! Remembers what each plugin's files were found to hold, so that starting reads none of them again.
//!
//! A summary counts only while the files have the same inode, size and change time, which no program can set back.
//! Clocks tick coarsely, so a file that has only just changed could change again unseen; it is not remembered yet.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use openclaw_api::{Digest, Manifest};
use openclaw_config::Paths;
use serde::{Deserialize, Serialize};

/// Longer than the tick of any file system's clock.
const SETTLE_SECONDS: i64 = 2;

/// What reading a plugin's files tells.
#[derive(Clone, Serialize, Deserialize)]
pub struct Summary {
    pub manifest: Arc<Manifest>,
    pub digest: Digest,
    pub signer: Option<String>,
}

/// Stands for the state of some files, without reading them.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    identity: Digest,
    changed_at: i64,
}

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    /// Of the executable, since another build may read a plugin differently.
    version: Option<Stamp>,
    plugins: HashMap<String, (Stamp, Summary)>,
}

/// The default one remembers nothing.
#[derive(Default)]
pub struct Index {
    file: Option<PathBuf>,
    old: Saved,
    new: Saved,
    has_news: bool,
}

impl Stamp {
    pub fn of(files: impl IntoIterator<Item = Metadata>) -> Self {
        let (mut facts, mut changed_at) = (Vec::new(), 0);
        for file in files {
            let numbers = [file.dev(), file.ino(), file.size()].map(u64::cast_signed);
            let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
            facts.extend(numbers.into_iter().chain(times).flat_map(i64::to_le_bytes));
            changed_at = changed_at.max(file.ctime());
        }
        Self { identity: Digest::of(&facts), changed_at }
    }

    pub fn of_executable() -> Option<Self> {
        openclaw_api::own_executable().and_then(fs::metadata).ok().map(|program| Self::of([program]))
    }

    fn has_settled(&self) -> bool {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        now.as_secs().cast_signed() - self.changed_at > SETTLE_SECONDS
    }
}

impl Index {
    /// One that is missing, damaged or another build's is empty.
    pub fn open(paths: &Paths) -> Self {
        let version @ Some(_) = Stamp::of_executable() else { return Self::default() };
        let state = Digest::of(paths.state().as_os_str().as_encoded_bytes());
        let file = paths.cache().join(format!("index/{}.json", &state.hex()[..16]));
        let saved = fs::read_to_string(&file).ok().and_then(|json| serde_json::from_str::<Saved>(&json).ok());
        let old = saved.filter(|saved| saved.version == version).unwrap_or_default();
        Self { file: Some(file), old, new: Saved { version, ..Saved::default() }, has_news: false }
    }

    /// What `read` would give. `stamp` must be taken before it runs.
    pub fn summary(
        &mut self,
        path: &Path,
        stamp: Stamp,
        read: impl FnOnce() -> Result<Summary, String>,
    ) -> Result<Summary, String> {
        let (key, has_settled) = (path.to_string_lossy().into_owned(), stamp.has_settled());
        let known = self.old.plugins.remove(&key).filter(|(then, _)| *then == stamp);
        let is_news = known.is_none();
        let summary = known.map_or_else(read, |(_, summary)| Ok(summary))?;
        if has_settled {
            self.has_news |= is_news;
            self.new.plugins.insert(key, (stamp, summary.clone()));
        }
        Ok(summary)
    }

    /// Keeps what was asked for since it was opened, if any of that is new.
    pub fn save(self) -> io::Result<()> {
        let Some((file, folder)) = self.file.as_ref().filter(|_| self.has_news).and_then(|it| Some((it, it.parent()?)))
        else {
            return Ok(());
        };
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(&serde_json::to_vec(&self.new)?)?;
        draft.persist(file)?;
        Ok(())
    }
}
