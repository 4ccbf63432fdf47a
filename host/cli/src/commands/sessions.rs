//! `openclaw sessions`.

use anyhow::{Result, ensure};
use openclaw_api::now_ms;
use serde_json::{Value, json};

use crate::app::load_config;
use crate::link::Link;
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  openclaw sessions\n  openclaw sessions --json")]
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
}

pub fn run(Args { command, agent, active, limit, json }: Args) -> Result<()> {
    let config = load_config()?;
    let call = |method, params| Link::with(&config, async |link| Ok(link.client.call(method, params).await?));
    let (answer, show): (Value, fn(&Value) -> Result<()>) = match command.unwrap_or(Command::List) {
        Command::List => {
            (call("sessions.list", json!({"agentId": agent, "limit": limit, "activeMinutes": active}))?, list)
        }
        Command::History { session } => {
            (call("chat.history", json!({"agentId": agent, "sessionKey": session, "limit": limit}))?, history)
        }
        Command::Reset { session } => (call("sessions.reset", json!({"agentId": agent, "key": session}))?, reset),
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
        [text(&session["key"]).into(), used, text(&session["model"]).into(), session["totalTokens"].to_string()]
    });
    output::table(["SESSION", "USED", "MODEL", "TOKENS"], rows);
    if answer["hasMore"] == true {
        note!("There are {} in all; --limit shows more.", answer["totalCount"]);
    }
    Ok(())
}

fn history(answer: &Value) -> Result<()> {
    ensure!(answer["sessionId"].is_string(), "there is no session {}", text(&answer["sessionKey"]));
    for message in items(&answer["messages"]) {
        for part in items(&message["content"]) {
            let said = match text(&part["type"]) {
                "text" => text(&part["text"]).trim_end().replace('\n', "\n  "),
                "toolCall" => format!("{} {}", text(&part["name"]), part["arguments"]),
                other => format!("[{other}]"),
            };
            say!("{}: {said}", text(&message["role"]));
        }
    }
    Ok(())
}

fn reset(answer: &Value) -> Result<()> {
    say!("Reset {}", text(&answer["key"]));
    Ok(())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
