//! Commands on another machine. The gateway sends an [`Order`], and the node runs it under its own approvals.
//!
//! That takes two requests. `system.run.prepare` runs nothing, and gives the node's question to the operator if it has
//! one. `system.run` brings the answer, streams the output back, and ends with the exit code.

mod order;
pub mod serve;

use async_trait::async_trait;
use openclaw_api::{Approval, ToolError};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::order::Order;
use crate::environment::Variables;
use crate::review::Question;
use crate::settings::{Ask, Security};

pub const PREPARE: &str = "system.run.prepare";
pub const RUN: &str = "system.run";

pub type OnOutput = Box<dyn Fn(&str) + Send + Sync>;

#[derive(Debug, Clone, PartialEq)]
pub struct NodeName {
    pub id: String,
    pub name: String,
}

/// The gateway's way to its nodes.
#[async_trait]
pub trait Nodes: Send + Sync {
    /// The connected node that is `wanted`, or else the only one that runs commands.
    fn choose(&self, wanted: Option<&str>) -> Result<NodeName, ToolError>;

    /// With `on_output` there is no time limit. Dropping the future cancels the request on the node.
    async fn ask(
        &self,
        id: &str,
        command: &str,
        params: Value,
        on_output: Option<OnOutput>,
    ) -> Result<Value, ToolError>;
}

/// The params of both requests.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    raw_command: String,
    cwd: Option<String>,
    env: Variables,
    pty: bool,
    agent_id: String,
    /// The gateway's own policy, which can only add to the node's.
    security: Security,
    ask: Ask,
    /// What the operator was asked, and answered. The answer counts for no other question.
    question: Option<Question>,
    approval_decision: Option<Approval>,
}

#[derive(Serialize, Deserialize)]
struct Prepared {
    question: Option<Question>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ended {
    exit_code: i32,
}
