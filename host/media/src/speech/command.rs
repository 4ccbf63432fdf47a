//! `/tts`, and the choices that it keeps for the whole host.

use std::io;
use std::ops::RangeInclusive;

use openclaw_api::text::first_word;
use openclaw_api::{Call, Caller, MediaTask};
use openclaw_config::write_atomically;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::LAST_ATTEMPT;
use super::routes::Choices;
use crate::Studio;
use crate::settings::Auto;

const FILE: &str = "speech.json";
const VERSION: u32 = 1;
const LIMITS: RangeInclusive<usize> = 100..=4096;
const USAGE: &str = "write /tts status, always, inbound, tagged, off, provider ID, limit CHARACTERS, summary on|off, \
    audio TEXT, or default to go back to the config";

/// These win over the config.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    version: u32,
    pub(super) auto: Option<Auto>,
    pub(super) provider: Option<String>,
    limit: Option<usize>,
    summary: Option<bool>,
}

impl Preferences {
    /// How many characters of a reply are spoken.
    pub(super) fn limit(&self) -> usize {
        self.limit.unwrap_or(1500)
    }

    pub(super) fn summarizes(&self) -> bool {
        self.summary != Some(false)
    }
}

impl Studio {
    pub(super) fn preferences(&self) -> Preferences {
        let read = || {
            let bytes = std::fs::read(self.config.paths().host().join(FILE)).ok()?;
            serde_json::from_slice(&bytes).ok().filter(|saved: &Preferences| saved.version == VERSION)
        };
        self.preferences.lock().get_or_insert_with(|| read().unwrap_or_default()).clone()
    }

    pub(super) async fn run_command(&self, call: &Call, args: &str) -> Result<String, String> {
        let (word, rest) = first_word(args);
        match (word.to_lowercase().as_str(), rest) {
            ("" | "status" | "provider" | "limit" | "summary", "") => {}
            ("audio", text) => return Ok(format!("Spoken by {}.", self.say(call, text, None).await?.0)),
            _ if !call.caller.owner => return Err("only the owner can change how replies are spoken".into()),
            (word, rest) => {
                let changed = self.changed(word, &rest.to_lowercase())?;
                self.save(changed).await.map_err(|error| format!("cannot save that in {FILE}: {error}"))?;
            }
        }
        Ok(self.status(&call.caller))
    }

    fn changed(&self, word: &str, value: &str) -> Result<Preferences, String> {
        let mut preferences = self.preferences();
        match (word, value) {
            ("default", "") => preferences = Preferences::default(),
            ("summary", "on" | "off") => preferences.summary = Some(value == "on"),
            ("limit", _) => {
                let limit = value.parse().ok().filter(|limit| LIMITS.contains(limit));
                let wrong = || format!("the limit is from {} to {} characters", LIMITS.start(), LIMITS.end());
                preferences.limit = Some(limit.ok_or_else(wrong)?);
            }
            ("provider", _) => {
                let known: Vec<&str> = self.providers_of(MediaTask::Speech).map(|it| it.spec().id.as_str()).collect();
                let unknown = || format!("{value} is not a speech provider; there are: {}", known.join(", "));
                preferences.provider =
                    Some(self.provider(MediaTask::Speech, value).ok_or_else(unknown)?.spec().id.clone());
            }
            (mode, "") => preferences.auto = Some(serde_json::from_value(mode.into()).map_err(|_| USAGE)?),
            _ => return Err(USAGE.into()),
        }
        Ok(Preferences { version: VERSION, ..preferences })
    }

    async fn save(&self, preferences: Preferences) -> io::Result<()> {
        let (config, text) = (self.config.clone(), json!(preferences).to_string());
        let write = move || write_atomically(&config.paths().create_host()?.join(FILE), text.as_bytes());
        tokio::task::spawn_blocking(write).await??;
        *self.preferences.lock() = Some(preferences);
        Ok(())
    }

    fn status(&self, caller: &Caller) -> String {
        let (preferences, auto) = (self.preferences(), format!("{:?}", self.auto(caller)).to_lowercase());
        let providers = self.routes_to_speak(caller, Choices::default()).map_or_else(
            |problem| problem,
            |routes| routes.into_iter().map(|route| route.provider).collect::<Vec<_>>().join(", then "),
        );
        let (limit, fate) = (preferences.limit(), if preferences.summarizes() { "summarised" } else { "cut" });
        let last = LAST_ATTEMPT.lock().clone().filter(|_| caller.owner);
        let last = last.map(|attempts| format!("\nLast attempt:\n{attempts}")).unwrap_or_default();
        format!("Speech: {auto}\nProviders: {providers}\nReplies over {limit} characters are {fate}.{last}")
    }
}
