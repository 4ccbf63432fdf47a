//! The lock that says a gateway is running on this state, and where. It ends with the process, however that ends.

use std::fs::File;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;

use openclaw_config::Paths;
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::process::{Flock, FlockType, fcntl_getlk};

/// Held by the running gateway. The lock is lost if that process opens the file again, so it never calls `find`.
pub struct Instance(File);

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Running {
    /// Unknown for a gateway in another container.
    pub pid: Option<i32>,
    /// Unknown until it is listening.
    pub address: Option<SocketAddr>,
}

#[derive(Debug, thiserror::Error)]
pub enum InstanceError {
    #[error("a gateway is already running on {} (pid {}); use it, or run `openclaw gateway restart`", .0.display(), .1)]
    AlreadyRunning(PathBuf, i32),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Instance {
    pub fn acquire(paths: &Paths) -> Result<Self, InstanceError> {
        paths.create_host()?;
        let file = File::options().create(true).append(true).open(lock_file(paths))?;
        if let Err(error) = fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive) {
            let other = Self::find(paths).ok_or(io::Error::from(error))?;
            return Err(InstanceError::AlreadyRunning(paths.state().into(), other.pid.unwrap_or(0)));
        }
        file.set_len(0)?;
        Ok(Self(file))
    }

    pub fn publish(&mut self, address: SocketAddr) -> io::Result<()> {
        self.0.write_all(crate::reachable(address).to_string().as_bytes())
    }

    pub fn find(paths: &Paths) -> Option<Running> {
        let file = File::open(lock_file(paths)).ok()?;
        let holder = fcntl_getlk(&file, &Flock::from(FlockType::WriteLock)).ok()??;
        let address = io::read_to_string(file).ok().and_then(|text| text.parse().ok());
        Some(Running { pid: holder.pid.map(|pid| pid.as_raw_nonzero().get()), address })
    }
}

fn lock_file(paths: &Paths) -> PathBuf {
    paths.host().join("gateway.lock")
}
