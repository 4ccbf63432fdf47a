//! A job: what was asked for, by whom, and how its runs have gone.

use std::num::NonZeroU32;
use std::time::Duration;

use openclaw_agent::{Address, SavedRights};
use serde::{Deserialize, Serialize};

use super::Schedule;

const FIRST_BACKOFF_MS: i64 = 30_000;
const LONGEST_BACKOFF_MS: i64 = 3_600_000;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    pub id: String,
    pub agent_id: String,
    #[serde(flatten)]
    pub plan: Plan,
    pub state: State,
}

/// A job as it is stored. Its maker's rights are shown to nobody.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Saved {
    pub job: Job,
    /// The session of whoever last set it.
    pub session: String,
    pub rights: SavedRights,
}

/// The part that a person or a model writes.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    #[serde(default)]
    pub name: String,
    #[serde(default = "yes")]
    pub enabled: bool,
    pub schedule: Schedule,
    pub payload: Payload,
    #[serde(default)]
    pub session_target: Target,
    #[serde(default)]
    pub delivery: Delivery,
    /// For a job that runs once, and succeeds.
    #[serde(default = "yes")]
    pub delete_after_run: bool,
}

fn yes() -> bool {
    true
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Payload {
    pub message: String,
    pub model: Option<String>,
    pub timeout_seconds: Option<NonZeroU32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// The conversation that the job was set in.
    #[default]
    #[serde(alias = "current")]
    Main,
    /// A fresh one each time.
    Isolated,
}

/// Where a run's reply is passed on to: the chat that is named, or else, from an isolated run, the conversation that
/// the job was set in.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    #[serde(default)]
    pub mode: Mode,
    #[serde(flatten)]
    pub address: Address,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Announce,
    None,
}

impl Delivery {
    pub fn chat(&self) -> Option<&Address> {
        Some(&self.address).filter(|address| self.mode == Mode::Announce && **address != Address::default())
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    pub next_run_at_ms: Option<i64>,
    /// Outlasts a crash, after which the same run is taken up again.
    pub running: Option<Started>,
    pub last_run: Option<RunRecord>,
    pub consecutive_errors: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Started {
    pub run_id: String,
    pub started_at_ms: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunRecord {
    #[serde(flatten)]
    pub started: Started,
    pub ended_at_ms: i64,
    pub status: Status,
    /// The reply, or the error.
    pub summary: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Error,
}

impl Payload {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.map_or(3600, NonZeroU32::get).into())
    }
}

impl Job {
    /// The name of the session that its isolated runs have.
    pub(crate) fn own_session(&self) -> String {
        format!("cron:{}", self.id)
    }

    /// When to start it. One that keeps failing waits longer each time.
    pub(crate) fn due(&self, now: i64) -> Option<i64> {
        let planned = self.state.next_run_at_ms.filter(|_| self.plan.enabled)?;
        let failed =
            self.state.last_run.as_ref().filter(|run| self.state.consecutive_errors > 0 && run.ended_at_ms <= now);
        let backoff =
            (FIRST_BACKOFF_MS << self.state.consecutive_errors.saturating_sub(1).min(10)).min(LONGEST_BACKOFF_MS);
        Some(failed.map_or(planned, |run| planned.max(run.ended_at_ms + backoff)))
    }

    /// Moves the next run if the clock has been set back since it was planned, or if it was missed and is to be skipped.
    pub(crate) fn replan(&mut self, now: i64, skip_missed: bool) {
        let schedule = &self.plan.schedule;
        self.state.next_run_at_ms = match self.state.next_run_at_ms {
            Some(planned) if planned > now => Some(schedule.corrected(planned, now)),
            Some(_) if skip_missed && schedule.repeats() => schedule.next_after(now),
            unchanged => unchanged,
        };
    }

    /// Records a run. The times that passed meanwhile are skipped. Returns whether the job is to be kept.
    pub(crate) fn finish(&mut self, run: RunRecord) -> bool {
        let (now, succeeded) = (run.ended_at_ms.max(run.started.started_at_ms), run.status == Status::Ok);
        if self.state.next_run_at_ms.is_some_and(|planned| planned <= now) {
            self.state.next_run_at_ms = self.plan.schedule.next_after(now);
        }
        self.state.consecutive_errors = if succeeded { 0 } else { self.state.consecutive_errors + 1 };
        (self.state.running, self.state.last_run) = (None, Some(run));
        let is_spent = !self.plan.schedule.repeats() && self.state.next_run_at_ms.is_none();
        !(is_spent && succeeded && self.plan.delete_after_run)
    }
}
