//! Finds, checks and installs plugins, without running any of them.
//!
//! [`component`] reads and writes the manifest inside a `.wasm` file. A [`Catalog`] is every plugin that can be
//! found, each as an [`Entry`] that says whether it loads, why, and with which grants; those that load have a
//! `PluginSetup` for the runtime. The [`Lock`] records what was installed and consented to.

mod catalog;
pub mod component;
mod discover;
mod install;
mod lock;
mod setup;

use openclaw_api::Digest;

pub use crate::catalog::{Catalog, Entry, Loadable};
pub use crate::discover::component_in;
pub use crate::install::Package;
pub use crate::lock::{Installed, Lock, LockError, Record};
pub use crate::setup::resolve_folder;

/// A plugin that is built into the executable.
pub struct Bundled {
    pub wasm: &'static [u8],
    pub digest: Digest,
}
