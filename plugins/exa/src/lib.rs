//! Exa's search, which gives highlights, a summary or the text of each page.

use openclaw_sdk::web::{self, Failure, Findings, Hit, Search};
use openclaw_sdk::{Value, json};

openclaw_sdk::manifest!();
openclaw_sdk::search_engine!(search);

fn search(search: &Search) -> Result<Findings, Failure> {
    let body = json!({
        "query": search.query,
        "numResults": search.count,
        "type": search.options["type"],
        "userLocation": search.country,
        "startPublishedDate": search.since.as_ref().map(|date| format!("{date}T00:00:00.000Z")),
        "endPublishedDate": search.until.as_ref().map(|date| format!("{date}T23:59:59.999Z")),
        "contents": search.options.get("contents").unwrap_or(&json!({"highlights": true})),
    });
    let reply = web::post(web::endpoint(&web::settings("webSearch")?, "https://api.exa.ai", "/search"), body)?;
    Ok(web::list(&reply, "/results")?.iter().map(hit).collect())
}

fn hit(item: &Value) -> Hit {
    let contents = ["summary", "highlights", "text"].map(|name| web::text(&item[name]));
    let given: Vec<String> = contents.into_iter().filter(|text| !text.is_empty()).collect();
    Hit { snippet: given.join("\n"), ..web::hit(item, "", "publishedDate") }
}
