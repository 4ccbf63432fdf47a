//! The transport of the ClawHub API: its address, token and caps.
//!
//! A path is given as its segments below `/api/v1`, so that a name is always exactly one of them.

mod packages;
mod verdict;

use std::path::PathBuf;

use openclaw_api::Secret;
use openclaw_api::text::without_bom;
use openclaw_config::Config;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

pub use self::packages::HubPackage;
use crate::{Downloader, OnProgress, Reply, Request, SourceError};

const DEFAULT_URL: &str = "https://clawhub.ai";
const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A parameter with an empty value is left out.
pub type Query<'a> = &'a [(&'a str, &'a str)];

pub struct ClawHub {
    downloader: Downloader,
    /// Ends in a slash.
    base: Url,
    token: Option<Secret>,
}

impl ClawHub {
    /// Takes the address and the token from the environment, or the token from the `clawhub` program's own config.
    pub fn new(config: &Config, downloader: Downloader) -> Result<Self, SourceError> {
        let given =
            ["OPENCLAW_CLAWHUB_URL", "CLAWHUB_URL"].into_iter().find_map(|name| Some((name, config.env().get(name)?)));
        let (name, text) = given.unwrap_or(("", DEFAULT_URL));
        let base = crate::download::base_url(text)
            .ok_or_else(|| SourceError::Invalid(format!("{name} must be an http or https URL")))?;
        let token = ["CLAWHUB_TOKEN", "CLAWHUB_AUTH_TOKEN"].into_iter().find_map(|name| config.env_secret(name));
        Ok(Self { downloader, base, token: token.or_else(|| saved_token(config)) })
    }

    /// The hub's address, with no slash at its end.
    pub fn base(&self) -> &str {
        self.base.as_str().trim_end_matches('/')
    }

    /// Whether this is the public hub, whose word that something is official counts.
    pub fn is_default(&self) -> bool {
        self.base() == DEFAULT_URL
    }

    /// A refusal is a [`SourceError::Status`], which holds the hub's JSON.
    pub async fn get<T: DeserializeOwned>(&self, path: &[&str], query: Query<'_>) -> Result<T, SourceError> {
        let url = self.url(path, query)?;
        self.downloader.retry(self.signed(Request::get(url)), &|_| ()).await?.json()
    }

    /// Never retried.
    pub async fn post<T: DeserializeOwned>(&self, path: &[&str], body: &Value) -> Result<T, SourceError> {
        self.downloader.json(self.signed(Request::post(self.url(path, &[])?, body))).await
    }

    /// An archive, or any other answer that is not JSON.
    pub async fn download(
        &self,
        path: &[&str],
        query: Query<'_>,
        progress: OnProgress<'_>,
    ) -> Result<Reply, SourceError> {
        self.downloader.retry(self.signed(Request::archive(self.url(path, query)?)), progress).await
    }

    /// An archive at a URL that the hub gave, which may be relative. Only the hub's own origin gets the token.
    pub async fn download_url(&self, url: &str, progress: OnProgress<'_>) -> Result<Reply, SourceError> {
        let problem =
            |error| SourceError::Answer { url: self.base().into(), problem: format!("its download URL: {error}") };
        let url = self.base.join(url).map_err(problem)?;
        let at_hub = url.origin() == self.base.origin();
        let request = Request::archive(url).named_by(&self.base);
        self.downloader.retry(if at_hub { self.signed(request) } else { request }, progress).await
    }

    fn url(&self, path: &[&str], query: Query<'_>) -> Result<Url, SourceError> {
        if let Some(name) = path.iter().find(|name| matches!(**name, "" | "." | "..")) {
            return Err(SourceError::Invalid(format!("`{name}` is not a name on ClawHub")));
        }
        let segments: Vec<String> = path.iter().map(|name| utf8_percent_encode(name, SEGMENT).to_string()).collect();
        let mut url = self.base.clone();
        url.set_path(&format!("{}api/v1/{}", self.base.path(), segments.join("/")));
        for (name, value) in query.iter().filter(|(_, value)| !value.is_empty()) {
            url.query_pairs_mut().append_pair(name, value);
        }
        Ok(url)
    }

    fn signed(&self, request: Request) -> Request {
        request.authorization(self.token.clone().map(|token| ("Bearer", token)))
    }
}

/// What `clawhub login` saved.
fn saved_token(config: &Config) -> Option<Secret> {
    let (env, home) = (config.env(), config.paths().home());
    let files: Vec<PathBuf> = match env.get("CLAWHUB_CONFIG_PATH").or(env.get("CLAWDHUB_CONFIG_PATH")) {
        Some(file) => vec![file.into()],
        None => [
            home.join("Library/Application Support"),
            env.get("XDG_CONFIG_HOME").map_or(home.join(".config"), PathBuf::from),
        ]
        .iter()
        .flat_map(|folder| ["clawhub/config.json", "clawdhub/config.json"].map(|file| folder.join(file)))
        .collect(),
    };
    let text = files.iter().find_map(|file| std::fs::read_to_string(file).ok())?;
    let saved: Value = serde_json::from_str(without_bom(&text)).ok()?;
    let token = ["accessToken", "authToken", "apiToken", "token"].iter().find_map(|name| saved[name].as_str())?.trim();
    (!token.is_empty()).then(|| Secret::new(token))
}
