//! `openclaw agent`: one turn.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::app::load_config;
use crate::link::Link;
use crate::output::{self, Exit};

#[derive(clap::Args)]
#[command(after_help = "Example: git diff | openclaw agent --workspace . --message -")]
pub struct Args {
    /// What to say, or - to read it from standard input
    #[arg(short, long, allow_hyphen_values = true)]
    message: String,
    #[command(flatten)]
    to: Addressee,
    /// Print the reply with its model and usage, as JSON
    #[arg(long)]
    json: bool,
}

/// Who a message is for.
#[derive(clap::Args)]
pub struct Addressee {
    /// The agent, if not the default one
    #[arg(long)]
    agent: Option<String>,
    /// The session, by name or by whole key
    #[arg(long, default_value = "main", visible_alias = "session-key")]
    session: String,
    /// A model in place of the agent's own, as provider/model
    #[arg(long)]
    model: Option<String>,
    /// A folder to work in, in place of the agent's own
    #[arg(long, value_name = "DIR", value_parser = existing_folder)]
    workspace: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let message = if args.message == "-" { std::io::read_to_string(std::io::stdin())? } else { args.message };
    let answer =
        Link::with(&load_config()?, async |link| args.to.send(link, &message, |_, _| ()).await)?.ok_or(Exit(130))?;
    if args.json {
        return output::json(&answer);
    }
    output::data(answer["result"]["payloads"][0]["text"].as_str().unwrap_or_default());
    warn_if_cut_short(&answer);
    Ok(())
}

impl Addressee {
    pub fn session(&self) -> Value {
        json!({"agentId": self.agent, "sessionKey": self.session})
    }

    /// Runs one turn, passing on the `stream` and `data` of its events. `None` if Ctrl-C stopped it.
    pub async fn send(
        &self,
        link: &mut Link,
        message: &str,
        mut on_event: impl FnMut(&str, &Value),
    ) -> Result<Option<Value>> {
        let (run, mut params) = (uuid::Uuid::new_v4().to_string(), self.session());
        params["message"] = message.into();
        params["idempotencyKey"] = run.as_str().into();
        params["model"] = json!(self.model);
        params["workspace"] = serde_json::to_value(&self.workspace)?;
        let ours = |payload: &Value| payload["runId"] == run;
        let on_event = |name: &str, payload: &Value| {
            if name == "agent" && ours(payload) {
                on_event(payload["stream"].as_str().unwrap_or_default(), &payload["data"]);
            }
        };
        let answer = link.follow(("agent", params), ours, on_event).await?;
        if answer.is_none() {
            let mut params = self.session();
            params["runId"] = run.into();
            link.client.call("chat.abort", params).await?;
        }
        Ok(answer)
    }
}

pub fn warn_if_cut_short(answer: &Value) {
    match answer["result"]["meta"]["stopReason"].as_str() {
        Some("length") => note!("[The reply reached the model's maxTokens, and was cut short.]"),
        Some("filtered") => note!("[The provider's content filter ended the reply.]"),
        _ => {}
    }
}

fn existing_folder(path: &str) -> Result<PathBuf> {
    let folder = std::fs::canonicalize(path)?;
    ensure!(folder.is_dir(), "it is not a folder");
    Ok(folder)
}
