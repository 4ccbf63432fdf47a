//! A catalog as JSON, in the shapes that OpenClaw's clients read, with our reasons and costs added.

use std::borrow::Cow;
use std::path::Path;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::{Catalog, Cost, InstallHint, Obstacle, Requirements, Skill, Source};

/// The answer to `skills.status`, and what `skills list --json` prints.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status<'a> {
    agent_id: &'a str,
    workspace_dir: Cow<'a, str>,
    managed_skills_dir: Cow<'a, str>,
    pub skills: Vec<&'a Skill>,
    pub shadowed: &'a [Skill],
    prompt: Cost,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SkillStatus<'a> {
    name: &'a str,
    description: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    emoji: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    homepage: Option<&'a str>,
    source: &'static str,
    bundled: bool,
    file_path: Cow<'a, str>,
    base_dir: Cow<'a, str>,
    skill_key: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    primary_env: Option<&'a str>,
    always: bool,
    disabled: bool,
    blocked_by_allowlist: bool,
    blocked_by_agent_filter: bool,
    eligible: bool,
    platform_incompatible: bool,
    model_visible: bool,
    in_prompt: bool,
    user_invocable: bool,
    command_visible: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<&'a str>,
    requirements: &'a Requirements,
    missing: &'a Requirements,
    config_checks: Vec<Value>,
    install: &'a [InstallHint],
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

impl Serialize for Skill {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let header = &self.header;
        let config_check = |path: &String| json!({"path": path, "satisfied": !self.missing.config.contains(path)});
        let status = SkillStatus {
            name: &header.name,
            description: &header.description,
            emoji: header.emoji.as_deref(),
            homepage: header.homepage.as_deref(),
            source: self.source.wire_name(),
            bundled: self.source == Source::Bundled,
            file_path: self.file.to_string_lossy(),
            base_dir: self.folder.to_string_lossy(),
            skill_key: header.key(),
            primary_env: header.primary_env.as_deref(),
            always: header.always,
            disabled: self.obstacles.contains(&Obstacle::Disabled),
            blocked_by_allowlist: self.obstacles.contains(&Obstacle::NotInAllowBundled),
            blocked_by_agent_filter: is_filtered(self),
            eligible: self.is_eligible(),
            platform_incompatible: !self.missing.os.is_empty(),
            model_visible: self.is_model_visible(),
            in_prompt: self.in_prompt,
            user_invocable: header.user_invocable,
            command_visible: self.command.is_some(),
            command: self.command.as_deref(),
            requirements: &header.requires,
            missing: &self.missing,
            config_checks: header.requires.config.iter().map(config_check).collect(),
            install: &self.hints,
            reason: self.reason(),
        };
        status.serialize(serializer)
    }
}

impl Catalog {
    pub fn status(&self) -> Status<'_> {
        Status {
            agent_id: &self.agent,
            workspace_dir: self.workspace.to_string_lossy(),
            managed_skills_dir: self.managed_folder.to_string_lossy(),
            skills: self.skills.iter().collect(),
            shadowed: &self.shadowed,
            prompt: self.cost(),
        }
    }

    /// What `skills check --json` prints.
    pub fn check(&self) -> Value {
        let those = |is_one: fn(&Skill) -> bool| self.skills.iter().filter(move |skill| is_one(skill));
        let names = |is_one| those(is_one).map(|skill| json!(skill.name())).collect::<Vec<_>>();
        let explained =
            |skill: &Skill| json!({"name": skill.name(), "filePath": text(&skill.file), "reason": skill.reason()});
        let missing = |skill: &Skill| json!({"name": skill.name(), "missing": skill.missing, "install": skill.hints});
        let not_injected = |skill: &Skill| {
            let reason = if skill.is_past_budget() { "prompt-budget" } else { "disable-model-invocation" };
            json!({"name": skill.name(), "reason": reason})
        };
        let lists = [
            ("eligible", names(Skill::is_eligible)),
            ("modelVisible", names(Skill::is_model_visible)),
            ("commandVisible", names(|skill| skill.command.is_some())),
            ("disabled", names(|skill| skill.obstacles.contains(&Obstacle::Disabled))),
            ("blocked", names(|skill| skill.obstacles.contains(&Obstacle::NotInAllowBundled))),
            ("agentFiltered", names(is_filtered)),
            ("notInjected", those(|skill| skill.is_usable() && !skill.in_prompt).map(not_injected).collect()),
            ("missingRequirements", those(lacks_requirements).map(missing).collect()),
            ("broken", those(Skill::is_broken).map(explained).collect()),
            ("shadowed", self.shadowed.iter().map(explained).collect()),
        ];
        let mut report = json!({
            "agentId": self.agent,
            "workspaceDir": text(&self.workspace),
            "managedSkillsDir": text(&self.managed_folder),
            "summary": {"total": self.skills.len()},
            "prompt": self.cost(),
            "warnings": self.warnings(),
        });
        for (name, list) in lists {
            report["summary"][name] = list.len().into();
            report[name] = list.into();
        }
        report
    }
}

fn is_filtered(skill: &Skill) -> bool {
    skill.obstacles.iter().any(|obstacle| matches!(obstacle, Obstacle::NotInAgentList(_)))
}

/// A skill that the operator turned off is not also reported for what it lacks.
fn lacks_requirements(skill: &Skill) -> bool {
    let has = |obstacle| skill.obstacles.contains(&obstacle);
    has(Obstacle::Requirements) && !has(Obstacle::Disabled) && !has(Obstacle::NotInAllowBundled)
}

fn text(path: &Path) -> Cow<'_, str> {
    path.to_string_lossy()
}
