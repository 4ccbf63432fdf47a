//! `openclaw channels`, and the gateway methods behind it, `pairing` and `message`.

use std::sync::Arc;

use anyhow::Result;
use openclaw_channels::Channels;
use openclaw_gateway::{Method, RpcError, Scope};
use serde_json::{Value, from_value, json};

use crate::app::load_config;
use crate::link::Link;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the accounts in the config, and who may write to each
    List,
    /// Say which accounts are connected, and what is wrong with the others
    Status,
}

pub fn run(args: Args) -> Result<()> {
    let status = call("channels.status", json!({}))?;
    if args.json {
        return output::json(&status);
    }
    let channels = status["channelAccounts"].as_object().into_iter().flatten();
    let accounts =
        channels.flat_map(|(channel, list)| list.as_array().into_iter().flatten().map(move |it| (channel, it)));
    let accounts: Vec<(&String, &Value)> = accounts.collect();
    if accounts.is_empty() {
        note!(
            "No chat channel is on. Each has its settings under `channels` in the config; `openclaw plugins list` shows them."
        );
        return Ok(());
    }
    let rows =
        accounts.iter().map(|&(channel, account)| (channel.clone(), move |field: &str| cell(&account[field]), account));
    match args.command {
        Command::List => output::table(
            ["CHANNEL", "ACCOUNT", "NAME", "DIRECT", "GROUPS"],
            rows.map(|(channel, field, _)| {
                [channel, field("accountId"), field("name"), field("dmPolicy"), field("groupPolicy")]
            }),
        ),
        Command::Status => output::table(
            ["CHANNEL", "ACCOUNT", "UNSENT", "STATE"],
            rows.map(|(channel, field, account)| [channel, field("accountId"), field("unsent"), state(account)]),
        ),
    }
    for (channel, account) in accounts.iter().filter(|(_, account)| account["lastIgnored"].is_string()) {
        note!("{channel} last ignored {}.", cell(&account["lastIgnored"]));
    }
    Ok(())
}

fn state(account: &Value) -> String {
    match account["lastError"].as_str() {
        _ if account["connected"] == true => format!("connected as {}", cell(&account["identity"])),
        Some(problem) if account["running"] == true => format!("not connected: {problem}"),
        Some(problem) => format!("off: {problem}"),
        None if account["running"] == true => "connecting".into(),
        None => "not listening; run `openclaw gateway start`".into(),
    }
}

pub(super) fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub(super) fn call(method: &str, params: Value) -> Result<Value> {
    Link::with(&load_config()?, async |link| Ok(link.client.call(method, params).await?))
}

pub fn methods(channels: &Arc<Channels>) -> impl Iterator<Item = Method> {
    let scopes = [
        ("channels.status", Scope::Read),
        ("send", Scope::Write),
        ("channels.pairing.list", Scope::Admin),
        ("channels.pairing.approve", Scope::Admin),
        ("channels.pairing.revoke", Scope::Admin),
    ];
    scopes.into_iter().map(|(name, scope)| {
        let channels = channels.clone();
        Method::new(name, scope, move |params| {
            let answer = answer(channels.clone(), name, params);
            async { answer.await.map_err(|error| RpcError::invalid(crate::log::redact(&format!("{error:#}")))) }
        })
    })
}

async fn answer(channels: Arc<Channels>, method: &str, params: Value) -> Result<Value> {
    Ok(match method.strip_prefix("channels.pairing.") {
        Some(action) => {
            let mut fields = from_value::<Option<serde_json::Map<_, _>>>(params)?.unwrap_or_default();
            fields.insert("action".into(), action.into());
            channels.pairing(from_value(fields.into())?).await?
        }
        None if method == "send" => channels.message(from_value(params)?).await?,
        None => channels.status().await?,
    })
}
