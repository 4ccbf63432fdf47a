//! Writes an archive.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use openclaw_config::{Config, Env, real_path};
use serde_json::json;
use tempfile::NamedTempFile;
use walkdir::{DirEntry, WalkDir};

use super::{ELSEWHERE, LABEL, Label, VERSION, is_database};
use crate::output;

/// What we read in the state folder. The rest of it is OpenClaw's own.
const KEPT: [&str; 6] = ["host", ".env", "exec-approvals.json", "extensions", "skills", ".clawhub"];
/// In `host`: of use only to a running process, or to a browser on this machine.
const PASSING: [&str; 7] =
    ["locks", "uploads", "browser", "gateway.lock", "gateway.log", "gateway.log.1", "gateway.stderr"];

#[derive(clap::Args)]
pub struct Args {
    /// The folder to save it in, or a file whose name ends in .tar.gz or .tgz
    #[arg(long, short, default_value = ".", value_name = "PATH")]
    output: PathBuf,
    /// Leave the workspaces out
    #[arg(long)]
    no_include_workspace: bool,
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let config = Config::load(&Env::of_process())?;
    let name = jiff::Zoned::now().strftime("openclaw-%Y-%m-%d-%H%M%S.tar.gz").to_string();
    let is_file = args.output.extension().is_some_and(|it| it == "gz" || it == "tgz") && !args.output.is_dir();
    let file = real_path(&if is_file { args.output } else { args.output.join(name) });
    let mut workspaces = config.agent_ids().into_iter().filter_map(|agent| config.workspace(agent).ok());
    ensure!(
        !workspaces.any(|folder| file.starts_with(real_path(&folder))),
        "{} is in a workspace, where an agent could read the keys in it; name another place with --output",
        file.display()
    );
    let failed = || format!("cannot write {}", file.display());
    let folder = file.parent().unwrap_or(&file);
    let draft = std::fs::create_dir_all(folder).and_then(|()| NamedTempFile::new_in(folder)).with_context(failed)?;

    let (state, host) = (real_path(config.paths().state()), real_path(&config.paths().host()));
    let mut archive = Archive { tar: tar::Builder::new(GzEncoder::new(draft.reopen()?, Compression::fast())), host };
    archive.label(&Label { version: VERSION, state: state.clone() })?;
    let mut count = 0;
    for (root, name) in roots(&config, &state, !args.no_include_workspace)? {
        let host = archive.host.clone();
        let is_wanted = |entry: &DirEntry| entry.path() != draft.path() && !is_passing(entry.path(), &host);
        for entry in WalkDir::new(&root).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            let entry = entry?;
            let name: PathBuf = name.iter().chain(entry.path().strip_prefix(&root)?).collect();
            archive.add(&entry, &name).with_context(|| format!("cannot back up {}", entry.path().display()))?;
            count += usize::from(entry.file_type().is_file());
        }
    }
    archive.tar.into_inner().and_then(GzEncoder::finish).and_then(|file| file.sync_all()).with_context(failed)?;
    draft.persist_noclobber(&file).map_err(|error| error.error).with_context(failed)?;
    if args.json {
        return output::json(&json!({"ok": true, "archivePath": file, "files": count}));
    }
    say!("Saved {count} files in {}", file.display());
    note!("It holds your keys and conversations, and is not encrypted.");
    Ok(())
}

/// The real path of each thing to save, none inside another, with its name in the archive.
fn roots(config: &Config, state: &Path, with_workspaces: bool) -> Result<Vec<(PathBuf, PathBuf)>> {
    let mut paths: Vec<PathBuf> = KEPT.iter().map(|name| state.join(name)).chain(config.files()).collect();
    for agent in config.agent_ids().into_iter().filter(|_| with_workspaces) {
        paths.push(config.workspace(agent)?);
    }
    let name = |path: &Path, real: &Path| match path.strip_prefix(config.paths().state()).or(path.strip_prefix(state)) {
        Ok(inside) => inside.to_owned(),
        Err(_) => Path::new(ELSEWHERE).iter().chain(real.iter().skip(1)).collect(),
    };
    let found = paths.iter().filter_map(|path| path.canonicalize().ok().map(|real| (name(path, &real), real)));
    let mut roots: Vec<_> = found.map(|(name, real)| (real, name)).collect();
    roots.sort();
    roots.dedup_by(|(inner, _), (outer, _)| inner.starts_with(outer));
    Ok(roots)
}

fn is_passing(path: &Path, host: &Path) -> bool {
    // A database's snapshot has what its journal holds.
    let is_journal = path.extension().is_some_and(|it| it == "sqlite-wal" || it == "sqlite-shm");
    path.strip_prefix(host).is_ok_and(|name| PASSING.iter().any(|it| name == *it))
        || is_journal && is_database(&path.with_extension("sqlite"), host)
}

struct Archive {
    tar: tar::Builder<GzEncoder<File>>,
    host: PathBuf,
}

impl Archive {
    fn label(&mut self, label: &Label) -> Result<()> {
        let (json, mut header) = (serde_json::to_vec(label)?, tar::Header::new_gnu());
        header.set_mode(0o600);
        header.set_size(json.len() as u64);
        Ok(self.tar.append_data(&mut header, LABEL, &json[..])?)
    }

    /// Sockets and pipes are left out, and so is a file that has gone since it was listed.
    fn add(&mut self, entry: &DirEntry, name: &Path) -> Result<()> {
        let (path, kind) = (entry.path(), entry.file_type());
        let added = if is_database(path, &self.host) {
            let snapshot = NamedTempFile::new_in(self.host.parent().unwrap_or(path))?;
            openclaw_store::snapshot(path, snapshot.path())?;
            self.add_file(snapshot.path(), name)
        } else if kind.is_file() {
            self.add_file(path, name)
        } else if kind.is_dir() || kind.is_symlink() {
            self.tar.follow_symlinks(false);
            self.tar.append_path_with_name(path, name)
        } else {
            Ok(())
        };
        Ok(added.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })?)
    }

    /// Holds the file to the size that its header gives, since one that changes meanwhile would spoil all after it.
    fn add_file(&mut self, path: &Path, name: &Path) -> io::Result<()> {
        let (file, mut header) = (File::open(path)?, tar::Header::new_gnu());
        header.set_metadata(&file.metadata()?);
        let mut content = file.take(header.size()?);
        self.tar.append_data(&mut header, name, &mut content)?;
        if content.limit() > 0 { Err(io::Error::other("it shrank while it was read; try again")) } else { Ok(()) }
    }
}
