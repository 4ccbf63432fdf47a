//! The built-in Linux sandbox.
//!
//! Landlock limits which files can be opened, and seccomp which sockets and system calls there are. Two things are
//! beyond both: changing a file's mode or times, and, before Linux 6.12, signalling other processes. [`namespaces`]
//! close those gaps where the system allows them. Where it does not, the [`broker`] rules on each such call.

mod broker;
mod files;
mod namespaces;
mod seccomp;
mod syscalls;

use std::fmt::Display;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::Pid;
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};

use self::broker::Broker;
use self::files::FileRules;
use self::seccomp::Filter;
use super::{Confinement, tree};

pub struct Sandbox {
    files: FileRules,
    filter: Filter,
    broker: Option<Broker>,
}

impl Sandbox {
    /// With namespaces, it is a new process inside them that returns from here.
    pub fn prepare(confinement: &Confinement) -> io::Result<Self> {
        let filter = Filter::new(&syscalls::rules(confinement, files::guards_sockets()))?;
        // The paths are opened before any mount, because afterwards other commands could redirect those under `/tmp`.
        let mut files = FileRules::new(confinement)?;
        let mut broker = None;
        if confinement.namespaces {
            namespaces::enter(confinement)?;
            files = files.with_private_mounts()?;
        } else {
            broker = Some(Broker::new(confinement.writable.clone())?);
        }
        // Root stays the owner of its files, but loses every other power, and no program can give them back.
        let none = CapabilitySet::empty();
        set_no_new_privs(true).map_err(cannot("give up privileges"))?;
        set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })
            .map_err(cannot("give up capabilities"))?;
        Ok(Self { files, filter, broker })
    }

    /// Only the command is confined. The helper stays outside, where the command cannot reach it.
    pub fn spawn(self, mut command: Command) -> io::Result<Pid> {
        let Self { files, filter, broker } = self;
        let door = broker.as_ref().map(Broker::door).transpose()?;
        let confine = move || {
            files.enforce()?;
            match &door {
                Some(door) => door.hand_over(filter.install_with_listener()?),
                None => filter.install(),
            }
        };
        #[expect(unsafe_code)]
        // SAFETY: this process has one thread, so its forked child may do anything that it could.
        unsafe {
            command.pre_exec(confine)
        };
        let shell = tree::spawn(command)?;
        broker.map(Broker::serve).transpose()?;
        Ok(shell)
    }
}

/// Names the step that an error came from.
fn cannot<E: Display>(step: &str) -> impl FnOnce(E) -> io::Error {
    move |error| io::Error::other(format!("cannot {step}: {error}"))
}

/// Turns a system call's way of failing into Rust's.
fn checked(result: impl Into<i64>) -> io::Result<i64> {
    match result.into() {
        -1 => Err(io::Error::last_os_error()),
        value => Ok(value),
    }
}
