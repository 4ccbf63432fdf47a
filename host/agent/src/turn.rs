//! The agent loop: ask the model, run the tools that it calls, and repeat until it answers in words.

use std::sync::Arc;
use std::time::Instant;

use futures_util::{StreamExt, stream};
use openclaw_api::{
    Call, Caller, Content, Deadline, HookEvent, Message, ProviderEvent, Reply, StopReason, TimedOut, ToolCall, Usage,
};
use openclaw_store::Session;
use serde_json::json;

use crate::completion::{Question, unfinished};
use crate::dispatcher::cap;
use crate::models::Model;
use crate::{Agents, Dispatcher, Event, EventKind, Outcome, Run, Turn, TurnError};

const CALLS_AT_ONCE: usize = 16;
/// One result must not fill the model's context.
const MAX_RESULT_BYTES: usize = 100_000;
const INTERRUPTED: &str =
    "This call was interrupted before its result was recorded. It may or may not have taken effect.";

/// A turn in progress.
pub struct Running<'a> {
    agents: &'a Agents,
    run: &'a Run,
    turn: &'a Turn,
    dispatcher: Arc<Dispatcher>,
    call: Call,
    session: Session,
    /// The conversation as the model sees it.
    messages: Vec<Message>,
    /// The reply that is arriving, if one is.
    reply: Reply,
    usage: Usage,
    has_spoken: bool,
}

impl<'a> Running<'a> {
    /// `queued` is the message's place in the store's queue, if it had to wait.
    pub async fn run(
        agents: &'a Agents,
        run: &'a Run,
        turn: &'a Turn,
        queued: Option<i64>,
    ) -> Result<Outcome, TurnError> {
        let (started, dispatcher) = (Instant::now(), agents.dispatcher());
        let mut caller = dispatcher.caller(&turn.session, turn.workspace.clone())?;
        caller.run_id = Some(run.id.clone());
        caller.model = turn.model.clone().or(caller.model);
        let deadline = Deadline::default().child(turn.timeout.or(dispatcher.parts.settings.defaults.timeout()));
        let call = Call { deadline: deadline.clone(), ..dispatcher.context(caller) };

        let mut new = turn.history.clone().unwrap_or_default();
        new.extend(queued.is_none().then(|| Message::user(turn.message.clone())));
        let prepare = move |old: &[Message], waiting| [interrupted_calls(old), waiting, new].concat();
        let (session, messages, before) =
            dispatcher.services().store.begin_turn(turn.session.as_str(), queued, prepare).await?;
        run.mark_stored();
        if before == 0 {
            dispatcher.notify(&call, HookEvent::SessionStart, || json!({"sessionId": session.session_id}));
        }

        let (reply, usage) = Default::default();
        let mut running =
            Self { agents, run, turn, dispatcher, call, session, messages, reply, usage, has_spoken: false };
        running.emit(EventKind::Started);
        let result = tokio::select! {
            biased;
            () = run.aborted() => Err(TurnError::Aborted),
            result = deadline.limit(running.converse()) => result.unwrap_or_else(|TimedOut(limit)| Err(TurnError::TimedOut(limit))),
        };
        let stop_reason =
            if matches!(result, Err(TurnError::Aborted)) { StopReason::Aborted } else { StopReason::Error };
        if let Some(message) = unfinished(std::mem::take(&mut running.reply), stop_reason) {
            running.record(vec![message]).await?;
        }
        running.dispatcher.notify(&running.call, HookEvent::AgentEnd, || {
            let (error, ms) = (result.as_ref().err().map(ToString::to_string), started.elapsed().as_millis() as u64);
            json!({"success": result.is_ok(), "error": error, "messages": running.messages[before..], "durationMs": ms})
        });
        result
    }

    async fn converse(&mut self) -> Result<Outcome, TurnError> {
        let prompt = Content::join(&self.turn.message);
        self.dispatcher.notify(&self.call, HookEvent::MessageReceived, || json!({"content": prompt}));
        let model = self.choose_model(&prompt).await?;
        let system = self.instruct(&prompt).await?;

        let max_steps = self.dispatcher.parts.settings.defaults.max_steps();
        for _ in 0..max_steps {
            let reply = self.ask(&model, &system).await?;
            let calls: Vec<ToolCall> = reply.tool_calls().cloned().collect();
            let (text, stop_reason) = (reply.text(), reply.stop_reason);
            self.record(vec![Message::Assistant(reply)]).await?;
            if calls.is_empty() {
                let (text, session_id) = (self.deliver(text).await?, self.session.session_id.clone());
                return Ok(Outcome { text, stop_reason, model: model.name, session_id, usage: self.usage });
            }
            // So that a tightened policy, or a revoked grant, holds from here on.
            self.dispatcher = self.agents.dispatcher();
            self.call.host = self.dispatcher.clone();
            self.run_tools(&calls).await?;
        }
        Err(TurnError::TooManySteps(max_steps))
    }

    async fn choose_model(&mut self, prompt: &str) -> Result<Model, TurnError> {
        if let Some(model) = self.dispatcher.before_model_resolve(&self.call, prompt).await? {
            self.call.caller = Arc::new(Caller { model: Some(model), ..(*self.call.caller).clone() });
        }
        let name = self.call.caller.model.clone();
        self.dispatcher.model(name.map_or_else(|| self.dispatcher.model_of(&self.call.caller.agent), Ok)?)
    }

    /// Returns the system prompt, and adds to the user's message what skills and hooks have to say about it.
    async fn instruct(&mut self, prompt: &str) -> Result<String, TurnError> {
        let (dispatcher, caller) = (&self.dispatcher, &self.call.caller);
        let expanded =
            dispatcher.parts.skills.expand(&caller.agent, &caller.workspace, prompt).map_err(TurnError::BadRequest)?;
        let mut system = dispatcher.system_prompt(caller, self.turn.extra_system_prompt.as_deref());
        dispatcher.redactor().in_place(&mut system);
        let context = dispatcher.before_prompt_build(&self.call, prompt, &mut system).await;
        if let Some(Message::User { content, .. }) = self.messages.last_mut() {
            if let Some(expanded) = expanded {
                content.retain(|part| !matches!(part, Content::Text { .. }));
                content.insert(0, Content::text(expanded));
            }
            content.splice(0..0, context.before.into_iter().map(Content::text));
            content.extend(context.after.into_iter().map(Content::text));
        }
        Ok(system)
    }

    async fn ask(&mut self, model: &Model, system: &str) -> Result<Reply, TurnError> {
        let Self { agents, run, turn, dispatcher, call, messages, reply, has_spoken, .. } = self;
        let tools = if model.compat["supportsTools"] == false { Vec::new() } else { dispatcher.offered(&call.caller) };
        let tools: Vec<_> = tools.iter().map(|tool| tool.spec()).collect();
        // A guard on replies must see the text before anybody else does.
        let streams = !dispatcher.is_watched(HookEvent::MessageSending);
        let emit = |kind: EventKind<'_>| agents.runs.emit(turn, &Event { run, kind });
        let mut needs_gap = *has_spoken;
        let on_event = |event: &ProviderEvent| match event {
            ProviderEvent::Text(text) if streams => {
                if std::mem::take(&mut needs_gap) {
                    emit(EventKind::Text("\n\n"));
                }
                *has_spoken = true;
                emit(EventKind::Text(text));
            }
            ProviderEvent::Thinking(text) if streams => emit(EventKind::Thinking(text)),
            _ => {}
        };
        dispatcher.ask_model(call, model, Question { system, messages, tools: &tools }, reply, on_event).await?;
        self.usage += self.reply.usage;
        Ok(std::mem::take(&mut self.reply))
    }

    /// Calls run side by side, except that one which changes things runs after those before it, and alone.
    async fn run_tools(&mut self, calls: &[ToolCall]) -> Result<(), TurnError> {
        let dispatcher = self.dispatcher.clone();
        let alone = |call: &ToolCall| dispatcher.tool(&call.name).is_some_and(|tool| tool.runs_alone());
        let groups: Vec<&[ToolCall]> = calls.chunk_by(|a, b| !alone(a) && !alone(b)).collect();
        for group in groups {
            let running: Vec<_> = group.iter().map(|call| self.run_tool(call)).collect();
            let results = stream::iter(running).buffered(CALLS_AT_ONCE).collect().await;
            self.record(results).await?;
        }
        Ok(())
    }

    async fn run_tool(&self, wanted: &ToolCall) -> Message {
        self.emit(EventKind::ToolStarted(wanted));
        let call = Call { id: wanted.id.clone(), ..self.call.clone() };
        let result = self.dispatcher.call(call, &wanted.name, wanted.arguments.clone()).await;
        self.emit(EventKind::ToolEnded(wanted, &result));
        let is_error = result.is_err();
        let mut content =
            result.map_or_else(|error| vec![Content::text(format!("Error: {error}"))], |output| output.content);
        cap(&mut content, MAX_RESULT_BYTES);
        Message::tool_result(wanted, content, is_error)
    }

    async fn deliver(&self, mut text: String) -> Result<String, TurnError> {
        if self.dispatcher.is_watched(HookEvent::MessageSending) {
            text = self.dispatcher.message_sending(&self.call, text).await?;
            self.emit(EventKind::Text(&text));
        }
        self.dispatcher.notify(&self.call, HookEvent::MessageSent, || json!({"content": text}));
        Ok(text)
    }

    async fn record(&mut self, messages: Vec<Message>) -> Result<(), TurnError> {
        self.messages.extend_from_slice(&messages);
        Ok(self.dispatcher.services().store.append(&self.session, messages).await?)
    }

    fn emit(&self, kind: EventKind<'_>) {
        self.agents.runs.emit(self.turn, &Event { run: self.run, kind });
    }
}

/// Results for the calls that a crash or a stop left open. A model's server refuses a history with any such call.
fn interrupted_calls(history: &[Message]) -> Vec<Message> {
    let results = history.iter().rev().take_while(|message| matches!(message, Message::ToolResult { .. })).count();
    let Some(Message::Assistant(reply)) = history.iter().rev().nth(results) else { return Vec::new() };
    // Results are recorded in the order of their calls.
    reply
        .tool_calls()
        .skip(results)
        .map(|call| Message::tool_result(call, vec![Content::text(INTERRUPTED)], true))
        .collect()
}
