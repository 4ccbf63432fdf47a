//! The limit on how many subagents run at once.
//!
//! A place is held for one turn, and a subagent waits for its own subagents between turns, so a full pool always drains.

use tokio::sync::watch;

use crate::{Agents, SessionKey};

/// Counts the places that are taken. A semaphore would not do, since a reload can change the limit.
#[derive(Default)]
pub struct Pool(watch::Sender<u32>);

pub struct Place<'a>(&'a Pool);

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|taken| *taken -= 1);
    }
}

impl Agents {
    /// Waits for a place, if the session is a subagent's.
    pub(crate) async fn pool_place(&self, session: &SessionKey) -> Option<Place<'_>> {
        if session.depth() == 0 {
            return None;
        }
        let pool = &self.subagents.pool;
        let mut changes = pool.0.subscribe();
        let take = |taken: &mut u32| {
            let has_room = *taken < self.dispatcher().options().max_concurrent_subagents();
            *taken += u32::from(has_room);
            has_room
        };
        while !pool.0.send_if_modified(take) {
            let _ = changes.changed().await;
        }
        Some(Place(pool))
    }
}
