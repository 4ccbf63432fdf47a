//! A plugin's hooks.

use std::sync::Arc;

use async_trait::async_trait;
use openclaw_api::{Call, Capability, Hook, HookSpec};
use serde_json::Value;

use crate::plugin::{Guest, Plugin};

struct PluginHook {
    plugin: Plugin,
    spec: HookSpec,
}

impl Plugin {
    /// Only those that were granted.
    pub fn hooks(&self) -> impl Iterator<Item = Arc<dyn Hook>> {
        let granted = self.setup().manifest.hooks.iter().filter(|spec| self.has(&Capability::Hook(spec.event)));
        granted.map(|spec| Arc::new(PluginHook { plugin: self.clone(), spec: spec.clone() }) as _)
    }
}

#[async_trait]
impl Hook for PluginHook {
    fn plugin(&self) -> &str {
        self.plugin.id()
    }

    fn spec(&self) -> &HookSpec {
        &self.spec
    }

    async fn fire(&self, call: &Call, payload: &Value) -> Result<Option<Value>, String> {
        let (event, payload, grant) =
            (self.spec.event.to_string(), payload.to_string(), Capability::Hook(self.spec.event));
        let entry = format!("hook {event}");
        let answer =
            self.plugin.enter(call, &entry, Some(&grant), |Guest { mut store, instance, exports }| async move {
                exports.hooks.get()?.load(&mut store, &instance)?.call_fire(&mut store, &event, &payload).await
            });
        let answer = answer.await.and_then(|json| json.map(|json| self.plugin.parse_answer(&json)).transpose());
        answer.map_err(|error| error.to_string())
    }
}

/// Stands in for a guard that the operator accepted and that cannot load, so that its absence blocks too.
pub struct BrokenGuard {
    pub plugin: String,
    pub spec: HookSpec,
    pub problem: String,
}

#[async_trait]
impl Hook for BrokenGuard {
    fn plugin(&self) -> &str {
        &self.plugin
    }

    fn spec(&self) -> &HookSpec {
        &self.spec
    }

    async fn fire(&self, _: &Call, _: &Value) -> Result<Option<Value>, String> {
        Err(format!("{}. Mend that, or run: openclaw plugins disable {}", self.problem, self.plugin))
    }
}
