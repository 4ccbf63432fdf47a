//! The caller's workspace: the only folder that uploads come from, and that anything is saved in.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, File, OpenOptions, OpenOptionsExt};

use crate::error::{Error, Result};

/// Where a file goes if the caller gives no path.
const FOLDER: &str = "browser";

#[derive(Clone)]
pub struct Workspace(pub PathBuf);

impl Workspace {
    /// Saves at `path`, or if that is empty as `name`, numbered so that it replaces nothing. Returns the full path.
    pub async fn save(&self, path: &str, name: &str, mut content: impl Read + Send + 'static) -> Result<String> {
        let (workspace, path, name) = (self.clone(), path.to_owned(), plain_name(name));
        blocking(move || {
            let (mut file, path) = workspace.create(&path, &name).map_err(|error| workspace.error(&path, error))?;
            io::copy(&mut content, &mut file).map_err(Error::cannot(format!("write {}", path.display())))?;
            Ok(workspace.0.join(path).to_string_lossy().into_owned())
        })
        .await
    }

    /// Copies a file into `folder`. The browser reads an upload late, by when a link might have taken its place.
    pub async fn copy_out(&self, path: &str, folder: PathBuf) -> Result<PathBuf> {
        let (workspace, path) = (self.clone(), path.to_owned());
        blocking(move || {
            let copy = || {
                let relative = workspace.relative(&path);
                let mut file = workspace.open()?.open_with(relative, without_waiting().read(true))?;
                let name = relative.file_name().filter(|_| file.metadata().is_ok_and(|it| it.is_file()));
                let copy = folder.join(name.ok_or_else(|| io::Error::other("it is not a file"))?);
                std::fs::create_dir_all(&folder)?;
                io::copy(&mut file, &mut std::fs::File::create(&copy)?)?;
                Ok(copy)
            };
            copy().map_err(|error| workspace.error(&path, error))
        })
        .await
    }

    fn create(&self, path: &str, name: &str) -> io::Result<(File, PathBuf)> {
        let root = self.open()?;
        if !path.is_empty() {
            let path = self.relative(path);
            root.create_dir_all(path.parent().unwrap_or(path))?;
            return Ok((root.open_with(path, without_waiting().write(true).create(true).truncate(true))?, path.into()));
        }
        root.create_dir_all(FOLDER)?;
        let (stem, extension) = name.split_at(name.find('.').unwrap_or(name.len()));
        let mut number = 1;
        loop {
            let path =
                Path::new(FOLDER).join(if number == 1 { name.into() } else { format!("{stem}-{number}{extension}") });
            match root.open_with(&path, OpenOptions::new().write(true).create_new(true)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                opened => return Ok((opened?, path)),
            }
        }
    }

    /// No path that is opened through this leads out of it, by `..` or by a link.
    fn open(&self) -> io::Result<Dir> {
        std::fs::create_dir_all(&self.0)?;
        Dir::open_ambient_dir(&self.0, cap_std::ambient_authority())
    }

    fn relative<'a>(&self, path: &'a str) -> &'a Path {
        Path::new(path).strip_prefix(&self.0).unwrap_or(Path::new(path))
    }

    fn error(&self, path: &str, error: io::Error) -> Error {
        if error.kind() == io::ErrorKind::PermissionDenied && error.raw_os_error().is_none() {
            return Error::Refused(format!("{path} is outside the workspace; use a path in {}", self.0.display()));
        }
        Error::Failed(format!("cannot use {}: {error}", self.0.join(path).display()))
    }
}

/// Opening a named pipe would otherwise wait for its other end.
fn without_waiting() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.custom_flags(rustix::fs::OFlags::NONBLOCK.bits() as i32);
    options
}

/// A name that a site suggested, as one visible file's name.
fn plain_name(name: &str) -> String {
    let name = name.replace(|c: char| c.is_control() || "/\\".contains(c), "_");
    let name = name[name.ceil_char_boundary(name.len().saturating_sub(200))..].trim_start_matches(['.', ' ']);
    if name.is_empty() { "download".into() } else { name.into() }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::cannot("reach the workspace"))?
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), ..ProptestConfig::default() })]

        #[test]
        fn any_suggested_name_makes_a_new_file_in_the_downloads_folder(name in "[./\\\\ a\u{0}\n報]{0,300}") {
            let folder = tempfile::tempdir().unwrap();
            let create = || Workspace(folder.path().into()).create("", &plain_name(&name)).unwrap().1;
            let (first, second) = (create(), create());
            prop_assert_ne!(&first, &second);
            prop_assert_eq!([first.parent(), second.parent()], [Some(Path::new(FOLDER)); 2]);
        }
    }
}
