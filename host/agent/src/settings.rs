//! The agent loop's part of `agents`, and all of `models`.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU32;
use std::time::Duration;

use openclaw_config::{Config, ConfigError, Schema, SecretInput};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

pub fn describe(schema: &mut Schema) {
    schema.add::<Defaults>(&["agents.defaults"]);
    schema.add::<AgentEntry>(&["agents.entries.*"]);
    schema.add::<ModelsSection>(&["models"]);
}

pub struct Settings {
    pub(crate) defaults: Defaults,
    pub(crate) agents: HashMap<String, AgentEntry>,
    /// In the order of the file.
    pub(crate) providers: Vec<(String, ProviderEntry)>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Defaults {
    pub model: Option<ModelChoice>,
    /// Settings for each model, by `provider/model`.
    pub models: BTreeMap<String, ModelOptions>,
    /// How long one turn may take, not counting waits for approval. 0 means no limit. The default is 48 hours.
    timeout_seconds: Option<u32>,
    /// How many times one turn may ask the model. The default is 200.
    #[schemars(extend("x-own" = true))]
    max_steps: Option<NonZeroU32>,
    /// How much of each workspace file goes into the system prompt. The default is 20,000.
    bootstrap_max_chars: Option<u32>,
    /// The time zone in which the agent is told the date, such as `Asia/Shanghai`.
    pub user_timezone: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AgentEntry {
    /// What the agent is told that it is called.
    pub name: Option<String>,
    pub model: Option<ModelChoice>,
}

/// `provider/model`, or an alias from `agents.defaults.models`.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected \"provider/model\", or { primary: \"provider/model\" }")]
pub enum ModelChoice {
    Name(String),
    Detailed { primary: Option<String> },
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ModelOptions {
    pub alias: Option<String>,
    /// Passed to the provider: `temperature`, `topP`, `maxTokens`, `extra_body` and the like.
    pub params: Map<String, Value>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ModelsSection {
    providers: BTreeMap<String, ProviderEntry>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ProviderEntry {
    /// The wire format, which picks the provider plugin.
    pub api: Option<String>,
    pub base_url: Option<String>,
    pub api_key: Option<SecretInput>,
    /// Added to each request by the host. The provider plugin never sees them.
    pub headers: BTreeMap<String, SecretInput>,
    /// How long the server may say nothing. The default is 300.
    pub timeout_seconds: Option<NonZeroU32>,
    pub models: Vec<ModelEntry>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ModelEntry {
    pub id: String,
    pub api: Option<String>,
    pub context_window: Option<u32>,
    /// The longest reply to ask for.
    pub max_tokens: Option<u32>,
    /// Images are sent only if this has `image`.
    #[serde(default)]
    pub input: Vec<String>,
    /// How the server departs from its API, such as `supportsTools: false`.
    #[serde(default)]
    pub compat: Map<String, Value>,
}

impl Settings {
    pub fn load(config: &Config) -> Result<Self, ConfigError> {
        let mut by_name = config.section::<ModelsSection>("models")?.providers;
        let names = config.get("models.providers").and_then(Value::as_object).into_iter().flat_map(Map::keys);
        let providers = names.filter_map(|name| by_name.remove_entry(name)).collect();
        Ok(Self { defaults: config.section("agents.defaults")?, agents: config.section("agents.entries")?, providers })
    }

    /// The model that the config names for an agent.
    pub fn model_name(&self, agent: &str) -> Option<&str> {
        let own = self.agents.get(agent).and_then(|agent| agent.model.as_ref());
        own.into_iter().chain(&self.defaults.model).find_map(|choice| match choice {
            ModelChoice::Name(name) => Some(name.as_str()),
            ModelChoice::Detailed { primary } => primary.as_deref(),
        })
    }
}

impl Defaults {
    pub fn timeout(&self) -> Option<Duration> {
        Some(Duration::from_secs(self.timeout_seconds.unwrap_or(48 * 60 * 60).into())).filter(|limit| !limit.is_zero())
    }

    pub fn max_steps(&self) -> u32 {
        self.max_steps.map_or(200, NonZeroU32::get)
    }

    pub fn workspace_file_chars(&self) -> usize {
        self.bootstrap_max_chars.unwrap_or(20_000) as usize
    }
}
