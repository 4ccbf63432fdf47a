//! Slash commands, directives, the queue and tool search.

mod access;
mod admin;
mod directives;
mod exec;
mod extensions;
mod queue;
mod search;
mod session;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, LazyLock, Mutex};

use crate::support::*;

/// Holds a model's answer back until a test lets it go.
#[derive(Clone, Default)]
pub struct Latch(Arc<(Mutex<bool>, Condvar)>);

impl Latch {
    pub fn wait(&self) {
        drop(self.0.1.wait_timeout_while(self.0.0.lock().unwrap(), PATIENCE, |is_open| !*is_open));
    }

    pub fn open(&self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_all();
    }
}

/// `tests/plugins/slash`.
pub fn slash_plugin() -> &'static Path {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| plugins::build("tests/plugins/slash"));
    &BUILT
}

pub fn home_with(model: &Model, config: Value) -> Home {
    let mut home = Home::new();
    home.use_model(model).configure(config);
    home
}

/// The text of a message in a request to the model.
pub fn text_of(message: &Value) -> String {
    match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n"),
        content => content.as_str().unwrap_or_default().into(),
    }
}

pub fn last_text(request: &Value) -> String {
    text_of(request["messages"].as_array().unwrap().last().unwrap())
}

/// Answers `heard: ` and the last message, or makes the call that `call NAME JSON` asks for.
pub fn obey(request: &Value) -> Says {
    let (last, text) = (request["messages"].as_array().unwrap().last().unwrap(), last_text(request));
    match text.lines().last().and_then(|line| line.strip_prefix("call ")?.split_once(' ')) {
        _ if last["role"] == "tool" => Says::Results,
        Some((name, args)) => Says::call(name, serde_json::from_str(args).unwrap()),
        None => Says::Text(format!("heard: {text}")),
    }
}

#[track_caller]
pub fn say(home: &Home, message: &str) -> String {
    home.ok(&["agent", "--message", message]).trim_end().into()
}

#[track_caller]
pub fn refused(home: &Home, message: &str) -> String {
    home.fails(&["agent", "--message", message])
}

/// Sends a message with `more` params, and returns the request's id once the message is accepted.
pub fn begin(socket: &mut Socket, message: &str, mut more: Value) -> Result<String, String> {
    more["message"] = message.into();
    let id = socket.send("agent", more);
    socket.response(&id).map(|_| id).map_err(|error| error["message"].as_str().unwrap().into())
}

/// The replies, a line apart, or the error.
pub fn finish(socket: &mut Socket, id: &str) -> Result<String, String> {
    let answer = socket.response(id).map_err(|error| error["message"].as_str().unwrap().to_owned())?;
    let payloads = answer["result"]["payloads"].as_array().unwrap();
    Ok(payloads.iter().map(|payload| payload["text"].as_str().unwrap()).collect::<Vec<_>>().join("\n"))
}

pub fn ask_with(socket: &mut Socket, message: &str, more: Value) -> Result<String, String> {
    begin(socket, message, more).and_then(|id| finish(socket, &id))
}

#[track_caller]
pub fn ask(socket: &mut Socket, message: &str) -> String {
    ask_with(socket, message, json!({})).unwrap()
}

/// The text of each message of the main session.
pub fn transcript(socket: &mut Socket) -> Vec<String> {
    let history = socket.call("chat.history", json!({})).unwrap();
    history["messages"].as_array().unwrap().iter().map(text_of).collect()
}

pub fn wait_for_requests(model: &Model, count: usize) {
    eventually("the model to be asked", || (model.requests().len() >= count).then_some(()));
}

pub fn write_skill(home: &Home, folder: &str, name: &str, description: &str) {
    home.write(
        format!("{folder}/{name}/SKILL.md"),
        format!("---\nname: {name}\ndescription: {description}\n---\nSteps.\n"),
    );
}
