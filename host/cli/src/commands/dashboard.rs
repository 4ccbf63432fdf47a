//! `openclaw dashboard`.

use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use openclaw_api::now_ms;
use openclaw_config::Env;
use openclaw_gateway::{Instance, Settings};
use openclaw_ui::{CODE_LIFETIME, Codes};
use serde_json::json;

use crate::app::load_config;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// Only print the link
    #[arg(long)]
    no_open: bool,
    /// Print JSON, and open nothing
    #[arg(long)]
    json: bool,
}

pub fn run(Args { no_open, json }: Args) -> Result<()> {
    let config = load_config()?;
    let base = Settings::load(&config)?.control_ui;
    let base = base.context("the Control UI is off; run `openclaw config set gateway.controlUi.enabled true`")?;
    let address = Instance::find(config.paths()).and_then(|running| running.address);
    let address = address.context("no gateway is running on this machine; start one with `openclaw gateway start`")?;
    let code = Codes::new(config.paths()).issue().context("cannot make a code to sign in with")?;
    let page = format!("http://{address}{base}/");
    let link = format!("{page}#code={code}");
    if json {
        return output::json(&json!({
            "ok": true, "url": page, "httpUrl": page, "wsUrl": format!("ws://{address}{base}/"), "port": address.port(),
            "tokenIncluded": false, "browserUrl": link,
            "browserBootstrapExpiresAtMs": now_ms() + CODE_LIFETIME.as_millis() as u64,
        }));
    }
    say!("{link}");
    let opening = if !no_open && open(config.env(), &link) { "Opening it in your browser. " } else { "" };
    note!("{opening}It signs one browser in, within {} minutes.", CODE_LIFETIME.as_secs() / 60);
    Ok(())
}

/// Without a desktop, the opener would start a text browser, which cannot run the page.
fn open(env: &Env, link: &str) -> bool {
    let has_desktop = ["DISPLAY", "WAYLAND_DISPLAY"].into_iter().any(|name| env.get(name).is_some());
    let opener = if cfg!(target_os = "macos") { Some("open") } else { has_desktop.then_some("xdg-open") };
    let start = |opener| {
        Command::new(opener).arg(link).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
    };
    opener.is_some_and(|opener| start(opener).is_ok())
}
