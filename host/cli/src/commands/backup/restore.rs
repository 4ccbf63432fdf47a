//! Unpacks an archive beside its place, and moves it in only once all of it has proved sound.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use openclaw_config::{Env, Paths, real_path};
use openclaw_registry::Lock;
use serde_json::json;

use super::{ELSEWHERE, LABEL, Label, VERSION};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    archive: PathBuf,
    /// The folder to make, in place of the state folder
    #[arg(long, value_name = "FOLDER")]
    target: Option<PathBuf>,
    #[arg(long)]
    json: bool,
}

pub fn run(Args { archive, target, json }: Args) -> Result<()> {
    let target = std::path::absolute(target.unwrap_or_else(|| Paths::new(&Env::of_process()).state().into()))?;
    let target = real_path(&target);
    let (shown, parent) = (target.display(), target.parent().unwrap_or(&target));
    let is_empty = !target.exists() || fs::read_dir(&target).is_ok_and(|mut files| files.next().is_none());
    ensure!(is_empty, "{shown} is not empty; stop the gateway and move it away, or name another folder with --target");

    let draft = fs::create_dir_all(parent).and_then(|()| tempfile::tempdir_in(parent));
    let draft = draft.with_context(|| format!("cannot write in {}", parent.display()))?;
    fs::set_permissions(&draft, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    let label = unpack(&archive, draft.path()).with_context(|| format!("cannot restore {}", archive.display()))?;
    relocate_plugins(draft.path(), &label.state, &target)?;
    rustix::fs::sync();
    fs::rename(&draft, &target).with_context(|| format!("cannot make {shown}"))?;

    let elsewhere = Some(target.join(ELSEWHERE)).filter(|folder| folder.exists());
    if json {
        return output::json(&json!({"ok": true, "target": target, "from": label.state, "elsewhere": elsewhere}));
    }
    say!("Restored {shown}");
    if let Some(folder) = elsewhere {
        say!("What lay outside the state folder is in {}; move it back to its place.", folder.display());
    }
    Ok(())
}

/// The lock knows each plugin by its whole path.
fn relocate_plugins(draft: &Path, from: &Path, to: &Path) -> Result<()> {
    let paths = Paths::new(&Env::from_iter([("OPENCLAW_STATE_DIR", &*draft.to_string_lossy())]));
    Ok(Lock::update(&paths, |lock| {
        for record in lock.plugins.values_mut() {
            if let Ok(inside) = Path::new(&record.pin.location).strip_prefix(from) {
                record.pin.location = to.join(inside).to_string_lossy().into();
            }
        }
        Ok(())
    })?)
}

fn unpack(archive: &Path, into: &Path) -> Result<Label> {
    const FOREIGN: &str = "`openclaw backup create` did not make it";
    let mut tar = tar::Archive::new(GzDecoder::new(File::open(archive)?));
    let mut entries = tar.entries()?;
    let first = entries.next().and_then(Result::ok).filter(|first| *first.path_bytes() == *LABEL.as_bytes());
    let label: Label = serde_json::from_reader(first.context(FOREIGN)?.take(64 << 10)).context(FOREIGN)?;
    ensure!(label.version <= VERSION, "a newer openclaw made it; upgrade to restore it");

    // A folder gets its mode last, since that may not let anything be put in it.
    let mut folders = Vec::new();
    for entry in entries {
        match entry? {
            folder if folder.header().entry_type().is_dir() => folders.push(folder),
            mut file => ensure!(file.unpack_in(into)?, "one of its files would land outside the state folder"),
        }
    }
    folders.into_iter().rev().try_for_each(|mut folder| folder.unpack_in(into).map(drop))?;
    // The checksum comes after the last file.
    io::copy(&mut tar.into_inner(), &mut io::sink()).context("it is damaged")?;
    Ok(label)
}
