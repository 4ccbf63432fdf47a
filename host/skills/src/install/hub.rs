//! ClawHub's endpoints for skills.

use std::path::PathBuf;

use openclaw_config::{Config, Env};
use openclaw_sources::{ClawHub, Downloader, OnProgress, Reply, Request, SourceError};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::reference::is_folder_name;
use super::verdict::Verdict;
use super::{InstallError, Reference, Result, refuse};

const CODELOAD: &str = "https://codeload.github.com";
/// Addresses that the public hub has had, which older installs record.
const FORMER_ADDRESSES: [&str; 3] = ["https://clawhub.com", "https://clawdhub.com", "https://www.clawhub.ai"];

pub struct Hub {
    api: ClawHub,
    downloader: Downloader,
    /// Where archives of GitHub commits are served.
    codeload: String,
}

/// One result of a search.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// What to give to `skills install`.
    pub install_ref: String,
    pub slug: String,
    pub owner_handle: Option<String>,
    pub display_name: String,
    pub summary: String,
    pub version: Option<String>,
    /// Whether ClawHub scans the skill.
    pub scanned: bool,
}

/// One version of a skill, and where its files are.
#[derive(Deserialize)]
#[serde(tag = "installKind", rename_all = "lowercase")]
pub(super) enum Release {
    Archive { archive: Archive },
    Github { github: Commit },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Archive {
    pub version: String,
    /// `None` where the user chose the version.
    download_url: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Commit {
    repo: String,
    /// The skill's folder in the repository.
    pub path: PathBuf,
    commit: String,
    pub source_url: Option<String>,
}

impl Release {
    pub fn version(&self) -> &str {
        match self {
            Self::Archive { archive } => &archive.version,
            Self::Github { github } => &github.commit,
        }
    }
}

impl Hub {
    pub fn new(config: &Config) -> Result<Self> {
        let downloader = Downloader::from_config(config)?;
        let codeload = config.env().get("CLAWHUB_GITHUB_CODELOAD_BASE_URL").unwrap_or(CODELOAD).trim_end_matches('/');
        Ok(Self { api: ClawHub::new(config, downloader.clone())?, downloader, codeload: codeload.into() })
    }

    pub(super) fn address(&self) -> &str {
        self.api.base()
    }

    /// The hub that an installed skill names as its registry, if that is not this one.
    /// An agent may have written the name, so that hub gets no token: it is set up from an empty home.
    pub(super) fn other(&self, registry: &str) -> Result<Option<Self>> {
        let registry = registry.trim_end_matches('/');
        if registry == self.address() || self.api.is_default() && FORMER_ADDRESSES.contains(&registry) {
            return Ok(None);
        }
        let anonymous =
            Config::from_text(&Env::from_iter([("HOME", "/nonexistent"), ("CLAWHUB_URL", registry)]), "{}")?;
        let api = ClawHub::new(&anonymous, self.downloader.clone())?;
        Ok(Some(Self { api, downloader: self.downloader.clone(), codeload: self.codeload.clone() }))
    }

    /// With no query, what is popular now. Rows that could not be installed are left out.
    pub async fn search(&self, query: &str, limit: usize) -> Result<Vec<Listing>> {
        let count = limit.to_string();
        let (path, parameter, field) = match query.trim() {
            "" => ("trending", ("kind", "skills"), "items"),
            query => ("search", ("q", query), "results"),
        };
        let answer: Value = self.api.get(&[path], &[parameter, ("limit", &count)]).await?;
        let Some(rows) = answer[field].as_array() else { return self.unusable(format!("it has no `{field}`")) };
        Ok(rows.iter().filter_map(listing).take(limit).collect())
    }

    /// The latest release, or the one of `version`. `early` asks for one that has not been scanned yet.
    pub(super) async fn release(&self, skill: &Reference, version: Option<&str>, early: bool) -> Result<Release> {
        if let Some(version) = version {
            if skill.external.is_some() {
                return refuse(format!("{skill} stands for one commit, so it takes no --version"));
            }
            let detail: Value = self.api.get(&["skills", &skill.slug], &identity(skill)).await.map_err(about(skill))?;
            if detail["skill"].is_null() {
                return Err(not_found(skill));
            }
            return Ok(Release::Archive { archive: Archive { version: version.into(), download_url: None } });
        }
        let [owner, reference] = identity(skill);
        let query = [owner, reference, ("forceInstall", if early { "1" } else { "" })];
        match self.api.get(&["skills", &skill.slug, "install"], &query).await.map_err(about(skill))? {
            Release::Archive { .. } if skill.external.is_some() => self.unusable(format!("{skill} is not a commit")),
            Release::Github { github } if !github.is_pinned() => {
                self.unusable(format!("{skill} is not one exact commit"))
            }
            release => Ok(release),
        }
    }

    pub(super) async fn verdict(&self, skill: &Reference, version: &str) -> Result<Verdict> {
        let mut item = json!({"slug": skill.slug, "version": version});
        if let Some(owner) = &skill.owner {
            item["ownerHandle"] = owner.as_str().into();
        }
        let answer = self.api.post(&["skills", "-", "security-verdicts"], &json!({"items": [item]})).await?;
        Verdict::read(answer, skill, version).or_else(|problem| self.unusable(problem))
    }

    pub(super) async fn download(
        &self,
        skill: &Reference,
        release: &Release,
        progress: OnProgress<'_>,
    ) -> Result<Reply> {
        Ok(match release {
            Release::Archive { archive: Archive { download_url: Some(url), .. } } => {
                self.api.download_url(url, progress).await?
            }
            Release::Archive { archive } => {
                let [owner, _] = identity(skill);
                self.api
                    .download(&["download"], &[("slug", &skill.slug), owner, ("version", &archive.version)], progress)
                    .await?
            }
            Release::Github { github } => {
                let url = format!("{}/{}/zip/{}", self.codeload, github.repo, github.commit).parse();
                let url = url.or_else(|_| refuse("CLAWHUB_GITHUB_CODELOAD_BASE_URL must be an http or https URL"))?;
                self.downloader.download(Request::archive(url), progress).await?
            }
        })
    }

    /// What the hub vouches for about one version, or about the latest if `version` is empty.
    pub(super) async fn envelope(&self, skill: &Reference, version: &str) -> Result<Value> {
        let [owner, reference] = identity(skill);
        let query = [owner, reference, ("version", version)];
        let envelope: Value = self.api.get(&["skills", &skill.slug, "verify"], &query).await.map_err(about(skill))?;
        if envelope["ok"].is_boolean() { Ok(envelope) } else { self.unusable("it is not a verification") }
    }

    fn unusable<T>(&self, problem: impl Into<String>) -> Result<T> {
        Err(SourceError::Answer { url: self.address().into(), problem: problem.into() }.into())
    }
}

impl Commit {
    /// Whether this names files that cannot change, and only ones inside the repository.
    fn is_pinned(&self) -> bool {
        let is_name = |name: &str| is_folder_name(name.trim_start_matches(['.', '_', '-']));
        is_commit(&self.commit)
            && self.repo.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name))
            && self.path.is_relative()
            && self.path.iter().all(|name| name != "..")
    }
}

pub(super) fn is_commit(version: &str) -> bool {
    version.len() == 40 && version.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn identity(skill: &Reference) -> [(&'static str, &str); 2] {
    [("ownerHandle", skill.owner.as_deref().unwrap_or("")), ("reference", skill.external.as_deref().unwrap_or(""))]
}

fn listing(row: &Value) -> Option<Listing> {
    let text = |pointer| row.pointer(pointer).and_then(Value::as_str);
    let reference = match text("/source").unwrap_or("clawhub") {
        "clawhub" => format!("@{}/{}", text("/ownerHandle").or(text("/publisher/handle"))?, text("/slug")?),
        "skills-sh" => text("/install/reference")?.into(),
        _ => return None,
    };
    let reference: Reference = reference.parse().ok()?;
    Some(Listing {
        install_ref: reference.to_string(),
        display_name: text("/displayName").unwrap_or(&reference.slug).into(),
        summary: text("/summary").unwrap_or_default().into(),
        version: text("/version").map(Into::into),
        scanned: reference.external.is_none(),
        slug: reference.slug,
        owner_handle: reference.owner,
    })
}

/// Adds the next step to the hub's refusals.
fn about(skill: &Reference) -> impl FnOnce(SourceError) -> InstallError {
    move |error| {
        let SourceError::Status { status, body, .. } = &error else { return error.into() };
        let advice = match (status, body["reason"].as_str()) {
            (404, _) => return not_found(skill),
            (_, Some("ambiguous_slug")) => format!("name its owner too, as in @OWNER/{}", skill.slug),
            (_, Some("github_verification_pending")) => "wait for the scan, or add --force-install".into(),
            (401, _) => "check CLAWHUB_TOKEN".into(),
            _ => return error.into(),
        };
        InstallError::Refused(format!("{error}; {advice}"))
    }
}

fn not_found(skill: &Reference) -> InstallError {
    InstallError::Refused(format!("ClawHub has no such release of {skill}; look for it with `openclaw skills search`"))
}
