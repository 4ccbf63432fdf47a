//! `openclaw channels`.

use anyhow::Result;
use serde_json::{Value, json};

use crate::app::load_config;
use crate::link;
use crate::output::{self, cell, items};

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
    let status = link::call(&load_config()?, "channels.status", json!({}))?;
    if args.json {
        return output::json(&status);
    }
    let channels = status["channelAccounts"].as_object().into_iter().flatten();
    let accounts = channels.flat_map(|(channel, list)| items(list).map(move |it| (channel, it)));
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
