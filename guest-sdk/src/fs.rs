//! Files in granted folders, by the names in the manifest: `fs::read("~/notes/today.md")`.
//!
//! `std::fs` works on those paths too. These functions add an error that says which grant is missing.

use crate::{Error, Result, host};

pub fn read(path: &str) -> Result<Vec<u8>> {
    access(path, false, || std::fs::read(path))
}

pub fn read_to_string(path: &str) -> Result<String> {
    access(path, false, || std::fs::read_to_string(path))
}

pub fn write(path: &str, contents: impl AsRef<[u8]>) -> Result<()> {
    access(path, true, || std::fs::write(path, contents))
}

fn access<T>(path: &str, write: bool, work: impl FnOnce() -> std::io::Result<T>) -> Result<T> {
    host::files::check(path, write).map_err(Error::from_host)?;
    work().map_err(|error| Error::failed(format!("{path}: {error}")))
}
