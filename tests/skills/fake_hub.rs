//! A ClawHub, and GitHub's archive server, on loopback. It refuses paths, parameters and bodies that ClawHub has not.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::*;

pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

#[derive(Clone)]
pub struct Release {
    pub owner: &'static str,
    pub slug: &'static str,
    pub version: &'static str,
    pub files: Vec<(String, String)>,
    /// What the scanners found.
    pub status: &'static str,
    /// For a skill that lives on GitHub: its folder there.
    pub github_path: Option<&'static str>,
}

impl Release {
    pub fn new(slug: &'static str, version: &'static str) -> Self {
        let files = vec![("SKILL.md".into(), text("")), (format!("docs/{version}.md"), "More.\n".into())];
        Self { owner: "ann", slug, version, files, status: "clean", github_path: None }
    }

    fn scan(&self) -> Value {
        let ok = self.status == "clean";
        let (decision, reasons) = if ok { ("pass", json!([])) } else { ("fail", json!(["security.status_not_clean"])) };
        json!({
            "ok": ok, "decision": decision, "reasons": reasons, "slug": self.slug, "version": self.version,
            "publisherHandle": self.owner, "security": {"status": self.status, "passed": ok},
        })
    }
}

type Tamper = (&'static str, fn(&mut Value));

#[derive(Default)]
struct State {
    releases: Vec<Release>,
    tamper: Option<Tamper>,
}

pub struct FakeHub {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

impl FakeHub {
    pub fn start(releases: impl IntoIterator<Item = Release>) -> Self {
        let state = Arc::new(Mutex::new(State { releases: releases.into_iter().collect(), tamper: None }));
        let shared = state.clone();
        Self {
            server: Server::start(move |request| shared.lock().unwrap().answer(request).unwrap_or_else(|no| *no)),
            state,
        }
    }

    /// A home whose commands use this hub.
    pub fn home(&self) -> Home {
        let mut home = home(json!({}));
        home.env.insert("CLAWHUB_URL".into(), self.server.url());
        home.env.insert("CLAWHUB_GITHUB_CODELOAD_BASE_URL".into(), format!("{}/codeload", self.server.url()));
        home
    }

    pub fn publish(&self, release: Release) {
        self.state.lock().unwrap().releases.push(release);
    }

    /// From now on, changes this field in each answer that has it.
    pub fn tamper(&self, field: &'static str, change: fn(&mut Value)) {
        self.state.lock().unwrap().tamper = Some((field, change));
    }

    /// The last segment of each path that was asked for.
    pub fn steps(&self) -> Vec<String> {
        self.server
            .seen()
            .iter()
            .map(|seen| seen.path.split('?').next().unwrap().rsplit('/').next().unwrap().into())
            .collect()
    }
}

type Refusal = Box<Answer>;

impl State {
    fn answer(&self, request: &Seen) -> Result<Answer, Refusal> {
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let query: BTreeMap<&str, &str> = query.split('&').filter_map(|pair| pair.split_once('=')).collect();
        let get = |name: &str| query.get(name).copied();
        let takes = |names: &[&str]| match query.keys().all(|name| names.contains(name)) {
            true => Ok(()),
            false => Err(refusal(400, "unknown parameter")),
        };
        let segments: Vec<&str> = path.split('/').skip(1).collect();
        let mut body = match (request.method.as_str(), &segments[..]) {
            ("GET", ["api", "v1", "search"]) => takes(&["q", "limit"]).and_then(|()| self.search(get("q")))?,
            ("GET", ["api", "v1", "trending"]) if get("kind") == Some("skills") => self.trending(),
            ("GET", ["api", "v1", "skills", slug]) => {
                takes(&["ownerHandle"])?;
                let release = self.find(slug, get("ownerHandle"), None)?;
                json!({"skill": {"slug": slug}, "latestVersion": {"version": release.version}, "owner": {"handle": release.owner}})
            }
            ("GET", ["api", "v1", "skills", slug, "install"]) => {
                takes(&["ownerHandle", "reference", "forceInstall"])?;
                resolve(self.find(slug, get("ownerHandle"), None)?, request, get("forceInstall") == Some("1"))?
            }
            ("GET", ["api", "v1", "skills", slug, "verify"]) => {
                takes(&["ownerHandle", "reference", "version", "tag"])?;
                let mut envelope = self.find(slug, get("ownerHandle"), get("version"))?.scan();
                envelope["schema"] = "clawhub.skill.verify.v1".into();
                envelope
            }
            ("POST", ["api", "v1", "skills", "-", "security-verdicts"]) => self.verdicts(&request.json())?,
            ("GET", ["api", "v1", "download"]) => {
                takes(&["slug", "ownerHandle", "version", "tag"])?;
                let release = self.find(get("slug").unwrap_or_default(), get("ownerHandle"), get("version"))?;
                return Ok(Answer::new(200, zip("", &release.files)));
            }
            ("GET", ["codeload", _, "tools", "zip", COMMIT]) if request.header("authorization").is_none() => {
                let release = self.releases.iter().find(|release| release.github_path.is_some()).unwrap();
                let folder = format!("tools-{COMMIT}/{}/", release.github_path.unwrap());
                return Ok(Answer::new(200, zip(&folder, &release.files)));
            }
            _ => return Err(refusal(404, "no such route")),
        };
        if let Some((field, change)) = self.tamper {
            body.get_mut(field).into_iter().for_each(change);
        }
        Ok(Answer::json(200, body))
    }

    fn find(&self, slug: &str, owner: Option<&str>, version: Option<&str>) -> Result<&Release, Refusal> {
        let found: Vec<_> =
            self.releases.iter().filter(|it| it.slug == slug && owner.is_none_or(|owner| it.owner == owner)).collect();
        if found.iter().any(|release| release.owner != found[0].owner) {
            let body = json!({"ok": false, "slug": slug, "reason": "ambiguous_slug", "message": "Several publishers use this slug."});
            return Err(Answer::json(409, body).into());
        }
        found
            .into_iter()
            .rfind(|it| version.is_none_or(|version| it.version == version))
            .ok_or_else(|| refusal(404, "Skill not found"))
    }

    fn search(&self, query: Option<&str>) -> Result<Value, Refusal> {
        let query = query.ok_or_else(|| refusal(400, "q is required"))?;
        let row =
            |it: &Release| json!({"score": 1, "slug": it.slug, "ownerHandle": it.owner, "summary": "Does\x1b[2J it"});
        let mut rows: Vec<Value> = self.releases.iter().filter(|it| query.contains(it.slug)).map(row).collect();
        rows.push(json!({"score": 0, "source": "skills-sh", "slug": "x", "install": {"kind": "skills-sh", "reference": "skills-sh:bo/tools/x"}}));
        rows.push(json!({"score": 0, "source": "clawhub", "slug": "ownerless"}));
        Ok(json!({"results": rows}))
    }

    fn trending(&self) -> Value {
        let row = |it: &Release| json!({"source": "clawhub", "slug": it.slug, "publisher": {"handle": it.owner}});
        json!({"items": self.releases.iter().map(row).collect::<Vec<_>>()})
    }

    fn verdicts(&self, body: &Value) -> Result<Value, Refusal> {
        let verdict = |item: &Value| {
            let (slug, version) =
                item["slug"].as_str().zip(item["version"].as_str()).ok_or_else(|| refusal(400, "bad item"))?;
            let mut verdict = match self.find(slug, item["ownerHandle"].as_str(), Some(version)) {
                Ok(release) => release.scan(),
                Err(_) => {
                    json!({"ok": false, "decision": "fail", "reasons": [], "error": {"message": "Version not found"}})
                }
            };
            (verdict["requestedSlug"], verdict["requestedVersion"]) = (slug.into(), version.into());
            Ok(verdict)
        };
        let items = body["items"].as_array().ok_or_else(|| refusal(400, "items is required"))?;
        Ok(json!({"items": items.iter().map(verdict).collect::<Result<Vec<_>, Refusal>>()?}))
    }
}

fn resolve(release: &Release, request: &Seen, forced: bool) -> Result<Value, Refusal> {
    let Release { owner, slug, version, .. } = release;
    let Some(path) = release.github_path else {
        let host = request.header("host").unwrap();
        let url = format!("http://{host}/api/v1/download?slug={slug}&ownerHandle={owner}&version={version}");
        return Ok(
            json!({"ok": true, "slug": slug, "installKind": "archive", "archive": {"version": version, "downloadUrl": url}}),
        );
    };
    if release.status == "pending" && !forced {
        let body = json!({"ok": false, "slug": slug, "reason": "github_verification_pending", "message": "Scan pending.", "status": 423});
        return Err(Answer::json(423, body).into());
    }
    let github = json!({"repo": format!("{owner}/tools"), "path": path, "commit": COMMIT, "contentHash": "0", "sourceUrl": "https://example.com"});
    Ok(json!({"ok": true, "slug": slug, "installKind": "github", "github": github}))
}

fn refusal(status: u16, text: &'static str) -> Refusal {
    Answer::new(status, text).into()
}

/// A zip whose entries are stored without compression.
fn zip(folder: &str, files: &[(String, String)]) -> Vec<u8> {
    let (mut entries, mut directory) = (Vec::new(), Vec::new());
    for (name, content) in files {
        let name = format!("{folder}{name}");
        let step = |crc: u32, _| (crc >> 1) ^ (0xedb8_8320 * (crc & 1));
        let crc = !content.bytes().fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(byte), step));
        let (size, offset) = ((content.len() as u32).to_le_bytes(), (entries.len() as u32).to_le_bytes());
        let version_to_date = [10, 0, 0, 0, 0, 0, 0, 0, 33, 0];
        let header =
            [&version_to_date[..], &crc.to_le_bytes(), &size, &size, &(name.len() as u32).to_le_bytes()].concat();
        entries.extend([&b"PK\x03\x04"[..], &header, name.as_bytes(), content.as_bytes()].concat());
        directory.extend([&b"PK\x01\x02\x0a\0"[..], &header, &[0; 10], &offset, name.as_bytes()].concat());
    }
    let (count, size, offset) = (files.len() as u16, directory.len() as u32, entries.len() as u32);
    let end = [
        &b"PK\x05\x06\0\0\0\0"[..],
        &count.to_le_bytes(),
        &count.to_le_bytes(),
        &size.to_le_bytes(),
        &offset.to_le_bytes(),
        &[0; 2],
    ];
    [entries, directory, end.concat()].concat()
}
