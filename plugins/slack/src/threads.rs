//! The threads that the app has written in, where people need not mention it again.

use openclaw_sdk::{Result, storage};

const PREFIX: &str = "thread-v1/";
const MAX_THREADS: usize = 2000;

/// A thread's id is its time, so the oldest sort first.
fn key(channel: &str, thread: &str) -> String {
    format!("{PREFIX}{thread}/{channel}")
}

pub fn has_joined(channel: &str, thread: &str) -> Result<bool> {
    Ok(storage::get::<bool>(&key(channel, thread))?.is_some())
}

pub fn join(channel: &str, thread: &str) -> Result<()> {
    if has_joined(channel, thread)? {
        return Ok(());
    }
    storage::keys(PREFIX)?.iter().rev().skip(MAX_THREADS).try_for_each(|old| storage::delete(old))?;
    storage::set(&key(channel, thread), &true)
}
