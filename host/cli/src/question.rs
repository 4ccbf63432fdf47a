//! Puts a pending request to the person at the terminal: one for approval, or a question to answer in words.

use std::io;

use openclaw_api::Approval;
use openclaw_api::text::one_line;
use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex};
use serde_json::{Value, json};

use crate::{output, prompt};

/// Waits for the person, and returns the params of the `resolve` call for `pending`.
pub fn respond(pending: &Value) -> Value {
    let (id, request) = (&pending["id"], &pending["request"]);
    if request["question"].is_null() {
        return json!({"id": id, "decision": prompt::approval(request)});
    }
    match answer(request).filter(|text| !text.is_empty()) {
        Some(text) => json!({"id": id, "decision": Approval::AllowOnce, "text": text}),
        None => json!({"id": id, "decision": Approval::Deny}),
    }
}

fn answer(request: &Value) -> Option<String> {
    let shown = |text: &Value| one_line(text.as_str().unwrap_or_default()).into_owned();
    let options = request["question"]["options"].as_array().map(Vec::as_slice).unwrap_or_default();
    note!("\n{}\n  {}", shown(&request["title"]), shown(&request["description"]));
    (1..).zip(options).for_each(|(number, option)| note!("  {number}. {}", shown(option)));

    let typed = read_line(request["question"]["secret"] == true).ok()?;
    let picked = |number: &str| options.get(number.trim().parse::<usize>().ok()?.checked_sub(1)?)?.as_str();
    Some(typed.split(',').map(picked).collect::<Option<Vec<_>>>().map_or(typed, |picked| picked.join(", ")))
}

/// Ctrl-C ends the line here, and not the process, so that the terminal is always put back as it was.
fn read_line(hidden: bool) -> io::Result<String> {
    let (terminal, mut line) = (io::stdin(), [0; 4096]);
    let usual = termios::tcgetattr(&terminal)?;
    let mut asking = usual.clone();
    asking.local_modes.remove(LocalModes::ISIG);
    asking.local_modes.set(LocalModes::ECHO, !hidden);
    asking.local_modes.insert(LocalModes::ECHONL);
    asking.special_codes[SpecialCodeIndex::VEOL] = usual.special_codes[SpecialCodeIndex::VINTR];
    // What was typed before the question appeared is no answer to it.
    termios::tcsetattr(&terminal, OptionalActions::Flush, &asking)?;
    output::message(if hidden { "Value (hidden; Enter declines): " } else { "Answer (Enter declines): " });
    let length = rustix::io::read(&terminal, &mut line);
    termios::tcsetattr(&terminal, OptionalActions::Now, &usual)?;
    Ok(String::from_utf8_lossy(line[..length?].strip_suffix(b"\n").unwrap_or_default()).trim().into())
}
