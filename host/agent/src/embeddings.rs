//! Makes vectors for the memory plugin, which never learns the server or its key.

use std::time::Duration;

use openclaw_api::{Call, ModelRef, ModelServer};
use openclaw_config::ConfigError;
use serde_json::{Value, json};

use crate::Dispatcher;
use crate::slots::{Remote, SearchSettings};

/// A search waits for this, and can do without it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);

impl Dispatcher {
    /// What `memory-search.settings` answers. `wit/memory.wit` is the reference.
    pub(crate) fn search_settings(&self, agent: &str) -> Value {
        let Some(settings) = self.parts.slots.searches.get(agent) else { return json!({}) };
        json!({
            "enabled": settings.enabled,
            "maxResults": settings.query.max_results,
            "minScore": settings.query.min_score,
            "vectors": settings.vector_space(),
            "today": self.now().date().to_string(),
        })
    }

    pub(crate) async fn make_vectors(&self, call: &Call, mut texts: Vec<String>) -> Result<Vec<Vec<f32>>, String> {
        let settings = self.parts.slots.searches.get(&call.caller.agent).filter(|it| it.vector_space().is_some());
        let settings = settings.ok_or("memory.search.provider is not set")?;
        let (api, server) = self.embedding_server(settings)?;
        let mut embedders = self.parts.slots.embedders.iter();
        let embedder = embedders.find(|it| api.as_ref().map_or(it.spec().default, |api| *api == it.spec().api));
        let embedder = embedder.ok_or_else(|| {
            let api = api.as_deref().unwrap_or("this server");
            format!("no plugin that is on makes vectors with {api}; see `openclaw plugins list`")
        })?;
        texts.iter_mut().for_each(|text| self.redactor().in_place(text));
        let vectors = embedder.embed(call, &server, settings.model.as_deref(), texts).await;
        vectors.map_err(|problem| self.clean(problem))
    }

    /// The server, and its API if it is a model provider's.
    fn embedding_server(&self, settings: &SearchSettings) -> Result<(Option<String>, ModelServer), String> {
        if let Some(remote @ Remote { base_url: Some(url), .. }) = &settings.remote {
            return Ok((None, self.remote_server(remote, url).map_err(|error| error.to_string())?));
        }
        let provider = settings.provider.as_deref().unwrap_or_default().to_lowercase();
        let name = ModelRef { provider, model: settings.model.clone().unwrap_or_else(|| "embeddings".into()) };
        let model = self.model(name).map_err(|error| error.to_string())?;
        let mut server = ModelServer { idle_timeout: IDLE_TIMEOUT, ..model.server };
        if let Some(remote) = &settings.remote {
            self.add_keys(&mut server, remote).map_err(|error| error.to_string())?;
        }
        Ok((Some(model.provider.spec().api.clone()), server))
    }

    fn remote_server(&self, remote: &Remote, url: &str) -> Result<ModelServer, ConfigError> {
        let base_url = self.base_url(&remote.key, url)?;
        let mut server =
            ModelServer { base_url, key: None, headers: Vec::new(), configured: true, idle_timeout: IDLE_TIMEOUT };
        self.add_keys(&mut server, remote)?;
        Ok(server)
    }

    fn add_keys(&self, server: &mut ModelServer, remote: &Remote) -> Result<(), ConfigError> {
        if remote.api_key.is_some() {
            server.key = self.config().secret(remote.key.clone().join("apiKey"))?;
        }
        server.headers.extend(self.headers(&remote.key, remote.headers.keys())?);
        Ok(())
    }
}

impl SearchSettings {
    /// Names the model, if there is one. Vectors from two models cannot be compared.
    fn vector_space(&self) -> Option<String> {
        let is_remote = self.remote.as_ref().is_some_and(|remote| remote.base_url.is_some());
        let provider = self.provider.as_deref().filter(|name| *name != "auto").or(is_remote.then_some("remote"))?;
        (provider != "none").then(|| format!("{provider}/{}", self.model.as_deref().unwrap_or_default()))
    }
}
