//! From a model's name to the plugin, server and key that serve it. Which providers exist is data in manifests.

use std::sync::Arc;
use std::time::Duration;

use openclaw_api::{ModelRef, ModelServer, Preset, Provider, Thinking};
use openclaw_config::{ConfigError, Key};
use serde_json::Value;

use crate::settings::ProviderEntry;
use crate::{Dispatcher, TurnError};

pub struct Model {
    pub name: ModelRef,
    pub provider: Arc<dyn Provider>,
    pub server: ModelServer,
    pub max_tokens: Option<u32>,
    pub context_window: u32,
    pub thinking: Option<Thinking>,
    pub fast: bool,
    pub sees_images: bool,
    pub compat: Value,
    pub params: Value,
}

/// A model that the config names, or that a key in the environment makes usable.
pub struct KnownModel {
    pub name: ModelRef,
    pub alias: Option<String>,
    pub usable: bool,
}

impl Dispatcher {
    /// In a stable order.
    pub fn known_models(&self) -> Vec<KnownModel> {
        let options = &self.parts.settings.defaults.models;
        let default = self.model_of(self.config().default_agent()).ok();
        let others = options.keys().filter_map(|name| name.parse().ok()).filter(|name| Some(name) != default.as_ref());
        let known = |name: ModelRef| KnownModel {
            alias: options.get(&name.to_string()).and_then(|options| options.alias.clone()),
            usable: self.model(name.clone()).is_ok(),
            name,
        };
        default.clone().into_iter().chain(others).map(known).collect()
    }

    /// The model that the config names for an agent, else the first configured one, else the first with a key.
    pub fn model_of(&self, agent: &str) -> Result<ModelRef, TurnError> {
        if let Some(name) = self.parts.settings.model_name(agent) {
            return self.parse_model(name);
        }
        let configured =
            self.parts.settings.providers.iter().find_map(|(name, entry)| Some((name, &entry.models.first()?.id)));
        let has_key = |preset: &&Preset| {
            preset.env.iter().any(|name| self.config().env().get(name).is_some())
                || self.provider_entry(&preset.id).is_some()
        };
        let keyed =
            || self.presets().map(|(_, preset)| preset).find(has_key).map(|preset| (&preset.id, &preset.default_model));
        let (provider, model) =
            configured.or_else(keyed).ok_or_else(|| TurnError::NoModel(self.how_to_set_a_model()))?;
        Ok(ModelRef { provider: provider.to_lowercase(), model: model.clone() })
    }

    /// Reads `provider/model`, an alias, or the bare id of a configured model.
    pub fn parse_model(&self, name: &str) -> Result<ModelRef, TurnError> {
        let mut options = self.parts.settings.defaults.models.iter();
        let aliased =
            options.find(|(_, options)| options.alias.as_ref().is_some_and(|alias| alias.eq_ignore_ascii_case(name)));
        aliased.map_or(name, |(full, _)| full).parse().or_else(|problem| {
            let mut providers = self.parts.settings.providers.iter();
            let owner = providers.find(|(_, entry)| entry.models.iter().any(|model| model.id == name));
            owner
                .map(|(provider, _)| ModelRef { provider: provider.to_lowercase(), model: name.into() })
                .ok_or(TurnError::NoModel(problem))
        })
    }

    /// Whether a turn could start, and if not, what to do.
    pub fn check_model(&self, agent: &str) -> Result<ModelRef, TurnError> {
        Ok(self.model(self.model_of(agent)?)?.name)
    }

    /// The wire format that a model is reached by.
    pub fn api_of(&self, name: ModelRef) -> Option<String> {
        Some(self.model(name).ok()?.provider.spec().api.clone())
    }

    pub(crate) fn model(&self, name: ModelRef) -> Result<Model, TurnError> {
        let preset = self.presets().find(|(_, preset)| preset.id == name.provider);
        let no_entry = ProviderEntry::default();
        let (key, entry) = self
            .provider_entry(&name.provider)
            .map_or((name.provider.as_str(), &no_entry), |(key, entry)| (key, entry));
        let key = Key::from("models.providers").join(key);
        let listed = entry.models.iter().find(|model| model.id == name.model);

        let api = listed.and_then(|model| model.api.as_deref()).or(entry.api.as_deref());
        let provider = match (api, preset) {
            (None, Some((provider, _))) => Some(provider),
            _ => self.parts.providers.iter().find(|it| api.map_or(it.spec().default, |api| api == it.spec().api)),
        };
        let server = self.server(&name, &key, entry, preset.map(|(_, preset)| preset))?;
        let provider = provider.cloned().ok_or_else(|| {
            let api = api.unwrap_or("its default API");
            TurnError::NoModel(format!(
                "{name} needs a provider plugin for {api}, and none is on; see `openclaw plugins list`"
            ))
        })?;

        let options = self.parts.settings.defaults.models.get(&name.to_string());
        let params = Value::from(options.map(|options| options.params.clone()).unwrap_or_default());
        let max_tokens = params["maxTokens"].as_u64().and_then(|limit| limit.try_into().ok());
        Ok(Model {
            max_tokens: max_tokens.or(listed.and_then(|model| model.max_tokens)),
            context_window: listed.and_then(|model| model.context_window).unwrap_or(128_000),
            thinking: None,
            fast: false,
            sees_images: listed.map_or(preset.is_some(), |model| model.input.iter().any(|kind| kind == "image")),
            compat: listed.map(|model| model.compat.clone()).unwrap_or_default().into(),
            name,
            provider,
            server,
            params,
        })
    }

    fn server(
        &self,
        name: &ModelRef,
        key: &Key,
        entry: &ProviderEntry,
        preset: Option<&Preset>,
    ) -> Result<ModelServer, TurnError> {
        let (config, url_key) = (self.config(), key.clone().join("baseUrl"));
        config.require_variables(&url_key)?;
        let base_url = match (&entry.base_url, preset) {
            (Some(url), _) => url.trim().parse().ok().filter(|url: &url::Url| url.scheme().starts_with("http")),
            (None, Some(preset)) => Some(preset.base_url.clone()),
            (None, None) => {
                return Err(TurnError::NoModel(format!(
                    "nothing serves {name}, since {url_key} is not set. {}",
                    self.ways_to_a_model()
                )));
            }
        };
        let base_url =
            base_url.ok_or_else(|| config.error(url_key, "must be a URL such as http://127.0.0.1:8080/v1"))?;

        let written = if entry.api_key.is_some() { config.secret(key.clone().join("apiKey"))? } else { None };
        let api_key = written.or_else(|| config.env_secret(preset?.env.as_ref()?));
        if let Some(Preset { env: Some(env), .. }) = preset.filter(|_| api_key.is_none() && entry.base_url.is_none()) {
            return Err(TurnError::NoModel(format!(
                "{name} needs a key: set {env} in the environment, or {key}.apiKey"
            )));
        }
        let header = |name: &String| {
            Ok(config.secret(key.clone().join("headers").join(name))?.map(|value| (name.clone(), value)))
        };
        let headers =
            entry.headers.keys().filter_map(|name| header(name).transpose()).collect::<Result<_, ConfigError>>()?;
        let idle_timeout = Duration::from_secs(entry.timeout_seconds.map_or(300, |limit| limit.get().into()));
        Ok(ModelServer { base_url, key: api_key, headers, configured: entry.base_url.is_some(), idle_timeout })
    }

    /// Reads every model key once, so that the redactor knows it before any request is made.
    pub(crate) fn read_model_keys(&self) {
        for (name, entry) in &self.parts.settings.providers {
            let key = Key::from("models.providers").join(name);
            let headers = entry.headers.keys().map(|header| key.clone().join("headers").join(header));
            headers.chain([key.clone().join("apiKey")]).for_each(|key| drop(self.config().secret(key)));
        }
    }

    fn provider_entry(&self, provider: &str) -> Option<&(String, ProviderEntry)> {
        self.parts.settings.providers.iter().find(|(name, _)| name.eq_ignore_ascii_case(provider))
    }

    fn presets(&self) -> impl Iterator<Item = (&Arc<dyn Provider>, &Preset)> {
        self.parts
            .providers
            .iter()
            .flat_map(|provider| provider.spec().presets.iter().map(move |preset| (provider, preset)))
    }

    fn how_to_set_a_model(&self) -> String {
        format!("no model is set up. {}", self.ways_to_a_model())
    }

    fn ways_to_a_model(&self) -> String {
        let variables: Vec<&str> = self.presets().filter_map(|(_, preset)| preset.env.as_deref()).collect();
        let dotenv = self.config().paths().state().join(".env");
        let hosted = match variables.as_slice() {
            [] => "No provider plugin is on; see `openclaw plugins list`.".into(),
            names => {
                format!("Put one of these keys in the environment, or in {}:\n  {}", dotenv.display(), names.join(", "))
            }
        };
        format!(
            "{hosted}\nOr use a local model server:\n  \
             openclaw config set models.providers.local.baseUrl http://127.0.0.1:8080/v1\n  \
             openclaw config set agents.defaults.model local/MODEL_NAME"
        )
    }
}
