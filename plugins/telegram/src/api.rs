//! Calls to the Bot API. The host puts the token in each path.

use std::time::Duration;

use openclaw_sdk::Value;
use openclaw_sdk::channel::{Failure, File, Result};
use openclaw_sdk::http::{self, Form, Request};

use crate::Telegram;

impl Telegram {
    pub fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.api_root.trim_end_matches('/'))
    }

    /// Parameters that are null are left out.
    pub fn call(&self, method: &str, mut params: Value) -> Result<Value> {
        if let Some(params) = params.as_object_mut() {
            params.retain(|_, value| !value.is_null());
        }
        self.request(method, params, |request, params| Ok(request.json(params)?))
    }

    pub fn upload(&self, method: &str, params: Value, field: &str, file: &File) -> Result<Value> {
        self.request(method, params, |request, params| {
            Ok(request.form(Form::new().fields(params).file(field, &file.name, &file.mime_type, &file.data)))
        })
    }

    /// What is sent to a group that has become a supergroup goes to that.
    fn request(
        &self,
        method: &str,
        mut params: Value,
        with_body: impl Fn(Request, &Value) -> Result<Request>,
    ) -> Result<Value> {
        let exchange = |params: &Value| -> Result<(u16, Value)> {
            let response = with_body(http::post(self.url(method)), params)?.send()?;
            let (status, succeeded) = (response.status, response.is_success());
            Ok((status, if succeeded { response.json()? } else { response.json().unwrap_or_default() }))
        };
        let (mut status, mut answer) = exchange(&params)?;
        if let Some(id) = answer["parameters"]["migrate_to_chat_id"].as_i64().filter(|_| method.starts_with("send")) {
            params["chat_id"] = id.into();
            // The supergroup numbers its messages anew.
            params.as_object_mut().map(|params| params.remove("reply_parameters"));
            (status, answer) = exchange(&params)?;
        }
        result(method, status, answer)
    }
}

fn result(method: &str, status: u16, mut answer: Value) -> Result<Value> {
    if answer["ok"] == true {
        return Ok(answer["result"].take());
    }
    let advice = match (status, answer["parameters"]["migrate_to_chat_id"].as_i64()) {
        (401 | 404, _) => ". Set botToken to the token that @BotFather gave".into(),
        (409, _) => ". Stop the other program that uses this bot".into(),
        (_, Some(id)) => format!(". Its id is now {id}"),
        _ => String::new(),
    };
    let description = answer["description"].as_str().unwrap_or("no reason given");
    let message = format!("Telegram answered {method} with {status}: {description}{advice}");
    Err(match status {
        409 => Failure::Transient(message, None),
        _ => Failure::of_status(status, message, answer["parameters"]["retry_after"].as_u64().map(Duration::from_secs)),
    })
}
