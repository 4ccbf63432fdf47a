//! The host's three functions, for JavaScript and for the rest of the engine.

use boa_engine::object::ObjectInitializer;
use boa_engine::{Context, JsNativeError, JsResult, JsValue};
use serde_json::Value;

use crate::json;
use crate::openclaw::script::host::{self, Message};
use crate::values::{Bytes, Text};

/// A message as JavaScript gets it: its id, op, value and bytes.
type Received = (u32, String, JsValue, Option<Bytes>);

pub fn offer(native: &mut ObjectInitializer) {
    offer!(native: "wait" => wait, "post" => post, "ask" => ask);
}

/// Asks on the engine's own behalf.
pub fn inquire(op: &str, question: Value) -> JsResult<(Value, Vec<u8>)> {
    let reply = host::ask(&message(0, 0, op.into(), Some(Text(question.to_string())), None));
    let value: Value = serde_json::from_str(&reply.json).unwrap_or_default();
    if reply.op == "error" {
        let why = value["message"].as_str().unwrap_or_default();
        return Err(JsNativeError::error().with_message(why.to_owned()).into());
    }
    Ok((value, reply.bytes))
}

fn wait(timeout_ms: Option<u32>, context: &mut Context) -> JsResult<Option<Received>> {
    host::wait(timeout_ms).map(|message| receive(message, context)).transpose()
}

fn post(id: u32, call: u32, op: String, json: Option<Text>, bytes: Option<Bytes>) {
    host::post(&message(id, call, op, json, bytes));
}

fn ask(call: u32, op: String, json: Option<Text>, bytes: Option<Bytes>, context: &mut Context) -> JsResult<Received> {
    receive(host::ask(&message(0, call, op, json, bytes)), context)
}

fn message(id: u32, call: u32, op: String, json: Option<Text>, bytes: Option<Bytes>) -> Message {
    let json = json.map(|json| json::well_formed(&json.0).into_owned()).unwrap_or_default();
    Message { id, call, op, json, bytes: bytes.unwrap_or_default().0 }
}

fn receive(Message { id, op, json, bytes, .. }: Message, context: &mut Context) -> JsResult<Received> {
    let value = if json.is_empty() { JsValue::undefined() } else { json::parse(&json, context)? };
    Ok((id, op, value, (!bytes.is_empty()).then_some(Bytes(bytes))))
}
