//! Credentials for OCI registries, as `docker login` leaves them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use openclaw_api::Secret;
use openclaw_api::text::{one_line, without_bom};
use openclaw_config::Config;
use serde::Deserialize;
use serde_json::Value;
use tokio::io::AsyncWriteExt;

use crate::SourceError;

/// The user name that marks a password as an OAuth refresh token.
const TOKEN_USER: &str = "<token>";
const HELPER_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Login {
    user: String,
    password: Secret,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DockerConfig {
    auths: BTreeMap<String, Value>,
    cred_helpers: BTreeMap<String, String>,
    creds_store: Option<String>,
}

impl Login {
    fn new(user: &str, password: &str) -> Self {
        Self { user: user.into(), password: Secret::new(password) }
    }

    pub(super) fn basic(&self) -> (&'static str, Secret) {
        ("Basic", Secret::new(STANDARD.encode(format!("{}:{}", self.user, self.password.expose()))))
    }

    pub(super) fn refresh_token(&self) -> Option<&str> {
        (self.user == TOKEN_USER).then(|| self.password.expose())
    }

    pub(super) async fn saved(config: &Config, registry: &str) -> Result<Option<Self>, SourceError> {
        let folder = config.env().get("DOCKER_CONFIG").map_or(config.paths().home().join(".docker"), PathBuf::from);
        let file = folder.join("config.json");
        let text = match std::fs::read_to_string(&file) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            text => text.map_err(SourceError::file(&file))?,
        };
        // The parser's own message could quote a password.
        let unreadable = |error: serde_json::Error| {
            SourceError::Invalid(format!("{}:{}: is not a Docker config", file.display(), error.line()))
        };
        let docker: DockerConfig = serde_json::from_str(without_bom(&text)).map_err(unreadable)?;

        let server = if registry == "docker.io" { "https://index.docker.io/v1/" } else { registry };
        let entry = docker.auths.iter().find(|(name, _)| host(name) == host(server));
        // A store knows only the registries that have an entry, so it is not started for any other.
        let store = docker.creds_store.as_ref().filter(|name| !name.is_empty() && entry.is_some());
        let helped = match docker.cred_helpers.get(host(server)).or(store) {
            Some(helper) => ask_helper(config, helper, server).await?,
            None => None,
        };
        Ok(helped.or_else(|| written(entry?.1)))
    }
}

fn host(server: &str) -> &str {
    let server = server.split_once("://").map_or(server, |(_, rest)| rest);
    server.split('/').next().unwrap_or(server)
}

fn written(entry: &Value) -> Option<Login> {
    let field = |name: &str| entry[name].as_str().filter(|text| !text.is_empty());
    if let Some(token) = field("identitytoken") {
        return Some(Login::new(TOKEN_USER, token));
    }
    let Some(auth) = field("auth") else { return Some(Login::new(field("username")?, field("password")?)) };
    let decoded = String::from_utf8(STANDARD.decode(auth).ok()?).ok()?;
    decoded.split_once(':').map(|(user, password)| Login::new(user, password))
}

/// A helper that has nothing for `server` exits with an error, which here means no login.
async fn ask_helper(config: &Config, helper: &str, server: &str) -> Result<Option<Login>, SourceError> {
    let program = format!("docker-credential-{helper}");
    let ask = async {
        let mut command = tokio::process::Command::new(&program);
        command.arg("get").env_clear().envs(config.env().iter()).kill_on_drop(true);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            stdin.write_all(server.as_bytes()).await?;
        }
        tokio::time::timeout(HELPER_TIMEOUT, child.wait_with_output()).await?
    };
    let failed =
        |error| SourceError::Invalid(format!("{}, which Docker's config names, failed: {error}", one_line(&program)));
    let answer: Value = serde_json::from_slice(&ask.await.map_err(failed)?.stdout).unwrap_or_default();
    Ok(answer["Username"].as_str().zip(answer["Secret"].as_str()).map(|(user, password)| Login::new(user, password)))
}
