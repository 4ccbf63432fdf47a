//! Which providers speak, in what order, and with which of the config's and the reply's settings.

use std::time::Duration;

use openclaw_api::{Caller, MediaSpec, MediaTask};
use openclaw_config::{Key, is_secret_name};
use serde_json::{Map, Value};

use crate::Studio;
use crate::providers::{Provider, Route};
use crate::settings::{Overrides, SpeechProvider};

/// What a reply's tags chose, as far as the config lets them.
#[derive(Default)]
pub struct Choices {
    provider: Option<String>,
    options: Map<String, Value>,
}

impl Overrides {
    pub fn allows_text(&self) -> bool {
        self.enabled != Some(false) && self.allow_text != Some(false)
    }
}

impl Choices {
    /// Only the names below pass, so a tag can never move the server or add to the request.
    pub fn read(settings: &[(String, String)], rules: &Overrides) -> Self {
        let mut choices = Self::default();
        for (name, text) in settings.iter().filter(|_| rules.enabled != Some(false)) {
            let (number, word) = (text.parse().ok().map(Value::Number), Some(Value::from(text.as_str())));
            let (name, value, allowed) = match usual_name(name).to_lowercase().replace('_', "").as_str() {
                "provider" if rules.allow_provider == Some(true) => {
                    choices.provider = Some(text.clone());
                    continue;
                }
                "voice" => ("voice", word, rules.allow_voice),
                "model" => ("model", word, rules.allow_model_id),
                "speed" => ("speed", number, rules.allow_voice_settings),
                "stability" => ("stability", number, rules.allow_voice_settings),
                "similarityboost" => ("similarityBoost", number, rules.allow_voice_settings),
                "style" => ("style", number, rules.allow_voice_settings),
                "usespeakerboost" => {
                    ("useSpeakerBoost", text.parse().ok().map(Value::Bool), rules.allow_voice_settings)
                }
                "applytextnormalization" => ("applyTextNormalization", word, rules.allow_normalization),
                "languagecode" => ("languageCode", word, rules.allow_normalization),
                "seed" => ("seed", number, rules.allow_seed),
                _ => continue,
            };
            choices.options.extend(value.filter(|_| allowed != Some(false)).map(|value| (name.into(), value)));
        }
        choices
    }
}

/// The voice and the model have several spellings.
fn usual_name(name: &str) -> &str {
    match name.to_lowercase().replace('_', "").as_str() {
        "voiceid" | "voicename" | "speakervoice" | "speakervoiceid" => "voice",
        "modelid" => "model",
        _ => name,
    }
}

impl Studio {
    /// The provider to try first, if anything names one.
    pub(super) fn chosen_provider(&self, caller: &Caller) -> Option<String> {
        let own = self.settings.agents.get(&caller.agent).and_then(|own| own.provider.clone());
        self.preferences().provider.or(own).or_else(|| self.settings.tts.provider.clone())
    }

    /// A provider that needs no key does not by itself put a tool in every request.
    pub(crate) fn why_no_speech(&self, caller: &Caller) -> Option<String> {
        let is_wanted = self.config.get("tts").is_some() || self.chosen_provider(caller).is_some();
        if is_wanted || self.providers_of(MediaTask::Speech).any(|provider| self.is_set_up(provider, None)) {
            return self.routes_to_speak(caller, Choices::default()).err();
        }
        Some(self.how_to_set_up(MediaTask::Speech, "tts.provider"))
    }

    /// The chosen provider, then the others that are set up. One that needs no key is sent the words only if the
    /// config mentions it or there is no other, so that the failure of a local server gives them to nobody else.
    pub(super) fn routes_to_speak(&self, caller: &Caller, choices: Choices) -> Result<Vec<Route>, String> {
        let task = MediaTask::Speech;
        let is_ready = |provider: &&Provider| match (self.entry_of(provider.spec()), &provider.spec().key) {
            (Some(_), None) => true,
            (entry, _) => self.is_set_up(provider, entry.as_ref()),
        };
        let mut names: Vec<String> = self.chosen_provider(caller).into_iter().collect();
        names.extend(self.providers_of(task).filter(is_ready).map(|provider| provider.spec().id.clone()));
        if names.is_empty() {
            names.extend(self.providers_of(task).filter(|it| it.spec().key.is_none()).map(|it| it.spec().id.clone()));
        }
        let mut routes: Vec<Route> = Vec::new();
        for route in names.iter().filter_map(|name| self.route_to(name)) {
            if routes.iter().all(|earlier| earlier.provider != route.provider) {
                routes.push(route);
            }
        }
        let wanted = choices.provider.and_then(|name| self.provider(task, &name));
        if let Some(at) = wanted.and_then(|it| routes.iter().position(|route| route.provider == it.spec().id)) {
            routes[..=at].rotate_right(1);
        }
        // One provider's voices and models mean nothing to the next.
        let first = routes.first_mut().ok_or_else(|| self.how_to_set_up(task, "tts.provider"))?;
        first.options.extend(choices.options);
        for route in &mut routes {
            route.model = route.options.remove("model").and_then(|model| model.as_str().map(String::from));
        }
        Ok(routes)
    }

    /// None if the config turns it off.
    fn route_to(&self, name: &str) -> Option<Route> {
        let spec = self.provider(MediaTask::Speech, name).map(|provider| provider.spec());
        let entry = spec.and_then(|spec| self.entry_of(spec));
        let own: SpeechProvider = entry.as_ref().and_then(|key| self.config.section(key).ok()).unwrap_or_default();
        let timeout_ms = own.timeout_ms.or(self.settings.tts.timeout_ms).map_or(30_000, |ms| ms.get().into());
        let shown = own.options.into_iter().filter(|(name, _)| name != "headers" && !is_secret_name(name));
        (own.enabled != Some(false)).then(|| Route {
            provider: spec.map_or(name, |spec| &spec.id).into(),
            model: None,
            entry,
            options: shown.map(|(name, value)| (usual_name(&name).into(), value)).collect(),
            timeout: Duration::from_millis(timeout_ms),
        })
    }

    fn entry_of(&self, spec: &MediaSpec) -> Option<Key> {
        let mut keys = spec.names().map(|name| Key::from("tts.providers").join(name));
        keys.find(|key| self.config.get(key).is_some_and(Value::is_object))
    }
}
