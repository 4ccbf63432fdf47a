//! `openclaw pairing`.

use anyhow::Result;
use serde_json::{Value, json};

use crate::app::load_config;
use crate::link;
use crate::output::{self, cell};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the strangers who wait with a code, and the senders who are paired
    List { channel: Option<String> },
    /// Let a stranger write. The first becomes the owner, unless commands.ownerAllowFrom is set
    Approve {
        /// The code, or the channel and then the code
        #[arg(required = true, num_args = 1..=2, value_name = "[CHANNEL] CODE")]
        words: Vec<String>,
        /// Tell them that they are approved
        #[arg(long)]
        notify: bool,
    },
    /// Make a paired sender a stranger again
    Revoke { channel: String, sender: String },
}

pub fn run(args: Args) -> Result<()> {
    let (action, params) = match &args.command {
        Command::List { channel } => ("list", json!({"channel": channel})),
        Command::Approve { words, notify } => {
            ("approve", json!({"channel": words.iter().rev().nth(1), "code": words.last(), "notify": notify}))
        }
        Command::Revoke { channel, sender } => ("revoke", json!({"channel": channel, "sender": sender})),
    };
    let answer = link::call(&load_config()?, &format!("channels.pairing.{action}"), params)?;
    match args.command {
        _ if args.json => output::json(&answer)?,
        Command::List { .. } => list(&answer),
        Command::Approve { .. } => {
            let role = if answer["owner"] == true { ", as the OWNER: their messages have all your rights" } else { "" };
            say!("Paired {} on {}{role}.", cell(&answer["id"]), cell(&answer["channel"]));
        }
        Command::Revoke { channel, sender } => say!("{sender} is no longer paired on {channel}."),
    }
    Ok(())
}

fn list(answer: &Value) {
    let all: Vec<&Value> = ["requests", "paired"].iter().filter_map(|list| answer[list].as_array()).flatten().collect();
    if all.is_empty() {
        return note!("Nobody is waiting, and nobody is paired.");
    }
    let row = |it: &Value| {
        let state = it["code"].as_str().map(|code| format!("waits with {code}"));
        let state = state.unwrap_or_else(|| if it["owner"] == true { "owner" } else { "paired" }.into());
        [cell(&it["channel"]), cell(&it["accountId"]), cell(&it["id"]), state, cell(&it["name"])]
    };
    output::table(["CHANNEL", "ACCOUNT", "SENDER", "STATE", "NAME"], all.into_iter().map(row));
}
