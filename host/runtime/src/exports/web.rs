//! A plugin's search engines and page readers.

use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use openclaw_api::{Call, Capability, PageText, PluginSetup, SearchHit, SearchOutcome, ToolError, WebService, WebSpec};
use serde_json::Value;

use crate::bindings::guest::web_reader::{Page, Request};
use crate::bindings::guest::web_search::{Findings, Hit, Outcome};
use crate::instance::Terms;
use crate::plugin::{Guest, Plugin};

struct PluginService {
    plugin: Plugin,
    spec: WebSpec,
    grant: Capability,
}

impl Plugin {
    /// Only those that were granted.
    pub fn search_engines(&self) -> Vec<Arc<dyn WebService>> {
        self.web_services(&self.setup().manifest.search_engines)
    }

    /// Only those that were granted.
    pub fn page_readers(&self) -> Vec<Arc<dyn WebService>> {
        self.web_services(&self.setup().manifest.page_readers)
    }

    fn web_services(&self, specs: &[WebSpec]) -> Vec<Arc<dyn WebService>> {
        let granted = specs.iter().filter_map(|spec| {
            let grant = Capability::Web(spec.id.clone());
            self.has(&grant).then(|| Arc::new(PluginService { plugin: self.clone(), spec: spec.clone(), grant }) as _)
        });
        granted.collect()
    }
}

#[async_trait]
impl WebService for PluginService {
    fn spec(&self) -> &WebSpec {
        &self.spec
    }

    fn setup(&self) -> &PluginSetup {
        self.plugin.setup()
    }

    async fn search(&self, call: &Call, request: &Value) -> Result<SearchOutcome, ToolError> {
        let (started, engine, request) = (Instant::now(), self.spec.id.clone(), request.to_string());
        let search = |Guest { mut store, instance, exports }| async move {
            exports.web_search.get()?.load(&mut store, &instance)?.call_search(&mut store, &engine, &request).await
        };
        let result = self.plugin.ask(call, Terms::default(), search).await;
        self.plugin.audit_entry(&format!("search {}", self.spec.id), Some(&self.grant), started, &result);
        let from_guest = |Hit { url, title, snippet, published }| SearchHit { url, title, snippet, published };
        Ok(match result? {
            Outcome::Found(Findings { answer, hits }) => {
                SearchOutcome::Found { answer, hits: hits.into_iter().map(from_guest).collect() }
            }
            Outcome::OverQuota(message) => SearchOutcome::OverQuota(message),
        })
    }

    async fn read(&self, call: &Call, url: &str, markdown: bool, document: Vec<u8>) -> Result<PageText, ToolError> {
        let (started, request) =
            (Instant::now(), Request { reader: self.spec.id.clone(), url: url.into(), markdown, document });
        let read = |Guest { mut store, instance, exports }| async move {
            exports.web_reader.get()?.load(&mut store, &instance)?.call_read(&mut store, &request).await
        };
        let result = self.plugin.ask(call, Terms::default(), read).await;
        self.plugin.audit_entry(&format!("read {}", self.spec.id), Some(&self.grant), started, &result);
        result.map(|Page { title, text, warning }| PageText { title, text, warning })
    }
}
