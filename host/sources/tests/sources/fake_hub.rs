//! A ClawHub that serves plugins, and answers 400 or 404 to whatever the real API does not have.
//!
//! This file uses nothing else of these tests, so others can include it with `#[path]`.

#![allow(dead_code, reason = "each suite that includes this uses a part of it")]

use std::collections::HashMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::Request;
use axum::http::{Method, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Response};
use openclaw_api::Digest;
use parking_lot::Mutex;
use serde_json::{Value, json};

/// One version of a plugin, as the answers that the hub gives about it. A test may change any of them.
#[derive(Clone)]
pub struct Release {
    pub name: String,
    pub version: String,
    pub package: Value,
    /// Null makes this an older hub, which describes the artifact under `detail` alone.
    pub artifact: Value,
    pub detail: Value,
    pub security: Value,
    pub bytes: Vec<u8>,
    pub headers: Vec<(&'static str, String)>,
}

impl Release {
    /// A clean community release of an npm tarball.
    pub fn npm_pack(name: &str, version: &str, bytes: Vec<u8>) -> Self {
        let sha256 = Digest::of(&bytes).hex();
        Self {
            name: name.into(),
            version: version.into(),
            package: json!({
                "name": name, "displayName": name, "summary": "A plugin", "family": "code-plugin",
                "channel": "community", "isOfficial": false, "latestVersion": version, "tags": {"latest": version},
            }),
            artifact: json!({"kind": "npm-pack", "sha256": sha256}),
            detail: json!({"version": version}),
            security: json!({
                "package": {"name": name}, "release": {"version": version},
                "overview": "Scanned.", "securityAuditUrl": "https://hub.test/audit",
                "trust": {
                    "blockedFromDownload": false, "pending": false, "stale": false, "reasons": [],
                    "scanStatus": "clean", "moderationState": null,
                },
            }),
            bytes,
            headers: vec![("X-ClawHub-Artifact-Sha256", sha256)],
        }
    }

    pub fn legacy_zip(name: &str, version: &str, bytes: Vec<u8>) -> Self {
        let detail = json!({"version": version, "sha256hash": Digest::of(&bytes).hex()});
        Self { artifact: Value::Null, detail, headers: Vec::new(), ..Self::npm_pack(name, version, bytes) }
    }
}

pub struct FakeHub {
    /// For `CLAWHUB_URL`.
    pub url: String,
    paths: Arc<Mutex<Vec<String>>>,
}

impl FakeHub {
    /// The last release of a name describes its package.
    pub async fn start(releases: Vec<Release>) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let hub = Self { url: format!("http://{}", listener.local_addr().unwrap()), paths: Arc::default() };
        let paths = hub.paths.clone();
        let app = axum::Router::new().fallback(move |request: Request| async move {
            paths.lock().push(request.uri().path().into());
            answer(&releases, &request).unwrap_or(StatusCode::NOT_FOUND.into_response())
        });
        tokio::spawn(axum::serve(listener, app).into_future());
        hub
    }

    /// What has been asked for, in order.
    pub fn paths(&self) -> Vec<String> {
        self.paths.lock().clone()
    }
}

fn answer(releases: &[Release], request: &Request) -> Option<Response> {
    let path = request.uri().path().strip_prefix("/api/v1/packages/").filter(|_| request.method() == Method::GET)?;
    let segments: Vec<_> =
        path.split('/').map(|name| percent_encoding::percent_decode_str(name).decode_utf8_lossy()).collect();
    let query: HashMap<_, _> =
        url::form_urlencoded::parse(request.uri().query().unwrap_or("").as_bytes()).into_owned().collect();
    let takes = |names: &[&str]| query.keys().all(|name| names.contains(&name.as_str()));
    let find = |name, version: Option<&str>| {
        releases.iter().rfind(|r| r.name == name && version.is_none_or(|v| r.version == v))
    };
    let download = |release: &Release| (AppendHeaders(release.headers.clone()), release.bytes.clone()).into_response();
    let json = match segments.iter().map(|name| &**name).collect::<Vec<_>>()[..] {
        ["search"] if takes(&["q", "family", "limit"]) && query.contains_key("q") => {
            let fits = |r: &&Release| {
                r.name.contains(&query["q"]) && query.get("family").is_none_or(|f| r.package["family"] == *f)
            };
            let row = |r: &Release| json!({"score": 1.0 / r.name.len() as f64, "package": r.package});
            json!({"results": releases.iter().filter(fits).map(row).collect::<Vec<_>>()})
        }
        [name, "download"] if takes(&["version"]) => {
            return find(name, query.get("version").map(String::as_str)).map(download);
        }
        _ if !takes(&[]) => return Some(StatusCode::BAD_REQUEST.into_response()),
        [name] => json!({"package": find(name, None)?.package}),
        [name, "versions", version, ref rest @ ..] => {
            let release @ Release { package, detail, artifact, .. } = find(name, Some(version))?;
            match rest {
                [] => json!({"package": package, "version": detail}),
                ["artifact"] if !artifact.is_null() => {
                    json!({"package": package, "version": detail, "artifact": artifact})
                }
                ["artifact", "download"] if !artifact.is_null() => return Some(download(release)),
                ["security"] => release.security.clone(),
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(Json(json).into_response())
}
