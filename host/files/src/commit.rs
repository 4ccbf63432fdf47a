//! Changes files all at once, or not at all.
//!
//! Every new content is first written beside its file. Only then are they renamed into place, and if one rename
//! fails, those before it are undone.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt, Permissions, PermissionsExt};

use crate::error::{FileError, Problem};
use crate::place::{MadeFolder, Place, require_file};
use crate::tool::Job;

pub(crate) struct Change {
    pub place: Place,
    /// None deletes the file.
    pub content: Option<Content>,
}

#[derive(Clone)]
pub(crate) struct Content {
    pub bytes: Vec<u8>,
    /// The file whose mode and owner this one takes.
    pub like: Option<Metadata>,
}

pub(crate) fn commit(job: &Job, changes: &[Change]) -> Result<(), FileError> {
    let mut made = Vec::new();
    let result = stage_and_swap(job, changes, &mut made);
    if result.is_err() {
        made.iter().rev().for_each(|folder| drop(folder.remove()));
    }
    result
}

fn stage_and_swap(job: &Job, changes: &[Change], made: &mut Vec<MadeFolder>) -> Result<(), FileError> {
    let stage = |change| Staged::new(change, made).map_err(|problem| change.place.error(problem));
    let mut staged = changes.iter().map(stage).collect::<Result<Vec<_>, _>>()?;
    job.check_cancelled()?;
    for at in 0..staged.len() {
        let may_be_undone = at + 1 < staged.len();
        if let Err(error) = staged[at].swap(may_be_undone) {
            staged[..=at].iter_mut().rev().for_each(Staged::undo);
            return Err(changes[at].place.error(error));
        }
    }
    Ok(())
}

/// A change that needs only a rename. Dropping it removes its spare files.
struct Staged<'a> {
    place: &'a Place,
    folder: Dir,
    existed: bool,
    swapped: bool,
    new: Option<String>,
    backup: Option<String>,
}

impl<'a> Staged<'a> {
    fn new(change: &'a Change, made: &mut Vec<MadeFolder>) -> Result<Self, Problem> {
        let place = &change.place;
        let folder = place.make_parent(made)?;
        let old = folder.symlink_metadata(place.name()).ok();
        if let Some(old) = old.as_ref().filter(|old| !old.is_symlink()) {
            require_file(old)?;
            // A rename asks only the folder's permission.
            if old.permissions().readonly() {
                return Err(Problem::ReadOnlyFile);
            }
        }
        let mut staged = Self { place, folder, existed: old.is_some(), swapped: false, new: None, backup: None };
        if let Some(content) = &change.content {
            staged.write(content)?;
        }
        Ok(staged)
    }

    fn write(&mut self, content: &Content) -> io::Result<()> {
        let (name, mode) = (spare_name(), if content.like.is_some() { 0o600 } else { 0o666 });
        let mut file = self.folder.open_with(&name, OpenOptions::new().write(true).create_new(true).mode(mode))?;
        self.new = Some(name);
        file.write_all(&content.bytes)?;
        if let Some(like) = &content.like {
            // Only root may give a file away, but anyone may keep a group that they are in.
            let _ = std::os::unix::fs::fchown(&file, Some(like.uid()), Some(like.gid()))
                .or_else(|_| std::os::unix::fs::fchown(&file, None, Some(like.gid())));
            file.set_permissions(Permissions::from_mode(like.mode() & 0o777))?;
            // Otherwise a power cut could leave neither the old content nor the new.
            file.sync_data()?;
        }
        Ok(())
    }

    fn swap(&mut self, may_be_undone: bool) -> io::Result<()> {
        let (folder, name) = (&self.folder, self.place.name());
        if self.existed && (may_be_undone || self.new.is_none()) {
            // A hard link leaves the file in place for readers, but not every file system has them.
            let backup = spare_name();
            if self.new.is_none() || folder.hard_link(name, folder, &backup).is_err() {
                folder.rename(name, folder, &backup)?;
            }
            self.backup = Some(backup);
        }
        if let Some(new) = &self.new {
            folder.rename(new, folder, name)?;
            (self.new, self.swapped) = (None, true);
        }
        Ok(())
    }

    fn undo(&mut self) {
        let name = self.place.name();
        match &self.backup {
            // The backup is then the only copy, so it must outlive this.
            Some(backup) if self.folder.rename(backup, &self.folder, name).is_err() => self.backup = None,
            None if self.swapped => drop(self.folder.remove_file(name)),
            _ => {}
        }
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        self.new.iter().chain(&self.backup).for_each(|spare| drop(self.folder.remove_file(spare)));
    }
}

fn spare_name() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let count = COUNT.fetch_add(1, Ordering::Relaxed);
    format!(".openclaw-{}-{}-{count}.tmp", std::process::id(), openclaw_api::now_ms())
}
