//! `openclaw plugins install`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use openclaw_api::text::one_line;
use openclaw_net::{Egress, NetSettings};
use openclaw_registry::{Package, component_in};

use super::grant::show_request;
use crate::app::{App, load_catalog, load_config};
use crate::link::{block_on, reload_gateway};
use crate::prompt;

#[derive(clap::Args)]
pub struct Args {
    /// A .wasm file, or a folder that holds one
    source: PathBuf,
    /// Consent to all that it asks for, without being asked
    #[arg(short, long)]
    yes: bool,
}

pub fn run(Args { source, yes }: Args) -> Result<()> {
    let config = load_config()?;
    let refuse = |problem: String| anyhow!("{} cannot be installed: {problem}", source.display());
    let package = component_in(&source).and_then(|file| Package::read(&config, file)).map_err(refuse)?;
    let trial = App::new(&config).runtime.trial(package.trial(), &Egress::new(NetSettings::load(&config)?));
    block_on(async { trial.prepare().await.map_err(|problem| refuse(format!("it {problem}"))) })?;

    let manifest = package.candidate.manifest.clone();
    let title = one_line(format!("{} {}", manifest.id, manifest.version).trim()).into_owned();
    if !manifest.tools.is_empty() {
        note!(
            "{title} has the tools: {}",
            manifest.tools.iter().map(|tool| tool.name.as_str()).collect::<Vec<_>>().join(", ")
        );
    }
    show_request(&format!("{title} asks to:"), &manifest.requests());
    prompt::confirm("Install it?", yes)?;
    package.install(&config, source.canonicalize()?.display().to_string())?;
    say!("Installed {title}");
    if let Some(entry) = load_catalog(&config)?.get(&manifest.id).filter(|entry| !entry.is_enabled()) {
        note!("warning: it is off: {}", entry.reason());
    }
    reload_gateway(&config)
}
