//! `openclaw tools call`.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use openclaw_api::{Content, ToolOutput};
use openclaw_config::Config;
use serde_json::{Value, json};

use crate::app::load_config;
use crate::link::Link;
use crate::output::{self, Exit};

#[derive(clap::Args)]
pub struct Args {
    name: String,
    /// The arguments as one JSON object, or - to read them from standard input
    #[arg(default_value = "{}")]
    arguments: String,
    /// The agent whose policy and workspace apply
    #[arg(long)]
    agent: Option<String>,
    /// Print the whole result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let text = if args.arguments == "-" { std::io::read_to_string(std::io::stdin())? } else { args.arguments };
    let arguments: Value = serde_json::from_str(openclaw_api::text::without_bom(&text))
        .context(r#"the arguments are not valid JSON; give one object in single quotes, as in '{"path": "a.md"}'"#)?;
    let result = invoke(&load_config()?, &args.name, arguments, args.agent.as_deref())?;
    if args.json {
        return output::json(&result);
    }
    for part in serde_json::from_value::<ToolOutput>(result)?.content {
        match part {
            Content::Text { text } => output::data(&text),
            Content::Image { mime_type, .. } | Content::File { mime_type, .. } => {
                note!("[{mime_type}; add --json to get its data]")
            }
        }
    }
    Ok(())
}

/// The tool's output. Any request for approval is put to the terminal.
pub fn invoke(config: &Arc<Config>, name: &str, arguments: Value, agent: Option<&str>) -> Result<Value> {
    let request = ("tools.invoke", json!({"name": name, "args": arguments, "agentId": agent}));
    let answer = Link::with(config, async |link| {
        link.leave_browser_running();
        link.follow(request, |asked| asked["runId"].is_null(), |_, _| ()).await
    })?;
    let mut answer = answer.ok_or(Exit(130))?;
    if let Some(message) = answer["error"]["message"].as_str() {
        bail!("{message}");
    }
    Ok(answer["output"].take())
}
