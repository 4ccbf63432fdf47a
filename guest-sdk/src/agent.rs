//! The agent that a call is for, with its tools and its model.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Error, Output, Result, host};

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Caller {
    pub agent_id: String,
    pub session_key: String,
    pub run_id: Option<String>,
    pub channel: Option<String>,
    pub owner: bool,
}

pub fn caller() -> Result<Caller> {
    Ok(serde_json::from_str(&host::caller::get())?)
}

/// Calls another tool, under the caller's policy. The manifest must list it in `capabilities.tools`.
pub fn call_tool(name: &str, args: &Value) -> Result<Output> {
    let output = host::dispatch::call(name, &args.to_string()).map_err(Error::from_host)?;
    let details = output.details.as_deref().map(serde_json::from_str).transpose()?;
    Ok(Output { content: output.content, details })
}

/// Asks the caller's model one question. The manifest must set `capabilities.models`.
pub fn ask_model(system: &str, prompt: &str) -> Result<String> {
    #[derive(Deserialize)]
    struct Answer {
        text: String,
    }
    Ok(serde_json::from_value::<Answer>(complete(&json!({"system": system, "prompt": prompt}))?)?.text)
}

/// Like [`ask_model`], with the whole request and answer that `models` in `wit/imports.wit` describes.
pub fn complete(request: &Value) -> Result<Value> {
    Ok(serde_json::from_str(&host::models::complete(&request.to_string()).map_err(Error::from_host)?)?)
}
