//! Whether a plugin loads at all.

use openclaw_api::{Manifest, ProviderSpec};
use openclaw_config::Config;
use serde_json::Value;

use super::{Origin, PluginPolicy, same_id};
use crate::tools::{builtin, canonical_name};

#[derive(Debug, Clone, PartialEq)]
pub struct Activation {
    pub enabled: bool,
    pub reason: String,
}

impl PluginPolicy {
    pub fn activation(&self, config: &Config, manifest: &Manifest, origin: Origin) -> Activation {
        let (enabled, reason) = self.decide(config, manifest, origin);
        Activation { enabled, reason }
    }

    fn decide(&self, config: &Config, manifest: &Manifest, origin: Origin) -> (bool, String) {
        let (id, bundled) = (manifest.id.as_str(), origin == Origin::Bundled);
        let (switch, named) = (self.entry(id).and_then(|entry| entry.enabled), self.allows_by_name(id));
        let serves_models = bundled && manifest.providers.iter().any(|provider| is_in_use(config, provider));
        let slot = self.slot(manifest);

        if self.settings.deny.iter().any(|name| same_id(name, id) || name.trim() == "*") {
            return (false, "it is in plugins.deny".into());
        }
        if switch == Some(false) {
            return (false, format!("plugins.entries.{id}.enabled is false"));
        }
        if serves_models {
            return (true, "bundled, and it serves your models".into());
        }
        if self.settings.enabled == Some(false) {
            return (false, "plugins.enabled is false".into());
        }
        if let Some((slot, holder)) = slot.filter(|(_, holder)| !same_id(holder, id)) {
            return (false, format!("plugins.slots.{slot} is {holder}; set it to {id} to use this one"));
        }
        if origin == Origin::Workspace && switch.is_none() && !named {
            return (false, format!("workspace plugins are off until you run: openclaw plugins enable {id}"));
        }
        if let Some(channel) = manifest.channels.first().filter(|_| bundled) {
            let key = format!("channels.{}", channel.id);
            match config.get(key.as_str()) {
                Some(section) if section["enabled"] == false => return (false, format!("{key}.enabled is false")),
                Some(_) => return (true, format!("bundled, and the config has {key}")),
                None if switch.is_none() => return (false, format!("it is off until the config has {key}")),
                None => {}
            }
        }
        if bundled && switch.is_none() && manifest.enabled_by_default == Some(false) {
            return (false, format!("it is off until you run: openclaw plugins enable {id}"));
        }
        if self.settings.allow.is_empty() || named {
            let reason = match (switch, named) {
                (Some(_), _) => "enabled in the config",
                (None, true) => "it is in plugins.allow",
                (None, false) => "on by default",
            };
            return (true, reason.into());
        }
        let backs_a_tool = !manifest.search_engines.is_empty()
            || !manifest.page_readers.is_empty()
            || manifest.tools.iter().any(|tool| builtin(&canonical_name(&tool.name)) == Some(Some(id)));
        match slot {
            Some((slot, _)) if bundled => {
                (true, format!("not in plugins.allow, but bundled and holds the {slot} slot"))
            }
            _ if bundled && !manifest.embeddings.is_empty() && wants_vectors(config) => {
                (true, "not in plugins.allow, but bundled and makes the vectors for memory search".into())
            }
            _ if bundled && (backs_a_tool || !manifest.media.is_empty()) => {
                (true, "not in plugins.allow, but bundled and backs a built-in tool".into())
            }
            _ => (false, format!("plugins.allow does not name it; add {id} to that list")),
        }
    }
}

/// Whether the config or the environment points at a model that needs this provider.
fn is_in_use(config: &Config, provider: &ProviderSpec) -> bool {
    let mut configured = config.root()["models"]["providers"].as_object().into_iter().flatten();
    let is_preset = |name: &str| provider.presets.iter().any(|preset| same_id(name, &preset.id));
    configured.any(|(name, entry)| {
        entry["api"].as_str().map_or(provider.default || is_preset(name), |api| api == provider.api)
    }) || provider.presets.iter().flat_map(|preset| &preset.env).any(|name| config.env().get(name).is_some())
        || mentions(&config.root()["agents"], &|text| text.split_once('/').is_some_and(|(name, _)| is_preset(name)))
}

fn wants_vectors(config: &Config) -> bool {
    let agents = config.root()["agents"]["entries"].as_object().into_iter().flat_map(|agents| agents.values());
    let mut searches = agents.chain([config.root()]).map(|holder| &holder["memory"]["search"]);
    searches.any(|search| search["provider"].is_string() || search["remote"].is_object())
}

fn mentions(value: &Value, wanted: &impl Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => wanted(text),
        Value::Array(items) => items.iter().any(|item| mentions(item, wanted)),
        Value::Object(fields) => fields.iter().any(|(name, field)| wanted(name) || mentions(field, wanted)),
        _ => false,
    }
}
