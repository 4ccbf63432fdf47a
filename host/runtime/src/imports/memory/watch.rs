//! Hears which files change in some folders, with no thread or timer.
//!
//! The kernel queues an event before the call that made the change returns, so a search that reads the queue first
//! misses nothing. Where there is no such queue, everything counts as changed.

#[cfg(target_os = "linux")]
pub use linux::Watch;

#[cfg(not(target_os = "linux"))]
#[derive(Default)]
pub struct Watch;

#[cfg(not(target_os = "linux"))]
impl Watch {
    pub fn add(&mut self, _: &cap_std::fs::Dir, _: &str) {}
    pub fn forget(&mut self) {}
    pub fn changed(&mut self) -> Option<std::collections::BTreeSet<String>> {
        None
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::{BTreeSet, HashMap};
    use std::mem::MaybeUninit;
    use std::os::fd::{AsRawFd, OwnedFd};

    use cap_std::fs::Dir;
    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    /// ext4, XFS, Btrfs, F2FS, ZFS, tmpfs and overlayfs. On others, another machine may be writing unheard.
    const LOCAL_FILE_SYSTEMS: [u32; 7] =
        [0xef53, 0x5846_5342, 0x9123_683e, 0xf2f5_2010, 0x2fc1_2fc1, 0x0102_1994, 0x794c_7630];

    #[derive(Default)]
    pub struct Watch {
        queue: Option<OwnedFd>,
        /// By watch descriptor.
        folders: HashMap<i32, String>,
        /// Some folder could not be watched.
        deaf: bool,
    }

    impl Watch {
        /// Call this before listing the folder.
        pub fn add(&mut self, folder: &Dir, path: &str) {
            if self.queue.is_none() {
                self.queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
            }
            let is_local = rustix::fs::fstatfs(folder).is_ok_and(|it| LOCAL_FILE_SYSTEMS.contains(&(it.f_type as u32)));
            let events = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::MODIFY;
            let (events, opened) = (events | WatchFlags::ATTRIB, format!("/proc/self/fd/{}", folder.as_raw_fd()));
            let queue = self.queue.as_ref().filter(|_| is_local);
            match queue.and_then(|queue| inotify::add_watch(queue, opened, events).ok()) {
                Some(descriptor) => _ = self.folders.insert(descriptor, path.into()),
                None => self.deaf = true,
            }
        }

        pub fn forget(&mut self) {
            (self.folders, self.deaf) = Default::default();
        }

        /// The files that changed since the last call. `None` if a folder did, or if something went unheard.
        pub fn changed(&mut self) -> Option<BTreeSet<String>> {
            let (mut paths, mut lost) = (BTreeSet::new(), self.deaf);
            let Some(queue) = &self.queue else { return (!lost).then_some(paths) };
            let mut buffer = [MaybeUninit::uninit(); 16 * 1024];
            let mut events = inotify::Reader::new(queue, &mut buffer);
            loop {
                let event = match events.next() {
                    Ok(event) => event,
                    Err(error) => return (!lost && error == Errno::AGAIN).then_some(paths),
                };
                match (self.folders.get(&event.wd()), event.file_name()) {
                    (Some(folder), Some(name)) if !event.events().contains(ReadFlags::ISDIR) => {
                        paths.insert(format!("{folder}/{}", name.to_string_lossy()));
                    }
                    (Some(_), _) => lost = true,
                    (None, _) => lost |= event.events().contains(ReadFlags::QUEUE_OVERFLOW),
                }
            }
        }
    }
}
