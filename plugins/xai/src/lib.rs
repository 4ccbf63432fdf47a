//! Grok, which writes an answer from the web or from posts on X, through xAI's Responses API.

use openclaw_sdk::web::{self, Failure, Findings, Search};
use openclaw_sdk::{Error, Value, json};

openclaw_sdk::manifest!();
openclaw_sdk::search_engine!(search);

fn search(search: &Search) -> Result<Findings, Failure> {
    let shared = web::settings("webSearch")?;
    let (settings, tool) = match search.engine.as_str() {
        "x" => (web::settings("xSearch")?, post_search(&search.options)?),
        _ => (shared.clone(), json!({"type": "web_search"})),
    };
    let body = json!({
        "model": settings["model"].as_str().unwrap_or("grok-4.7"),
        "input": [{"role": "user", "content": search.query}],
        "tools": [tool],
        "max_turns": settings["maxTurns"],
        "include": (settings["inlineCitations"] == false).then_some(["no_inline_citations"]),
        "store": false,
    });
    let server = if settings["baseUrl"].is_string() { &settings } else { &shared };
    let reply = web::post(web::endpoint(server, "https://api.x.ai/v1", "/responses"), body)?;

    let messages = web::list(&reply, "/output")?.iter().filter(|item| item["type"] == "message");
    let parts = messages.flat_map(|message| web::items(&message["content"]));
    let notes = parts.clone().flat_map(|part| web::items(&part["annotations"]));
    // The title of a citation is only its number in the answer.
    let urls = notes.map(|note| &note["url"]).chain(web::items(&reply["citations"]));
    Ok(Findings {
        answer: Some(parts.map(|part| web::text(&part["text"])).collect()),
        hits: urls.map(web::source).collect(),
    })
}

/// The arguments of `x_search` are the fields of xAI's own tool.
fn post_search(options: &Value) -> Result<Value, Error> {
    if !options["allowed_x_handles"].is_null() && !options["excluded_x_handles"].is_null() {
        return Err(Error::invalid("give allowed_x_handles or excluded_x_handles, not both"));
    }
    let mut tool = options.clone();
    tool["type"] = "x_search".into();
    for list in ["allowed_x_handles", "excluded_x_handles"] {
        for handle in tool[list].as_array_mut().into_iter().flatten() {
            *handle = web::text(handle).trim().trim_start_matches('@').into();
        }
    }
    Ok(tool)
}
