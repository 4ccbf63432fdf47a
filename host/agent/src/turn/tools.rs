//! Runs the calls in one reply, and records their results.

use futures_util::{StreamExt, stream};
use openclaw_api::{Call, Content, Message, ToolCall};
use openclaw_policy::tools::canonical_name;

use super::Running;
use crate::dispatcher::cap;
use crate::{EventKind, TurnError};

const CALLS_AT_ONCE: usize = 16;
/// One result must not fill the model's context.
const MAX_RESULT_BYTES: usize = 100_000;
const INTERRUPTED: &str =
    "This call was interrupted before its result was recorded. It may or may not have taken effect.";

impl Running<'_> {
    /// Calls run side by side, except that one which changes things runs after those before it, and alone.
    /// Says whether the model has ended its turn to wait for subagents.
    pub(super) async fn run_tools(&mut self, calls: &[ToolCall]) -> Result<bool, TurnError> {
        let (dispatcher, mut yields) = (self.dispatcher.clone(), false);
        let alone = |call: &ToolCall| dispatcher.tool(target(call)).is_some_and(|tool| tool.runs_alone());
        let groups: Vec<&[ToolCall]> = calls.chunk_by(|a, b| !alone(a) && !alone(b)).collect();
        for group in groups {
            self.saved().await?;
            let running: Vec<_> = group.iter().map(|call| self.run_tool(call)).collect();
            let results: Vec<_> = stream::iter(running).buffered(CALLS_AT_ONCE).collect().await;
            let mut messages = Vec::new();
            for (call, (mut content, is_error)) in group.iter().zip(results) {
                yields |= !is_error && canonical_name(target(call)) == "sessions_yield";
                self.voice.tool_ended(&dispatcher, call, &content);
                if dispatcher.options().tools.detects_loops() {
                    content.extend(self.repeats.note(call, is_error).map(Content::text));
                }
                messages.push(Message::tool_result(call, content, is_error));
            }
            self.begin_recording(messages).await?;
        }
        self.repeats.end_step().map(|()| yields)
    }

    /// What the model is told, and whether that is an error.
    async fn run_tool(&self, wanted: &ToolCall) -> (Vec<Content>, bool) {
        self.agents.runs.emit(self.job, EventKind::ToolStarted(wanted));
        let call = Call { id: wanted.id.clone(), ..self.call.clone() };
        let result = self.dispatcher.call(call, &wanted.name, wanted.arguments.clone()).await;
        self.agents.runs.emit(self.job, EventKind::ToolEnded(wanted, &result));
        let is_error = result.is_err();
        let mut content =
            result.map_or_else(|error| vec![Content::text(format!("Error: {error}"))], |output| output.content);
        cap(&mut content, MAX_RESULT_BYTES);
        (content, is_error)
    }
}

/// The tool that a call is really for.
fn target(call: &ToolCall) -> &str {
    call.arguments["id"].as_str().filter(|_| canonical_name(&call.name) == "tool_call").unwrap_or(&call.name)
}

/// Results for the calls that a crash or a stop left open. A model's server refuses a history with any such call.
pub fn interrupted_calls(history: &[Message]) -> Vec<Message> {
    results_for_open_calls(history, INTERRUPTED)
}

pub fn results_for_open_calls(history: &[Message], text: &str) -> Vec<Message> {
    let results = history.iter().rev().take_while(|message| matches!(message, Message::ToolResult { .. })).count();
    let Some(Message::Assistant(reply)) = history.iter().rev().nth(results) else { return Vec::new() };
    // Results are recorded in the order of their calls.
    reply.tool_calls().skip(results).map(|call| Message::tool_result(call, vec![Content::text(text)], true)).collect()
}
