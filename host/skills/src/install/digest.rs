//! The digests by which an installed skill is known to be unchanged.

use std::fs;
use std::path::{Path, PathBuf};

use openclaw_api::Digest;
use serde::Serialize;

use super::records::RECORD_FOLDERS;
use super::{Result, at, refuse};
use crate::scan;

/// The order of the fields is part of the digest.
#[derive(Serialize)]
struct Entry {
    path: String,
    r#type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    sha256: Option<String>,
}

pub(super) fn of_file(path: &Path) -> Result<String> {
    Ok(Digest::of(&fs::read(path).map_err(at(path))?).hex())
}

/// ClawHub's `fileTreeSha256`: a digest of the JSON list of all that is in `folder`, apart from our records.
pub(super) fn of_tree(folder: &Path) -> Result<String> {
    let entry = |(path, is_folder): (PathBuf, bool)| {
        let sha256 = (!is_folder).then(|| of_file(&folder.join(&path))).transpose()?;
        Ok(Entry { path: path.to_string_lossy().into(), r#type: if is_folder { "directory" } else { "file" }, sha256 })
    };
    let entries = contents(folder, &RECORD_FOLDERS)?.into_iter().map(entry).collect::<Result<Vec<_>>>()?;
    Ok(Digest::of(serde_json::json!(entries).to_string().as_bytes()).to_string())
}

/// Each path in `folder` and whether it is a folder, depth first and by name, without the top-level `left_out`.
pub(super) fn contents(folder: &Path, left_out: &[&str]) -> Result<Vec<(PathBuf, bool)>> {
    let list = |folder: &Path| scan::list(folder).map(|entries| entries.into_iter().rev()).map_err(at(folder));
    let mut pending: Vec<_> =
        list(folder)?.filter(|(path, _)| !left_out.iter().any(|name| path.ends_with(name))).collect();
    let mut contents = Vec::new();
    while let Some((path, kind)) = pending.pop() {
        if kind.is_dir() {
            pending.extend(list(&path)?);
        } else if !kind.is_file() {
            return refuse(format!("{} is a link or a device; a skill can hold only plain files", path.display()));
        }
        contents.push((path.strip_prefix(folder).unwrap_or(&path).into(), kind.is_dir()));
    }
    Ok(contents)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tree_digest_is_of_the_compact_list_without_our_records() {
        let folder = tempfile::tempdir().unwrap();
        for file in ["a/z", "a.txt", "SKILL.md", ".clawhub/origin.json"] {
            let file = folder.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let file = |path| {
            let empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
            format!(r#"{{"path":"{path}","type":"file","sha256":"{empty}"}}"#)
        };
        let list =
            format!(r#"[{},{{"path":"a","type":"directory"}},{},{}]"#, file("SKILL.md"), file("a/z"), file("a.txt"));
        assert_eq!(of_tree(folder.path()).unwrap(), format!("sha256:{}", Digest::of(list.as_bytes()).hex()));
    }
}
