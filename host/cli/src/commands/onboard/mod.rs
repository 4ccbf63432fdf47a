//! `openclaw onboard`: from nothing to a first reply. It asks only for what neither a flag nor the environment gives.

mod ask;
mod server;

use anyhow::{Context, Result, bail, ensure};
use openclaw_agent::Dispatcher;
use openclaw_api::{ModelRef, Preset, Secret};
use openclaw_config::{Change, Key, dotenv};
use openclaw_policy::plugins::Origin;
use serde_json::json;

use self::ask::Asker;
use super::config::edit;
use super::models::{load_dispatcher, save_model};
use crate::app::{load_catalog, load_config};
use crate::link::Link;
use crate::output::Exit;

const GREETING: &str = "Say hello in one short sentence.";

#[derive(clap::Args)]
pub struct Args {
    /// One from `models list --all`, or with --base-url a name of your own
    #[arg(long)]
    provider: Option<String>,
    /// The model, if not the provider's usual one or the server's first
    #[arg(long)]
    model: Option<String>,
    /// The address of a model server, such as a local one
    #[arg(long, value_name = "URL", value_parser = server::address)]
    base_url: Option<String>,
    /// The API of that server, if not Chat Completions
    #[arg(long, requires = "base_url")]
    api: Option<String>,
    /// Read the key from standard input
    #[arg(long)]
    key_stdin: bool,
    /// Ask nothing, and take the default for whatever is not given
    #[arg(short, long, visible_alias = "non-interactive")]
    yes: bool,
    /// Do not ask the model for a first reply
    #[arg(long)]
    no_reply: bool,
}

pub fn run(mut args: Args) -> Result<()> {
    let (dispatcher, asker) = (load_dispatcher()?, Asker::new(args.yes, args.key_stdin)?);
    let presets = presets(&dispatcher)?;
    let model = match found_model(&dispatcher, &args, &asker)? {
        Some(model) => model,
        None => {
            if args.provider.is_none() && args.base_url.is_none() {
                choose_provider(&dispatcher, &presets, &asker, &mut args)?;
            }
            set_up(&dispatcher, &presets, &asker, &args)?
        }
    };
    let dispatcher = load_dispatcher()?;
    dispatcher.model_for(dispatcher.config().default_agent(), model.clone())?;
    save_model(&dispatcher, None, &model)?;
    if !args.no_reply {
        first_reply(&model).context("the settings are saved, but the model did not answer")?;
    }
    note!("\nYou are set up with {model}. Talk to it with `openclaw chat`, or serve it with `openclaw gateway start`.");
    Ok(())
}

/// With those of the bundled plugins that are off, since choosing one of their models turns them on.
fn presets(dispatcher: &Dispatcher) -> Result<Vec<Preset>> {
    let catalog = load_catalog(dispatcher.config())?;
    let off = catalog.entries.iter().filter(|entry| entry.origin == Origin::Bundled && !entry.is_enabled());
    let providers = off.flat_map(|entry| &entry.plugin).flat_map(|plugin| &plugin.candidate.manifest.providers);
    Ok(providers.flat_map(|provider| &provider.presets).chain(dispatcher.presets()).cloned().collect())
}

/// The model that works already, if the person wants to keep it.
fn found_model(dispatcher: &Dispatcher, args: &Args, asker: &Asker) -> Result<Option<ModelRef>> {
    if args.provider.is_some() || args.base_url.is_some() || args.key_stdin {
        return Ok(None);
    }
    if let Some(model) = &args.model {
        return Ok(Some(dispatcher.parse_model(model)?));
    }
    let Ok(model) = dispatcher.check_model(dispatcher.config().default_agent()) else { return Ok(None) };
    let answer = asker.line(&format!("Found {model}, ready to use. Use it?"), Some("yes"))?;
    Ok(answer.to_lowercase().starts_with('y').then_some(model))
}

fn choose_provider(dispatcher: &Dispatcher, presets: &[Preset], asker: &Asker, args: &mut Args) -> Result<()> {
    let ids = provider_ids(presets);
    ensure!(
        asker.can_ask(),
        "say where the model is: add --base-url URL, or --provider with one of {}",
        ids.join(", ")
    );
    note!("Where is your model?");
    for (number, id) in (1..).zip(&ids) {
        let found = preset_named(dispatcher, presets, id).and_then(|preset| variable_that_is_set(dispatcher, preset));
        note!("{number:3}  {id}{}", found.map(|name| format!("  (found {name})")).unwrap_or_default());
    }
    note!("     or give the URL of a server, such as http://127.0.0.1:8080/v1");
    loop {
        let answer = asker.line("Number, name or URL", None)?;
        let numbered = answer.parse().ok().and_then(|number: usize| ids.get(number.checked_sub(1)?));
        args.provider = numbered.or(ids.iter().find(|id| id.eq_ignore_ascii_case(&answer))).map(|&id| id.into());
        args.base_url = server::address(&answer).ok();
        if args.provider.is_some() || args.base_url.is_some() {
            return Ok(());
        }
    }
}

fn set_up(dispatcher: &Dispatcher, presets: &[Preset], asker: &Asker, args: &Args) -> Result<ModelRef> {
    let provider = args.provider.as_deref().unwrap_or("local").to_lowercase();
    let named = args.model.as_deref().map(|name| name.strip_prefix(&format!("{provider}/")).unwrap_or(name));
    let model = match (preset_named(dispatcher, presets, &provider), &args.base_url) {
        (Some(preset), _) => set_up_preset(dispatcher, preset, asker, args, named)?,
        (None, Some(url)) => server::set_up(dispatcher, &provider, url, args.api.as_deref(), named, asker)?,
        (None, None) => {
            bail!("{provider} needs --base-url, since it is not one of {}", provider_ids(presets).join(", "))
        }
    };
    let model = ModelRef { provider, model };
    if dispatcher.presets().iter().all(|preset| preset.id != model.provider) && args.base_url.is_none() {
        // Its plugin is off until something names it.
        save_model(dispatcher, None, &model)?;
    }
    Ok(model)
}

fn set_up_preset(
    dispatcher: &Dispatcher,
    preset: &Preset,
    asker: &Asker,
    args: &Args,
    model: Option<&str>,
) -> Result<String> {
    let (config, entry) = (dispatcher.config(), Key::from("models.providers").join(&preset.id));
    let written_key = entry.clone().join("apiKey");
    let has_key = variable_that_is_set(dispatcher, preset).is_some() || config.get(&written_key).is_some();
    let key = match &preset.env {
        Some(_) if has_key => asker.key(&format!("Key for {} (Enter keeps the one that you have)", preset.id))?,
        Some(variable) => {
            let key = asker.key(&format!("Key for {}", preset.id))?;
            ensure!(key.is_some(), "{} needs a key: set {variable}, or pipe it in with --key-stdin", preset.id);
            key
        }
        None => asker.piped_key(),
    };
    let model = model.map_or_else(|| asker.line("Model", Some(&preset.default_model)), |model| Ok(model.into()))?;

    if let Some(key) = key {
        let variable = preset.env.clone().unwrap_or_else(|| variable_for(&preset.id));
        save_key(dispatcher, &variable, &key)?;
        // A key in the config would outweigh the new one.
        if config.get(&written_key).is_some() || preset.env.is_none() {
            edit(&written_key, |_| Change::Set(reference(&variable).into()))?;
        }
    }
    for (name, value) in [("baseUrl", &args.base_url), ("api", &args.api)] {
        if let Some(value) = value {
            edit(&entry.clone().join(name), |_| Change::Set(value.as_str().into()))?;
        }
    }
    Ok(model)
}

fn variable_for(provider: &str) -> String {
    format!("{}_API_KEY", provider.to_ascii_uppercase().replace('-', "_"))
}

/// How the config refers to a variable.
fn reference(variable: &str) -> String {
    format!("${{{variable}}}")
}

/// In `.env`, so that the config can be shared without it.
fn save_key(dispatcher: &Dispatcher, variable: &str, key: &Secret) -> Result<()> {
    let paths = dispatcher.config().paths();
    dotenv::set(paths, variable, Some(key.expose())).context("cannot save the key")?;
    note!("Saved {variable} in {}, which only you can read", dotenv::file(paths).display());
    if load_config()?.env().get(variable) != Some(key.expose()) {
        note!("warning: another {variable} is set in your environment, and is used until you unset it");
    }
    Ok(())
}

/// In a session of its own, so that the main one starts empty.
fn first_reply(model: &ModelRef) -> Result<()> {
    note!("Asking {model} to say hello...");
    let run = uuid::Uuid::new_v4().to_string();
    let params =
        json!({"sessionKey": "onboard", "message": GREETING, "model": model.to_string(), "idempotencyKey": run});
    let ours = |request: &serde_json::Value| request["runId"] == run;
    let answer = Link::with(&load_config()?, async |link| link.follow(("agent", params), ours, |_, _| ()).await)?;
    say!("{}", answer.ok_or(Exit(130))?["result"]["payloads"][0]["text"].as_str().unwrap_or_default());
    Ok(())
}

fn provider_ids(presets: &[Preset]) -> Vec<&str> {
    let mut seen = std::collections::HashSet::new();
    presets.iter().map(|preset| preset.id.as_str()).filter(|id| seen.insert(*id)).collect()
}

fn preset_named<'a>(dispatcher: &Dispatcher, presets: &'a [Preset], id: &str) -> Option<&'a Preset> {
    let named = presets.iter().filter(|preset| preset.id == id);
    named.min_by_key(|preset| variable_that_is_set(dispatcher, preset).is_none())
}

fn variable_that_is_set<'a>(dispatcher: &Dispatcher, preset: &'a Preset) -> Option<&'a str> {
    preset.env.as_deref().filter(|name| dispatcher.config().env().get(name).is_some())
}
