//! Kimi, which searches with a function of Moonshot's own and writes an answer.

use openclaw_sdk::web::{self, Failure, Findings, Hit, Search};
use openclaw_sdk::{Error, Value, json, serde_json};

openclaw_sdk::manifest!();
openclaw_sdk::search_engine!(search);

const MAX_ROUNDS: usize = 4;

fn search(search: &Search) -> Result<Findings, Failure> {
    let settings = web::settings("webSearch")?;
    let url = web::endpoint(&settings, "https://api.moonshot.ai/v1", "/chat/completions");
    let (mut messages, mut hits) = (vec![json!({"role": "user", "content": search.query})], Vec::new());
    for round in 0..MAX_ROUNDS {
        let body = json!({
            "model": settings["model"].as_str().unwrap_or("kimi-k2.6"),
            "messages": messages,
            "tools": [{"type": "builtin_function", "function": {"name": "$web_search"}}],
            // The search function does not work while the model thinks.
            "thinking": {"type": "disabled"},
        });
        let reply = web::post(url.clone(), body)?;
        let message = &web::list(&reply, "/choices")?.first().unwrap_or(&Value::Null)["message"];
        hits.extend(sources(&reply));
        let calls = web::items(&message["tool_calls"]);
        if calls.is_empty() && round == 0 && hits.is_empty() {
            return Err(
                Error::failed("the model answered without searching; ask again, or use another provider").into()
            );
        } else if calls.is_empty() {
            return Ok(Findings { answer: Some(web::text(&message["content"])), hits });
        }
        messages.push(message.clone());
        for call in calls {
            // The search has been done already. Handing its arguments back puts the results before the model.
            let arguments = web::text(&call["function"]["arguments"]);
            hits.extend(sources(&serde_json::from_str(&arguments).unwrap_or_default()));
            messages
                .push(json!({"role": "tool", "tool_call_id": call["id"], "name": "$web_search", "content": arguments}));
        }
    }
    Err(Error::failed(format!("the model was still searching after {MAX_ROUNDS} rounds; narrow the query")).into())
}

fn sources(holder: &Value) -> Vec<Hit> {
    web::items(&holder["search_results"]).iter().map(web::source).collect()
}
