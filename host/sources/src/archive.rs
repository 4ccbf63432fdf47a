//! Unpacks zip, tar and tar.gz archives that strangers made.
//!
//! Only plain files and folders come out, and only below the folder that is given. These functions block.

use std::fs;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions};
use openclaw_api::text::{head_and_tail, one_line};

use crate::SourceError;

pub const MAX_ARCHIVE: u64 = 256 << 20;
pub(crate) const MAX_UNPACKED: u64 = 512 << 20;
const MAX_ENTRIES: usize = 50_000;
const MAX_DEPTH: usize = 64;

/// An archive may grow to this many times its size, or to [`ALWAYS_ALLOWED`] if that is more.
const MAX_RATIO: u64 = 100;
const ALWAYS_ALLOWED: u64 = 32 << 20;

enum Format {
    Zip,
    Tar,
    TarGz,
}

fn format(bytes: &[u8]) -> Option<Format> {
    match bytes {
        [b'P', b'K', ..] => Some(Format::Zip),
        [0x1f, 0x8b, ..] => Some(Format::TarGz),
        _ => (bytes.get(257..262)? == b"ustar").then_some(Format::Tar),
    }
}

pub fn is_archive(bytes: &[u8]) -> bool {
    format(bytes).is_some()
}

/// Unpacks into `into`, which is created if need be. After a failure it may hold part of the archive.
pub fn unpack(bytes: &[u8], into: &Path) -> Result<(), SourceError> {
    let format = format(bytes).ok_or_else(|| damaged("it is not a zip, tar or tar.gz file"))?;
    let limit = (bytes.len() as u64 * MAX_RATIO).clamp(ALWAYS_ALLOWED, MAX_UNPACKED);
    let mut tree = Tree::create(into, limit)?;
    match format {
        Format::Zip => unzip(bytes, &mut tree),
        Format::Tar => untar(bytes, &mut tree, refuse_link),
        Format::TarGz => gunzip(bytes, &mut tree),
    }
}

/// For a repository, where links are common and rarely matter. Returns the names of those that were left out.
pub(crate) fn untar_without_links(bytes: &[u8], into: &Path) -> Result<Vec<String>, SourceError> {
    let mut links = Vec::new();
    untar(bytes, &mut Tree::create(into, MAX_UNPACKED)?, |name| {
        links.push(name);
        Ok(())
    })?;
    Ok(links)
}

pub(crate) fn read_capped(file: &Path) -> Result<Vec<u8>, SourceError> {
    let metadata = fs::metadata(file).map_err(SourceError::file(file))?;
    if !metadata.is_file() {
        return Err(SourceError::Invalid(format!("{} is not a plain file", file.display())));
    }
    if metadata.len() > MAX_ARCHIVE {
        return Err(SourceError::TooLarge { what: file.display().to_string(), limit: MAX_ARCHIVE });
    }
    fs::read(file).map_err(SourceError::file(file))
}

/// The folder that holds an unpacked archive's contents: most archives wrap them in one, such as npm's `package`.
pub fn root(unpacked: &Path) -> Result<PathBuf, SourceError> {
    let entries = fs::read_dir(unpacked).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    Ok(match entries.map_err(SourceError::file(unpacked))?.as_slice() {
        [only] if only.path().is_dir() && !only.file_name().as_encoded_bytes().starts_with(b".") => only.path(),
        _ => unpacked.into(),
    })
}

fn unzip(bytes: &[u8], tree: &mut Tree) -> Result<(), SourceError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).map_err(damaged)?;
        let name = entry.name().map_err(damaged)?.into_owned();
        match (entry.is_symlink(), entry.is_dir()) {
            (true, _) => refuse_link(name)?,
            (_, true) => tree.add_folder(&name)?,
            _ => tree.add_file(&name, entry.size(), entry.unix_mode().unwrap_or(0), &mut entry)?,
        }
    }
    Ok(())
}

fn gunzip(bytes: &[u8], tree: &mut Tree) -> Result<(), SourceError> {
    // The tar reader keeps long names in memory, so headers are bounded as well as contents.
    let mut tar = flate2::read::MultiGzDecoder::new(bytes).take(2 * tree.limit);
    untar(&mut tar, tree, refuse_link)?;
    // The checksum comes after the end of the tar. Some tools pad with zeros after that, which is no damage.
    match io::copy(&mut tar, &mut io::sink()) {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof && !bytes.ends_with(&[0; 8]) => Err(damaged(error)),
        _ if tar.limit() == 0 => Err(tree.too_large()),
        _ => Ok(()),
    }
}

fn untar(
    reader: impl Read,
    tree: &mut Tree,
    mut on_link: impl FnMut(String) -> Result<(), SourceError>,
) -> Result<(), SourceError> {
    for entry in tar::Archive::new(reader).entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        match entry.header().entry_type() {
            tar::EntryType::Directory => tree.add_folder(&name)?,
            tar::EntryType::Regular | tar::EntryType::Continuous => {
                tree.add_file(&name, entry.size(), entry.header().mode().unwrap_or(0), &mut entry)?;
            }
            tar::EntryType::XGlobalHeader => {}
            _ => on_link(name)?,
        }
    }
    Ok(())
}

fn refuse_link(name: String) -> Result<(), SourceError> {
    Err(refused(&name, "is a link or a device; pack it again with plain files only"))
}

/// A folder that is being filled, with what may still go into it.
pub(crate) struct Tree {
    folder: Dir,
    limit: u64,
    size: u64,
    entries: usize,
}

impl Tree {
    pub fn create(path: &Path, limit: u64) -> Result<Self, SourceError> {
        let folder = fs::create_dir_all(path).and_then(|()| Dir::open_ambient_dir(path, cap_std::ambient_authority()));
        Ok(Self { folder: folder.map_err(SourceError::file(path))?, limit, size: 0, entries: 0 })
    }

    pub fn add_folder(&mut self, name: &str) -> Result<(), SourceError> {
        let Some(path) = self.admit(name)? else { return Ok(()) };
        self.create_folder(&path).map_err(|error| refused(name, &format!("cannot be created: {error}")))
    }

    /// Of `mode`, only whether the file is executable is kept.
    pub fn add_file(&mut self, name: &str, size: u64, mode: u32, contents: impl Read) -> Result<(), SourceError> {
        self.size = self.size.saturating_add(size);
        if self.size > self.limit {
            return Err(self.too_large());
        }
        let Some(path) = self.admit(name)? else { return Ok(()) };
        match self.write(&path, mode & 0o100 != 0, contents.take(size + 1)) {
            Ok(written) if written == size => Ok(()),
            Ok(_) => Err(refused(name, "is not of the size that it claims")),
            Err(error) => Err(refused(name, &format!("cannot be unpacked: {error}"))),
        }
    }

    fn too_large(&self) -> SourceError {
        SourceError::TooLarge { what: "the unpacked package".into(), limit: self.limit }
    }

    /// Where an entry goes, or `None` if it is one to leave out.
    fn admit(&mut self, name: &str) -> Result<Option<PathBuf>, SourceError> {
        self.count()?;
        let path = relative_path(name).map_err(|problem| refused(name, problem))?;
        // What the Finder adds would hide the one folder that wraps a package.
        let litter = path
            .iter()
            .any(|part| part == "__MACOSX" || part == ".DS_Store" || part.as_encoded_bytes().starts_with(b"._"));
        Ok((!litter && path != Path::new("")).then_some(path))
    }

    fn count(&mut self) -> Result<(), SourceError> {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            Err(damaged(format!("it has more than {MAX_ENTRIES} entries")))
        } else {
            Ok(())
        }
    }

    /// Folders that a name only implies count as entries too.
    fn create_folder(&mut self, path: &Path) -> io::Result<()> {
        let missing =
            path.ancestors().take_while(|above| *above != Path::new("") && !self.folder.is_dir(above)).count();
        self.entries += missing.saturating_sub(1);
        if missing == 0 { Ok(()) } else { self.folder.create_dir_all(path) }
    }

    fn write(&mut self, path: &Path, executable: bool, mut contents: impl Read) -> io::Result<u64> {
        self.create_folder(path.parent().unwrap_or(Path::new("")))?;
        let mut options = OpenOptions::new();
        options.write(true).create(true).truncate(true);
        cap_std::fs::OpenOptionsExt::mode(&mut options, if executable { 0o755 } else { 0o644 });
        io::copy(&mut contents, &mut self.folder.open_with(path, &options)?)
    }
}

/// Backslashes separate too, as in the zips that some Windows tools write.
fn relative_path(name: &str) -> Result<PathBuf, &'static str> {
    let parts: Vec<&str> = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    let has_drive = matches!(name.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if name.starts_with(['/', '\\']) || has_drive || parts.contains(&"..") {
        Err("would land outside the package")
    } else if parts.len() > MAX_DEPTH {
        Err("is nested too deeply")
    } else if name.contains(char::is_control) {
        Err("has a control character in its name")
    } else {
        Ok(parts.iter().collect())
    }
}

fn damaged(problem: impl ToString) -> SourceError {
    SourceError::Archive(one_line(&problem.to_string()).into())
}

fn refused(name: &str, problem: &str) -> SourceError {
    damaged(format!("`{}` {problem}", head_and_tail(name, 200)))
}
