//! Sets up a model server that has no preset, such as a local one.

use anyhow::{Context, Result, ensure};
use openclaw_agent::Dispatcher;
use openclaw_api::Secret;
use openclaw_api::text::one_line;
use openclaw_config::{Change, Config, Key};
use openclaw_sources::{Downloader, Reply, Request};
use serde_json::{Value, json};

use super::ask::Asker;
use super::{reference, save_key, variable_for};
use crate::commands::config::edit;
use crate::link::block_on;

const MAX_MODELS_SHOWN: usize = 20;

pub fn address(text: &str) -> Result<String> {
    let has_scheme = ["http://", "https://"].iter().any(|scheme| text.starts_with(scheme));
    ensure!(has_scheme && text.parse().map(Request::get).is_ok(), "write it like http://127.0.0.1:8080/v1");
    Ok(text.trim_end_matches('/').into())
}

/// Saves the provider, in place of any of that name, and returns its model.
pub fn set_up(
    dispatcher: &Dispatcher,
    provider: &str,
    url: &str,
    api: Option<&str>,
    model: Option<&str>,
    asker: &Asker,
) -> Result<String> {
    let is_name = provider.starts_with(|c: char| c.is_ascii_alphabetic())
        && provider.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    ensure!(is_name, "a provider's name must be a letter, and then letters, digits, - and _");
    let is_bare = url.matches('/').count() == 2;
    let url = if is_bare && api.is_none() { format!("{url}/v1") } else { url.into() };

    let mut key = asker.piped_key();
    let model = match model {
        Some(model) => model.into(),
        None => choose_model(dispatcher.config(), &url, &mut key, asker)?,
    };
    let mut entry = json!({"baseUrl": url, "models": [{"id": model, "name": model}]});
    if let Some(api) = api {
        entry["api"] = api.into();
    }
    if let Some(key) = key {
        let variable = variable_for(provider);
        save_key(dispatcher, &variable, &key)?;
        entry["apiKey"] = reference(&variable).into();
    }
    edit(&Key::from("models.providers").join(provider), |_| Change::Set(entry))?;
    Ok(model)
}

/// From the server's own list. A key is asked for only if the server wants one.
fn choose_model(config: &Config, url: &str, key: &mut Option<Secret>, asker: &Asker) -> Result<String> {
    let mut reply = list_models(config, url, key)?;
    if matches!(reply.status.as_u16(), 401 | 403) && key.is_none() {
        *key = Some(asker.key("Key for this server")?.context("the server needs a key; pipe it in with --key-stdin")?);
        reply = list_models(config, url, key)?;
    }
    ensure!(!matches!(reply.status.as_u16(), 401 | 403), "the server refused that key");
    let list: Value = reply.json().unwrap_or_default();
    let ids: Vec<&str> = list["data"].as_array().into_iter().flatten().filter_map(|it| it["id"].as_str()).collect();
    ensure!(asker.can_ask() || !ids.is_empty(), "{url} lists no models; name one with --model");
    if asker.can_ask() && ids.len() > 1 {
        ids.iter().take(MAX_MODELS_SHOWN).for_each(|id| note!("  {}", one_line(id)));
    }
    asker.line("Model", ids.first().copied())
}

fn list_models(config: &Config, url: &str, key: &Option<Secret>) -> Result<Reply> {
    let request = Request::get(format!("{url}/models").parse()?).authorization(key.clone().map(|key| ("Bearer", key)));
    let downloader = Downloader::from_config(config)?;
    block_on(async { Ok(downloader.send(request, &|_| ()).await?) }).context("is the model server running?")
}
