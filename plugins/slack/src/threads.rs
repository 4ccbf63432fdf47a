//! The threads that the app has written in, where people need not mention it again.

use openclaw_sdk::{Result, storage};

const PREFIX: &str = "thread-v1/";
const MAX_THREADS: usize = 2000;

/// A thread's id is its time, so the oldest sort first.
fn key(channel: &str, thread: &str) -> String {
    format!("{PREFIX}{thread}/{channel}")
}

/// `None` if the app has not written there. Otherwise whether it answered in the thread's own session, which then
/// knows how the thread began.
pub fn part_in(channel: &str, thread: &str) -> Result<Option<bool>> {
    storage::get(&key(channel, thread))
}

pub fn join(channel: &str, thread: &str, in_own_session: bool) -> Result<()> {
    if part_in(channel, thread)? >= Some(in_own_session) {
        return Ok(());
    }
    storage::keys(PREFIX)?.iter().rev().skip(MAX_THREADS).try_for_each(|old| storage::delete(old))?;
    storage::set(&key(channel, thread), &in_own_session)
}
