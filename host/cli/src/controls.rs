//! What slash commands need of the whole host: exec's settings and processes, and `/config`, `/plugins` and `/debug`.

use std::sync::{Arc, Weak};

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use openclaw_agent::Controls;
use openclaw_api::text::first_word;
use openclaw_api::{Caller, ExecChoices};
use openclaw_config::{Change, Config, Env, Key, parse_json5};
use openclaw_exec::Exec;
use openclaw_registry::Entry;
use parking_lot::Mutex;
use serde_json::Value;

use crate::app::{App, schema};
use crate::commands::config;
use crate::commands::plugins::describe;

pub struct AppControls(pub Weak<App>);

/// What `/debug` has laid over the config, in the order that it was set.
#[derive(Default)]
pub struct Overrides(Mutex<Vec<(Key, Value)>>);

impl Overrides {
    /// The user's config with the overrides, unless that has a restriction that would not be applied as meant.
    pub fn load_config(&self) -> Result<Arc<Config>> {
        let (overrides, written) = (self.0.lock().clone(), Config::load(&Env::of_process())?);
        let config = overrides.into_iter().try_fold(written, |config, (key, value)| config.overridden(&key, value))?;
        schema().check(&config)?;
        Ok(Arc::new(config))
    }
}

#[async_trait]
impl Controls for AppControls {
    async fn stop_processes(&self, session_key: &str) {
        if let Some(app) = self.0.upgrade() {
            app.exec.stop_session(session_key).await;
        }
    }

    fn exec_in_force(&self, config: &Arc<Config>, caller: &Caller) -> Result<ExecChoices, String> {
        Exec::in_force(config, caller)
    }

    async fn administer(&self, command: &'static str, args: String) -> Result<String, String> {
        let app = self.0.upgrade().ok_or("the gateway is stopping")?;
        let answer = tokio::task::spawn_blocking(move || {
            let (action, rest) = first_word(&args);
            let run = match command {
                "config" => edit_config,
                "debug" => override_config,
                _ => manage_plugins,
            };
            run(&app, &action.to_lowercase(), rest.trim())
        });
        answer.await.map_err(|error| error.to_string())?.map_err(|error| format!("{error:#}"))
    }
}

fn edit_config(app: &App, action: &str, rest: &str) -> Result<String> {
    match action {
        "" | "show" | "get" => {
            let key = if rest.is_empty() { Key::default() } else { key(rest)? };
            return Ok(format!("{:#}", config::without_secrets(&Config::load(&Env::of_process())?, &key)?));
        }
        "set" => assignment(rest).and_then(|(key, value)| config::set(&key, value.into()))?,
        "unset" => config::edit(&key(rest)?, |_| Change::Unset)?,
        _ => bail!("write it as /config show [KEY], /config set KEY=VALUE or /config unset KEY"),
    }
    app.reload()?;
    Ok("The config is saved, and in force.".into())
}

fn override_config(app: &App, action: &str, rest: &str) -> Result<String> {
    let before = app.overrides.0.lock().clone();
    let without = |key: &Key| before.iter().filter(|(set, _)| !set.starts_with(key)).cloned().collect::<Vec<_>>();
    let after = match action {
        "" | "show" => before.clone(),
        "set" => {
            let (key, text) = assignment(rest)?;
            [without(&key), vec![(key, parse_json5(text).unwrap_or_else(|_| text.into()))]].concat()
        }
        "unset" => without(&key(rest)?),
        "reset" => Vec::new(),
        _ => bail!("write it as /debug show, /debug set KEY=VALUE, /debug unset KEY or /debug reset"),
    };
    if after != before {
        after.clone_into(&mut app.overrides.0.lock());
        app.reload().inspect_err(|_| *app.overrides.0.lock() = before).context("nothing was changed")?;
    }
    let config = app.overrides.load_config()?;
    let line = |(key, _): &(Key, _)| format!("\n{key}={}", config::without_secrets(&config, key).unwrap_or_default());
    let lines: String = after.iter().map(line).collect();
    Ok(if lines.is_empty() { "Nothing is overridden.".into() } else { format!("Until the gateway stops:{lines}") })
}

/// Turns plugins on and off. Granting them anything takes consent in a terminal.
fn manage_plugins(app: &App, action: &str, id: &str) -> Result<String> {
    let (wiring, id) = (app.wiring().context("the gateway is stopping")?, id.to_lowercase());
    let line = |entry: &Entry| format!("{}: {}, {}", entry.id, describe::status(entry), entry.reason());
    let named = || wiring.catalog.get(&id).with_context(|| format!("there is no plugin {id}; see /plugins list"));
    match action {
        "" | "list" => Ok(wiring.catalog.entries.iter().map(line).collect::<Vec<_>>().join("\n")),
        "show" | "get" | "inspect" => Ok(format!("{:#}", describe::entry(named()?))),
        "enable" | "disable" => {
            let (key, enabled) = (wiring.catalog.policy.entry_key(&named()?.id).join("enabled"), action == "enable");
            config::edit(&key, |_| Change::Set(enabled.into()))?;
            app.reload()?;
            let now = app.wiring().context("the gateway is stopping")?;
            if let Some(entry) = now.catalog.get(&id).filter(|_| enabled) {
                ensure!(entry.is_enabled(), "{id} is still off: {}", entry.reason());
            }
            Ok(format!("{} {id}.", if enabled { "Enabled" } else { "Disabled" }))
        }
        _ => bail!("write it as /plugins list, or as /plugins show, enable or disable with an id"),
    }
}

/// `KEY=VALUE`, or `KEY VALUE`.
fn assignment(text: &str) -> Result<(Key, &str)> {
    let (name, value) = text.split_once(['=', ' ']).context("write it as KEY=VALUE")?;
    let value = if text[name.len()..].starts_with(' ') { value.trim_start().trim_start_matches('=') } else { value };
    Ok((key(name)?, value.trim()))
}

fn key(text: &str) -> Result<Key> {
    ensure!(!text.is_empty(), "name a key, such as tools.deny");
    text.parse().map_err(anyhow::Error::msg)
}
