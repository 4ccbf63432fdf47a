//! The gateway's side: picks the node, has the command approved, and follows it as a [`Job`] like any other.

use std::sync::Arc;

use openclaw_api::{Call, ToolError};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Ended, NodeName, Nodes, PREPARE, Prepared, RUN, Request};
use crate::agent::Agent;
use crate::job::{Job, Status};
use crate::review::refusal;
use crate::runner::Launch;
use crate::settings::{Ask, Security};

/// A command for a node.
pub struct Order {
    nodes: Arc<dyn Nodes>,
    node: NodeName,
    request: Request,
}

impl Order {
    /// `wanted` and `ask` are what the call itself chose. The folder in `launch` is the node's to resolve.
    pub fn new(
        nodes: Arc<dyn Nodes>,
        agent: &Agent,
        call: &Call,
        launch: Launch,
        (wanted, ask, pty): (Option<&str>, Ask, bool),
    ) -> Result<Self, ToolError> {
        let (session, bound) = (&call.caller.exec, agent.exec.section.node.as_deref());
        let (security, usual_ask) = agent.gate.policy().map_err(|error| ToolError::Denied(error.to_string()))?;
        if security.value == Security::Deny {
            return Err(refusal(&format!(
                "{} on the gateway denies every command outside the sandbox",
                security.source
            )));
        }
        let node = nodes.choose(wanted.or(session.node.as_deref()).or(bound))?;
        for (name, source) in [(bound, "tools.exec.node"), (session.node.as_deref(), "this session's `/exec node`")] {
            if let Some(name) = name.filter(|name| nodes.choose(Some(name)).as_ref() != Ok(&node)) {
                return Err(refusal(&format!("{source} keeps commands to the node {name}")));
            }
        }
        let request = Request {
            raw_command: launch.script.unwrap_or_default(),
            cwd: launch.workdir.map(|folder| folder.to_string_lossy().into()),
            env: launch.env,
            pty,
            agent_id: call.caller.agent.clone(),
            security: security.value.min(session.security.unwrap_or(Security::Full)),
            ask: ask.max(usual_ask.value).max(session.ask.unwrap_or(Ask::Off)),
            question: None,
            approval_decision: None,
        };
        Ok(Self { nodes, node, request })
    }

    /// Puts the node's question, if it has one, to the operator.
    pub async fn authorize(&mut self, call: &Call) -> Result<(), ToolError> {
        let Self { nodes, node, request } = self;
        let Prepared { question } = read(nodes.ask(&node.id, PREPARE, json!(request), None).await?)?;
        if let Some(question) = &question {
            request.approval_decision = question.ask(call, &request.raw_command, &request.env, Some(node)).await?;
        }
        request.question = question;
        Ok(())
    }

    pub fn start(self, job: Arc<Job>) {
        let receiver = job.clone();
        let on_output = Box::new(move |text: &str| receiver.record(text.as_bytes()));
        tokio::spawn(async move {
            let status = tokio::select! {
                () = job.must_end() => Status::Killed,
                answer = self.nodes.ask(&self.node.id, RUN, json!(self.request), Some(on_output)) => {
                    answer.and_then(read).map_or_else(|error| lost(&job, &error), |Ended { exit_code }| Status::Exited(exit_code))
                }
            };
            job.finish(status, true);
        });
    }
}

fn lost(job: &Job, error: &ToolError) -> Status {
    job.record(format!("\n{error}").as_bytes());
    Status::Lost
}

fn read<T: DeserializeOwned>(answer: serde_json::Value) -> Result<T, ToolError> {
    T::deserialize(answer).map_err(|error| ToolError::Failed(format!("the node's answer cannot be read: {error}")))
}
