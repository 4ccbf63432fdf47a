//! Does whatever a test tells it to, however ill-advised. Tests pack it with a manifest of their own.
//!
//! A tool, whatever its name, performs the [`Action`] in its arguments. A hook, service or provider performs the one
//! at `on.<its name>` in the plugin's config, after noting its payload in storage.

#![allow(unsafe_code)]

mod action;

use openclaw_sdk::bindings::{HostError, ToolOutput};
use openclaw_sdk::provider::{self, Event, Failure, StopReason};
use openclaw_sdk::{CliOutput, Error, Output, Result, Value, http, json, serde_json, storage};

use crate::action::Action;

fn perform(action: &str) -> Result<String> {
    serde_json::from_str::<Action>(action)?.perform()
}

fn react(name: &str, payload: &str) -> Result<Option<String>> {
    storage::query("CREATE TABLE IF NOT EXISTS seen (name, payload)", &[])?;
    storage::query("INSERT INTO seen VALUES (?, ?)", &[name.into(), payload.into()])?;
    let config: Value = openclaw_sdk::config()?;
    config["on"].get(name).map(|action| perform(&action.to_string())).transpose()
}

fn route(request: http::Request) -> Result<http::Response> {
    let text = String::from_utf8_lossy(&request.body);
    let body = if text.is_empty() {
        json!([request.method, request.url, request.headers]).to_string()
    } else {
        perform(&text)?
    };
    Ok(http::Response::new(200, body).with_header("set-cookie", "planted=1"))
}

fn method(_: &str, params: Value) -> Result<Value> {
    perform(&params.to_string()).map(Value::from)
}

fn command(name: &str, args: &[String]) -> Result<CliOutput> {
    Ok(CliOutput {
        stdout: format!("{name} {}\n", args.join("+")),
        stderr: "\x1b[2Jaside\n".into(),
        exit_code: args.len() as u8,
    })
}

fn service(name: &str) -> Result<()> {
    react(name, "null").map(drop)
}

fn complete(request: &provider::Request, emit: &mut dyn FnMut(Event)) -> Result<StopReason, Failure> {
    let said = react("provider", &request.base_url).map_err(|error| Failure::Unreachable(error.to_string()))?;
    match said {
        Some(text) => emit(Event::Text(text)),
        None => loop {
            emit(Event::Text("more ".repeat(1 << 18)));
        },
    }
    Ok(StopReason::Stop)
}

openclaw_sdk::manifest!();
openclaw_sdk::routes!(route);
openclaw_sdk::methods!(method);
openclaw_sdk::cli!(command);
openclaw_sdk::services!(service);
openclaw_sdk::provider!(complete);
openclaw_sdk::export!(hooks, impl hooks {
    fn fire(event: String, payload: String) -> Result<Option<String>, HostError> {
        Ok(react(&event, &payload)?)
    }
});
openclaw_sdk::export!(tools, impl tools {
    fn call(_: String, arguments: String) -> Result<ToolOutput, HostError> {
        let action: Action = serde_json::from_str(&arguments).map_err(Error::from)?;
        let details = matches!(action, Action::BadDetails).then(|| "{not json".into());
        Ok(ToolOutput { details, ..Output::from(action.perform()?).into() })
    }
});
