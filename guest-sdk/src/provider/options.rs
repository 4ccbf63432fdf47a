//! The settings of a request, apart from its conversation.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Field, Request};

/// How hard a model thinks before it answers. `Adaptive` leaves the amount to the model.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Thinking {
    Off,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Adaptive,
}

impl Thinking {
    pub fn name(self) -> &'static str {
        ["off", "minimal", "low", "medium", "high", "xhigh", "adaptive"][self as usize]
    }

    /// For the models that take a number of tokens.
    pub fn budget(self) -> u32 {
        match self {
            Self::Off => 0,
            Self::Minimal => 1024,
            Self::Low => 2048,
            Self::Medium | Self::Adaptive => 8192,
            Self::High => 16_384,
            Self::Xhigh => 24_576,
        }
    }

    /// For the models that take only low, high and max.
    pub fn low_high_or_max(self) -> &'static str {
        match self {
            Self::Off | Self::Minimal | Self::Low => "low",
            Self::Medium | Self::High | Self::Adaptive => "high",
            Self::Xhigh => "max",
        }
    }

    /// For the models that take only low, medium and high.
    pub fn one_of_three(self) -> &'static str {
        match self {
            Self::Off | Self::Minimal | Self::Low => "low",
            Self::Medium | Self::Adaptive => "medium",
            Self::High | Self::Xhigh => "high",
        }
    }
}

/// How long the server is asked to keep the prompt: the model's `params.cacheRetention`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Caching {
    None,
    Short,
    Long,
}

/// Fields of a body, to be flattened into it.
#[derive(Debug, Default, Serialize)]
pub struct Options(Map<String, Value>);

impl Options {
    /// Null, and so `None`, sets nothing.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.extend(Some(value.into()).filter(|value| !value.is_null()).map(|value| (name.into(), value)));
    }

    /// Copies the model's `params`, each from our name for it to the API's.
    pub fn copy(&mut self, request: &Request, names: &[(&str, &str)]) {
        names.iter().for_each(|(ours, theirs)| self.set(theirs, request.params[ours].clone()));
    }

    /// Lays the model's `params.extra_body` over everything else.
    pub fn with_extra_body(mut self, request: &Request) -> Self {
        self.0.extend(request.params["extra_body"].as_object().cloned().unwrap_or_default());
        self
    }
}

impl From<Options> for Value {
    fn from(options: Options) -> Self {
        options.0.into()
    }
}

impl Request {
    pub fn caching(&self) -> Caching {
        match self.params["cacheRetention"].text() {
            "none" => Caching::None,
            "long" => Caching::Long,
            _ => Caching::Short,
        }
    }

    /// Returns whether there was any.
    pub(super) fn forget_sampling(&mut self) -> bool {
        let Some(params) = self.params.as_object_mut() else { return false };
        params.remove("temperature").is_some() | params.remove("topP").is_some()
    }

    /// The version in the name of a model of this family: `(4, 5)` in `claude-opus-4-5-20251101`.
    pub fn version(&self, family: &str) -> Option<(u32, u32)> {
        let words = self.model.split(['/', '-', '.', ':', '@']).skip_while(|word| *word != family);
        let words = words.skip_while(|word| !word.starts_with(|c: char| c.is_ascii_digit()));
        let mut numbers = words.map(|word| word.parse().ok().filter(|number| *number < 100));
        Some((numbers.next()??, numbers.next().flatten().unwrap_or(0)))
    }

    /// The reasoning effort for either of OpenAI's APIs, where each generation of model takes its own few.
    pub fn effort(&self) -> Option<&str> {
        let level = self.thinking.filter(|_| self.compat["supportsReasoningEffort"] != false)?;
        let listed = |effort: &str| self.compat["supportedReasoningEfforts"].items().iter().any(|it| it == effort);
        let version = self.version("gpt").unwrap_or_default();
        self.compat["reasoningEffortMap"][level.name()].as_str().or(match level {
            Thinking::Adaptive => None,
            Thinking::Off if version >= (5, 1) || listed("none") => Some("none"),
            Thinking::Off | Thinking::Minimal if version == (5, 0) || listed("minimal") => Some("minimal"),
            Thinking::Xhigh if version >= (5, 2) || listed("xhigh") => Some("xhigh"),
            _ => Some(level.one_of_three()),
        })
    }

    /// The fields for caching and speed that both of OpenAI's APIs have, and that many of their copies refuse.
    pub fn openai_options(&self) -> Options {
        let mut options = Options::default();
        let takes_key = self.compat["supportsPromptCacheKey"].as_bool().unwrap_or(self.is_openai());
        if takes_key && self.caching() != Caching::None {
            options.set("prompt_cache_key", self.cache_key.as_str());
        }
        if takes_key && self.caching() == Caching::Long {
            match self.version("gpt") {
                Some(version) if version >= (5, 6) => {
                    let ttl = if self.api == "openai-responses" { "12h" } else { "30m" };
                    options.set("prompt_cache_options", serde_json::json!({"ttl": ttl}))
                }
                Some(version) if version >= (4, 1) => options.set("prompt_cache_retention", "24h"),
                _ => {}
            }
        }
        options.set("service_tier", (self.fast && self.version("gpt").is_some()).then_some("priority"));
        options
    }

    pub fn is_openai(&self) -> bool {
        self.base_url.starts_with("https://api.openai.com/")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_past_names_and_not_from_dates_or_sizes() {
        for (model, family, version) in [
            ("claude-opus-4-5-20251101", "claude", Some((4, 5))),
            ("claude-sonnet-4-20250514", "claude", Some((4, 0))),
            ("claude-3-7-sonnet", "claude", Some((3, 7))),
            ("openai/gpt-5.6-sol", "gpt", Some((5, 6))),
            ("gpt-5-2025-08-07", "gpt", Some((5, 0))),
            ("gpt-4o-2024-08-06", "gpt", None),
            ("gpt-oss-120b", "gpt", None),
            ("gemini-2.5-pro", "claude", None),
        ] {
            assert_eq!(Request { model: model.into(), ..Request::default() }.version(family), version, "{model}");
        }
    }
}
