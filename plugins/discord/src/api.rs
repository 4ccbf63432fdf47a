//! Calls to Discord's REST API. The host adds the token.

use std::time::Duration;

use openclaw_sdk::Value;
use openclaw_sdk::channel::{Failure, Result};
use openclaw_sdk::http::Request;

use crate::Discord;

pub const TOKEN_ADVICE: &str = "Set token to the one on the Bot page of the Developer Portal";

impl Discord {
    pub fn request(&self, method: &str, path: &str) -> Request {
        Request::new(method, format!("{}/api/v10/{path}", self.api_url.trim_end_matches('/')))
            .header("user-agent", concat!("DiscordBot (openclaw, ", env!("CARGO_PKG_VERSION"), ")"))
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        answer(self.request("GET", path))
    }

    pub fn call(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        answer(self.request(method, path).json(body)?)
    }
}

pub fn answer(request: Request) -> Result<Value> {
    let response = request.send()?;
    let status = response.status;
    match status {
        204 => return Ok(Value::Null),
        200..300 => return Ok(response.json()?),
        _ => {}
    }
    // A limit of the proxy in front of Discord comes with the header alone.
    let in_header = response.header("retry-after").and_then(|seconds| seconds.parse().ok());
    let error: Value = response.json().unwrap_or_default();
    let wait = error["retry_after"].as_f64().or(in_header).and_then(|it| Duration::try_from_secs_f64(it).ok());
    let detail = match (status, &error["errors"]) {
        (401, _) => format!(". {TOKEN_ADVICE}"),
        (_, Value::Null) => String::new(),
        (_, faults) => format!(" {faults}"),
    };
    let reason = error["message"].as_str().unwrap_or("no reason given");
    Err(Failure::of_status(status, format!("Discord answered {status}: {reason}{detail}"), wait))
}

pub fn id_of(object: &Value) -> String {
    object["id"].as_str().unwrap_or_default().into()
}

/// Checks an id from outside, before it goes in a path.
pub fn snowflake(id: &str) -> Result<&str> {
    if id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Failure::Permanent(format!("{id:?} is not a Discord id. A target is channel:ID or user:ID")));
    }
    Ok(id)
}
