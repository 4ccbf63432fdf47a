//! A run's progress, as `agent` and `chat` events.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use openclaw_agent::{Event, EventKind, Outcome, Run, TurnError};
use openclaw_api::{Content, now_ms};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::hub::{Hub, Topic};

/// Each delta repeats all the text so far. Past this length they are sent less often, or the cost would be quadratic.
const SHORT_TEXT_BYTES: usize = 2048;
const LONG_TEXT_INTERVAL: Duration = Duration::from_millis(100);
/// The interval grows with the text, so that a client gets a bounded number of bytes a second.
const INTERVAL_PER_BYTE: Duration = Duration::from_micros(5);

pub struct RunEvents {
    hub: Arc<Hub>,
    progress: Mutex<HashMap<String, Progress>>,
}

#[derive(Default)]
struct Progress {
    seq: u64,
    text: String,
    /// How much of `text` has been sent, and when.
    sent: usize,
    sent_at: Option<Instant>,
}

struct Publisher<'a> {
    hub: &'a Hub,
    run: &'a Run,
    progress: &'a mut Progress,
}

impl RunEvents {
    pub fn new(hub: Arc<Hub>) -> Self {
        Self { hub, progress: Mutex::default() }
    }

    pub fn publish(&self, Event { run, kind }: &Event<'_>) {
        let mut all = self.progress.lock();
        let mut to = Publisher { hub: &self.hub, run, progress: all.entry(run.id.clone()).or_default() };
        match kind {
            EventKind::Started => to.agent(Topic::Runs, "lifecycle", || json!({"phase": "start", "startedAt": now_ms()})),
            EventKind::Thinking(delta) => to.agent(Topic::Runs, "thinking", || json!({"delta": delta})),
            EventKind::Note(delta) => {
                to.send_text();
                to.agent(Topic::Runs, "note", || json!({"delta": delta}));
            }
            EventKind::Text(more) => {
                to.progress.text += more;
                let length = to.progress.text.len();
                let interval = LONG_TEXT_INTERVAL.max(INTERVAL_PER_BYTE * length as u32);
                if length < SHORT_TEXT_BYTES || to.progress.sent_at.is_none_or(|at| at.elapsed() > interval) {
                    to.send_text();
                }
            }
            EventKind::ToolStarted(call) => {
                to.send_text();
                to.agent(Topic::Tools, "tool", || json!({"phase": "start", "name": call.name, "toolCallId": call.id, "args": call.arguments}));
            }
            EventKind::ToolEnded(call, result) => to.agent(Topic::Tools, "tool", || {
                let output = result.as_ref().map_or_else(|error| json!({"content": [Content::text(error.to_string())]}), |output| json!(output));
                json!({"phase": "result", "name": call.name, "toolCallId": call.id, "isError": result.is_err(), "result": output})
            }),
            EventKind::Ended(result) => {
                to.send_text();
                to.send_ending(result);
                all.remove(&run.id);
            }
        }
    }
}

impl Publisher<'_> {
    fn send_text(&mut self) {
        let text = std::mem::take(&mut self.progress.text);
        let delta = &text[self.progress.sent..];
        if !delta.is_empty() {
            self.agent(Topic::Runs, "assistant", || json!({"text": text, "delta": delta}));
            self.send(Topic::Runs, "chat", || json!({"state": "delta", "deltaText": delta, "message": message(&text)}));
            (self.progress.sent, self.progress.sent_at) = (text.len(), Some(Instant::now()));
        }
        self.progress.text = text;
    }

    fn send_ending(&mut self, result: &Result<Outcome, TurnError>) {
        self.agent(Topic::Runs, "lifecycle", || match result {
            Ok(outcome) => {
                json!({"phase": "end", "stopReason": outcome.stop_reason, "aborted": false, "endedAt": now_ms()})
            }
            Err(TurnError::Aborted) => {
                json!({"phase": "end", "stopReason": "aborted", "aborted": true, "endedAt": now_ms()})
            }
            Err(error) => json!({"phase": "error", "error": error.to_string(), "endedAt": now_ms()}),
        });
        self.send(Topic::Runs, "chat", || match result {
            Ok(outcome) => {
                json!({"state": "final", "stopReason": outcome.stop_reason, "message": (!outcome.is_silent()).then(|| message(&outcome.shown()))})
            }
            Err(TurnError::Aborted) => json!({"state": "aborted", "stopReason": "aborted"}),
            Err(error) => json!({"state": "error", "errorMessage": error.to_string()}),
        });
    }

    fn agent(&mut self, topic: Topic, stream: &str, data: impl FnOnce() -> Value) {
        self.send(topic, "agent", || json!({"stream": stream, "data": data(), "ts": now_ms()}));
    }

    fn send(&mut self, topic: Topic, event: &str, fields: impl FnOnce() -> Value) {
        self.progress.seq += 1;
        self.hub.publish(topic, event, || {
            let mut payload = fields();
            payload["runId"] = self.run.id.as_str().into();
            payload["sessionKey"] = self.run.session.as_str().into();
            payload["agentId"] = self.run.session.agent().into();
            if self.run.is_unprompted {
                payload["unprompted"] = true.into();
            }
            payload["seq"] = self.progress.seq.into();
            payload
        });
    }
}

fn message(text: &str) -> Value {
    json!({"role": "assistant", "content": [Content::text(text)], "timestamp": now_ms()})
}
