//! `openclaw config`.

use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result};
use openclaw_api::Redactor;
use openclaw_config::{Change, Config, Edit, Env, Key, Paths};
use serde_json::{Value, json};

use crate::app::{App, schema};
use crate::link::reload_gateway;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a setting, with its secrets hidden
    Get {
        /// Such as tools.deny or agents.list[0].id
        #[arg(value_parser = Key::from_str)]
        key: Key,
        #[arg(long)]
        json: bool,
    },
    /// Change a setting, keeping the file's comments and order
    Set {
        #[arg(value_parser = Key::from_str)]
        key: Key,
        /// JSON5, or else taken as text
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Remove a setting
    Unset {
        #[arg(value_parser = Key::from_str)]
        key: Key,
    },
    /// Check the config, and list what in it has no effect
    Validate {
        #[arg(long)]
        json: bool,
    },
    /// Print the JSON Schema of every setting
    Schema,
    /// Print the path of the config file
    File,
}

pub fn run(args: Args) -> Result<()> {
    match args.command {
        Command::Get { key, json } => get(&key, json),
        Command::Set { key, value } => set(&key, value),
        Command::Unset { key } => edit(&key, |_| Change::Unset),
        Command::Validate { json } => validate(json),
        Command::Schema => output::json(&schema().json()),
        Command::File => {
            say!("{}", Paths::new(&Env::of_process()).config_file().display());
            Ok(())
        }
    }
}

pub fn without_secrets(config: &Config, key: &Key) -> Result<Value> {
    let (folded, mut value) = config.get_as_typed(key).with_context(|| format!("{key} is not set"))?;
    config.redactor().json(&mut value);
    for secret in config.secret_keys(&folded) {
        let written = Key::from(&secret[folded.len()..]).get_mut(&mut value).filter(|value| value.is_string());
        written.into_iter().for_each(|value| *value = Redactor::MARK.into());
    }
    Ok(value)
}

fn get(key: &Key, json: bool) -> Result<()> {
    match without_secrets(&Config::load(&Env::of_process())?, key)? {
        Value::String(text) if !json => output::data(&text),
        other => output::json(&other)?,
    }
    Ok(())
}

/// `123456` is a number, unless the setting takes only text, as a token does.
pub fn set(key: &Key, text: String) -> Result<()> {
    let as_text = || edit(key, |_| Change::Set(text.as_str().into()));
    match openclaw_config::parse_json5(&text) {
        Ok(value @ (Value::Number(_) | Value::Bool(_))) => match prepare(key, |_| Change::Set(value)) {
            Ok(change) => save(key, change),
            Err(error) => as_text().map_err(|_| error),
        },
        Ok(value) => edit(key, |_| Change::Set(value)),
        Err(problem) if text.trim_start().starts_with(['{', '[']) => anyhow::bail!("the value {problem}"),
        Err(_) => as_text(),
    }
}

/// Changes one key, unless that would make a usable config unusable, and has a running gateway apply it.
pub fn edit(key: &Key, change: impl FnOnce(&Config) -> Change) -> Result<()> {
    save(key, prepare(key, change)?)
}

/// The edit, with the config as it was before.
pub fn prepare(key: &Key, change: impl FnOnce(&Config) -> Change) -> Result<(Edit, Arc<Config>)> {
    let env = Env::of_process();
    let edit = Edit::prepare(&env, &schema(), key, change)?;
    let before = Arc::new(Config::load(&env)?);
    match check(edit.result()) {
        Ok(warnings) => {
            let about_this =
                warnings.iter().filter(|warning| key.starts_with(&warning.0) || warning.0.starts_with(key));
            about_this.filter(|(key, _)| !key.is_empty()).for_each(|(_, warning)| note!("warning: {warning}"));
        }
        // A config with two faults can be mended only one key at a time.
        Err(error) if !is_about(&error, key) && check(&before).is_err() => {
            note!("warning: the config is still not usable: {error:#}");
        }
        Err(error) => return Err(error.context("nothing was changed")),
    }
    Ok((edit, before))
}

fn is_about(error: &anyhow::Error, key: &Key) -> bool {
    error
        .downcast_ref::<openclaw_config::ConfigError>()
        .is_some_and(|error| error.key.starts_with(key) || key.starts_with(&error.key))
}

fn save(key: &Key, (edit, before): (Edit, Arc<Config>)) -> Result<()> {
    let after = edit.result().clone();
    let (verb, place) = if after.get_as_typed(key).is_some() { ("Saved", "in") } else { ("Removed", "from") };
    note!("{verb} {key} {place} {}", edit.save()?.display());
    // The gateway has the old token, unless it has noticed the change by itself.
    reload_gateway(&before).or_else(|_| reload_gateway(&after))
}

/// Reads every section as the gateway would. Each warning comes with its key, if it is about one.
fn check(config: &Arc<Config>) -> Result<Vec<(Key, String)>> {
    let findings = schema().check(config)?;
    let general =
        App::new(config).wire_as_recorded(config)?.warnings()?.into_iter().map(|warning| (Key::default(), warning));
    let workspaces = config.agent_ids().into_iter().filter_map(|agent| config.workspace(agent).err());
    Ok(general
        .chain(workspaces.chain(findings.warnings(config)).map(|warning| (warning.key.clone(), warning.to_string())))
        .collect())
}

fn validate(json: bool) -> Result<()> {
    let config = Arc::new(Config::load(&Env::of_process())?);
    let warnings: Vec<String> = check(&config)?.into_iter().map(|(_, warning)| warning).collect();
    let file = config.paths().config_file();
    if json {
        return output::json(&json!({"valid": true, "path": file.to_string_lossy(), "warnings": warnings}));
    }
    warnings.iter().for_each(|warning| note!("warning: {warning}"));
    say!("{} {}", file.display(), if file.exists() { "is valid" } else { "does not exist, so the defaults apply" });
    Ok(())
}
