//! `.clawhub/origin.json` in a skill's folder, and `.clawhub/lock.json` beside the `skills` folder.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use openclaw_api::text::without_bom;
use openclaw_config::write_atomically;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Reference, Result, at, refuse};

/// The folder that records are written to, and its old name, which is still read.
pub(super) const RECORD_FOLDERS: [&str; 2] = [".clawhub", ".clawdhub"];
pub(super) const FORMAT: u32 = 1;
const ORIGIN: &str = "origin.json";
const LOCK: &str = "lock.json";

/// Where an installed skill came from, and what its files were then.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Origin {
    pub version: u32,
    pub slug: String,
    pub installed_version: String,
    #[serde(flatten)]
    pub details: Details,
}

/// What the origin and the lock both hold.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Details {
    pub registry: String,
    pub installed_at: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner_handle: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requested_reference: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trust_state: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifact: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill_file: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_tree_sha256: Option<String>,
}

impl Origin {
    pub fn read(skill: &Path) -> Result<Option<Self>> {
        read(skill, ORIGIN)
    }

    pub fn write(&self, skill: &Path) -> Result<()> {
        write(skill, ORIGIN, self)
    }

    pub fn reference(&self) -> Reference {
        let Details { owner_handle, requested_reference, .. } = &self.details;
        Reference { slug: self.slug.clone(), owner: owner_handle.clone(), external: requested_reference.clone() }
    }
}

/// Every skill that was installed in one place. Fields that other programs wrote are kept.
#[derive(Serialize, Deserialize)]
pub(super) struct Lock {
    pub skills: Map<String, Value>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl Lock {
    pub fn read(base: &Path) -> Result<Self> {
        let empty = || Self { skills: Map::new(), others: Map::from_iter([("version".into(), FORMAT.into())]) };
        Ok(read(base, LOCK)?.unwrap_or_else(empty))
    }

    /// Runs `change` and saves what it leaves, while no other command of ours can.
    pub fn edit(base: &Path, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let _held = File::open(base).and_then(|folder| folder.lock().map(|()| folder)).map_err(at(base))?;
        let mut lock = Self::read(base)?;
        let before = lock.skills.clone();
        change(&mut lock)?;
        if lock.skills == before { Ok(()) } else { write(base, LOCK, &lock) }
    }

    pub fn record(&mut self, origin: &Origin, verification: Option<Value>) {
        let mut entry = json!(origin.details);
        entry["version"] = origin.installed_version.as_str().into();
        if let Some(verification) = verification {
            entry["verification"] = verification;
        }
        self.skills.insert(origin.slug.clone(), entry);
    }

    /// Whether `clawhub pin` holds the skill at its version.
    pub fn pins(&self, slug: &str) -> bool {
        self.skills.get(slug).is_some_and(|entry| entry["pinned"] == true)
    }

    pub fn agrees_with(&self, origin: &Origin) -> bool {
        self.skills.get(&origin.slug).is_some_and(|entry| {
            let same = |key, own: &str| entry[key].as_str().is_none_or(|locked| locked == own);
            same("version", &origin.installed_version)
                && same("registry", &origin.details.registry)
                && same("fileTreeSha256", origin.details.file_tree_sha256.as_deref().unwrap_or_default())
        })
    }
}

fn read<T: DeserializeOwned>(base: &Path, name: &str) -> Result<Option<T>> {
    for folder in RECORD_FOLDERS {
        let path = record_path(base, folder, name)?;
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            text => text.map_err(at(&path))?,
        };
        let record = serde_json::from_str::<Value>(without_bom(&text)).and_then(|record| {
            if record["version"] == FORMAT {
                T::deserialize(record)
            } else {
                Err(serde::de::Error::custom("not version 1"))
            }
        });
        return record
            .map(Some)
            .or_else(|error| refuse(format!("{} is damaged ({error}); mend or remove it", path.display())));
    }
    Ok(None)
}

fn write(base: &Path, name: &str, record: &impl Serialize) -> Result<()> {
    let path = record_path(base, RECORD_FOLDERS[0], name)?;
    write_atomically(&path, format!("{:#}\n", json!(record)).as_bytes()).map_err(at(&path))
}

/// An agent can write to its workspace, so a link there must not steer the operator's command to another file.
fn record_path(base: &Path, folder: &str, name: &str) -> Result<PathBuf> {
    let path = base.join(folder).join(name);
    let is_odd = path.symlink_metadata().is_ok_and(|found| !found.is_file()) || base.join(folder).is_symlink();
    if is_odd {
        refuse(format!("{} is not a plain file in a plain folder; remove it", path.display()))
    } else {
        Ok(path)
    }
}
