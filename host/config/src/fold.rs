//! Settings that have two spellings are folded into one, so that no reader needs to know both.

use serde_json::Value;

use crate::{Config, ConfigError, Key};

/// The object that holds both spellings, the other spelling, and the one that readers use.
const RENAMES: &[(&str, &str, &str)] = &[
    ("", "messages.tts", "tts"),
    ("", "agents.defaults.memorySearch", "memory.search"),
    ("agents.entries.*", "memorySearch", "memory.search"),
    ("tools.exec", "timeout", "timeoutSeconds"),
    ("tools.exec", "timeoutSec", "timeoutSeconds"),
    ("agents.entries.*.tools.exec", "timeout", "timeoutSeconds"),
    ("agents.entries.*.tools.exec", "timeoutSec", "timeoutSeconds"),
];

pub(crate) fn apply(config: &mut Config) -> Result<(), ConfigError> {
    fold_agent_list(config)?;
    for &(parent, other, usual) in RENAMES {
        for parent in Key::from(parent).expand(&config.root) {
            let (other, usual) = (parent.clone().extend(other), parent.extend(usual));
            if let Some(value) = other.take(&mut config.root) {
                move_to(config, other, usual, value)?;
            }
        }
    }
    Ok(())
}

fn fold_agent_list(config: &mut Config) -> Result<(), ConfigError> {
    let list = Key::from("agents.list");
    let agents = match list.take(&mut config.root) {
        None | Some(Value::Null) => return Ok(()),
        Some(Value::Array(agents)) => agents,
        Some(_) => return Err(config.error(list, "must be a list of agents")),
    };
    for (index, mut agent) in agents.into_iter().enumerate() {
        let written = list.clone().index(index);
        let Some(Value::String(id)) = Key::from("id").take(&mut agent) else {
            return Err(config.error(written, "needs an `id`"));
        };
        move_to(config, written, Key::from("agents.entries").join(&id), agent)?;
    }
    Ok(())
}

fn move_to(config: &mut Config, written: Key, folded: Key, value: Value) -> Result<(), ConfigError> {
    if folded.get(&config.root).is_some() || folded.put(&mut config.root, value).is_none() {
        return Err(
            config.error(written, format!("sets the same thing as {}; keep one of them", config.as_written(&folded)))
        );
    }
    config.spellings.push((folded, written));
    Ok(())
}

/// The key that readers know `key` by, if the file spells it another way.
pub(crate) fn folded(config: &Config, key: &Key) -> Key {
    config.spellings.iter().fold(key.clone(), |key, (folded, written)| match key.strip_prefix(written) {
        Some(rest) => folded.clone().extend(&rest),
        None => key,
    })
}
