//! Tells, in one system call, whether anything that a scan looked at has changed since.
//!
//! The kernel queues an event before the call that made the change returns. So a queue that is read when a turn
//! starts misses nothing, with no thread, timer or delay. Where there is no such queue, everything counts as changed.

#[cfg(target_os = "linux")]
mod inotify;

#[cfg(target_os = "linux")]
pub(crate) use inotify::Watch;

#[cfg(not(target_os = "linux"))]
#[derive(Default)]
pub(crate) struct Watch;

#[cfg(not(target_os = "linux"))]
impl Watch {
    pub fn start(&mut self) {}
    pub fn path(&mut self, _: &std::path::Path) {}
    pub fn folder(&mut self, _: &std::path::Path) {}
    pub fn file_system(&mut self, _: &std::path::Path) {}
    pub fn changed(&mut self) -> bool {
        true
    }
}
