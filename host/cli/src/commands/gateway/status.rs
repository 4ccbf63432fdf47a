//! `openclaw gateway status`.

use anyhow::Result;
use openclaw_gateway::{Instance, Role};
use serde_json::json;

use super::background::whereabouts;
use crate::app::load_config;
use crate::link::{block_on, require_gateway};
use crate::output::{self, Exit};

#[derive(clap::Args)]
pub struct Args {
    /// Also list the plugins that it has loaded
    #[arg(long)]
    deep: bool,
    /// Exit with an error unless it answers
    #[arg(long)]
    require_rpc: bool,
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let config = load_config()?;
    let running = Instance::find(config.paths());
    let status = block_on(async { Ok(require_gateway(&config, Role::Script).await?.call("status", json!({})).await?) });
    match &status {
        _ if args.json => {
            let (pid, address) = running.map_or((None, None), |running| (running.pid, running.address));
            let rpc = json!({"ok": status.is_ok(), "error": status.as_ref().err().map(|error| format!("{error:#}"))});
            let gateway = json!({"pid": pid, "port": address.map(|address| address.port()), "probeUrl": address.map(|at| format!("ws://{at}"))});
            output::json(
                &json!({"running": running.is_some(), "gateway": gateway, "rpc": rpc, "status": status.as_ref().ok()}),
            )?;
        }
        Err(error) => say!(
            "{}{error:#}",
            running.map(|it| format!("The gateway is running{}, but ", whereabouts(it))).unwrap_or_default()
        ),
        Ok(status) => {
            let uptime = jiff::SignedDuration::from_secs(status["uptimeMs"].as_i64().unwrap_or(0) / 1000);
            say!("The gateway is running{}, and has been for {uptime:#}", running.map(whereabouts).unwrap_or_default());
            say!("Model: {}", status["model"].as_str().or(status["modelProblem"].as_str()).unwrap_or_default());
            say!("Sessions: {}", status["sessions"]["count"]);
            for plugin in status["plugins"].as_array().into_iter().flatten() {
                let text = |field: &str| plugin[field].as_str().unwrap_or_default();
                match plugin["unhealthy"].as_str() {
                    Some(problem) => say!("Plugin {} is unhealthy: {problem}", text("id")),
                    None if args.deep => say!("Plugin {} {} {}", text("id"), text("version"), text("digest")),
                    None => {}
                }
            }
        }
    }
    if args.require_rpc && status.is_err() { Err(Exit(1).into()) } else { Ok(()) }
}
