//! `openclaw skills`.

mod manage;
mod show;

use std::path::PathBuf;

use anyhow::Result;
use openclaw_config::Config;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The agent whose skills are meant [default: the one whose workspace you are in, else the default one]
    #[arg(long, global = true, value_name = "ID")]
    agent: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List every skill, and whether it is ready
    List(show::ListArgs),
    /// Show one skill, what it needs, and why it is off
    Info {
        name: String,
        #[arg(long)]
        json: bool,
    },
    /// Say why each skill is off or shadowed, and what the list costs; fail if one is broken
    Check {
        #[arg(long)]
        json: bool,
    },
    /// Write a new skill to start from
    Create(manage::CreateArgs),
    /// Search ClawHub
    Search(manage::SearchArgs),
    /// Install a skill from ClawHub, a folder or a git repository
    Install(manage::InstallArgs),
    /// Update skills that came from ClawHub, keeping any that you have edited
    Update(manage::UpdateArgs),
    /// Delete a skill
    Uninstall(manage::UninstallArgs),
    /// Check a skill against ClawHub and against the digest of its install
    Verify(manage::VerifyArgs),
}

pub fn run(Args { command, agent }: Args) -> Result<()> {
    let agent = agent.as_deref();
    match command.unwrap_or_else(|| Command::List(show::ListArgs::default())) {
        Command::List(args) => show::list(agent, args),
        Command::Info { name, json } => show::info(agent, &name, json),
        Command::Check { json } => show::check(agent, json),
        Command::Create(args) => manage::create(agent, args),
        Command::Search(args) => manage::search(args),
        Command::Install(args) => manage::install(agent, args),
        Command::Update(args) => manage::update(agent, args),
        Command::Uninstall(args) => manage::uninstall(agent, args),
        Command::Verify(args) => manage::verify(agent, args),
    }
}

/// The agent that a command is about, and its workspace.
fn choose_agent<'a>(config: &'a Config, name: Option<&str>) -> Result<(&'a str, PathBuf)> {
    let here = || if config.agent_ids().len() > 1 { agent_here(config) } else { None };
    let agent = crate::app::choose_agent(config, name.or_else(here))?;
    Ok((agent, config.workspace(agent)?))
}

/// The agent with the innermost workspace around the current folder. Where several share it, the default one wins.
fn agent_here(config: &Config) -> Option<&str> {
    let (agents, here) = (config.agent_ids().into_iter(), std::env::current_dir().ok()?);
    let around = agents.filter_map(|id| Some((config.workspace(id).ok().filter(|it| here.starts_with(it))?, id)));
    around.max_by_key(|(workspace, id)| (workspace.as_os_str().len(), *id == config.default_agent())).map(|(_, id)| id)
}
