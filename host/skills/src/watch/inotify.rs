//! The watch on Linux.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, Event, ReadFlags, WatchFlags};
use rustix::io::Errno;

use crate::scan::is_skill_file;

/// NFS, SMB, CIFS, SMB2, 9P, FUSE and Ceph: the kernel does not hear of what another machine writes to them.
const SHARED_FILE_SYSTEMS: [u32; 7] = [0x6969, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x0102_1997, 0x6573_5546, 0x00c3_6400];
/// As many symlinks as the kernel follows in one path.
const MAX_SYMLINKS: usize = 40;

/// Does nothing until it is started. Name each path to it before looking at that path.
#[derive(Default)]
pub(crate) struct Watch {
    queue: Option<OwnedFd>,
    /// What matters in each watched folder, by its watch descriptor.
    interests: HashMap<i32, Interest>,
    paths: HashSet<PathBuf>,
    /// Something could not be watched.
    incomplete: bool,
}

#[derive(Default)]
struct Interest {
    /// The folder was searched for skills.
    searched: bool,
    names: HashSet<OsString>,
}

impl Watch {
    pub fn start(&mut self) {
        if self.queue.is_none() {
            self.queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
        }
    }

    /// Watches for `path` to appear, go, change or lead elsewhere. It need not exist.
    pub fn path(&mut self, path: &Path) {
        if self.queue.is_some() {
            self.follow(path, MAX_SYMLINKS);
        }
    }

    /// Watches the entries of a folder, and the text of its SKILL.md.
    pub fn folder(&mut self, folder: &Path) {
        if let Some(interest) = self.add(folder, WatchFlags::MODIFY) {
            interest.searched = true;
        }
    }

    /// Gives up if `folder` is on a file system whose changes cannot be heard.
    pub fn file_system(&mut self, folder: &Path) {
        let is_shared = |system: rustix::fs::StatFs| SHARED_FILE_SYSTEMS.contains(&(system.f_type as u32));
        self.incomplete |= self.queue.is_some() && rustix::fs::statfs(folder).is_ok_and(is_shared);
    }

    /// Whether anything may have changed. If so, all that was named is forgotten.
    pub fn changed(&mut self) -> bool {
        let changed = self.drain() || self.incomplete;
        if changed {
            // The queue is kept, because closing one takes the kernel milliseconds.
            *self = Self { queue: self.queue.take(), ..Self::default() };
        }
        changed
    }

    fn drain(&self) -> bool {
        let Some(queue) = &self.queue else { return true };
        let mut buffer = [MaybeUninit::uninit(); 16 * 1024];
        let (mut events, mut changed) = (inotify::Reader::new(queue, &mut buffer), false);
        loop {
            match events.next() {
                Ok(event) => changed |= self.matters(&event),
                Err(error) => return changed || error != Errno::AGAIN,
            }
        }
    }

    fn matters(&self, event: &Event) -> bool {
        let kind = event.events();
        let Some(interest) = self.interests.get(&event.wd()) else { return kind.contains(ReadFlags::QUEUE_OVERFLOW) };
        let Some(name) = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes())) else { return true };
        let is_write = kind.intersects(ReadFlags::MODIFY | ReadFlags::ATTRIB) && !kind.contains(ReadFlags::ISDIR);
        interest.names.contains(name) || interest.searched && (!is_write || is_skill_file(name))
    }

    /// Watches each step of `path` in the folder above it, from the top, and then whatever a symlink leads to.
    fn follow(&mut self, path: &Path, symlinks_left: usize) {
        let mut parent = PathBuf::new();
        for name in path {
            let step = parent.join(name);
            if self.paths.insert(step.clone()) {
                // Writes matter only to the last step; the folders above it may be busy with other files.
                let also = if step == path && step.is_file() { WatchFlags::MODIFY } else { WatchFlags::empty() };
                if let Some(interest) = self.add(&parent, also) {
                    interest.names.insert(name.into());
                }
                if let (Ok(target), 1..) = (step.read_link(), symlinks_left) {
                    self.follow(&parent.join(target), symlinks_left - 1);
                }
            }
            parent = step;
        }
    }

    fn add(&mut self, folder: &Path, also: WatchFlags) -> Option<&mut Interest> {
        let entries = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::ATTRIB;
        let flags = entries | also | WatchFlags::ONLYDIR | WatchFlags::MASK_ADD;
        match inotify::add_watch(self.queue.as_ref()?, folder, flags) {
            Ok(descriptor) => Some(self.interests.entry(descriptor).or_default()),
            // The watch on the folder above will tell when this one appears or opens.
            Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS | Errno::LOOP | Errno::NAMETOOLONG | Errno::INVAL) => None,
            Err(_) => {
                self.incomplete = true;
                None
            }
        }
    }
}
