//! Fires hooks in order of priority, and applies their answers. `wit/hooks.wit` is the reference.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use openclaw_api::text::short_line;
use openclaw_api::{Call, Deadline, Hook, HookEvent, ModelRef, ToolError};
use openclaw_policy::tools::canonical_name;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::{Dispatcher, TurnError};

/// How many events one watching hook may fall behind by. It misses those past that.
const BACKLOG: usize = 256;

pub struct Hooks(HashMap<HookEvent, Vec<Registered>>);

struct Registered {
    hook: Arc<dyn Hook>,
    backlog: Arc<Semaphore>,
}

/// A reason to ask the operator before a call.
pub struct Doubt {
    pub asker: String,
    pub words: String,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} asks for it{}{}", self.asker, if self.words.is_empty() { "" } else { ": " }, self.words)
    }
}

/// Every answer that any event takes.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Answer {
    params: Option<Value>,
    block: Option<bool>,
    block_reason: Option<String>,
    require_approval: Option<Sheet>,
    provider_override: Option<String>,
    model_override: Option<String>,
    system_prompt: Option<String>,
    prepend_system_context: Option<String>,
    append_system_context: Option<String>,
    prepend_context: Option<String>,
    append_context: Option<String>,
    content: Option<String>,
    cancel: Option<bool>,
    cancel_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sheet {
    title: String,
    description: String,
}

/// Text that hooks put around the user's message. The model sees it; the transcript does not.
#[derive(Default)]
pub struct Context {
    pub before: Vec<String>,
    pub after: Vec<String>,
}

impl Hooks {
    pub fn new(all: &[Arc<dyn Hook>]) -> Self {
        let mut sorted = all.to_vec();
        sorted.sort_by_key(|hook| std::cmp::Reverse(hook.spec().priority));
        let mut by_event: HashMap<_, Vec<_>> = HashMap::new();
        for hook in sorted {
            by_event
                .entry(hook.spec().event)
                .or_default()
                .push(Registered { hook, backlog: Arc::new(Semaphore::new(BACKLOG)) });
        }
        Self(by_event)
    }

    fn matching<'a>(
        &'a self,
        call: &'a Call,
        event: HookEvent,
        tool: Option<&'a str>,
    ) -> impl Iterator<Item = &'a Registered> {
        self.0.get(&event).into_iter().flatten().filter(move |Registered { hook, .. }| {
            let tools = &hook.spec().tools;
            let for_this_tool =
                tools.is_empty() || tool.is_none_or(|tool| tools.iter().any(|name| canonical_name(name) == tool));
            for_this_tool && !call.hooked_by.iter().any(|plugin| plugin == hook.plugin())
        })
    }
}

async fn fire<T: DeserializeOwned + Default>(hook: &dyn Hook, call: &Call, payload: &Value) -> Result<T, String> {
    let mut call = call.clone();
    call.hooked_by.push(hook.plugin().into());
    let answer = hook.fire(&call, payload).await?.filter(|answer| !answer.is_null());
    answer.map_or(Ok(T::default()), serde_json::from_value).map_err(|error| format!("its answer is not valid: {error}"))
}

fn warn(hook: &dyn Hook, problem: &str) {
    let problem = short_line(problem, 1000);
    tracing::warn!("[{}] hook {} failed: {problem}", hook.plugin(), hook.spec().event);
}

impl Dispatcher {
    pub fn is_watched(&self, event: HookEvent) -> bool {
        self.hooks.0.contains_key(&event)
    }

    /// Tells the hooks that only watch. Nothing waits for them, and `payload` is built only if there are some.
    pub fn notify(&self, call: &Call, event: HookEvent, payload: impl FnOnce() -> Value) {
        self.notify_about(call, event, None, payload);
    }

    pub(crate) fn notify_about(
        &self,
        call: &Call,
        event: HookEvent,
        tool: Option<&str>,
        payload: impl FnOnce() -> Value,
    ) {
        let mut hooks = self.hooks.matching(call, event, tool).peekable();
        if hooks.peek().is_none() {
            return;
        }
        let admitted = hooks.filter_map(|it| Some((it.hook.clone(), it.backlog.clone().try_acquire_owned().ok()?)));
        let payload = Arc::new(self.redacted(payload()));
        for (hook, place) in admitted {
            let (call, payload) = (Call { deadline: Deadline::default(), ..call.clone() }, payload.clone());
            self.services().tasks.spawn(async move {
                fire::<Value>(&*hook, &call, &payload)
                    .await
                    .err()
                    .into_iter()
                    .for_each(|problem| warn(&*hook, &problem));
                drop(place);
            });
        }
    }

    /// A guard's failure is an error. Any other hook's is logged, and counts as no answer.
    async fn consult(&self, hook: &dyn Hook, call: &Call, payload: Value) -> Result<Answer, String> {
        match fire(hook, call, &self.redacted(payload)).await {
            Err(problem) if hook.spec().event.guards() => Err(format!("its guard {} failed: {problem}", hook.plugin())),
            answer => Ok(answer.inspect_err(|problem| warn(hook, problem)).unwrap_or_default()),
        }
    }

    fn redacted(&self, mut payload: Value) -> Value {
        self.redactor().json(&mut payload);
        payload
    }

    pub(crate) async fn before_tool_call(
        &self,
        call: &Call,
        name: &str,
        args: &mut Value,
    ) -> Result<Vec<Doubt>, ToolError> {
        let blocked = |why: String| ToolError::Denied(format!("{name} was blocked, because {why}"));
        let mut doubts = Vec::new();
        for Registered { hook, .. } in self.hooks.matching(call, HookEvent::BeforeToolCall, Some(name)) {
            let payload = json!({"toolName": name, "toolCallId": call.id, "params": args});
            let answer = self.consult(&**hook, call, payload).await.map_err(blocked)?;
            if answer.block == Some(true) {
                return Err(blocked(format!(
                    "{} says: {}",
                    hook.plugin(),
                    answer.block_reason.as_deref().unwrap_or("no")
                )));
            }
            *args = answer.params.unwrap_or_else(|| args.take());
            doubts.extend(answer.require_approval.map(|Sheet { title, description }| Doubt {
                asker: format!("plugin {}", hook.plugin()),
                words: format!("{title} {description}").trim().into(),
            }));
        }
        Ok(doubts)
    }

    /// The first hook that names a model wins.
    pub(crate) async fn before_model_resolve(&self, call: &Call, prompt: &str) -> Result<Option<ModelRef>, TurnError> {
        for Registered { hook, .. } in self.hooks.matching(call, HookEvent::BeforeModelResolve, None) {
            let answer = self.consult(&**hook, call, json!({"prompt": prompt})).await.unwrap_or_default();
            let (provider, model) = call.caller.model.clone().map(|usual| (usual.provider, usual.model)).unzip();
            let name = match (answer.provider_override, answer.model_override) {
                (None, None) => continue,
                (None, Some(whole)) if self.parse_model(&whole).is_ok() => whole,
                (new_provider, new_model) => {
                    [new_provider.or(provider), new_model.or(model)].map(Option::unwrap_or_default).join("/")
                }
            };
            return self.parse_model(&name).map(Some);
        }
        Ok(None)
    }

    pub(crate) async fn before_prompt_build(&self, call: &Call, prompt: &str, system: &mut String) -> Context {
        let mut context = Context::default();
        for Registered { hook, .. } in self.hooks.matching(call, HookEvent::BeforePromptBuild, None) {
            let answer = self
                .consult(&**hook, call, json!({"prompt": prompt, "systemPrompt": system}))
                .await
                .unwrap_or_default();
            let middle = answer.system_prompt.or_else(|| Some(std::mem::take(system)));
            let parts = [answer.prepend_system_context, middle, answer.append_system_context];
            *system = parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
            context.before.extend(answer.prepend_context);
            context.after.extend(answer.append_context);
        }
        context
    }

    /// What the guards on outgoing messages make of one.
    pub async fn message_sending(&self, call: &Call, mut content: String) -> Result<String, TurnError> {
        let withheld = |why: String| TurnError::Blocked(self.clean(format!("the reply was withheld, because {why}")));
        for Registered { hook, .. } in self.hooks.matching(call, HookEvent::MessageSending, None) {
            let answer = self.consult(&**hook, call, json!({"content": content})).await.map_err(withheld)?;
            if answer.cancel == Some(true) {
                return Err(withheld(format!(
                    "{} says: {}",
                    hook.plugin(),
                    answer.cancel_reason.as_deref().unwrap_or("no")
                )));
            }
            content = answer.content.unwrap_or(content);
        }
        Ok(content)
    }
}
