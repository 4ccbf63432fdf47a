//! Subcommands that plugins add.

use anyhow::{Context, Result};
use openclaw_agent::SessionKey;
use openclaw_gateway::Settings;

use crate::app::{App, load_config};
use crate::link::block_on;
use crate::output::{self, Exit};

pub fn run(words: &[String]) -> Result<()> {
    let (name, args) = words.split_first().context("name a command")?;
    let config = load_config()?;
    let app = App::new(&config);
    let result = block_on(async {
        let dispatcher = app.gateway(&config, Settings::load(&config)?)?.agents().dispatcher();
        let plugin = dispatcher
            .extensions()
            .iter()
            .find(|plugin| plugin.manifest().cli.iter().any(|command| command.name == *name));
        let plugin = plugin.with_context(|| {
            let meant = crate::help::nearest(name).map(|meant| format!("did you mean `openclaw {meant}`?"));
            let next = meant.as_deref().unwrap_or("see `openclaw --help`");
            format!("`{name}` is not a command, and no plugin adds it; {next}")
        })?;
        let session = SessionKey::resolve(&config, None, None).map_err(anyhow::Error::msg)?;
        let result = plugin.run_command(&dispatcher.context(dispatcher.caller(&session, None)?), name, args).await;
        app.close().await;
        Ok(result?)
    })?;
    if !result.stdout.is_empty() {
        output::data(&crate::log::redact(&result.stdout));
    }
    output::message(&crate::log::redact(&result.stderr));
    if result.exit_code == 0 { Ok(()) } else { Err(Exit(result.exit_code).into()) }
}
