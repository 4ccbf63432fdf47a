//! The `skills` section of the config, and each agent's own list and budget.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use openclaw_api::Secret;
use openclaw_config::{Config, ConfigError, Key, Schema, SecretInput};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

/// Declares the keys that this crate reads.
pub fn describe(schema: &mut Schema) {
    schema.add::<Section>(&["skills"]);
    schema.add::<AgentList>(&["agents.defaults", "agents.entries.*"]);
    schema.add::<AgentLimits>(&["agents.entries.*.skillsLimits"]);
    schema.restrict(&[
        "skills.allowBundled",
        "skills.entries.*.enabled",
        "agents.defaults.skills",
        "agents.entries.*.skills",
    ]);
    schema.reserve(&["skills.workshop", "skills.install.preferBrew", "skills.install.allowUploadedArchives"]);
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Section {
    /// The only bundled skills to offer. Unset or empty, all are offered.
    allow_bundled: Vec<String>,
    load: Load,
    limits: Limits,
    install: Install,
    /// Settings for single skills, by name or by the skill's `skillKey`.
    entries: BTreeMap<String, WrittenEntry>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Load {
    /// More folders of skills. Every other source wins over them, and a later one over an earlier one.
    extra_dirs: Vec<String>,
    /// Folders outside a source that symlinks in it may lead into.
    allow_symlink_targets: Vec<String>,
    /// `false` reads the folders again at each turn, instead of asking the kernel what has changed.
    watch: Option<bool>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Limits {
    /// How many folders are searched in one source.
    pub max_candidates_per_root: usize,
    /// How many skills are loaded from one source.
    pub max_skills_loaded_per_source: usize,
    /// How many skills the system prompt lists.
    pub max_skills_in_prompt: usize,
    /// How many characters the list in the system prompt may take.
    pub max_skills_prompt_chars: usize,
    /// How large a SKILL.md may be.
    pub max_skill_file_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_candidates_per_root: 20_000,
            max_skills_loaded_per_source: 10_000,
            max_skills_in_prompt: 150,
            max_skills_prompt_chars: 18_000,
            max_skill_file_bytes: 256_000,
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Install {
    /// The package manager that is suggested for a skill's missing Node program.
    node_manager: NodeManager,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum NodeManager {
    #[default]
    Npm,
    Pnpm,
    Yarn,
    Bun,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct WrittenEntry {
    /// `false` turns the skill off.
    enabled: Option<bool>,
    /// The value of the variable that the skill names as its `primaryEnv`.
    api_key: Option<SecretInput>,
    /// Variables for commands that run on the host. One that the gateway's environment has keeps that value.
    env: BTreeMap<String, Value>,
    /// The skill's own settings, which its `requires.config` may name.
    config: Map<String, Value>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct AgentList {
    /// The only skills to offer, by name. An agent's own list replaces the default one.
    skills: Option<Vec<String>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct AgentLimits {
    /// Replaces `skills.limits.maxSkillsPromptChars` for this agent.
    max_skills_prompt_chars: Option<usize>,
}

pub(crate) struct Settings {
    pub allow_bundled: Vec<String>,
    pub extra_dirs: Vec<PathBuf>,
    symlink_targets: Vec<PathBuf>,
    pub watch: bool,
    pub limits: Limits,
    pub node_manager: NodeManager,
    pub entries: BTreeMap<String, Entry>,
    defaults: AgentSettings,
    agents: BTreeMap<String, AgentSettings>,
}

/// One skill's settings. A value that could not be had turns off only that skill, so its error is kept for later.
pub(crate) struct Entry {
    pub enabled: bool,
    pub api_key: Option<Result<Secret, ConfigError>>,
    pub env: Vec<(String, Result<Secret, ConfigError>)>,
}

pub(crate) struct AgentSettings {
    /// The only skills that the agent gets, and where that is written.
    pub only: Option<(Vec<String>, Key)>,
    pub max_prompt_chars: usize,
}

impl Settings {
    pub fn read(config: &Config) -> Result<Self, ConfigError> {
        let Section { allow_bundled, load, limits, install, entries } = config.section("skills")?;
        let resolve = |paths: Vec<String>| paths.iter().map(|path| config.paths().resolve(path)).collect();
        let entry = |(name, written): (String, _)| Entry::read(config, &name, written).map(|entry| (name, entry));
        let defaults =
            AgentSettings { only: list(config, "agents.defaults")?, max_prompt_chars: limits.max_skills_prompt_chars };
        let agent = |id: &str| defaults.overridden(config, id).map(|settings| (id.to_owned(), settings));
        Ok(Self {
            allow_bundled,
            extra_dirs: resolve(load.extra_dirs),
            symlink_targets: resolve(load.allow_symlink_targets),
            watch: load.watch.unwrap_or(true),
            limits,
            node_manager: install.node_manager,
            entries: entries.into_iter().map(entry).collect::<Result<_, _>>()?,
            agents: config.agent_ids().into_iter().map(agent).collect::<Result<_, _>>()?,
            defaults,
        })
    }

    /// Whether a symlink that leaves its source may lead to `real`. The error follows the link's path in a sentence.
    pub fn check_symlink_target(&self, real: &Path) -> Result<(), String> {
        let mut allowed = self.symlink_targets.iter().filter_map(|target| target.canonicalize().ok());
        if allowed.any(|target| real.starts_with(target)) {
            return Ok(());
        }
        Err(format!("is a symlink to {}; if you trust that, add it to skills.load.allowSymlinkTargets", real.display()))
    }

    pub fn agent(&self, id: &str) -> &AgentSettings {
        self.agents.get(id).unwrap_or(&self.defaults)
    }
}

impl AgentSettings {
    fn overridden(&self, config: &Config, agent: &str) -> Result<Self, ConfigError> {
        let limits: AgentLimits = config.section(Config::agent_key(agent).join("skillsLimits"))?;
        Ok(Self {
            only: list(config, Config::agent_key(agent))?.or_else(|| self.only.clone()),
            max_prompt_chars: limits.max_skills_prompt_chars.unwrap_or(self.max_prompt_chars),
        })
    }
}

fn list(config: &Config, owner: impl Into<Key>) -> Result<Option<(Vec<String>, Key)>, ConfigError> {
    let owner = owner.into();
    let names = config.section::<AgentList>(&owner)?.skills;
    Ok(names.map(|names| (names.iter().map(|name| name.trim().to_owned()).collect(), owner.join("skills"))))
}

impl Entry {
    pub fn key(skill_key: &str) -> Key {
        Key::from("skills.entries").join(skill_key)
    }

    /// Keys are resolved now rather than when a skill needs them, so that the config's redactor knows them.
    fn read(config: &Config, name: &str, written: WrittenEntry) -> Result<Self, ConfigError> {
        let mut env = Vec::new();
        for (variable, value) in written.env {
            let key = Self::key(name).join("env").join(&variable);
            let value = match value {
                Value::String(text) if text.is_empty() => continue,
                Value::String(text) => config.require_variables(&key).map(|()| Secret::new(text)),
                Value::Number(_) | Value::Bool(_) => Ok(Secret::new(value.to_string())),
                _ => match config.secret(&key).transpose() {
                    Some(secret) => secret,
                    None => continue,
                },
            };
            if !is_variable_name(&variable) {
                return Err(config.error(key, "is not a variable's name; use letters, digits and _"));
            }
            env.push((variable, value));
        }
        let api_key = config.secret(Self::key(name).join("apiKey")).transpose();
        Ok(Self { enabled: written.enabled.unwrap_or(true), api_key, env })
    }
}

pub(crate) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
