//! Sessions, transcripts and the audit log, in SQLite.
//!
//! [`Store`] holds conversations, the [`Post`]s that wait to enter them, and their subagents. A write to it is on disk
//! when it returns, so whatever was acknowledged survives a crash. [`AuditLog`] holds what plugins did, in a file of its
//! own, and is written in batches. Neither touches the disk until it is first used.

mod audit;
mod database;
mod locks;
mod posts;
mod pruning;
mod sessions;
mod subagents;
mod tables;
mod transcript;
mod worker;

pub use crate::audit::{AuditFilter, AuditLog, AuditRow, PluginUsage};
pub use crate::database::{StoreError, from_json, snapshot, to_json, verify};
pub use crate::locks::SessionLock;
pub use crate::posts::Post;
pub use crate::pruning::Stored;
pub use crate::sessions::{Session, Store};
pub use crate::transcript::{Begun, Entry, Opening};
pub use crate::worker::Database;
