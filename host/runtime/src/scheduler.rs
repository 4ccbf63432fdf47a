//! Shares the CPU between guests, so that one which computes for ever slows nobody else.
//!
//! A guest starts on the caller's thread, where a short call costs least. While any guest runs, a ticker interrupts it
//! every millisecond. One that keeps computing moves to threads of low priority, and takes its turns there.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::task::Poll;
use std::thread::{self, Thread};
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio_util::task::AbortOnDropHandle;
use wasmtime::UpdateDeadline;

const TICK: Duration = Duration::from_millis(1);
/// A guest yields at the second tick, so that it has run for at least one whole one.
const TICKS_PER_SLICE: u64 = 2;
const SLICES_BEFORE_SLOW_LANE: u32 = 3;
const IDLE_TICKS_BEFORE_SLEEP: u32 = 50;

pub struct Scheduler {
    ticks: AtomicU64,
    running: AtomicU32,
    asleep: AtomicBool,
    ticker: OnceLock<Thread>,
}

/// One instance's use of the CPU.
#[derive(Default)]
pub struct Pace {
    resumed_at: AtomicU64,
    yielded: AtomicBool,
    slices: AtomicU32,
    slices_since_wait: AtomicU32,
}

impl Pace {
    /// Forgives what a resident guest has computed so far, as it takes up new work.
    pub fn rest(&self) {
        self.slices.store(0, Relaxed);
        self.slices_since_wait.store(0, Relaxed);
    }

    /// About how long the guest has computed since it last waited for something.
    pub fn busy_for(&self) -> Duration {
        TICK * TICKS_PER_SLICE as u32 * self.slices_since_wait.load(Relaxed)
    }
}

impl Scheduler {
    pub fn start(engine: wasmtime::Engine) -> io::Result<Arc<Self>> {
        let (ticks, running, asleep, ticker) = Default::default();
        let scheduler = Arc::new(Self { ticks, running, asleep, ticker });
        let ticking = scheduler.clone();
        thread::Builder::new().name("plugin-ticker".into()).spawn(move || ticking.tick(&engine))?;
        Ok(scheduler)
    }

    fn tick(&self, engine: &wasmtime::Engine) -> ! {
        self.ticker.get_or_init(thread::current);
        let mut idle = 0;
        loop {
            thread::sleep(TICK);
            self.ticks.fetch_add(1, Relaxed);
            engine.increment_epoch();
            idle = if self.running.load(Relaxed) == 0 { idle + 1 } else { 0 };
            if idle > IDLE_TICKS_BEFORE_SLEEP {
                self.asleep.store(true, SeqCst);
                if self.running.load(SeqCst) == 0 {
                    thread::park();
                }
                self.asleep.store(false, SeqCst);
                idle = 0;
            }
        }
    }

    /// What a guest does when it notices a tick.
    pub fn on_tick(&self, pace: &Pace) -> UpdateDeadline {
        if self.ticks.load(Relaxed) < pace.resumed_at.load(Relaxed) + TICKS_PER_SLICE {
            return UpdateDeadline::Continue(1);
        }
        pace.yielded.store(true, Relaxed);
        pace.slices.fetch_add(1, Relaxed);
        pace.slices_since_wait.fetch_add(1, Relaxed);
        UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))
    }

    /// Runs `guest`, which must be the instance that `pace` belongs to. Dropping the future ends it.
    pub async fn run<T: Send + 'static>(
        self: Arc<Self>,
        pace: Arc<Pace>,
        guest: impl Future<Output = wasmtime::Result<T>> + Send + 'static,
    ) -> wasmtime::Result<T> {
        let mut guest = Box::pin(guest);
        loop {
            if let Some(result) = self.run_in_lane(false, &pace, guest.as_mut()).await {
                return result;
            }
            let (scheduler, pace) = (self.clone(), pace.clone());
            let slow = async move { (scheduler.run_in_lane(true, &pace, guest.as_mut()).await, guest) };
            guest = match AbortOnDropHandle::new(slow_lane()?.spawn(slow)).await? {
                (Some(result), _) => return result,
                (None, rested) => rested,
            };
        }
    }

    /// Runs `guest` until it ends, or belongs in the other lane.
    async fn run_in_lane<F: Future>(&self, slow: bool, pace: &Pace, mut guest: Pin<&mut F>) -> Option<F::Output> {
        let turn = poll_fn(|context| match self.resume(pace, || guest.as_mut().poll(context)) {
            Poll::Pending if slow != (pace.slices.load(Relaxed) >= SLICES_BEFORE_SLOW_LANE) => Poll::Ready(None),
            poll => poll.map(Some),
        });
        turn.await
    }

    fn resume<T>(&self, pace: &Pace, poll: impl FnOnce() -> T) -> T {
        self.running.fetch_add(1, SeqCst);
        if self.asleep.load(SeqCst) {
            self.ticker.wait().unpark();
        }
        pace.resumed_at.store(self.ticks.load(Relaxed), Relaxed);
        let result = poll();
        if !pace.yielded.swap(false, Relaxed) {
            pace.slices_since_wait.store(0, Relaxed);
        }
        self.running.fetch_sub(1, Relaxed);
        result
    }
}

fn slow_lane() -> wasmtime::Result<&'static Runtime> {
    static LANE: OnceLock<io::Result<Runtime>> = OnceLock::new();
    let lane = LANE.get_or_init(|| {
        Builder::new_multi_thread().thread_name("plugin-slow").on_thread_start(lower_priority).enable_all().build()
    });
    lane.as_ref().map_err(|error| wasmtime::format_err!("cannot start threads for long calls: {error}"))
}

/// Only Linux gives each thread a niceness of its own.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), 10);
}
