//! Each connection's queue of outgoing frames, and events to all of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use openclaw_agent::{Agents, ApprovalEvent};
use openclaw_api::now_ms;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::RpcError;
use super::events::RunEvents;

/// A client that falls this far behind is cut off, so that it holds up nobody else.
pub const MAX_BUFFERED_BYTES: usize = 50 << 20;

pub enum Frame {
    Response(String),
    /// Its name and payload. The number is added as it is sent.
    Event(String, Arc<str>),
    Close,
}

impl Frame {
    fn len(&self) -> usize {
        match self {
            Self::Response(text) => text.len(),
            Self::Event(name, payload) => name.len() + payload.len(),
            Self::Close => 0,
        }
    }
}

#[derive(Clone)]
pub struct Outbox {
    frames: mpsc::UnboundedSender<Frame>,
    buffered: Arc<AtomicUsize>,
    pub overflowed: CancellationToken,
}

impl PartialEq for Outbox {
    fn eq(&self, other: &Self) -> bool {
        self.frames.same_channel(&other.frames)
    }
}

impl Outbox {
    pub fn new() -> (Self, mpsc::UnboundedReceiver<Frame>) {
        let (frames, receiver) = mpsc::unbounded_channel();
        (Self { frames, buffered: Arc::default(), overflowed: CancellationToken::new() }, receiver)
    }

    pub fn respond(&self, id: &Value, result: Result<Value, RpcError>) {
        self.push(Frame::Response(response(id, result)));
    }

    pub fn push(&self, frame: Frame) {
        if self.buffered.fetch_add(frame.len(), Ordering::Relaxed) > MAX_BUFFERED_BYTES {
            return self.overflowed.cancel();
        }
        let _ = self.frames.send(frame);
    }

    pub fn taken(&self, frame: &Frame) {
        self.buffered.fetch_sub(frame.len(), Ordering::Relaxed);
    }
}

pub fn response(id: &Value, result: Result<Value, RpcError>) -> String {
    match result {
        Ok(payload) => format!(r#"{{"type":"res","id":{id},"ok":true,"payload":{payload}}}"#),
        Err(error) => json!({"type": "res", "id": id, "ok": false, "error": error}).to_string(),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    Runs,
    Tools,
    Approvals,
}

#[derive(Default)]
pub struct Hub(Mutex<Vec<(Outbox, Vec<Topic>)>>);

impl Hub {
    pub fn attach(agents: &Agents) -> Arc<Self> {
        let hub = Arc::<Self>::default();
        let runs = RunEvents::new(hub.clone());
        agents.observe(Box::new(move |event| runs.publish(event)));
        let approvers = hub.clone();
        agents.dispatcher().services().approvals.announce_with(move |event| approvers.publish_approval(event));
        hub
    }

    pub fn join(&self, outbox: Outbox, topics: Vec<Topic>) {
        self.0.lock().push((outbox, topics));
    }

    pub fn leave(&self, outbox: &Outbox) {
        self.0.lock().retain(|(other, _)| other != outbox);
    }

    /// `payload` is built only if somebody is listening.
    pub fn publish(&self, topic: Topic, event: &str, payload: impl FnOnce() -> Value) {
        let members = self.0.lock();
        let mut listeners = members.iter().filter(|(_, topics)| topics.contains(&topic)).peekable();
        if listeners.peek().is_some() {
            let payload: Arc<str> = payload().to_string().into();
            listeners.for_each(|(outbox, _)| outbox.push(Frame::Event(event.into(), payload.clone())));
        }
    }

    fn publish_approval(&self, event: ApprovalEvent<'_>) {
        let (pending, what, payload) = match event {
            ApprovalEvent::Requested(pending) => (pending, "requested", json!(pending)),
            ApprovalEvent::Resolved(pending, decision, by) => {
                let payload = json!({"id": pending.id, "decision": decision, "resolvedBy": by, "ts": now_ms(), "request": pending.request});
                (pending, "resolved", payload)
            }
        };
        let kind = json!(pending.approval_kind);
        self.publish(Topic::Approvals, &format!("{}.approval.{what}", kind.as_str().unwrap_or_default()), || payload);
    }
}
