//! `openclaw agent`: one turn, with the subagents that it starts, or one slash command.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use openclaw_agent::SessionKey;
use openclaw_config::Config;
use serde_json::{Value, json};

use crate::app::load_config;
use crate::link::Link;
use crate::output::{self, Exit};

#[derive(clap::Args)]
pub struct Args {
    /// What to say, or - to read it from standard input
    #[arg(short, long, allow_hyphen_values = true)]
    message: String,
    #[command(flatten)]
    to: Addressee,
    #[command(flatten)]
    delivery: Delivery,
    /// Print the reply with its model and usage, as JSON
    #[arg(long)]
    json: bool,
}

// A chat that gets the reply too.
#[derive(clap::Args, serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Delivery {
    /// Also send the reply to a chat: by default, the owner's latest direct one
    #[arg(long)]
    deliver: bool,
    /// The channel to deliver on
    #[arg(long, requires = "deliver", visible_alias = "reply-channel")]
    channel: Option<String>,
    /// The chat to deliver to
    #[arg(
        short,
        long,
        requires = "deliver",
        visible_alias = "reply-to",
        allow_hyphen_values = true,
        value_name = "TARGET"
    )]
    to: Option<String>,
    /// The account to deliver from, if not the channel's default one
    #[arg(long = "reply-account", requires = "deliver", value_name = "ID")]
    account_id: Option<String>,
}

// Who a message is for. Clap would show a doc comment here as the summary of the command.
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
    /// How hard the model thinks: off, minimal, low, medium, high, xhigh or adaptive
    #[arg(long, value_name = "LEVEL")]
    thinking: Option<String>,
    /// A folder to work in, in place of the agent's own
    #[arg(long, value_name = "DIR", value_parser = existing_folder)]
    workspace: Option<PathBuf>,
}

/// How long to wait for a message's replies.
#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    Reply,
    /// Also until the subagents that it starts have been announced, and the agent has answered that.
    Subagents,
}

pub fn run(args: Args) -> Result<()> {
    let message = if args.message == "-" { std::io::read_to_string(std::io::stdin())? } else { args.message };
    let config = load_config()?;
    let session = args.to.key(&config);
    let mut params = serde_json::to_value(&args.delivery)?;
    params["message"] = message.into();
    let send = async |link: &mut Link| args.to.send(link, &session, params, Until::Subagents, |_| ()).await;
    let answer = Link::with(&config, send)?.ok_or(Exit(130))?;
    let payloads = answer["result"]["payloads"].as_array().map_or(&[][..], Vec::as_slice);
    let (failures, replies): (Vec<_>, Vec<_>) = payloads.iter().partition(|payload| payload["isError"] == true);
    let text = |payload: &Value| payload["text"].as_str().unwrap_or_default().to_owned();
    if args.json {
        output::json(&answer)?;
    } else {
        replies.into_iter().for_each(|reply| output::data(&text(reply)));
        warn_if_cut_short(&answer);
    }
    if answer["result"]["deliveryStatus"]["status"] == "queued" {
        note!("The chat has not taken the reply yet. A running gateway keeps trying.");
    }
    failures.iter().for_each(|failure| note!("error: {}", text(failure)));
    if failures.is_empty() { Ok(()) } else { Err(Exit(1).into()) }
}

impl Addressee {
    /// The session's whole key. The gateway is the one to refuse an agent that it does not have.
    pub fn key(&self, config: &Config) -> String {
        let key = SessionKey::resolve(config, self.agent.as_deref(), Some(&self.session));
        key.map_or_else(|_| self.session.clone(), |key| key.to_string())
    }

    /// Runs one turn with the message in `params`, passing on its `agent` events and those of replies to announcements.
    /// `None` if Ctrl-C stopped it.
    pub async fn send(
        &self,
        link: &mut Link,
        key: &str,
        mut params: Value,
        until: Until,
        mut on_event: impl FnMut(&Value),
    ) -> Result<Option<Value>> {
        let run = uuid::Uuid::new_v4().to_string();
        (params["agentId"], params["sessionKey"]) = (json!(self.agent), json!(self.session));
        params["idempotencyKey"] = run.as_str().into();
        params["model"] = json!(self.model);
        params["workspace"] = serde_json::to_value(&self.workspace)?;
        params["thinking"] = json!(self.thinking);
        params["waitForSubagents"] = (until == Until::Subagents).into();
        let ours = |request: &Value| request["runId"] == run || request["rootSessionKey"] == key;
        let on_event = |name: &str, payload: &Value| {
            if name == "agent" && (payload["runId"] == run || is_unprompted(payload, key)) {
                on_event(payload);
            }
        };
        let answer = link.follow(("agent", params), ours, on_event).await?;
        if answer.is_none() {
            let params = json!({"agentId": self.agent, "sessionKey": self.session, "runId": run});
            link.client.call("chat.abort", params).await?;
        }
        Ok(answer)
    }
}

/// Whether an event is of a reply in the session that no message asked for.
pub fn is_unprompted(payload: &Value, key: &str) -> bool {
    payload["unprompted"] == true && payload["sessionKey"] == key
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
