//! `openclaw backup`. An archive is a tar.gz of the state folder, which begins with a [`Label`].

mod create;
mod restore;

use std::path::{Path, PathBuf};

use anyhow::Result;
use openclaw_registry::is_account_database;
use serde::{Deserialize, Serialize};

const LABEL: &str = "openclaw-backup.json";
const VERSION: u32 = 1;
/// Holds, under their whole paths, the config files and workspaces that lay outside the state folder.
const ELSEWHERE: &str = "elsewhere";

#[derive(Serialize, Deserialize)]
struct Label {
    version: u32,
    /// Its real path, as the lock of plugins has it.
    state: PathBuf,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Save the config, keys, sessions, plugins, skills and workspaces in one file; a gateway can be running
    Create(create::Args),
    /// Unpack a backup into a state folder that is empty
    Restore(restore::Args),
}

pub fn run(args: Args) -> Result<()> {
    match args.command {
        Command::Create(args) => create::run(args),
        Command::Restore(args) => restore::run(args),
    }
}

/// Whether `file` is a database that we keep in the folder `host`, rather than one of a plugin's own files.
pub fn is_database(file: &Path, host: &Path) -> bool {
    let Some(folder) = file.strip_prefix(host).ok().and_then(Path::parent) else { return false };
    if folder.parent() == Some("storage".as_ref()) {
        // A plugin may write here, so a link could lead to somebody else's database.
        return is_account_database(file) && file.symlink_metadata().is_ok_and(|found| found.is_file());
    }
    (folder == "" || folder == "storage") && file.extension() == Some("sqlite".as_ref())
}
