//! A server that a bundle brings. Its author is a stranger, so it gets the sandbox, and none of the user's variables.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use openclaw_config::{Config, Key};
use openclaw_exec::Allowance;
use serde_json::{Value, json};

use super::settings::Entry;
use super::spec::{Place, Spec, Unusable, as_texts, follow_references};

/// One server of a bundle, which the user has consented to.
pub struct Bundle {
    pub plugin: String,
    pub name: String,
    /// The bundle's own folder, which it may read.
    pub root: PathBuf,
    /// The one folder that it may write.
    pub data: PathBuf,
    /// As the bundle has it.
    pub entry: Value,
    pub network: bool,
}

impl Bundle {
    pub(super) fn spec(&self, config: &Config) -> Result<Spec, Unusable> {
        let key = Key::from("plugins.entries").join(&self.plugin).join("env");
        config.require_variables(&key)?;
        let mut given: BTreeMap<String, Value> = config.section(&key)?;
        follow_references(config, &key, &mut given)?;
        let mut variables = as_texts(given);
        let folders = [("PLUGIN_ROOT", &self.root), ("PLUGIN_DATA", &self.data)];
        variables.extend(folders.map(|(name, path)| (name.into(), path.to_string_lossy().into())));

        let mut written = self.entry.clone();
        expand_all(&mut written, &variables).map_err(|name| {
            format!("it needs {name}, and a bundle gets none of your variables; set it at {}", key.clone().join(&name))
        })?;
        // An update puts another folder in the same place.
        let folder = self.root.metadata().map(|folder| (folder.ino(), folder.mtime(), folder.mtime_nsec())).ok();
        let source = json!([written, variables, self.network, folder]);
        let entry: Entry = serde_json::from_value(written)?;
        entry.require_enabled()?;

        let cwd = entry.folder().map_or(self.root.clone(), |folder| self.root.join(folder));
        let mut spec =
            Spec { plugin: Some(self.plugin.clone()), ..Spec::new(config, &self.name, entry, cwd, &source)? };
        if let Place::Local(program) = &mut spec.place {
            if let Some(own) = program.argv[0].strip_prefix("./") {
                program.argv[0] = self.root.join(own).to_string_lossy().into();
            }
            program.env.extend(variables);
            program.sandbox =
                Some(Allowance { readable: self.root.clone(), writable: self.data.clone(), network: self.network });
        }
        Ok(spec)
    }
}

/// The error is the name of a variable that has no value.
fn expand_all(value: &mut Value, variables: &BTreeMap<String, String>) -> Result<(), String> {
    match value {
        Value::String(text) => expand(text, variables).map(|expanded| *text = expanded),
        Value::Array(items) => items.iter_mut().try_for_each(|item| expand_all(item, variables)),
        Value::Object(fields) => fields.values_mut().try_for_each(|field| expand_all(field, variables)),
        _ => Ok(()),
    }
}

/// Replaces each `${NAME}` and `${NAME:-default}`, once.
fn expand(text: &str, variables: &BTreeMap<String, String>) -> Result<String, String> {
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, (inside, after))) = rest.split_once("${").and_then(|(a, b)| Some((a, b.split_once('}')?))) {
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        // Each format of bundle puts its maker's name before these two.
        let name = ["PLUGIN_ROOT", "PLUGIN_DATA"].into_iter().find(|own| name.ends_with(own)).unwrap_or(name);
        done.extend([before, variables.get(name).map(String::as_str).or(default).ok_or(name)?]);
        rest = after;
    }
    Ok(done + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_given_variables_and_defaults_are_expanded_and_only_once() {
        let variables = BTreeMap::from([("PLUGIN_ROOT".into(), "/b".into()), ("A".into(), "${A}".into())]);
        assert_eq!(expand("${ANY_PLUGIN_ROOT}/x ${A} ${B:-b} ${", &variables).as_deref(), Ok("/b/x ${A} b ${"));
        assert_eq!(expand("${HOME}", &variables), Err("HOME".into()));
    }
}
