//! `openclaw tools`.

pub mod call;
mod explain;
mod list;
pub mod view;

use super::plugins::new;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List every tool, and whether policy allows it
    List(list::Args),
    /// Say which rule decides on a tool, and what to change
    Explain(explain::Args),
    /// Run one tool, with no model
    Call(call::Args),
    /// Start a TypeScript plugin that has one tool
    Create(new::CreateArgs),
}

pub fn run(args: Args) -> anyhow::Result<()> {
    match args.command {
        Command::List(args) => list::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Call(args) => call::run(args),
        Command::Create(args) => new::tool(args),
    }
}
