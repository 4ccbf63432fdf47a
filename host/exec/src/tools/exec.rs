//! `exec`: runs one shell command, and leaves it in the background if it takes long.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use openclaw_api::{Call, Tool, ToolError, ToolOutput, ToolSpec};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{milliseconds, parse, result, spec, state, with_note};
use crate::agent::Agent;
use crate::environment::{self, Variables};
use crate::job::{Input, Job, Kind, Status};
use crate::runner::{Launch, Runner, Started, Target, authorize};
use crate::sandbox::explain_failure;
use crate::settings::{Ask, Host};

/// Linux passes no longer argument than 128 KiB to a program.
const MAX_COMMAND: usize = 120 * 1024;
const LONGEST_YIELD: Duration = Duration::from_secs(120);
const LONGEST_TIMEOUT: Duration = Duration::from_hours(24 * 365);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Args {
    command: String,
    workdir: Option<String>,
    #[serde(default)]
    env: Variables,
    timeout_seconds: Option<f64>,
    timeout: Option<f64>,
    yield_ms: Option<f64>,
    #[serde(default)]
    background: bool,
    #[serde(default)]
    pty: bool,
    #[serde(default)]
    elevated: bool,
    host: Option<Host>,
    ask: Option<Ask>,
}

impl Args {
    fn check(&self) -> Result<(), String> {
        if self.command.trim().is_empty() || self.command.contains('\0') {
            return Err("`command` must be a shell command".into());
        }
        if self.command.len() > MAX_COMMAND {
            return Err(format!("`command` is over {MAX_COMMAND} bytes; write it to a file and run that"));
        }
        let invalid = self.env.iter().find(|(name, value)| !environment::is_valid_name(name) || value.contains('\0'));
        invalid.map_or(Ok(()), |(name, _)| Err(format!("`env` has an invalid variable, `{name}`")))
    }

    fn wants_background(&self) -> bool {
        self.background || self.yield_ms.is_some()
    }

    /// An ordinary command reads nothing, so that a program which would wait for input ends instead.
    fn input(&self) -> Input {
        match (self.pty, self.wants_background()) {
            (true, _) => Input::Terminal,
            (false, true) => Input::Pipe,
            (false, false) => Input::Nothing,
        }
    }

    fn limit(&self, agent: &Agent) -> Option<Duration> {
        let seconds = self.timeout_seconds.or(self.timeout).unwrap_or(agent.exec.section.timeout_seconds.into());
        (seconds != 0.0).then(|| milliseconds(seconds * 1000.0, LONGEST_TIMEOUT))
    }

    /// How long the call waits for the command.
    fn patience(&self, agent: &Agent) -> Duration {
        let usual = if self.background { 0 } else { agent.exec.section.background_ms };
        milliseconds(self.yield_ms.filter(|_| !self.background).unwrap_or(usual.into()), LONGEST_YIELD)
    }
}

pub struct ExecTool {
    runner: Arc<Runner>,
    spec: ToolSpec,
}

impl ExecTool {
    pub fn new(runner: Arc<Runner>) -> Self {
        let description = "Run a shell command in the workspace. One that outlasts yieldMs goes on in the background; \
            follow it with `process`.";
        let properties = json!({
            "command": {"type": "string"},
            "workdir": {"type": "string"},
            "env": {"type": "object", "additionalProperties": {"type": "string"}},
            "timeoutSeconds": {"type": "number", "minimum": 0, "description": "0: no limit"},
            "yieldMs": {"type": "number", "minimum": 0},
            "background": {"type": "boolean"},
            "pty": {"type": "boolean", "description": "For programs that need a terminal"},
            "elevated": {"type": "boolean", "description": "Ask to run outside the sandbox"},
        });
        Self { runner, spec: spec("exec", description, "command", properties) }
    }
}

#[async_trait]
impl Tool for ExecTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn timeout(&self) -> Option<Duration> {
        None
    }

    fn runs_alone(&self) -> bool {
        true
    }

    async fn call(&self, call: &Call, args: Value) -> Result<ToolOutput, ToolError> {
        let (args, agent) = (parse::<Args>(args)?, self.runner.agents.get(&call.caller)?);
        args.check().map_err(ToolError::InvalidArguments)?;
        let target = agent.target(&call.caller, if args.elevated { Some(Host::Gateway) } else { args.host })?;
        let workdir = args.workdir.as_ref().map(|folder| agent.config.paths().expand_home(folder));
        let mut launch = Launch { script: Some(args.command.clone()), workdir, env: args.env.clone() };
        if target == Target::Host {
            launch.script = Some(authorize(agent, call, &args.command, &launch, args.ask.unwrap_or(Ask::Off)).await?);
        }
        let job = Job::new(args.input(), args.limit(agent));
        let started = self.runner.start(call, Kind::Process, target, &args.command, &launch, job).await?;
        let job = &started.listed.job;
        let is_running = tokio::time::timeout(args.patience(agent), job.ended()).await.is_err();
        if is_running && !args.wants_background() && !can_follow(call) {
            job.ended().await;
        }
        report(agent, started).await
    }
}

/// Whether the caller is a model that has `process`. Anyone else would lose a command that was left running unasked.
fn can_follow(call: &Call) -> bool {
    call.caller.run_id.is_some() && call.host.offers(&call.caller, "process")
}

async fn report(agent: &Agent, started: Started<'_>) -> Result<ToolOutput, ToolError> {
    let listed = started.listed.clone();
    let (status, id) = (listed.job.status(), &listed.id);
    if matches!(status, Status::TimedOut | Status::Killed) {
        listed.job.gone().await;
    }
    let (is_gone, state) = (status != Status::Running && listed.job.is_gone(), state(&listed));
    let output = listed.job.take_output();
    let note = match status {
        Status::TimedOut => {
            return Err(ToolError::TimedOut(with_note(&output, &format!("{state}; raise timeoutSeconds"))));
        }
        Status::Killed | Status::Lost => return Err(ToolError::Failed(with_note(&output, &state))),
        Status::Running => format!("still running; follow it with `process`, sessionId {id}"),
        Status::Exited(_) if !is_gone => format!("{state}; `process` can end them, sessionId {id}"),
        Status::Exited(0) => String::new(),
        Status::Exited(_) => {
            explain_failure(agent, &listed, &output).map_or(state.clone(), |hint| format!("{state}. {hint}"))
        }
    };
    if !is_gone {
        started.let_go();
    }
    Ok(result(&listed, &output, &note))
}
