//! Checks and restarts the servers in its config.
//!
//! `server_status` only looks, so it is always there. `server_restart` has a side effect, so it is optional: the
//! agent gets it only once the user allows it by name.

use std::time::Instant;

use openclaw_sdk::socket::Tcp;
use openclaw_sdk::{Error, Result, Tool, http, log};
use schemars::JsonSchema;
use serde::Deserialize;

const DEFAULT_PORT: u16 = 80;

#[derive(Deserialize)]
struct Config {
    servers: Vec<Server>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Server {
    name: String,
    host: String,
    port: Option<u16>,
    /// A setting that ends in `Url` is also the grant to reach it.
    restart_url: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct StatusArgs {
    /// The server's name. The first one by default.
    server_name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RestartArgs {
    /// The server's name.
    server_name: String,
}

fn find(name: Option<&str>) -> Result<Server> {
    let Config { servers } = openclaw_sdk::config()?;
    let known = Vec::from_iter(servers.iter().map(|server| server.name.as_str())).join(", ");
    let server = servers.into_iter().find(|server| name.is_none_or(|name| server.name == name));
    server.ok_or_else(|| match name {
        Some(name) if !known.is_empty() => Error::invalid(format!("there is no server {name}; choose from {known}")),
        _ => Error::failed("no server is set up; add one to plugins.entries.server-monitor.config.servers"),
    })
}

fn status(args: StatusArgs) -> Result<String> {
    let Server { name, host, port, .. } = find(args.server_name.as_deref())?;
    let (port, started) = (port.unwrap_or(DEFAULT_PORT), Instant::now());
    match Tcp::connect(&host, port, false) {
        Ok(_) => Ok(format!("{name} ({host}:{port}) is up, and answered in {} ms", started.elapsed().as_millis())),
        Err(Error::Failed(cause)) => Ok(format!("{name} ({host}:{port}) is down: {cause}")),
        // A missing grant says nothing of the server. Its message has the command that gives it.
        Err(refusal) => Err(refusal),
    }
}

fn restart(args: RestartArgs) -> Result<String> {
    let Server { name, restart_url, .. } = find(Some(&args.server_name))?;
    let url = restart_url.ok_or_else(|| Error::failed(format!("{name} has no restartUrl in the config")))?;
    log::info(&format!("restarting {name}"));
    http::post(url).send()?.ok()?;
    Ok(format!("Asked {name} to restart"))
}

openclaw_sdk::manifest!();
openclaw_sdk::tools![
    Tool::new("server_status", "Checks whether a configured server accepts connections.", status),
    Tool::new("server_restart", "Restarts a configured server, which interrupts it.", restart).optional(),
];
