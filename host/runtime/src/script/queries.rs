//! What the engine asks and gets at once: modules, its surroundings, its storage, and the log.

use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use openclaw_api::{By, Caller, ChannelAccount};
use serde_json::{Map, Value, json};
use tokio::task::spawn_blocking;

use super::instance::Context;
use super::port::Done;
use super::{Message, read, stack};
use crate::bindings::host::log::Level;
use crate::bindings::host::types::Error;
use crate::bindings::host::{log, storage};
use crate::instance::State;
use crate::plugin::Plugin;

impl State {
    /// None if `message` is not a query.
    pub(super) async fn query(
        &mut self,
        context: Option<&Context>,
        message: &Message,
    ) -> wasmtime::Result<Option<Result<Done, Error>>> {
        let (op, plugin) = (message.op.as_str(), self.plugin.clone());
        let payload: Value = read(&message.json).unwrap_or_default();
        let text = |name: &str| payload[name].as_str().unwrap_or_default().to_owned();
        let value = match op {
            "resolve" => {
                let (from, specifier) = (text("from"), text("specifier"));
                let by = if payload["require"] == true { By::Require } else { By::Import };
                let found = spawn_blocking(move || plugin.script().modules.resolve(&from, &specifier, by)).await?;
                found.map(|module| json!(module)).map_err(Error::Failed)
            }
            "module" => {
                let id = text("id");
                let source = spawn_blocking(move || plugin.script().modules.source(&id)).await?.map_err(Error::Failed);
                return Ok(Some(source.map(|source| Done { bytes: source.as_bytes().into(), ..Done::default() })));
            }
            "log" => {
                let levels = [("debug", Level::Debug), ("warn", Level::Warn), ("error", Level::Error)];
                let level = levels.into_iter().find(|(name, _)| payload["level"] == *name);
                let line = stack::rewrite(plugin.script(), &text("message"));
                log::Host::write(self, level.map_or(Level::Info, |(_, level)| level), line).await?;
                Ok(Value::Null)
            }
            "start" => Ok(surroundings(&plugin)),
            "plugin" => Ok(introduction(&plugin)),
            "caller" => Ok(context.map(|context| describe(&context.call.caller)).unwrap_or_default()),
            "catalog" => Ok(json!(context.map_or(&[][..], |context| &context.powers.tools))),
            "zone" => zone(&payload).map_err(|error| Error::Failed(error.to_string())),
            _ if plugin.is_code_sandbox() && op != "tool" => {
                Err(Error::Denied("code_execution has no network, files, commands or storage".into()))
            }
            "access" => {
                let trace = context.map_or(&self.trace, |context| &context.trace);
                plugin.check_path(trace, &text("path"), payload["write"] == true).map(|()| Value::Null)
            }
            "room" => spawn_blocking(move || room(&plugin, payload["bytes"].as_u64().unwrap_or(u64::MAX))).await?,
            "get" => storage::Host::get(self, text("key"))
                .await?
                .map(|found| found.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()),
            "set" => {
                let value = payload["value"].to_string().into_bytes();
                storage::Host::set(self, text("key"), value).await?.map(|()| Value::Null)
            }
            "delete" => storage::Host::delete(self, text("key")).await?.map(|()| Value::Null),
            "keys" => storage::Host::keys(self, text("prefix")).await?.map(Value::from),
            _ => return Ok(None),
        };
        Ok(Some(value.map(Done::from)))
    }
}

/// How many bytes the data folder can still take, if that is at least `wanted`.
fn room(plugin: &Plugin, wanted: u64) -> Result<Value, Error> {
    let (id, quota) = (plugin.id(), plugin.setup().limits.storage_bytes());
    let left = quota.checked_sub(size(&plugin.script().data)).filter(|left| *left >= wanted);
    let advice =
        || format!("its data folder may hold {} MiB; raise plugins.entries.{id}.limits.storageMb", quota >> 20);
    left.map(Value::from).ok_or_else(|| Error::Denied(advice()))
}

fn size(folder: &Path) -> u64 {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let sizes =
        entries.flat_map(|entry| entry.metadata().map(|it| if it.is_dir() { size(&entry.path()) } else { it.len() }));
    sizes.fold(0, u64::saturating_add)
}

/// What `process` and `os` tell. The data folder is its home, so that what it keeps under `~` stays its own.
fn surroundings(plugin: &Plugin) -> Value {
    let script = plugin.script();
    let env: Map<_, _> = script.env.iter().map(|(name, value)| (name.clone(), value.expose().into())).collect();
    let platform = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };
    let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let (home, tmp) = (script.data.to_string_lossy(), plugin.temporary_folder());
    json!({"env": env, "cwd": home, "home": home, "tmp": tmp.to_string_lossy(), "platform": platform, "arch": arch})
}

/// What `lib/api/plugin.ts` needs to load the plugin.
fn introduction(plugin: &Plugin) -> Value {
    let (setup, script) = (plugin.setup(), plugin.script());
    let (manifest, root) = (&setup.manifest, script.root.as_ref().map(|root| root.to_string_lossy()));
    let account = |it: &ChannelAccount| json!({"channel": it.spec.id, "id": it.id, "config": it.config});
    json!({
        "id": manifest.id,
        "name": manifest.name,
        "version": manifest.version,
        "description": manifest.description,
        "entries": script.entries,
        "root": root,
        "data": script.data.to_string_lossy(),
        "config": setup.config,
        "accounts": Value::from_iter(setup.accounts.iter().map(account)),
        "hooks": Value::from_iter(manifest.hooks.iter().map(|hook| json!(hook.event))),
    })
}

fn describe(caller: &Caller) -> Value {
    json!({
        "agentId": caller.agent,
        "sessionKey": caller.session_key,
        "runId": caller.run_id,
        "channel": caller.channel,
        "accountId": caller.account,
        "conversationId": caller.conversation.as_ref().map(|conversation| &conversation.id),
        "senderId": caller.sender.as_ref().map(|sender| &sender.id),
        "senderIsOwner": caller.owner,
        "sandboxed": caller.sandboxed,
        "workspaceDir": caller.workspace.to_string_lossy(),
    })
}

fn zone(payload: &Value) -> Result<Value, jiff::Error> {
    let zone = payload["name"].as_str().map_or_else(|| Ok(TimeZone::system()), TimeZone::get)?;
    let at = Timestamp::from_second(payload["at"].as_f64().unwrap_or_default() as i64)?;
    Ok(json!({"name": zone.iana_name().unwrap_or("UTC"), "offset": zone.to_offset(at).seconds()}))
}
