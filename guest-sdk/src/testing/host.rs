//! The host's imports, with the signatures that the generated bindings have.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::bindings::openclaw::plugin as wit;
use crate::bindings::{HostError, ToolOutput};
use crate::http::{Request, Response};
use crate::{Error, Output, Result};

type ToolAnswer = dyn FnMut(&str, Value) -> Result<Output>;
type ModelAnswer = dyn FnMut(&str) -> String;

#[derive(Default)]
pub(super) struct Fake {
    pub config: Option<Value>,
    pub caller: Option<Value>,
    pub http: Option<Box<dyn FnMut(Request) -> Response>>,
    pub tool: Option<Box<ToolAnswer>>,
    pub model: Option<Box<ModelAnswer>>,
    pub log: Vec<String>,
    pub delivered: Vec<Value>,
    stored: BTreeMap<String, Vec<u8>>,
}

thread_local! {
    pub(super) static FAKE: RefCell<Fake> = RefCell::default();
}

fn not_set_up(function: &str) -> Error {
    Error::Denied(format!("this test has not called openclaw_sdk::testing::{function}"))
}

pub mod config {
    use super::*;

    pub fn get() -> String {
        FAKE.with_borrow(|fake| fake.config.as_ref().unwrap_or(&json!({})).to_string())
    }
}

pub mod caller {
    use super::*;

    pub fn get() -> String {
        FAKE.with_borrow(|fake| fake.caller.as_ref().unwrap_or(&json!({})).to_string())
    }
}

pub mod progress {
    pub fn report(_: f64, _: Option<f64>) {}
}

pub mod log {
    use super::*;

    pub fn write(_: wit::log::Level, message: &str) {
        FAKE.with_borrow_mut(|fake| fake.log.push(message.into()));
    }
}

pub mod inbox {
    use super::*;

    pub fn connected(name: &str) {
        log::write(wit::log::Level::Info, &format!("connected as {name}"));
    }

    pub fn deliver(message: &str) -> Result<(), HostError> {
        let message = serde_json::from_str(message).map_err(Error::from)?;
        FAKE.with_borrow_mut(|fake| fake.delivered.push(message));
        Ok(())
    }
}

pub mod files {
    pub fn check(_: &str, _: bool) -> Result<(), super::HostError> {
        Ok(())
    }
}

pub mod http {
    use super::*;

    pub fn send(request: Request) -> Result<Response> {
        FAKE.with_borrow_mut(|fake| Ok(fake.http.as_mut().ok_or_else(|| not_set_up("on_http"))?(request)))
    }
}

pub mod dispatch {
    use super::*;

    pub fn call(name: &str, args: &str) -> Result<ToolOutput, HostError> {
        let args = serde_json::from_str(args).map_err(Error::from)?;
        FAKE.with_borrow_mut(|fake| Ok(fake.tool.as_mut().ok_or_else(|| not_set_up("on_tool"))?(name, args)?.into()))
    }
}

pub mod models {
    use super::*;

    pub fn complete(request: &str) -> Result<String, HostError> {
        let request: Value = serde_json::from_str(request).map_err(Error::from)?;
        FAKE.with_borrow_mut(|fake| {
            let answer = fake.model.as_mut().ok_or_else(|| not_set_up("on_model"))?;
            Ok(json!({"text": answer(request["prompt"].as_str().unwrap_or_default())}).to_string())
        })
    }
}

pub mod storage {
    use super::*;

    pub fn get(key: &str) -> Result<Option<Vec<u8>>, HostError> {
        Ok(FAKE.with_borrow(|fake| fake.stored.get(key).cloned()))
    }

    pub fn set(key: &str, value: &[u8]) -> Result<(), HostError> {
        FAKE.with_borrow_mut(|fake| fake.stored.insert(key.into(), value.into()));
        Ok(())
    }

    pub fn delete(key: &str) -> Result<(), HostError> {
        FAKE.with_borrow_mut(|fake| fake.stored.remove(key));
        Ok(())
    }

    pub fn keys(prefix: &str) -> Result<Vec<String>, HostError> {
        Ok(FAKE.with_borrow(|fake| fake.stored.keys().filter(|key| key.starts_with(prefix)).cloned().collect()))
    }

    pub fn query(_: &str, _: &[wit::storage::Value]) -> Result<wit::storage::Rows, HostError> {
        Err(HostError::Failed("SQL runs only in the real host; test it with `openclaw tools call`".into()))
    }
}
