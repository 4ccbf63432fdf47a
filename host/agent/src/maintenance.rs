//! `session.maintenance`: deletes old transcripts. Unless it is told to, it deletes only those of automatic work.

use std::sync::atomic::Ordering;

use jiff::{Span, SpanRelativeTo};
use openclaw_api::now_ms;
use openclaw_store::Stored;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::summary::Summary;
use crate::{Agents, SessionKey, TurnError};

pub const KEY: &str = "session.maintenance";
const HOUR_MS: u64 = 60 * 60 * 1000;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Maintenance {
    /// With `warn`, what is due is only counted in the log.
    mode: Mode,
    /// How long the transcripts of subagents, cron runs, heartbeats and single HTTP requests are kept: 30 days by default.
    prune_after: Retention,
    /// How long a conversation that was reset is kept: for ever by default.
    reset_archive_retention: Retention,
}

impl Default for Maintenance {
    fn default() -> Self {
        let month = Retention(Some(30 * 24 * HOUR_MS));
        Self { mode: Mode::Enforce, prune_after: month, reset_archive_retention: Retention(None) }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Enforce,
    Warn,
}

/// Counted from the last message: a duration such as `12h` or `30d`, a number of days, or `false` for no end.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(with = "Value")]
struct Retention(Option<u64>);

impl TryFrom<Value> for Retention {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let text = match value {
            Value::Bool(false) => return Ok(Self(None)),
            Value::String(text) => text.trim().to_owned(),
            other => other.to_string(),
        };
        let span = if text.parse::<u32>().is_ok() { format!("{text}d").parse() } else { text.parse::<Span>() };
        let duration = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours())).ok();
        let millis = duration.and_then(|it| u64::try_from(it.as_millis()).ok()).filter(|millis| *millis > 0);
        millis.map(|millis| Self(Some(millis))).ok_or("expected a duration such as 12h or 30d, or false for no end")
    }
}

impl Maintenance {
    fn is_due(&self, stored: &Stored, now: u64) -> bool {
        let name = stored.key.splitn(3, ':').last().unwrap_or_default();
        let Retention(kept) = match name.split_once(':') {
            _ if name.starts_with(SessionKey::SINGLE_REQUEST) => self.prune_after,
            _ if !stored.has_ended => return false,
            Some(("subagent" | "cron", _)) => self.prune_after,
            _ if name == "heartbeat" => self.prune_after,
            _ => self.reset_archive_retention,
        };
        kept.is_some_and(|kept| now.saturating_sub(stored.updated_at as u64) > kept)
    }
}

impl Agents {
    /// How many transcripts are due, and whether they were deleted. Unless `enforce` says, `mode` decides.
    pub async fn prune(&self, enforce: Option<bool>) -> Result<(usize, bool), TurnError> {
        let (rules, now) = (self.dispatcher().options().maintenance, now_ms());
        let mut due = self.services.store.select_stored(move |stored| rules.is_due(stored, now)).await?;
        due.retain(|stored| stored.has_ended || !self.is_busy(&stored.key));
        let enforce = enforce.unwrap_or(rules.mode == Mode::Enforce);
        Ok((if enforce { self.delete_stored(&due).await? } else { due.len() }, enforce))
    }

    /// Stops the session, and deletes every conversation that its key has named. Returns how many there were.
    pub async fn delete(&self, session: &SessionKey) -> Result<usize, TurnError> {
        self.reset(session).await?;
        let key = session.to_string();
        let stored = self.services.store.select_stored(move |stored| stored.has_ended && stored.key == key).await?;
        self.delete_stored(&stored).await
    }

    /// Called after each turn, since only turns add to the store. So an idle gateway needs no timer for it.
    pub(crate) async fn prune_hourly(&self) {
        let now = now_ms();
        let claim = |last: u64| (now.abs_diff(last) > HOUR_MS).then_some(now);
        if self.pruned_at.fetch_update(Ordering::Relaxed, Ordering::Relaxed, claim).is_err() {
            return;
        }
        match self.prune(None).await {
            Ok((0, _)) => {}
            Ok((due, true)) => tracing::info!("{KEY} deleted {due} old transcripts"),
            Ok((due, false)) => tracing::warn!("{due} transcripts are due, and kept since {KEY}.mode is warn"),
            Err(error) => tracing::warn!("old transcripts were not deleted: {error}"),
        }
    }

    async fn delete_stored(&self, sessions: &[Stored]) -> Result<usize, TurnError> {
        let (gone, dispatcher) = (self.services.store.delete(sessions).await?, self.dispatcher());
        for stored in &gone {
            // Most have none.
            let _ = tokio::fs::remove_file(Summary::file(dispatcher.config(), &stored.session_id)).await;
        }
        Ok(gone.len())
    }
}
