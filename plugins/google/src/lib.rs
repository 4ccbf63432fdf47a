//! Gemini, which writes an answer from Google Search.

use openclaw_sdk::web::{self, Failure, Findings, Search};
use openclaw_sdk::{Error, Value, json};

openclaw_sdk::manifest!();
openclaw_sdk::search_engine!(search);

const ORIGIN: &str = "https://generativelanguage.googleapis.com";

fn search(search: &Search) -> Result<Findings, Failure> {
    let settings = web::settings("webSearch")?;
    let model = settings["model"].as_str().unwrap_or("gemini-3.6-flash").trim_start_matches("models/");
    let base = web::endpoint(&settings, ORIGIN, "");
    let version = if base == ORIGIN { "/v1beta" } else { "" };
    let span = search.since.as_ref().zip(search.until.as_ref());
    let span = span.map(
        |(since, until)| json!({"startTime": format!("{since}T00:00:00Z"), "endTime": format!("{until}T23:59:59Z")}),
    );
    let body = json!({
        "contents": [{"role": "user", "parts": [{"text": search.query}]}],
        "tools": [{"googleSearch": {"timeRangeFilter": span}}],
    });
    let reply = web::post(format!("{base}{version}/models/{model}:generateContent"), body)?;
    if let Some(reason) = reply["promptFeedback"]["blockReason"].as_str() {
        return Err(Error::failed(format!("the query was blocked ({reason}); reword it")).into());
    }
    let candidate = web::list(&reply, "/candidates")?.first().unwrap_or(&Value::Null);
    let parts = web::items(&candidate["content"]["parts"]).iter().filter(|part| part["thought"] != true);
    let chunks = web::items(&candidate["groundingMetadata"]["groundingChunks"]).iter().map(|chunk| &chunk["web"]);
    Ok(Findings {
        answer: Some(parts.map(|part| web::text(&part["text"])).collect()),
        hits: chunks.map(|page| web::Hit { url: web::text(&page["uri"]), ..web::source(page) }).collect(),
    })
}
