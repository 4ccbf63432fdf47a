//! `openclaw completion` and `openclaw man`, which are made from the same definitions as `--help`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Cli, help, output};

#[derive(clap::Args)]
pub struct Completion {
    shell: Shell,
}

#[derive(clap::Args)]
pub struct Man {
    /// Write a page for each command into this folder
    #[arg(long)]
    dir: Option<PathBuf>,
}

pub fn completion(Completion { shell }: Completion) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "openclaw", &mut script);
    output::data(str::from_utf8(&script)?);
    Ok(())
}

pub fn man(Man { dir }: Man) -> Result<()> {
    let command = help::described(Cli::command().disable_help_subcommand(true));
    if let Some(dir) = dir {
        let written = std::fs::create_dir_all(&dir).and_then(|()| clap_mangen::generate_to(command, &dir));
        return written.with_context(|| format!("cannot write to {}", dir.display()));
    }
    let mut page = Vec::new();
    clap_mangen::Man::new(command).render(&mut page)?;
    output::data(str::from_utf8(&page)?);
    Ok(())
}
