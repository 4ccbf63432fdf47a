//! Runs a command on this machine under a helper: this same executable, started again to watch over one command.
//!
//! The gateway ([`start`]) sends a [`Plan`] down a socket and reads [`Report`]s back. The helper confines the command
//! if the plan says so, and adopts every process that it starts. When the socket closes, for a timeout, a stop or the
//! gateway's death alike, the helper ends them all.

mod budget;
mod client;
#[cfg(target_os = "linux")]
mod confine;
mod piped;
mod supervisor;
mod tree;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::budget::Budget;
pub use self::client::{StartError, start};
pub use self::piped::{Piped, Process};
use crate::environment::Variables;

const FLAG: &str = "--exec-helper";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    pub env: Variables,
    pub confinement: Option<Confinement>,
    /// Where the command's errors go, if not to its output.
    pub errors: Option<PathBuf>,
}

/// What the built-in sandbox leaves open. None of these paths lies inside a writable one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Confinement {
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// The writable folder that stands in for `/tmp`, where namespaces make that possible.
    pub temp: PathBuf,
    pub network: bool,
    pub namespaces: bool,
    pub budget: Budget,
}

#[derive(Debug, Serialize, Deserialize)]
enum Report {
    Started,
    /// The sandbox could not be set up, and nothing ran.
    Unconfined(String),
    Failed(String),
    Exited {
        code: i32,
        left_processes: bool,
    },
}

/// If this process was started as a helper, does that job and never returns. Call it before any thread exists.
pub fn run_helper_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|arg| arg == FLAG) {
        supervisor::run()
    }
}
