//! Puts a pending request to the person at the terminal: one for approval, or a question to answer in words.

use openclaw_api::Approval;
use openclaw_api::text::one_line;
use serde_json::{Value, json};

use crate::prompt;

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

    let hidden = request["question"]["secret"] == true;
    let question = if hidden { "Value (hidden; Enter declines): " } else { "Answer (Enter declines): " };
    let typed = prompt::line(question, hidden).ok()??;
    let picked = |number: &str| options.get(number.trim().parse::<usize>().ok()?.checked_sub(1)?)?.as_str();
    Some(typed.split(',').map(picked).collect::<Option<Vec<_>>>().map_or(typed, |picked| picked.join(", ")))
}
