//! The one way in which a tool starts a command: in the sandbox, or on the host once the gate and the operator agree.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use openclaw_api::{Approval, ApprovalKind, ApprovalRequest, Call, ToolError};
use serde::Serialize;
use serde_json::{Map, json};

use crate::Exec;
use crate::agent::{Agent, Agents};
use crate::approvals::{Decision, Entry, Proposal, Verdict};
use crate::environment::{self, Variables};
use crate::helper::{self, Plan};
use crate::job::{Job, Kind, Listed, Status};
use crate::sandbox;
use crate::settings::{Ask, Security};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Sandbox,
    #[serde(rename = "gateway")]
    Host,
}

#[derive(Debug, Clone, Default)]
pub struct Launch {
    /// With none, the shell is interactive.
    pub script: Option<String>,
    pub workdir: Option<PathBuf>,
    /// The variables that the call sets.
    pub env: Variables,
}

impl Launch {
    pub fn argv(&self) -> Vec<String> {
        let shell = environment::shell();
        match &self.script {
            Some(script) => vec![shell.into(), "-c".into(), script.clone()],
            None if shell.ends_with("/bash") => vec![shell.into(), "--norc".into()],
            None => vec![shell.into()],
        }
    }

    pub fn folder(&self, workspace: &Path) -> PathBuf {
        self.workdir.as_ref().map_or_else(|| workspace.into(), |workdir| workspace.join(workdir))
    }

    pub fn existing_folder(&self, workspace: &Path) -> Result<PathBuf, ToolError> {
        let folder = self.folder(workspace);
        let missing = || ToolError::InvalidArguments(format!("workdir: there is no folder {}", folder.display()));
        folder.canonicalize().ok().filter(|real| real.is_dir()).ok_or_else(missing)
    }
}

/// Short enough for a model to copy, and not to be confused with one from before a restart.
pub fn new_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..8].into()
}

/// A command that a call has started. Unless it is let go, dropping this ends its process tree.
pub struct Started<'a> {
    pub listed: Arc<Listed>,
    exec: &'a Exec,
    is_let_go: bool,
}

impl Started<'_> {
    /// Leaves it running, and listed for later calls.
    pub fn let_go(mut self) {
        self.is_let_go = true;
    }
}

impl Drop for Started<'_> {
    fn drop(&mut self) {
        if !self.is_let_go {
            self.listed.job.stop();
            self.exec.jobs.remove(&self.listed.id);
        }
    }
}

/// What the three tools share.
pub struct Runner {
    pub exec: Arc<Exec>,
    pub agents: Agents,
}

impl Runner {
    /// A command for the host must have passed [`authorize`].
    pub async fn start(
        &self,
        call: &Call,
        kind: Kind,
        target: Target,
        command: &str,
        launch: &Launch,
        job: Job,
    ) -> Result<Started<'_>, ToolError> {
        let (agent, job, caller) = (self.agents.get(&call.caller)?, Arc::new(job), call.caller.clone());
        let keep_for = Duration::from_millis(agent.exec.section.cleanup_ms.into());
        let listed = Listed {
            id: new_id(),
            kind,
            command: command.into(),
            target,
            caller,
            keep_for,
            job: job.clone(),
            sandbox: OnceLock::new(),
        };
        let started = Started { listed: self.exec.jobs.add(listed)?, exec: &self.exec, is_let_go: false };
        let outcome = match target {
            Target::Sandbox => self
                .exec
                .sandboxes
                .start(agent, &call.caller, launch, &job)
                .await
                .map(|used| _ = started.listed.sandbox.set(used)),
            Target::Host => start_on_host(agent, call, launch, &job).await,
        };
        outcome.inspect_err(|_| job.finish(Status::Lost, true))?;
        Ok(started)
    }
}

async fn start_on_host(agent: &Agent, call: &Call, launch: &Launch, job: &Arc<Job>) -> Result<(), ToolError> {
    let mut env = environment::basics(job.input);
    env.extend(environment::on_host(&agent.config, &agent.exec.section.path_prepend));
    let for_skills = call.caller.skills.env.iter().filter(|(name, _)| !environment::is_fixed_on_host(name));
    env.extend(for_skills.map(|(name, value)| (name.clone(), value.expose().into())).chain(launch.env.clone()));
    let plan = Plan { argv: launch.argv(), cwd: host_folder(call, launch)?, env, confinement: None, errors: None };
    helper::start(&plan, job).await.map_err(|error| ToolError::Failed(error.to_string()))
}

fn host_folder(call: &Call, launch: &Launch) -> Result<PathBuf, ToolError> {
    sandbox::make(&call.caller.workspace)?;
    launch.existing_folder(&call.caller.workspace)
}

/// Decides about text that is to run on the host, asks the operator if need be, and gives the script to run.
///
/// Text for a `launch` with no script of its own is typed into that interactive shell.
pub async fn authorize(
    agent: &Agent,
    call: &Call,
    command: &str,
    launch: &Launch,
    ask: Ask,
) -> Result<String, ToolError> {
    let variables: Vec<&str> = launch.env.keys().map(String::as_str).collect();
    if let Some(name) = variables.iter().find(|name| environment::is_fixed_on_host(name)) {
        return Err(ToolError::Denied(format!(
            "`{name}` cannot be set for a command on the host; leave it out of `env`"
        )));
    }
    let cwd = host_folder(call, launch)?;
    let skill_bins: Vec<&str> = call.caller.skills.bins.iter().map(|(program, _)| program.as_str()).collect();
    let typed = launch.script.is_none();
    let session = &call.caller.exec;
    let (ask, security) = (ask.max(session.ask.unwrap_or(Ask::Off)), session.security.unwrap_or(Security::Full));
    let proposal =
        Proposal { command, cwd: &cwd, variables: &variables, skill_bins: &skill_bins, typed, ask, security };
    let verdict = agent.gate.decide(proposal).map_err(|error| ToolError::Denied(error.to_string()))?;
    match verdict.decision {
        Decision::Run => {}
        Decision::Deny => return Err(refusal(&verdict.reason)),
        Decision::Ask => ask_operator(agent, call, proposal, &launch.env, &verdict).await?,
    }
    Ok(verdict.script)
}

pub fn refusal(why: &str) -> ToolError {
    ToolError::Denied(format!("The command was not run: {why}"))
}

async fn ask_operator(
    agent: &Agent,
    call: &Call,
    proposal: Proposal<'_>,
    env: &Variables,
    verdict: &Verdict,
) -> Result<(), ToolError> {
    let entries = worth_remembering(agent, call, verdict);
    // The operator must see the variables too, since they can change what the command does.
    let assignments = env.iter().map(|(name, value)| format!("{name}={} ", openclaw_api::text::shell_word(value)));
    let title = assignments.collect::<String>() + proposal.command;
    let fields = [
        ("command", json!(title)),
        ("cwd", json!(proposal.cwd.to_string_lossy())),
        ("host", json!(Target::Host)),
        ("security", json!(verdict.security)),
        ("ask", json!(verdict.ask)),
        ("resolvedPath", json!(verdict.resolved_path.as_deref().map(Path::to_string_lossy))),
    ];
    let fields: Map<_, _> = fields.into_iter().map(|(name, value)| (name.into(), value)).collect();
    let (description, can_remember) = (verdict.reason.clone(), !entries.is_empty());
    match call.approve(ApprovalRequest { kind: ApprovalKind::Exec, title, description, can_remember, fields }).await {
        Ok(Approval::AllowAlways) if can_remember => {
            let (file, id) = (agent.gate.file(), call.caller.agent.clone());
            let saved = tokio::task::spawn_blocking(move || file.add(&id, &entries).map_err(|it| it.to_string())).await;
            saved.unwrap_or_else(|error| Err(error.to_string())).map_err(|problem| refusal(&problem))
        }
        Ok(Approval::AllowOnce | Approval::AllowAlways) => Ok(()),
        Ok(Approval::Deny) => Err(refusal("the operator denied it")),
        Err(_) if verdict.runs_unanswered => Ok(()),
        Err(no_answer) => Err(refusal(&format!("{}, and {no_answer}", verdict.reason))),
    }
}

/// Leaves out programs in folders that the agent can write, for it could replace them with anything.
fn worth_remembering(agent: &Agent, call: &Call, verdict: &Verdict) -> Vec<Entry> {
    let granted = openclaw_files::granted_folders(&agent.config, &call.caller.agent).unwrap_or_default();
    let mut writable: Vec<PathBuf> = granted.into_iter().filter(|it| it.write).map(|it| it.path).collect();
    writable.extend(call.caller.workspace.canonicalize());
    let fixed = verdict.unlisted.iter().filter(|(path, _)| !writable.iter().any(|folder| path.starts_with(folder)));
    fixed.map(|(_, entry)| entry.clone()).collect()
}
