//! `sessions_spawn`, `sessions_yield`, `subagents` and `agents_list`.

use std::sync::Arc;

use openclaw_api::{Call, ToolError, ToolOutput};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Definition, data, define, failed, parse};
use crate::Agents;
use crate::queue::QueueMode;

#[derive(Deserialize)]
struct Control {
    action: Option<String>,
    #[serde(alias = "taskId")]
    target: Option<String>,
    message: Option<String>,
}

pub(super) fn tools() -> Vec<Definition> {
    let text = json!({"type": "string"});
    vec![
        define(
            "sessions_spawn",
            "Start a subagent on a task, in the background, to work in parallel. It knows only what the task says. \
             Its report comes to you as a message after your turn ends, so do not poll for it.",
            &["task"],
            json!({
                "task": text, "label": text, "agentId": text, "model": text, "thinking": text,
                "runTimeoutSeconds": {"type": "integer", "minimum": 0},
            }),
            |agents, call, args| Box::pin(spawn(agents, call, args)),
        ),
        define(
            "sessions_yield",
            "End this turn, to wait for the reports of your subagents.",
            &[],
            json!({}),
            |agents, call, _| Box::pin(async move { wait(agents, call) }),
        ),
        define(
            "subagents",
            "List your subagents, steer one with a message, or kill one.",
            &[],
            json!({
                "action": {"type": "string", "enum": ["list", "steer", "kill", "cancel"]},
                "target": {"type": "string", "description": "An id, a label, or `all` for kill"},
                "message": text,
            }),
            |agents, call, args| Box::pin(control(agents, call, args)),
        ),
        define(
            "agents_list",
            "List the agents that a subagent can be started as.",
            &[],
            json!({}),
            |agents, call, _| Box::pin(async move { list_agents(agents, call) }),
        ),
    ]
}

async fn spawn(agents: &Arc<Agents>, call: &Call, args: Value) -> Answer {
    let child = agents.spawn(&call.caller, parse(args)?).await.map_err(failed)?;
    let (key, model) = (&child.session_key, &child.rights.model);
    data(json!({"status": "accepted", "id": child.id(), "runId": child.run_id, "childSessionKey": key, "model": model}))
}

/// The agent loop ends the turn once this has succeeded.
fn wait(agents: &Agents, call: &Call) -> Answer {
    let key = &call.caller.session_key;
    let is_waiting = |run: &crate::Run| run.is_unprompted && !run.has_started() && run.ending().is_none();
    let reports = agents.runs.select(|run| run.session.as_str() == key && is_waiting(run));
    if agents.children_at_work(key) == 0 && reports.is_empty() {
        return Err(failed("no subagent is at work, so there is nothing to wait for"));
    }
    Ok(ToolOutput::text("The turn is over. Each report will come as a message."))
}

async fn control(agents: &Arc<Agents>, call: &Call, args: Value) -> Answer {
    let (Control { action, target, message }, caller) = (parse(args)?, &*call.caller);
    match (action.as_deref().unwrap_or("list"), target, message) {
        ("list", ..) => {
            let children = agents.children(caller).await.map_err(failed)?;
            let rows = children.iter().map(|child| {
                let status = child.ending.as_ref().map_or(json!("running"), |ending| json!(ending.status));
                json!({"id": child.id(), "label": child.label, "status": status, "sessionKey": child.session_key})
            });
            data(json!({"subagents": Value::from_iter(rows)}))
        }
        ("steer", Some(target), Some(message)) => {
            let child = agents.child(caller, &target).await.map_err(ToolError::InvalidArguments)?;
            agents.tell(caller, child, message, QueueMode::Steer).await.map_err(failed)?;
            data(json!({"status": "accepted"}))
        }
        ("kill" | "cancel", Some(target), _) => {
            data(json!({"killed": agents.kill(caller, &target).await.map_err(ToolError::InvalidArguments)?}))
        }
        _ => Err(ToolError::InvalidArguments("kill needs `target`, and steer needs `target` and `message`".into())),
    }
}

fn list_agents(agents: &Agents, call: &Call) -> Answer {
    let dispatcher = agents.dispatcher();
    let row = |id: &str| {
        let name = dispatcher.config().get(openclaw_config::Config::agent_key(id).join("name"));
        json!({"id": id, "name": name, "model": dispatcher.model_of(id).ok().map(|model| model.to_string())})
    };
    let rows = dispatcher.spawnable(&call.caller).into_iter().map(row);
    data(json!({"requester": call.caller.agent, "agents": Value::from_iter(rows)}))
}
