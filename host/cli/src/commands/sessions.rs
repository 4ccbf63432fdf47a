//! `openclaw sessions`.

use anyhow::{Result, ensure};
use openclaw_api::now_ms;
use serde_json::{Value, json};

use crate::app::load_config;
use crate::output::{self, cell, items};
use crate::{link, prompt};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Only this agent's sessions
    #[arg(long, global = true)]
    agent: Option<String>,
    /// Only sessions that were used in the last MINUTES
    #[arg(long, global = true, value_name = "MINUTES")]
    active: Option<u32>,
    /// The most sessions, or messages, to show
    #[arg(long, global = true, default_value_t = 100)]
    limit: u32,
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the sessions, latest first (the default)
    List,
    /// Print a session's latest messages
    History {
        #[arg(default_value = "main")]
        session: String,
    },
    /// Stop a session's work, and start it afresh
    Reset { session: String },
    /// Delete a session for good, with the conversations that it held before each reset
    Delete {
        session: String,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// Delete every agent's transcripts that session.maintenance no longer keeps, and shrink the database
    Cleanup {
        /// Only count them
        #[arg(long)]
        dry_run: bool,
        /// Delete them even if session.maintenance.mode is warn
        #[arg(long, conflicts_with = "dry_run")]
        enforce: bool,
    },
}

pub fn run(Args { command, agent, active, limit, json }: Args) -> Result<()> {
    let config = load_config()?;
    let call = |method, params| link::call(&config, method, params);
    let (answer, show): (Value, fn(&Value) -> Result<()>) = match command.unwrap_or(Command::List) {
        Command::List => {
            (call("sessions.list", json!({"agentId": agent, "limit": limit, "activeMinutes": active}))?, list)
        }
        Command::History { session } => {
            (call("chat.history", json!({"agentId": agent, "sessionKey": session, "limit": limit}))?, history)
        }
        Command::Reset { session } => {
            let answer = call("sessions.reset", json!({"agentId": agent, "key": session}))?;
            ensure!(answer["existed"] != false, "there is no session {}", cell(&answer["key"]));
            (answer, reset)
        }
        Command::Delete { session, yes } => {
            prompt::confirm(&format!("Delete all that was said in the session {session}?"), yes)?;
            (call("sessions.delete", json!({"agentId": agent, "key": session}))?, deleted)
        }
        Command::Cleanup { dry_run, enforce } => {
            ensure!(agent.is_none(), "cleanup covers every agent; leave out --agent");
            (call("sessions.cleanup", json!({"enforce": (dry_run || enforce).then_some(enforce)}))?, deleted)
        }
    };
    if json { output::json(&answer) } else { show(&answer) }
}

fn list(answer: &Value) -> Result<()> {
    let rows = items(&answer["sessions"]).map(|session| {
        let minutes = now_ms().saturating_sub(session["updatedAt"].as_u64().unwrap_or_default()) / 60_000;
        let used = match minutes {
            _ if session["hasActiveRun"] == true => "running".into(),
            0..120 => format!("{minutes} min ago"),
            120..2880 => format!("{} hours ago", minutes / 60),
            _ => format!("{} days ago", minutes / 1440),
        };
        [cell(&session["key"]), used, cell(&session["model"]), session["totalTokens"].to_string()]
    });
    output::table(["SESSION", "USED", "MODEL", "TOKENS"], rows);
    if answer["hasMore"] == true {
        note!("There are {} in all; --limit shows more.", answer["totalCount"]);
    }
    Ok(())
}

fn history(answer: &Value) -> Result<()> {
    ensure!(answer["sessionId"].is_string(), "there is no session {}", cell(&answer["sessionKey"]));
    for message in items(&answer["messages"]) {
        for part in items(&message["content"]) {
            let said = match cell(&part["type"]).as_str() {
                "text" => cell(&part["text"]).trim_end().replace('\n', "\n  "),
                "toolCall" => format!("{} {}", cell(&part["name"]), part["arguments"]),
                other => format!("[{other}]"),
            };
            say!("{}: {said}", cell(&message["role"]));
        }
    }
    Ok(())
}

fn reset(answer: &Value) -> Result<()> {
    say!("Reset {}", cell(&answer["key"]));
    Ok(())
}

fn deleted(answer: &Value) -> Result<()> {
    say!("Transcripts {}: {}", if answer["deleted"] == true { "deleted" } else { "due" }, answer["transcripts"]);
    Ok(())
}
