//! Tavily's search.

use openclaw_sdk::json;
use openclaw_sdk::web::{self, Failure, Findings, Search};

openclaw_sdk::manifest!();
openclaw_sdk::search_engine!(search);

fn search(search: &Search) -> Result<Findings, Failure> {
    // The manifest's parameters have the names that the API has.
    let mut body = search.options.clone();
    body["query"] = json!(search.query);
    body["max_results"] = json!(search.count);
    body["time_range"] = json!(search.freshness);
    body["start_date"] = json!(search.date_after);
    body["end_date"] = json!(search.date_before);
    let reply = web::post(web::endpoint(&web::settings("webSearch")?, "https://api.tavily.com", "/search"), body)?;
    let hits = web::list(&reply, "/results")?.iter().map(|item| web::hit(item, "content", "published_date"));
    Ok(Findings { answer: reply["answer"].as_str().map(String::from), hits: hits.collect() })
}
