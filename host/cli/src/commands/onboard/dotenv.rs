//! Keeps a key in the state folder's `.env`, so that the config can be shared without it.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use openclaw_api::Secret;
use openclaw_api::text::without_bom;
use openclaw_config::{Paths, write_atomically};

/// Returns the file. Its other lines stay as they are.
pub fn save(paths: &Paths, variable: &str, key: &Secret) -> Result<PathBuf> {
    let file = paths.state().join(".env");
    let saved = paths.create_host().and_then(|_| rewrite(&file, variable, key));
    saved.with_context(|| format!("cannot save the key in {}", file.display()))?;
    Ok(file)
}

pub fn variable_for(provider: &str) -> String {
    format!("{}_API_KEY", provider.to_ascii_uppercase().replace('-', "_"))
}

/// How the config refers to a variable.
pub fn reference(variable: &str) -> String {
    format!("${{{variable}}}")
}

fn rewrite(file: &Path, variable: &str, key: &Secret) -> io::Result<()> {
    // A new file is private from the start, and one that replaces another takes its permissions.
    let old = match fs::set_permissions(file, Permissions::from_mode(0o600)) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        other => other.and_then(|()| fs::read_to_string(file))?,
    };
    let sets_it = |line: &str| {
        line.split_once('=').is_some_and(|(name, _)| name.trim().trim_start_matches("export ").trim_start() == variable)
    };
    let kept: String = without_bom(&old).split_inclusive('\n').filter(|line| !sets_it(line)).collect();
    let gap = if kept.is_empty() || kept.ends_with('\n') { "" } else { "\n" };
    write_atomically(file, format!("{kept}{gap}{variable}='{}'\n", key.expose()).as_bytes())
}
