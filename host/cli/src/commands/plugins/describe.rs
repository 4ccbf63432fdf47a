//! Plugins as JSON, for `--json` and for the gateway's clients.

use openclaw_api::Capability;
use openclaw_registry::{Catalog, Entry, Loadable};
use serde::Serialize;
use serde_json::{Value, json};

pub fn catalog(catalog: &Catalog) -> Value {
    let passed_over = catalog.entries.iter().flat_map(|entry| {
        entry
            .passed_over
            .iter()
            .map(|(source, reason)| json!({"level": "warn", "pluginId": entry.id, "source": source, "message": reason}))
    });
    json!({"plugins": Value::from_iter(catalog.entries.iter().map(entry)), "diagnostics": Value::from_iter(passed_over)})
}

pub fn entry(entry: &Entry) -> Value {
    let mut described = json!({
        "id": entry.id,
        "enabled": entry.is_enabled(),
        "status": status(entry),
        "reason": entry.reason(),
        "origin": entry.origin,
        "source": entry.location,
    });
    if let Ok(Loadable { candidate, grants, warnings, .. }) = &entry.plugin {
        let manifest = &candidate.manifest;
        let more = [
            ("name", json!(manifest.name.as_ref().unwrap_or(&manifest.id))),
            ("version", json!(manifest.version)),
            ("description", json!(manifest.description)),
            ("digest", json!(candidate.digest)),
            ("trust", json!(grants.trust)),
            ("toolNames", manifest.tools.iter().map(|tool| tool.name.as_str()).collect()),
            ("hookNames", manifest.hooks.iter().map(|hook| hook.event.to_string()).collect()),
            ("providerIds", manifest.providers.iter().map(|provider| provider.api.as_str()).collect()),
            ("cliCommands", manifest.cli.iter().map(|command| command.name.as_str()).collect()),
            ("gatewayMethods", manifest.methods.iter().map(|name| format!("{}.{name}", manifest.id)).collect()),
            ("services", json!(manifest.services)),
            ("granted", grants.granted.iter().map(Capability::to_string).collect()),
            ("pending", grants.pending.iter().map(Capability::to_string).collect()),
            ("warnings", json!(warnings)),
        ];
        more.into_iter().for_each(|(name, value)| described[name] = value);
    }
    described
}

pub fn status(entry: &Entry) -> &'static str {
    match entry.problem() {
        Some(_) => "error",
        None if entry.is_enabled() => "loaded",
        None => "disabled",
    }
}

/// The name that a plain enum has in JSON.
pub fn word(value: &impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().into()
}
