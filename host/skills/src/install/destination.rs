//! A folder that skills are installed in, and how one is swapped in or out whole.

use std::fs;
use std::path::{Path, PathBuf};

use openclaw_config::{Config, ConfigError};
use openclaw_sources::{InstallPolicy, Source, Subject, Target};
use serde_json::json;
use tempfile::TempDir;

use super::records::{Lock, Origin, RECORD_FOLDERS};
use super::reference::is_folder_name;
use super::{Reference, Result, at, digest, refuse};
use crate::Catalog;
use crate::header::Header;
use crate::scan::{self, SKILL_FILE, is_skill_file};
use crate::settings::Settings;

pub struct Destination {
    /// The workspace, or the state folder. It holds `skills` and the lock.
    pub(super) base: PathBuf,
    max_file_bytes: u64,
    /// One that cannot be run stops installs, and nothing else.
    policy: std::result::Result<InstallPolicy, ConfigError>,
}

/// A skill that is being put together, out of the loader's sight.
pub(super) struct Stage {
    /// Removed on drop, with whatever is left in it.
    scratch: TempDir,
    pub folder: PathBuf,
}

impl Destination {
    /// The skills of one workspace, or with `None` those that all agents share.
    pub fn new(config: &Config, workspace: Option<&Path>) -> Result<Self> {
        let settings = Settings::read(config)?;
        if let Some(workspace) = workspace
            && let Ok(real) = workspace.join("skills").canonicalize()
            && !workspace.canonicalize().is_ok_and(|workspace| real.starts_with(workspace))
        {
            let shown = workspace.join("skills").display().to_string();
            settings.check_symlink_target(&real).or_else(|problem| refuse(format!("{shown} {problem}")))?;
        }
        Ok(Self {
            base: workspace.unwrap_or(config.paths().state()).into(),
            max_file_bytes: settings.limits.max_skill_file_bytes,
            policy: InstallPolicy::load(config, Target::Skill),
        })
    }

    /// Says whether a warning from the install policy is to be passed.
    pub fn acknowledge_warnings(&mut self, acknowledged: bool) {
        self.policy.iter_mut().for_each(|policy| policy.acknowledged = acknowledged);
    }

    pub fn folder(&self) -> PathBuf {
        self.base.join("skills")
    }

    /// The slugs of the skills that were installed from ClawHub.
    pub fn tracked(&self) -> Result<Vec<String>> {
        Ok(Lock::read(&self.base)?.skills.into_iter().map(|(slug, _)| slug).collect())
    }

    /// The folder here that `name` means: a reference's slug, a folder of that name, or that of the skill so called.
    pub fn slug_of(&self, name: &str, catalog: &Catalog) -> Result<String> {
        if let Some(reference) = name.parse::<Reference>().ok().filter(|reference| reference.slug != name) {
            return self.origin_of(&reference).map(|_| reference.slug);
        }
        let folder = self.folder().canonicalize().ok();
        let mut skills = catalog.skills.iter().chain(&catalog.shadowed);
        let named = skills.find(|skill| skill.name() == name && skill.folder.parent() == folder.as_deref());
        let is_folder = self.skill(name).is_ok_and(|skill| exists(&skill));
        Ok(named.filter(|_| !is_folder).map_or(name.into(), |skill| scan::folder_name(&skill.folder)))
    }

    /// Removes a skill, and returns where it was. Work that could not be downloaded again goes only with `force`.
    pub fn uninstall(&self, slug: &str, force: bool) -> Result<PathBuf> {
        let skill = self.skill(slug)?;
        if !exists(&skill) && !Lock::read(&self.base)?.skills.contains_key(slug) {
            return refuse(format!("there is no {slug} in {}; see `openclaw skills list`", self.folder().display()));
        }
        Lock::edit(&self.base, |lock| {
            if !force && let Some(loss) = self.what_would_be_lost(slug)? {
                return refuse(format!("{} {loss}; to delete it anyway, add --force", skill.display()));
            }
            lock.skills.shift_remove(slug);
            if exists(&skill) { self.scratch().and_then(|bin| rename(&skill, &bin.path().join("old"))) } else { Ok(()) }
        })?;
        Ok(skill)
    }

    pub(super) fn skill(&self, slug: &str) -> Result<PathBuf> {
        if !is_folder_name(slug) {
            return refuse(format!("`{slug}` cannot name a skill's folder; use letters, digits, - and _"));
        }
        Ok(self.folder().join(slug))
    }

    /// The skill's origin, unless it has none or was copied from a folder of another name.
    pub(super) fn origin(&self, slug: &str) -> Result<Option<Origin>> {
        Ok(Origin::read(&self.skill(slug)?)?.filter(|origin| origin.slug == slug))
    }

    /// Why the skill's files may be the user's own work. `None` if they are just as installed, or absent.
    pub(super) fn what_would_be_lost(&self, slug: &str) -> Result<Option<&'static str>> {
        let skill = self.skill(slug)?;
        if !exists(&skill) {
            return Ok(None);
        }
        Ok(match self.origin(slug)?.map(|origin| origin.details.file_tree_sha256) {
            None => Some("was not installed from ClawHub"),
            Some(None) => Some("was installed without a digest, so it may have been edited"),
            Some(Some(recorded)) if digest::of_tree(&skill).is_ok_and(|now| now == recorded) => None,
            Some(Some(_)) => Some("has been edited since it was installed"),
        })
    }

    pub(super) fn check_vacant(&self, slug: &str, force: bool) -> Result<()> {
        let skill = self.skill(slug)?;
        if exists(&skill) && !force {
            return refuse(format!("{} already exists; to replace it, add --force", skill.display()));
        }
        Ok(())
    }

    /// Fails before anything is fetched, if the install policy could not judge it.
    pub(super) fn check_policy(&self) -> Result<&InstallPolicy> {
        Ok(self.policy.as_ref().map_err(Clone::clone)?)
    }

    /// Has the install policy judge what was staged, and returns its remarks.
    pub(super) fn ask_policy(&self, stage: &Stage, name: &str, version: &str, source: &Source) -> Result<Vec<String>> {
        let (is_update, details) = (exists(&self.skill(name)?), json!({"installId": name}));
        let subject = Subject { name, version, path: &stage.folder, source, is_update, details };
        self.check_policy()?.check(&subject).or_else(|refusal| refuse(refusal.to_string()))
    }

    pub(super) fn stage(&self) -> Result<Stage> {
        let scratch = self.scratch()?;
        let folder = scratch.path().join("new");
        fs::create_dir(&folder).map_err(at(&folder))?;
        Ok(Stage { scratch, folder })
    }

    /// Makes sure that what was staged will load, and returns its SKILL.md and header.
    pub(super) fn inspect(&self, stage: &Stage, slug: &str) -> Result<(PathBuf, Header)> {
        // Only we say where a skill came from.
        for records in RECORD_FOLDERS.map(|name| stage.folder.join(name)).iter().filter(|path| path.exists()) {
            fs::remove_dir_all(records).or_else(|_| fs::remove_file(records)).map_err(at(records))?;
        }
        let entries = scan::list(&stage.folder).unwrap_or_default();
        let named = |is_it: fn(&std::ffi::OsStr) -> bool| {
            entries.iter().map(|(path, _)| path).find(|path| path.file_name().is_some_and(is_it))
        };
        let file = match (named(is_skill_file), named(|name| name.eq_ignore_ascii_case("skills.md"))) {
            (Some(file), _) => file.clone(),
            // ClawHub accepts this spelling, which no loader does.
            (None, Some(plural)) => {
                rename(plural, &stage.folder.join(SKILL_FILE)).map(|()| stage.folder.join(SKILL_FILE))?
            }
            (None, None) => return refuse(format!("{slug} is not a skill: it has no {SKILL_FILE} at its top")),
        };
        let header = scan::read(&file, self.max_file_bytes).and_then(|bytes| Header::parse(&bytes, slug));
        header.map(|header| (file, header)).or_else(|problem| refuse(format!("the {SKILL_FILE} of {slug} {problem}")))
    }

    /// Puts the staged skill in the place of whatever has its slug. `record` may still refuse.
    pub(super) fn commit(&self, stage: Stage, slug: &str, record: impl FnOnce(&mut Lock) -> Result<()>) -> Result<()> {
        let (skill, old) = (self.skill(slug)?, stage.scratch.path().join("old"));
        let done = Lock::edit(&self.base, |lock| {
            record(lock)?;
            if exists(&skill) {
                rename(&skill, &old)?;
            }
            rename(&stage.folder, &skill)
        });
        if done.is_err() {
            if !exists(&stage.folder) {
                rename(&skill, &stage.folder)?;
            }
            if exists(&old) {
                rename(&old, &skill)?;
            }
        }
        done
    }

    /// On the same file system as the skills, and hidden, as the loader skips hidden folders.
    fn scratch(&self) -> Result<TempDir> {
        let folder = self.folder();
        fs::create_dir_all(&folder).and_then(|()| TempDir::with_prefix_in(".install-", &folder)).map_err(at(&folder))
    }
}

/// Unlike [`Path::exists`], counts a symlink that leads nowhere.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).map_err(at(to))
}
