//! Secrets in config: written out, or referred to in the environment or a file.

use std::collections::BTreeMap;

use openclaw_api::{Redactor, Secret};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::document::Document;
use crate::env::is_variable_name;
use crate::key::walk;
use crate::{Config, ConfigError, Key, Step};

/// The type of a secret field in a section. Read its value with [`Config::secret`].
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string, or a reference such as { source: \"env\", id: \"NAME\" }")]
pub enum SecretInput {
    Text(String),
    Reference {
        source: Source,
        /// An entry of `secrets.providers`.
        provider: Option<String>,
        /// The variable's name, or a JSON pointer into the file.
        id: String,
    },
}

impl std::fmt::Debug for SecretInput {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(Redactor::MARK)
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Env,
    File,
    #[serde(other)]
    #[schemars(skip)]
    Unsupported,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct SecretsSection {
    providers: BTreeMap<String, SecretProvider>,
}

#[derive(Deserialize, JsonSchema)]
struct SecretProvider {
    source: Source,
    /// For `file`: where it is.
    path: Option<String>,
    #[serde(default)]
    mode: FileMode,
    /// For `env`: the only variables that may be read.
    allowlist: Option<Vec<String>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum FileMode {
    #[default]
    Json,
    SingleValue,
}

/// Whether a config key or a variable is named like a secret: `apiKey`, `botToken`, `DB_PASSWORD`.
pub fn is_secret_name(name: &str) -> bool {
    const ENDINGS: &[&str] = &[
        "apikey",
        "accesskey",
        "secretkey",
        "privatekey",
        "token",
        "secret",
        "password",
        "passwd",
        "passphrase",
        "credentials",
        "authorization",
        "cdpurl",
    ];
    let letters: String = name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    name.ends_with("_KEY") || ENDINGS.iter().any(|ending| letters.ends_with(ending))
}

impl Config {
    /// The secret at `key`, with any reference followed. `None` if the key is absent or empty.
    pub fn secret(&self, key: impl Into<Key>) -> Result<Option<Secret>, ConfigError> {
        let key = key.into();
        self.require_variables(&key)?;
        let value = match self.section::<Option<SecretInput>>(&key)? {
            None => return Ok(None),
            Some(SecretInput::Text(text)) => match text.strip_prefix('$').filter(|name| is_variable_name(name)) {
                Some(name) => self.follow(&key, Source::Env, "default", name)?,
                None => text,
            },
            Some(SecretInput::Reference { source, provider, id }) => {
                self.follow(&key, source, provider.as_deref().unwrap_or("default"), &id)?
            }
        };
        Ok(self.remember_secret(&value))
    }

    /// The secret in the variable `name`.
    pub fn env_secret(&self, name: &str) -> Option<Secret> {
        self.remember_secret(self.env.get(name)?)
    }

    /// Redacts every secret that has been read so far, and every value or variable that is named like one.
    pub fn redactor(&self) -> Redactor {
        let mut secrets = self.resolved_secrets.lock().clone();
        secrets.extend(self.env.iter().filter(|(name, _)| is_secret_name(name)).map(|(_, value)| Secret::new(value)));
        for key in self.secret_keys("").into_iter().filter(|key| self.unset.iter().all(|(unset, _)| unset != key)) {
            secrets.extend(self.get(key).and_then(Value::as_str).map(|text| Secret::new(text.trim())));
        }
        Redactor::new(&secrets)
    }

    /// The keys at or below `key` that are named like a secret, or that refer to one.
    pub fn secret_keys(&self, key: impl Into<Key>) -> Vec<Key> {
        let (mut key, mut found) = (key.into(), Vec::new());
        let mut value = self.get(&key).cloned().unwrap_or_default();
        walk(&mut value, &mut key, &mut |key, value| {
            let named = value.is_string() && matches!(key.last(), Some(Step::Name(name)) if is_secret_name(name));
            let refers = matches!(value["source"].as_str(), Some("env" | "file" | "exec")) && value["id"].is_string();
            found.extend((named || refers).then(|| key.clone()));
            !refers
        });
        found
    }

    /// Makes a secret from elsewhere known to the redactor. `None` if it is blank.
    pub fn remember_secret(&self, value: &str) -> Option<Secret> {
        let secret = Some(value.trim()).filter(|value| !value.is_empty()).map(Secret::new)?;
        let mut resolved = self.resolved_secrets.lock();
        if !resolved.contains(&secret) {
            resolved.push(secret.clone());
        }
        Some(secret)
    }

    fn follow(&self, key: &Key, source: Source, provider: &str, id: &str) -> Result<String, ConfigError> {
        let fail = |message: String| self.error(key, message);
        let providers = self.section::<SecretsSection>("secrets")?.providers;
        let entry = providers.get(provider).filter(|entry| entry.source == source);
        match source {
            Source::Unsupported => Err(fail("only `env` and `file` are supported as a secret's source".into())),
            Source::Env => {
                if entry.and_then(|entry| entry.allowlist.as_ref()).is_some_and(|names| !names.iter().any(|n| n == id))
                {
                    return Err(fail(format!("{id} is not in secrets.providers.{provider}.allowlist")));
                }
                self.env.get(id).map(String::from).ok_or_else(|| fail(format!("the variable {id} is not set")))
            }
            Source::File => {
                let Some(SecretProvider { path: Some(path), mode, .. }) = entry else {
                    return Err(fail(format!("needs secrets.providers.{provider} = {{ source: \"file\", path: … }}")));
                };
                let file = Document::read(&self.paths.resolve(path))?;
                let value = match mode {
                    FileMode::SingleValue => Some(file.body().to_owned()).filter(|text| !text.is_empty()),
                    FileMode::Json => file.parse()?.pointer(id).and_then(Value::as_str).map(String::from),
                };
                value.ok_or_else(|| fail(format!("{} is missing, or has no text at {id}", file.path.display())))
            }
        }
    }
}
