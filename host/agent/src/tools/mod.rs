//! The tools that are the agent loop itself: sessions, subagents and tool search.

mod reach;
mod search;
mod sessions;
mod subagents;

use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use openclaw_api::{Call, Tool, ToolError, ToolOutput, ToolSpec};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::sessions::speech;
use crate::{Agents, Services};

type Answer = Result<ToolOutput, ToolError>;
type Handler = for<'a> fn(&'a Arc<Agents>, &'a Call, Value) -> BoxFuture<'a, Answer>;

struct Definition {
    spec: ToolSpec,
    handler: Handler,
}

struct Own {
    definition: Definition,
    services: Weak<Services>,
}

pub fn all(services: &Arc<Services>) -> impl Iterator<Item = Arc<dyn Tool>> {
    let definitions = [sessions::tools(), subagents::tools(), search::tools()].into_iter().flatten();
    definitions.map(|definition| Arc::new(Own { definition, services: Arc::downgrade(services) }) as Arc<dyn Tool>)
}

fn define(name: &str, description: &str, required: &[&str], properties: Value, handler: Handler) -> Definition {
    let mut parameters = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        parameters["required"] = json!(required);
    }
    Definition { spec: ToolSpec::new(name, description, parameters), handler }
}

#[async_trait]
impl Tool for Own {
    fn spec(&self) -> &ToolSpec {
        &self.definition.spec
    }

    /// Those that wait, for another session or another tool, have limits of their own.
    fn timeout(&self) -> Option<Duration> {
        None
    }

    fn runs_alone(&self) -> bool {
        // So that subagents are numbered in the order asked for, and are there by the time they are waited for.
        matches!(self.spec().name.as_str(), "sessions_spawn" | "sessions_yield")
    }

    async fn call(&self, call: &Call, args: Value) -> Answer {
        let agents = self.services.upgrade().and_then(|services| services.agents.get()?.upgrade());
        let agents = agents.ok_or_else(|| failed("no agents are running in this process"))?;
        (self.definition.handler)(&agents, call, args).await
    }
}

fn parse<T: DeserializeOwned>(args: Value) -> Result<T, ToolError> {
    serde_json::from_value(args).map_err(|error| ToolError::InvalidArguments(format!("bad arguments: {error}")))
}

fn failed(problem: impl ToString) -> ToolError {
    ToolError::Failed(problem.to_string())
}

/// The same JSON for the model and for programs.
fn data(value: Value) -> Answer {
    Ok(ToolOutput::text(value.to_string()).with_details(value))
}
