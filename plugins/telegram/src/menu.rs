//! The bot's menu of commands.

use openclaw_sdk::channel::Command;
use openclaw_sdk::log;
use serde::{Deserialize, Serialize};

const MAX_ENTRIES: usize = 100;
const MAX_DESCRIPTION: usize = 256;
/// Telegram also refuses a menu whose text is too long as a whole. It does not say how long; this much is accepted.
const MAX_CHARACTERS: usize = 5000;

#[derive(Serialize, Deserialize)]
pub struct Entry {
    command: String,
    description: String,
}

/// The operator's own entries, and then as many of the gateway's as fit.
pub fn entries(custom: &[Entry], commands: &[Command]) -> Vec<Entry> {
    let mut menu: Vec<(String, &str)> = Vec::new();
    for entry in custom {
        let name = entry.command.trim().trim_start_matches('/').to_ascii_lowercase();
        let valid = (1..=32).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let taken = commands.iter().any(|it| it.name == name) || menu.iter().any(|(other, _)| *other == name);
        if valid && !taken {
            menu.push((name, &entry.description));
        } else {
            log::warn(&format!("customCommands: {name:?} is left out. It must be new, and 1 to 32 of a-z, 0-9 and _"));
        }
    }
    menu.extend(commands.iter().map(|command| (command.name.clone(), &*command.description)));
    if menu.len() > MAX_ENTRIES {
        log::warn(&format!("the menu holds {MAX_ENTRIES} of {} commands; the rest can be typed", menu.len()));
        menu.truncate(MAX_ENTRIES);
    }
    let share = MAX_CHARACTERS / menu.len().max(1);
    let entry = |(command, description): (String, &str)| {
        let description = Some(description.trim()).filter(|it| !it.is_empty()).unwrap_or(&command);
        let description = description.chars().take((share - command.len()).min(MAX_DESCRIPTION)).collect();
        Entry { command, description }
    };
    menu.into_iter().map(entry).collect()
}
