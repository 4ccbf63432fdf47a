//! Turns a TypeScript plugin into modules for the JavaScript engine, without running any of it.
//!
//! [`bundle`] walks a plugin's imports, strips its types, and gives the bytes of a [`Table`], which serves those
//! modules one at a time. It also gives [`Findings`]: what the plugin uses that we lack, and the grants that it seems
//! to need. Every table falls back on the [`library`], the TypeScript in `lib/` that stands in for Node and for
//! OpenClaw's SDK.
//!
//! A parser can be made to overflow its stack, so call [`bundle`] only in a process that may crash.

mod findings;
mod graph;
mod library;
mod resolve;
mod scan;
mod strip;
mod table;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use crate::findings::Findings;
pub use crate::graph::bundle;
pub use crate::library::{HOST_PACKAGES, library};
pub use crate::table::Table;

/// The endings of the files that hold code, in the order in which they are tried.
pub const ENDINGS: [&str; 6] = [".ts", ".js", ".mts", ".mjs", ".cts", ".cjs"];

pub fn is_code(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    ENDINGS.iter().filter_map(|ending| name.strip_suffix(ending)).any(|stem| !stem.ends_with(".d"))
}

/// Whether a path in a plugin's folder is no part of the plugin: its history, or the OpenClaw that it was written on.
pub fn is_left_out(path: &Path) -> bool {
    path.ends_with(".git") || path.ends_with("node_modules/openclaw")
}
