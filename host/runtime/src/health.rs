//! Backs off a plugin that keeps crashing, so that it cannot burn the machine by being retried.

use std::time::{Duration, Instant};

const CRASHES_BEFORE_BACKOFF: u32 = 5;

#[derive(Default)]
pub struct Health {
    crashes_in_a_row: u32,
    last_crash: Option<(Instant, String)>,
}

impl Health {
    pub fn finished(&mut self) {
        *self = Self::default();
    }

    pub fn crashed(&mut self, reason: &str) {
        self.crashes_in_a_row += 1;
        self.last_crash = Some((Instant::now(), reason.into()));
    }

    /// Why the plugin counts as unhealthy, which it does until one call ends without a crash.
    pub fn problem(&self) -> Option<String> {
        let (_, reason) = self.last_crash.as_ref().filter(|_| self.crashes_in_a_row >= CRASHES_BEFORE_BACKOFF)?;
        Some(format!("it crashed {} times in a row, last with: {reason}", self.crashes_in_a_row))
    }

    /// How long until it may be called again.
    pub fn rest(&self) -> Option<Duration> {
        let pause = backoff(self.crashes_in_a_row.checked_sub(CRASHES_BEFORE_BACKOFF)?);
        pause.checked_sub(self.last_crash.as_ref()?.0.elapsed())
    }
}

/// One second, doubling up to about a minute.
pub fn backoff(attempt: u32) -> Duration {
    Duration::from_secs(1 << attempt.min(6))
}
