//! The memory files of the caller's workspace, for the plugin that holds the `memory` slot.

use std::io::{self, Read, Write};
use std::path::{Component, Path};

use cap_std::fs::{Dir, File, MetadataExt, OpenOptions, OpenOptionsExt};
use openclaw_api::Capability;
use openclaw_api::text::without_bom;
use rustix::fs::OFlags;

use super::Answer;
use crate::bindings::host::memory_files::{self, Entry};
use crate::bindings::host::types::Error;
use crate::instance::State;

const INDEX: &str = "MEMORY.md";
const FOLDER: &str = "memory";
const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_DEPTH: usize = 8;

impl State {
    async fn in_workspace<T: Send + 'static>(
        &mut self,
        target: &str,
        work: impl FnOnce(&Dir) -> io::Result<T> + Send + 'static,
    ) -> Answer<T> {
        if let Err(refusal) = self.require(Capability::MemoryFiles, |held| *held == Capability::MemoryFiles, target) {
            return Ok(Err(refusal));
        }
        let workspace = self.call.caller.workspace.clone();
        let result = tokio::task::spawn_blocking(move || {
            std::fs::create_dir_all(&workspace)?;
            work(&Dir::open_ambient_dir(&workspace, cap_std::ambient_authority())?)
        });
        Ok(result.await?.map_err(|error| Error::Failed(format!("{target}: {error}"))))
    }
}

impl memory_files::Host for State {
    async fn entries(&mut self) -> Answer<Vec<Entry>> {
        let list = |workspace: &Dir| {
            let mut entries = Vec::new();
            entries.extend(
                workspace.metadata(INDEX).ok().filter(|file| file.is_file()).map(|file| entry(INDEX.into(), &file)),
            );
            if let Ok(folder) = workspace.open_dir(FOLDER) {
                gather(&folder, FOLDER, 0, &mut entries)?;
            }
            Ok(entries)
        };
        self.in_workspace(FOLDER, list).await
    }

    async fn read(&mut self, path: String) -> Answer<String> {
        let read = |workspace: &Dir, path: &str| {
            let mut bytes = Vec::new();
            open(workspace, path, false)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
            Ok(without_bom(&String::from_utf8_lossy(&bytes)).to_owned())
        };
        self.in_workspace(&path.clone(), move |workspace| read(workspace, &path)).await
    }

    async fn append(&mut self, path: String, text: String) -> Answer<()> {
        let append = move |workspace: &Dir, path: &str| {
            let mut file = open(workspace, path, true)?;
            if file.metadata()?.len() + text.len() as u64 > MAX_FILE_BYTES {
                return Err(io::Error::other(format!(
                    "it would pass {} MiB; start another file",
                    MAX_FILE_BYTES >> 20
                )));
            }
            file.write_all(text.as_bytes())?;
            file.sync_data()
        };
        self.in_workspace(&path.clone(), move |workspace| append(workspace, &path)).await
    }
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

fn open(workspace: &Dir, path: &str, append: bool) -> io::Result<File> {
    let path = Path::new(path);
    let plain = path.components().all(|component| matches!(component, Component::Normal(_)));
    if path != Path::new(INDEX) && !(plain && path.starts_with(FOLDER) && is_markdown(path)) {
        return Err(io::Error::other(format!("memory files are {INDEX} and the .md files under {FOLDER}/")));
    }
    if let Some(folder) = path.parent().filter(|folder| append && folder.starts_with(FOLDER)) {
        workspace.create_dir_all(folder)?;
    }
    // Without NONBLOCK, a pipe with the file's name would hold this thread for ever.
    let mut options = OpenOptions::new();
    options.read(!append).append(append).create(append).custom_flags(OFlags::NONBLOCK.bits() as i32);
    workspace.open_with(path, &options)
}

fn gather(folder: &Dir, path: &str, depth: usize, entries: &mut Vec<Entry>) -> io::Result<()> {
    for child in folder.entries()? {
        let child = child?;
        let (kind, path) = (child.file_type()?, format!("{path}/{}", child.file_name().to_string_lossy()));
        if kind.is_dir() && depth < MAX_DEPTH {
            gather(&child.open_dir()?, &path, depth + 1, entries)?;
        } else if kind.is_file() && is_markdown(Path::new(&path)) {
            entries.push(entry(path, &child.metadata()?));
        }
    }
    Ok(())
}

fn entry(path: String, file: &cap_std::fs::Metadata) -> Entry {
    Entry {
        path,
        size: file.len(),
        modified_ns: (file.mtime() as u64).wrapping_mul(1_000_000_000).wrapping_add(file.mtime_nsec() as u64),
    }
}
