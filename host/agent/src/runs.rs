//! Starting, queueing, watching and stopping turns. A session runs one at a time, in the order that they came.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use openclaw_api::{Content, HookEvent, Message, ModelRef, StopReason, ToolCall, ToolError, ToolOutput, Usage, now_ms};
use openclaw_store::{SessionLock, Store, StoreError};
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::{SetOnce, watch};
use tokio_util::sync::CancellationToken;

use crate::turn::Running;
use crate::{Agents, SessionKey, TurnError};

const FINISHED_RUNS_KEPT: usize = 256;
const MAX_QUEUED: usize = 100;

/// Called for each event as it happens. It must not block.
pub type Listener = Box<dyn Fn(&Event<'_>) + Send + Sync>;

/// A message to an agent.
pub struct Turn {
    /// Also an idempotency key: a turn with the id of a recent one is not run again.
    pub id: String,
    pub session: SessionKey,
    pub message: Vec<Content>,
    /// The conversation so far, for a client that keeps its own. The session must be new, and used by nobody else.
    pub history: Option<Vec<Message>>,
    pub extra_system_prompt: Option<String>,
    /// In place of the agent's own.
    pub model: Option<ModelRef>,
    pub workspace: Option<PathBuf>,
    pub timeout: Option<Duration>,
    pub listener: Option<Listener>,
}

impl Turn {
    pub fn new(id: String, session: SessionKey, message: Vec<Content>) -> Self {
        let (history, extra_system_prompt, model, workspace, timeout, listener) = Default::default();
        Self { id, session, message, history, extra_system_prompt, model, workspace, timeout, listener }
    }
}

pub struct Event<'a> {
    pub run: &'a Run,
    pub kind: EventKind<'a>,
}

pub enum EventKind<'a> {
    Started,
    /// More of the reply. Text before and after a tool call is a blank line apart.
    Text(&'a str),
    Thinking(&'a str),
    ToolStarted(&'a ToolCall),
    ToolEnded(&'a ToolCall, &'a Result<ToolOutput, ToolError>),
    Ended(&'a Result<Outcome, TurnError>),
}

#[derive(Debug, Clone)]
pub struct Outcome {
    /// The model's last words, after its last tool call.
    pub text: String,
    pub stop_reason: StopReason,
    pub model: ModelRef,
    pub session_id: String,
    /// Summed over the turn's requests.
    pub usage: Usage,
}

/// A turn that is queued, running or recently finished.
pub struct Run {
    pub id: String,
    pub session: SessionKey,
    pub accepted_at: u64,
    stop: CancellationToken,
    stored: SetOnce<()>,
    ended: SetOnce<(u64, Result<Outcome, TurnError>)>,
}

impl Run {
    /// Waits until the message is on disk, after which it can be acknowledged.
    pub async fn stored(&self) -> Result<(), TurnError> {
        tokio::select! {
            biased;
            _ = self.stored.wait() => Ok(()),
            (_, result) = self.ended.wait() => result.clone().map(drop),
        }
    }

    pub async fn wait(&self) -> &Result<Outcome, TurnError> {
        &self.ended.wait().await.1
    }

    /// When and how it ended, if it has.
    pub fn ending(&self) -> Option<&(u64, Result<Outcome, TurnError>)> {
        self.ended.get()
    }

    pub fn abort(&self) {
        self.stop.cancel();
    }

    /// Aborts the run when the returned value is dropped.
    pub fn abort_on_drop(&self) -> impl Send + Sync + use<> {
        self.stop.clone().drop_guard()
    }

    pub(crate) fn mark_stored(&self) {
        let _ = self.stored.set(());
    }

    pub(crate) async fn aborted(&self) {
        self.stop.cancelled().await;
    }
}

#[derive(Default)]
pub struct Runs {
    table: Mutex<Table>,
    observer: OnceLock<Listener>,
}

#[derive(Default)]
struct Table {
    by_id: HashMap<String, Arc<Run>>,
    /// The unfinished runs of each session, first to last.
    lanes: HashMap<String, watch::Sender<VecDeque<Arc<Run>>>>,
    finished: VecDeque<String>,
}

impl Runs {
    pub fn abort(&self, wanted: impl Fn(&Run) -> bool) -> Vec<Arc<Run>> {
        let table = self.table.lock();
        let unfinished = table.lanes.values().flat_map(|lane| lane.borrow().clone());
        unfinished.filter(|run| wanted(run)).inspect(|run| run.abort()).collect()
    }

    pub fn emit(&self, turn: &Turn, event: &Event<'_>) {
        turn.listener.iter().chain(self.observer.get()).for_each(|listener| listener(event));
    }

    fn finish(&self, run: &Run) {
        let (mut table, key) = (self.table.lock(), run.session.as_str());
        if let Some(lane) = table.lanes.get(key) {
            lane.send_modify(|lane| lane.retain(|other| other.id != run.id));
            if lane.borrow().is_empty() {
                table.lanes.remove(key);
            }
        }
        table.finished.push_back(run.id.clone());
        if table.finished.len() > FINISHED_RUNS_KEPT {
            table.finished.pop_front().and_then(|oldest| table.by_id.remove(&oldest));
        }
    }
}

impl Agents {
    /// Sets, once, a listener for every run.
    pub fn observe(&self, observer: Listener) {
        self.runs.observer.get_or_init(|| observer);
    }

    pub fn run(&self, id: &str) -> Option<Arc<Run>> {
        self.runs.table.lock().by_id.get(id).cloned()
    }

    pub fn is_busy(&self, session_key: &str) -> bool {
        self.runs.table.lock().lanes.contains_key(session_key)
    }

    /// Stops one run of a session, or all of them, and returns their ids once they have stopped.
    pub async fn abort(&self, session: &SessionKey, id: Option<&str>) -> Vec<String> {
        let runs = self.runs.abort(|run| run.session == *session && id.is_none_or(|id| id == run.id));
        futures_util::future::join_all(runs.iter().map(|run| run.wait())).await;
        runs.iter().map(|run| run.id.clone()).collect()
    }

    /// Stops the session's runs and starts it afresh. The old messages stay on disk.
    pub async fn reset(&self, session: &SessionKey) -> Result<(), TurnError> {
        self.abort(session, None).await;
        let dispatcher = self.dispatcher();
        if let Some(ended) = dispatcher.services().store.end(session.as_str()).await? {
            let call = dispatcher.context(dispatcher.caller(session, None)?);
            dispatcher.notify(&call, HookEvent::SessionEnd, || json!({"sessionId": ended.session_id}));
        }
        Ok(())
    }

    /// Queues a turn, or finds the recent one with the same id. It goes on whether or not anybody waits for it.
    pub fn start(self: &Arc<Self>, turn: Turn) -> Result<Arc<Run>, TurnError> {
        let mut table = self.runs.table.lock();
        if let Some(run) = table.by_id.get(&turn.id) {
            let reused =
                || TurnError::BadRequest(format!("the idempotency key {} was used in another session", run.id));
            return if run.session == turn.session { Ok(run.clone()) } else { Err(reused()) };
        }
        let (id, session, (stop, stored, ended)) = (turn.id.clone(), turn.session.clone(), Default::default());
        let run = Arc::new(Run { id, session, accepted_at: now_ms(), stop, stored, ended });
        let lane = table.lanes.entry(turn.session.to_string()).or_default();
        if lane.borrow().len() >= MAX_QUEUED {
            return Err(TurnError::BadRequest(format!(
                "{MAX_QUEUED} messages are already waiting in {}",
                turn.session
            )));
        }
        let ahead = lane.borrow().back().cloned();
        lane.send_modify(|lane| lane.push_back(run.clone()));
        let lane = lane.subscribe();
        table.by_id.insert(run.id.clone(), run.clone());

        let (agents, started) = (self.clone(), run.clone());
        self.dispatcher().services().tasks.spawn(async move {
            let result = agents.run_in_order(&run, &turn, lane, ahead).await;
            agents.runs.finish(&run);
            agents.runs.emit(&turn, &Event { run: &run, kind: EventKind::Ended(&result) });
            let _ = run.ended.set((now_ms(), result));
        });
        Ok(started)
    }

    async fn run_in_order(
        &self,
        run: &Run,
        turn: &Turn,
        mut lane: watch::Receiver<VecDeque<Arc<Run>>>,
        ahead: Option<Arc<Run>>,
    ) -> Result<Outcome, TurnError> {
        let (services, key) = (self.dispatcher().services().clone(), run.session.as_str());
        if turn.history.is_some() {
            return Running::run(self, run, turn, None).await;
        }
        if let Some(_lock) = if ahead.is_none() { services.store.try_lock(key)? } else { None } {
            return Running::run(self, run, turn, None).await;
        }
        if let Some(ahead) = ahead {
            let _ = ahead.stored().await;
        }
        let queued = services.store.enqueue(key, &Message::user(turn.message.clone())).await?;
        run.mark_stored();
        let my_turn = async {
            let _ = lane.wait_for(|lane| lane.front().is_some_and(|first| first.id == run.id)).await.map(drop);
            lock_when_free(&services.store, key).await
        };
        let _lock = run.stop.run_until_cancelled(my_turn).await.ok_or(TurnError::Aborted)??;
        Running::run(self, run, turn, Some(queued)).await
    }
}

/// Only another process, running with no gateway, can make this wait.
async fn lock_when_free(store: &Store, key: &str) -> Result<SessionLock, StoreError> {
    loop {
        match store.try_lock(key)? {
            Some(lock) => return Ok(lock),
            None => tokio::time::sleep(Duration::from_millis(25)).await,
        }
    }
}
