//! Calls to Slack's Web API. The host adds the token that each method takes.

use std::time::Duration;

use openclaw_sdk::Value;
use openclaw_sdk::channel::{Failure, Result};
use openclaw_sdk::http::{self, Request, Response};

use crate::Slack;

pub const APP_TOKEN_ADVICE: &str = "Set appToken to an app-level token (xapp-…) with the scope connections:write";
const BOT_TOKEN_ADVICE: &str = "Set botToken to the app's Bot User OAuth Token (xoxb-…)";

impl Slack {
    /// Sent as a form, which every method reads; only some read JSON. Parameters that are null are left out.
    pub fn call(&self, method: &str, params: Value) -> Result<Value> {
        let mut form = form_urlencoded::Serializer::new(String::new());
        for (name, value) in params.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            form.append_pair(name, &value.as_str().map_or_else(|| value.to_string(), String::from));
        }
        let root = self.api_url.as_deref().unwrap_or("https://slack.com").trim_end_matches('/');
        let request = http::post(format!("{root}/api/{method}")).body(form.finish());
        let answer: Value = accepted(request.header("content-type", "application/x-www-form-urlencoded"))?.json()?;
        if answer["ok"] == true { Ok(answer) } else { Err(failure(method, &answer)) }
    }
}

pub fn accepted(request: Request) -> Result<Response> {
    let response = request.send()?;
    if response.is_success() {
        return Ok(response);
    }
    let wait = response.header("retry-after").and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
    let status = response.status;
    Err(Failure::of_status(status, format!("Slack answered {status}: {}", response.excerpt(200)), wait))
}

fn failure(method: &str, answer: &Value) -> Failure {
    let error = string(&answer["error"]);
    let message = format!("Slack answered {method} with {error}");
    let advice = match &*error {
        "ratelimited" | "internal_error" | "fatal_error" | "service_unavailable" | "request_timeout" => {
            return Failure::Transient(message, None);
        }
        "invalid_auth"
        | "not_authed"
        | "token_revoked"
        | "token_expired"
        | "account_inactive"
        | "not_allowed_token_type" => {
            if method == "apps.connections.open" { APP_TOKEN_ADVICE } else { BOT_TOKEN_ADVICE }.into()
        }
        "missing_scope" => format!("Give the app the scope {}, and install it again", string(&answer["needed"])),
        "not_in_channel" => "Invite the app to the channel".into(),
        _ => return Failure::Permanent(message),
    };
    Failure::Permanent(format!("{message}. {advice}"))
}

/// Empty if it is not a string.
pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}
