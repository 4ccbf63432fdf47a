//! `openclaw plugins`.

mod build;
pub mod describe;
mod grant;
mod inspect;
mod install;

use anyhow::{Context, Result};
use openclaw_registry::{Catalog, Entry};

use crate::app::{load_catalog, load_config};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List every plugin, and why it is on or off
    List {
        #[arg(long)]
        json: bool,
    },
    /// Show what a plugin offers, what it may do, and what it has done
    Inspect(inspect::Args),
    /// Show what a plugin asks for, and install it if you agree
    Install(install::Args),
    /// Let a plugin do what it asks for, or the things that you name
    Grant(grant::GrantArgs),
    /// Take back the things that you name, or everything
    Revoke(grant::RevokeArgs),
    /// Build a Rust plugin into one .wasm file
    Build(build::BuildArgs),
    /// Put a manifest into a component, in place of any that it has
    Pack(build::PackArgs),
}

pub fn run(args: Args) -> Result<()> {
    match args.command {
        Command::List { json } => list(json),
        Command::Inspect(args) => inspect::run(args),
        Command::Install(args) => install::run(args),
        Command::Grant(args) => grant::grant(args),
        Command::Revoke(args) => grant::revoke(args),
        Command::Build(args) => build::build(args),
        Command::Pack(args) => build::pack(args),
    }
}

fn list(json: bool) -> Result<()> {
    let catalog = load_catalog(&*load_config()?)?;
    if json {
        return output::json(&describe::catalog(&catalog));
    }
    let rows = catalog.entries.iter().map(|entry| {
        let plugin = entry.plugin.as_ref().ok();
        let version = plugin.map(|plugin| plugin.candidate.manifest.version.clone()).unwrap_or_default();
        let waiting = plugin.filter(|plugin| entry.is_enabled() && !plugin.grants.pending.is_empty());
        let waiting =
            waiting.map(|_| format!("; it asks for more: openclaw plugins grant {}", entry.id)).unwrap_or_default();
        [
            entry.id.clone(),
            version,
            describe::word(&entry.origin),
            describe::status(entry).into(),
            format!("{}{waiting}", entry.reason()),
        ]
    });
    output::table(["PLUGIN", "VERSION", "FROM", "STATUS", "WHY"], rows);
    Ok(())
}

fn find<'a>(catalog: &'a Catalog, id: &str) -> Result<&'a Entry> {
    catalog.get(id).with_context(|| format!("there is no plugin {id}; see `openclaw plugins list`"))
}
