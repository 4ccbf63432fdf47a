//! Which npm registry to ask, and with what credentials.
//!
//! A `.npmrc` in the current folder is not read: an agent can write there, and the file can send any variable anywhere.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use openclaw_api::Secret;
use openclaw_api::text::without_bom;
use openclaw_config::{Config, Env};
use url::{Position, Url};

use crate::SourceError;
use crate::download::base_url;

pub const DEFAULT_REGISTRY: &str = "https://registry.npmjs.org/";

pub struct Npmrc(BTreeMap<String, String>);

impl Npmrc {
    /// `npm_config_*` variables, over the user's file, over the global one.
    pub fn load(config: &Config) -> Result<Self, SourceError> {
        const PREFIX: &str = "npm_config_";
        let variables = config.env().iter().filter(|(_, value)| !value.is_empty()).filter_map(|(name, value)| {
            let key = name.get(..PREFIX.len())?.eq_ignore_ascii_case(PREFIX).then(|| &name[PREFIX.len()..])?;
            Some((if key.starts_with("//") { key.into() } else { key.to_lowercase() }, value.into()))
        });
        let variables: BTreeMap<String, String> = variables.collect();
        let user = variables.get("userconfig").map_or("~/.npmrc", String::as_str);
        let mut settings = BTreeMap::new();
        for file in variables.get("globalconfig").map(String::as_str).into_iter().chain([user]) {
            let file = config.paths().expand_home(file);
            match std::fs::read(&file) {
                Ok(bytes) => settings.extend(parse(&String::from_utf8_lossy(&bytes), config.env())),
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
                Err(error) => return Err(SourceError::file(&file)(error)),
            }
        }
        settings.extend(variables);
        Ok(Self(settings))
    }

    pub fn registry(&self, package: &str) -> Result<Url, SourceError> {
        let scoped = package.split_once('/').map(|(scope, _)| format!("{scope}:registry"));
        let key = scoped.filter(|key| self.0.contains_key(key)).unwrap_or("registry".into());
        let url = base_url(self.0.get(&key).map_or(DEFAULT_REGISTRY, String::as_str));
        url.ok_or_else(|| {
            SourceError::Invalid(format!("npm's `{key}` must be an http or https URL; check your .npmrc"))
        })
    }

    /// The credentials written for the longest part of `url`, as in `//host/path/:_authToken`.
    pub fn authorization(&self, url: &Url) -> Option<(&'static str, Secret)> {
        let places = std::iter::successors(Some(&url[Position::BeforeHost..Position::AfterPath]), |place| {
            place.strip_suffix('/').or_else(|| Some(&place[..=place.rfind('/')?]))
        });
        places.into_iter().find_map(|place| {
            let get = |field: &str| self.0.get(&format!("//{place}:{field}")).filter(|value| !value.is_empty());
            if let Some(token) = get("_authToken") {
                return Some(("Bearer", Secret::new(token.as_str())));
            }
            let login =
                || Some([get("username")?.as_bytes(), b":", &STANDARD.decode(get("_password")?).ok()?].concat());
            Some(("Basic", Secret::new(get("_auth").cloned().or_else(|| Some(STANDARD.encode(login()?)))?)))
        })
    }
}

fn parse(text: &str, env: &Env) -> Vec<(String, String)> {
    let lines = without_bom(text).lines().map(str::trim).take_while(|line| !line.starts_with('['));
    let settings = lines.filter(|line| !line.starts_with(['#', ';'])).filter_map(|line| line.split_once('='));
    settings.map(|(key, value)| (expand(unquote(key), env), expand(unquote(value), env))).collect()
}

/// Outside quotes, `#` and `;` begin a comment.
fn unquote(text: &str) -> &str {
    let text = text.trim();
    let quoted = ['"', '\''].into_iter().find_map(|quote| Some(text.strip_prefix(quote)?.split_once(quote)?.0));
    quoted.unwrap_or_else(|| text.split(['#', ';']).next().unwrap_or(text).trim())
}

/// Replaces `${NAME}` and `${NAME?}`. A variable that is not set gives nothing.
fn expand(text: &str, env: &Env) -> String {
    let mut pieces = text.split("${");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |done, piece| match piece.split_once('}') {
        Some((name, rest)) => done + env.get(name.trim_end_matches('?')).unwrap_or_default() + rest,
        None => done + "${" + piece,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "\u{feff}; 镜像\r\nregistry = \"https://mirror.test/npm\"\r\n\
        @acme:registry=https://acme.test/a/b/ # ours\r\n//acme.test/a/:_authToken=${token}\r\n\
        //acme.test/:username=me\r\n//acme.test/:_password=cHc=\r\n//old.test:8443/:_auth=YTpi";

    fn npmrc() -> Npmrc {
        Npmrc(parse(FILE, &Env::from_iter([("token", "t0ken")])).into_iter().collect())
    }

    #[test]
    fn a_scope_has_its_own_registry() {
        assert_eq!(npmrc().registry("@acme/x").unwrap().as_str(), "https://acme.test/a/b/");
        assert_eq!(npmrc().registry("@other/x").unwrap().as_str(), "https://mirror.test/npm/");
    }

    #[test]
    fn credentials_go_to_their_own_host_port_and_path() {
        let sent = |url: &str| {
            npmrc().authorization(&url.parse().unwrap()).map(|(kind, secret)| format!("{kind} {}", secret.expose()))
        };
        assert_eq!(sent("https://acme.test/a/b/x").unwrap(), "Bearer t0ken");
        assert_eq!(sent("https://acme.test/ab").unwrap(), "Basic bWU6cHc=");
        assert_eq!(sent("https://old.test:8443/x").unwrap(), "Basic YTpi");
        assert_eq!([sent("https://old.test/x"), sent("https://acme.test.other.test/a/")], [None, None]);
    }
}
