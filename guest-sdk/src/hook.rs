//! Hooks: functions that watch or steer the agent. `wit/hooks.wit` lists the events.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Result};

/// Exports these [`Hook`]s. The manifest's `hooks` must list their events.
#[macro_export]
macro_rules! hooks {
    ($($hook:expr),+ $(,)?) => {
        $crate::export!(hooks, impl hooks {
            fn fire(event: String, payload: String) -> ::core::result::Result<Option<String>, $crate::bindings::HostError> {
                Ok($crate::Hook::dispatch(&[$($hook),+], &event, &payload)?)
            }
        });
    };
}

type Run = dyn Fn(&str) -> Result<String>;

pub struct Hook {
    event: &'static str,
    run: Box<Run>,
}

impl Hook {
    /// Handles any event. To only watch, take a [`Value`] and return `()`.
    pub fn on<P, A>(event: &'static str, run: impl Fn(P) -> Result<A> + 'static) -> Self
    where
        P: DeserializeOwned,
        A: Serialize,
    {
        let run = move |payload: &str| Ok(serde_json::to_string(&run(serde_json::from_str(payload)?)?)?);
        Self { event, run: Box::new(run) }
    }

    pub fn before_tool_call(run: impl Fn(ToolCall) -> Result<Verdict> + 'static) -> Self {
        Self::on("before_tool_call", run)
    }

    #[doc(hidden)]
    pub fn dispatch(hooks: &[Self], event: &str, payload: &str) -> Result<Option<String>> {
        let missing = || Error::failed(format!("the manifest lists the hook {event} but the code lacks it"));
        let answer = (hooks.iter().find(|hook| hook.event == event).ok_or_else(missing)?.run)(payload)?;
        Ok(Some(answer).filter(|answer| answer != "null"))
    }
}

/// A call that is about to run.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    pub tool_name: String,
    pub tool_call_id: String,
    pub params: Value,
}

/// What to do with a call. The default lets it run as it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    params: Option<Value>,
    block: bool,
    block_reason: Option<String>,
    require_approval: Option<Value>,
}

impl Verdict {
    pub fn block(reason: impl Into<String>) -> Self {
        Self { block: true, block_reason: Some(reason.into()), ..Self::default() }
    }

    /// Runs it with other arguments, which the host checks against the tool's schema again.
    pub fn rewrite(params: Value) -> Self {
        Self { params: Some(params), ..Self::default() }
    }

    /// Runs it only if the operator agrees.
    pub fn ask(title: &str, description: &str) -> Self {
        let approval = serde_json::json!({"title": title, "description": description});
        Self { require_approval: Some(approval), ..Self::default() }
    }
}
