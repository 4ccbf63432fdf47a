//! Promise jobs, the scope that follows code from one to the next, and the clocks.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::LazyLock;
use std::task::{self, Poll, Waker};
use std::time::Instant;

use boa_engine::builtins::promise::{OperationType, Promise, PromiseState};
use boa_engine::context::HostHooks;
use boa_engine::job::{Job, JobCallback, JobExecutor, NativeAsyncJob};
use boa_engine::object::ObjectInitializer;
use boa_engine::object::builtins::{JsFunction, JsPromise};
use boa_engine::{Context, JsObject, JsResult, JsValue};
use serde_json::json;

use crate::{heap, messages};

/// No time zone changes its offset within one of these.
const QUARTER_HOUR: i64 = 15 * 60;

#[derive(Default)]
pub struct Jobs {
    queue: RefCell<VecDeque<Job>>,
    /// Whatever JavaScript last entered. Each callback of a promise runs in the scope in which it was attached.
    scope: RefCell<Option<JsObject>>,
    /// Rejected promises with no handler yet.
    rejected: RefCell<HashMap<JsObject, JsPromise>>,
    /// The local offset in the quarter of an hour that was last asked about.
    offset: Cell<Option<(i64, i32)>>,
}

pub fn offer(native: &mut ObjectInitializer) {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    offer!(native:
        "runJobs" => run_jobs,
        "scope" => |context: &mut Context| Jobs::of(context).scope.borrow().clone(),
        "enter" => |scope: Option<JsObject>, context: &mut Context| Jobs::of(context).scope.replace(scope),
        "promiseState" => promise_state,
        "now" => || START.elapsed().as_secs_f64() * 1000.0,
    );
}

/// Runs jobs until there are none, and returns the promises that were left rejected with no handler, if any.
fn run_jobs(context: &mut Context) -> JsResult<Option<Vec<JsPromise>>> {
    let jobs = Jobs::of(context);
    jobs.clone().run_jobs(context)?;
    let rejected = jobs.rejected.take();
    Ok((!rejected.is_empty()).then(|| rejected.into_values().collect()))
}

fn promise_state(promise: JsPromise) -> (&'static str, JsValue) {
    match promise.state() {
        PromiseState::Pending => ("pending", JsValue::undefined()),
        PromiseState::Fulfilled(value) => ("fulfilled", value),
        PromiseState::Rejected(reason) => ("rejected", reason),
    }
}

impl Jobs {
    pub fn of(context: &Context) -> Rc<Self> {
        context.downcast_job_executor().expect("the context was built with these jobs")
    }

    /// Runs the jobs that `start` leads to, and none that were already waiting.
    pub fn finish<T>(self: Rc<Self>, context: &mut Context, start: impl FnOnce(&mut Context) -> T) -> JsResult<T> {
        let mut waiting = self.queue.take();
        let started = start(context);
        // Only loading is asynchronous. Anything else comes from code that it ran, and must not run within its caller.
        let finished = std::iter::from_fn(|| self.next()).try_for_each(|job| {
            match job {
                Job::AsyncJob(job) => complete(job, context)?,
                other => waiting.push_back(other),
            }
            Ok(())
        });
        self.queue.replace(waiting);
        finished.map(|()| started)
    }

    /// For a rejection that is thrown instead.
    pub fn mark_handled(&self, promise: &JsPromise) {
        self.rejected.borrow_mut().remove(&JsObject::from(promise.clone()));
    }

    fn next(&self) -> Option<Job> {
        self.queue.borrow_mut().pop_front()
    }
}

/// Nothing here waits on anything but blocking imports, so a job needs no waker.
fn complete(job: NativeAsyncJob, context: &mut Context) -> JsResult<()> {
    let context = RefCell::new(context);
    let mut future = job.call(&context);
    loop {
        if let Poll::Ready(result) = Pin::new(&mut future).poll(&mut task::Context::from_waker(Waker::noop())) {
            return result.map(drop);
        }
    }
}

impl JobExecutor for Jobs {
    fn enqueue_job(self: Rc<Self>, job: Job, _: &mut Context) {
        self.queue.borrow_mut().push_back(job);
    }

    fn run_jobs(self: Rc<Self>, context: &mut Context) -> JsResult<()> {
        loop {
            heap::collect_if_due();
            match self.next() {
                Some(Job::PromiseJob(job)) => drop(job.call(context)?),
                Some(Job::GenericJob(job)) => drop(job.call(context)?),
                Some(Job::AsyncJob(job)) => complete(job, context)?,
                // Finalizers need never run, and `Atomics.waitAsync` has no other thread to wait for.
                Some(_) => {}
                None => break,
            }
        }
        context.clear_kept_objects();
        Ok(())
    }
}

impl HostHooks for Jobs {
    fn make_job_callback(&self, callback: JsFunction, _: &mut Context) -> JobCallback {
        JobCallback::new(callback, self.scope.borrow().clone())
    }

    fn call_job_callback(
        &self,
        job: &JobCallback,
        this: &JsValue,
        args: &[JsValue],
        context: &mut Context,
    ) -> JsResult<JsValue> {
        let outer = self.scope.replace(job.host_defined().downcast_ref::<Option<JsObject>>().cloned().flatten());
        let result = job.callback().call(this, args, context);
        self.scope.replace(outer);
        result
    }

    fn promise_rejection_tracker(&self, promise: &JsObject<Promise>, operation: OperationType, _: &mut Context) {
        let promise = JsPromise::from(promise.clone());
        match operation {
            OperationType::Reject => drop(self.rejected.borrow_mut().insert(promise.clone().into(), promise)),
            OperationType::Handle => self.mark_handled(&promise),
        }
    }

    fn local_timezone_offset_seconds(&self, at: i64) -> i32 {
        let quarter = at.div_euclid(QUARTER_HOUR);
        if let Some((_, offset)) = self.offset.get().filter(|(known, _)| *known == quarter) {
            return offset;
        }
        let zone = messages::inquire("zone", json!({ "at": at })).ok();
        let offset = zone.and_then(|(zone, _)| zone["offset"].as_i64()?.try_into().ok()).unwrap_or(0);
        self.offset.set(Some((quarter, offset)));
        offset
    }
}
