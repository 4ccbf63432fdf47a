//! A time limit that can be stopped while a call waits for a person or a model.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
#[error("timed out after {0:?}")]
pub struct TimedOut(pub Duration);

/// Clones share one clock. The default has no limit.
#[derive(Debug, Clone, Default)]
pub struct Deadline(Option<Arc<Clock>>);

#[derive(Debug)]
struct Clock {
    limit: Duration,
    state: Mutex<State>,
    resumed: Notify,
    parent: Deadline,
}

#[derive(Debug)]
struct State {
    end: Instant,
    pauses: u32,
    paused_at: Instant,
}

impl Deadline {
    pub fn after(limit: Duration) -> Self {
        Self::default().child(Some(limit))
    }

    /// A deadline for a nested call. Pausing it pauses this one too.
    pub fn child(&self, limit: Option<Duration>) -> Self {
        let Some(limit) = limit else { return self.clone() };
        let now = Instant::now();
        let state = Mutex::new(State { end: now + limit, pauses: 0, paused_at: now });
        Self(Some(Arc::new(Clock { limit, state, resumed: Notify::new(), parent: self.clone() })))
    }

    /// Gives the whole limit again, which makes this an idle timeout.
    pub fn renew(&self) {
        if let Some(clock) = &self.0 {
            let (mut state, now) = (clock.state.lock(), Instant::now());
            (state.end, state.paused_at) = (now + clock.limit, now);
        }
    }

    /// Runs `work` until it ends or time runs out.
    pub async fn limit<T>(&self, work: impl Future<Output = T>) -> Result<T, TimedOut> {
        let Some(clock) = &self.0 else { return Ok(work.await) };
        // Biased, so that work which ends without waiting never touches the timer wheel.
        tokio::select! {
            biased;
            value = work => Ok(value),
            () = clock.expiry() => Err(TimedOut(clock.limit)),
        }
    }

    /// Runs `work` with the clock stopped.
    pub async fn paused<T>(&self, work: impl Future<Output = T>) -> T {
        let _pause = Pause::begin(self);
        work.await
    }

    fn clocks(&self) -> impl Iterator<Item = &Clock> {
        std::iter::successors(self.0.as_deref(), |clock| clock.parent.0.as_deref())
    }
}

impl Clock {
    async fn expiry(&self) {
        loop {
            let mut resumed = pin!(self.resumed.notified());
            resumed.as_mut().enable();
            let end = {
                let state = self.state.lock();
                (state.pauses == 0).then_some(state.end)
            };
            match end {
                None => resumed.await,
                Some(end) if end > Instant::now() => sleep_until(end).await,
                Some(_) => return,
            }
        }
    }
}

struct Pause<'a>(&'a Deadline);

impl<'a> Pause<'a> {
    fn begin(deadline: &'a Deadline) -> Self {
        for clock in deadline.clocks() {
            let mut state = clock.state.lock();
            state.pauses += 1;
            if state.pauses == 1 {
                state.paused_at = Instant::now();
            }
        }
        Self(deadline)
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        for clock in self.0.clocks() {
            let mut state = clock.state.lock();
            state.pauses -= 1;
            if state.pauses == 0 {
                state.end = state.end + state.paused_at.elapsed();
                clock.resumed.notify_waiters();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use super::*;

    const SHORT: Duration = Duration::from_millis(200);

    #[tokio::test]
    async fn work_that_never_ends_times_out() {
        assert_eq!(Deadline::after(SHORT).limit(pending::<()>()).await, Err(TimedOut(SHORT)));
    }

    #[tokio::test]
    async fn pausing_a_nested_deadline_stops_the_outer_one_until_the_pause_ends() {
        let outer = Deadline::after(SHORT);
        let inner = outer.child(Some(SHORT));
        let mut outlasted_the_limit = false;
        let work = async {
            inner.paused(tokio::time::sleep(SHORT * 2)).await;
            outlasted_the_limit = true;
            pending::<()>().await
        };
        assert_eq!(outer.limit(work).await, Err(TimedOut(SHORT)));
        assert!(outlasted_the_limit);
    }
}
