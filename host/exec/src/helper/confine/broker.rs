//! Rules on the system calls that only namespaces could otherwise make safe.
//!
//! A call on a process goes ahead if that process is the command's own. A change to a file's mode or times is made
//! here, on the command's behalf: were it let through, the command could swap the path after it had been checked.

use std::fs::{self, File};
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps};
use rustix::io::{Errno, Result};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use rustix::process::{Pid, getpgid};

use super::checked;
use super::syscalls::{FCHMODAT2, ON_A_PROCESS};
use crate::helper::tree;

pub struct Broker {
    writable: Vec<PathBuf>,
    ours: UnixStream,
    theirs: UnixStream,
}

/// The way by which the command's first process passes its seccomp listener to the broker.
pub struct Door(UnixStream);

impl Door {
    pub fn hand_over(&self, listener: OwnedFd) -> io::Result<()> {
        let (mut space, descriptors) = ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [listener.as_fd()]);
        let mut message = SendAncillaryBuffer::new(&mut space);
        message.push(SendAncillaryMessage::ScmRights(&descriptors));
        sendmsg(&self.0, &[IoSlice::new(&[0])], &mut message, SendFlags::empty())?;
        Ok(())
    }
}

impl Broker {
    pub fn new(writable: Vec<PathBuf>) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        Ok(Self { writable, ours, theirs })
    }

    pub fn door(&self) -> io::Result<Door> {
        self.theirs.try_clone().map(Door)
    }

    /// Takes the listener that has been handed over, and answers calls on a thread of its own.
    pub fn serve(self) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut message = RecvAncillaryBuffer::new(&mut space);
        recvmsg(&self.ours, &mut [IoSliceMut::new(&mut [0])], &mut message, RecvFlags::DONTWAIT)?;
        let listener = message.drain().find_map(|part| match part {
            RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
            _ => None,
        });
        let listener = listener.ok_or(io::ErrorKind::NotFound)?;
        // An error is for a caller that has been killed while it waited.
        std::thread::Builder::new()
            .spawn(move || {
                loop {
                    let _ = self.answer_next(&listener);
                }
            })
            .map(drop)
    }

    #[expect(unsafe_code)]
    fn answer_next(&self, listener: &OwnedFd) -> io::Result<()> {
        // SAFETY: the kernel wants this plain structure zeroed.
        let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: the request fills a structure of this type.
        checked(unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) })?;
        let (number, args) = (i64::from(call.data.nr), call.data.args);
        let outcome = if ON_A_PROCESS.contains(&number) {
            check_process(args[0] as i32).map(|()| libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32)
        } else {
            self.change_file(&Caller(format!("/proc/{}", call.pid).into()), number, args).map(|()| 0)
        };
        let error = outcome.err().map_or(0, |error| -error.raw_os_error());
        let answer = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags: outcome.unwrap_or(0) };
        // SAFETY: the request reads a structure of this type.
        checked(unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) }).map(drop)
    }

    fn change_file(&self, caller: &Caller, number: i64, [first, second, third, fourth, ..]: [u64; 6]) -> Result<()> {
        // Every call is put in the form of `fchmodat2` and `utimensat`.
        let (folder, path, value, flags) = match number {
            libc::SYS_utimensat | FCHMODAT2 => (first as i32, second, third, fourth as i32),
            libc::SYS_fchmodat => (first as i32, second, third, 0),
            libc::SYS_fchmod => (first as i32, 0, second, 0),
            _ => (libc::AT_FDCWD, first, second, 0),
        };
        let file = caller.open(folder, path, flags)?;
        // This name leads to the very file that is open, whatever has been renamed since.
        let handle = format!("/proc/self/fd/{}", file.as_raw_fd());
        let real = fs::read_link(&handle).map_err(|_| Errno::PERM)?;
        if !self.writable.iter().any(|folder| real.starts_with(folder)) {
            return Err(Errno::ACCESS);
        }
        match number {
            libc::SYS_utimensat => rustix::fs::utimensat(CWD, handle, &caller.times(value)?, AtFlags::empty()),
            _ => rustix::fs::chmod(handle, Mode::from_bits_truncate(value as u32)),
        }
    }
}

/// A negative id names a process group, and a group never reaches outside the command's sessions.
fn check_process(id: i32) -> Result<()> {
    let pid = Pid::from_raw(id.checked_abs().ok_or(Errno::SRCH)?).ok_or(Errno::SRCH)?;
    let is_own = match id {
        -1 => false,
        ..0 => tree::descendants().any(|member| getpgid(Some(member)) == Ok(pid)),
        _ => tree::is_descendant(pid),
    };
    if is_own { Ok(()) } else { Err(Errno::SRCH) }
}

/// The folder in `/proc` of the thread that made a call.
struct Caller(PathBuf);

impl Caller {
    /// Finds the file that the caller means. With no path, it is `folder` itself.
    fn open(&self, folder: i32, path_address: u64, flags: i32) -> Result<OwnedFd> {
        let start = self.0.join(if folder == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{folder}") });
        let path = if path_address == 0 { PathBuf::new() } else { self.path(path_address)? };
        let follow = if flags & libc::AT_SYMLINK_NOFOLLOW == 0 { OFlags::empty() } else { OFlags::NOFOLLOW };
        let (path, follow) = match path.strip_prefix("/proc/self") {
            Ok(rest) => (self.0.join(rest), follow),
            Err(_) if path != Path::new("") => (start.join(path), follow),
            Err(_) if path_address == 0 || flags & libc::AT_EMPTY_PATH != 0 => (start, OFlags::empty()),
            Err(_) => return Err(Errno::NOENT),
        };
        rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC | follow, Mode::empty())
    }

    fn path(&self, address: u64) -> Result<PathBuf> {
        let mut bytes = self.memory(address, libc::PATH_MAX as usize)?;
        bytes.truncate(bytes.iter().position(|byte| *byte == 0).ok_or(Errno::NAMETOOLONG)?);
        Ok(std::ffi::OsString::from_vec(bytes).into())
    }

    fn times(&self, address: u64) -> Result<Timestamps> {
        let bytes = if address == 0 { Vec::new() } else { self.memory(address, 32)? };
        let [access, access_nanos, change, change_nanos] = match *bytes.as_chunks().0 {
            [] if address == 0 => [0, rustix::fs::UTIME_NOW, 0, rustix::fs::UTIME_NOW],
            [a, b, c, d] => [a, b, c, d].map(i64::from_ne_bytes),
            _ => return Err(Errno::FAULT),
        };
        Ok(Timestamps {
            last_access: Timespec { tv_sec: access, tv_nsec: access_nanos },
            last_modification: Timespec { tv_sec: change, tv_nsec: change_nanos },
        })
    }

    /// Reads as many of `length` bytes as are mapped.
    fn memory(&self, address: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let read = File::open(self.0.join("mem")).and_then(|memory| memory.read_at(&mut bytes, address));
        bytes.truncate(read.map_err(|_| Errno::FAULT)?);
        Ok(bytes)
    }
}
