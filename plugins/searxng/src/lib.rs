//! SearXNG's JSON API, which its ancestor searx also has.

use openclaw_sdk::web::{self, Failure, Findings, Search};
use openclaw_sdk::{Error, Value};

openclaw_sdk::manifest!();
openclaw_sdk::search_engine!(search);

fn search(search: &Search) -> Result<Findings, Failure> {
    let settings = web::settings("webSearch")?;
    let parameters = [
        ("q", Some(search.query.as_str())),
        ("format", Some("json")),
        ("categories", search.options["categories"].as_str().or(settings["categories"].as_str())),
        ("language", search.language.as_deref().or(settings["language"].as_str())),
        ("time_range", search.freshness.as_deref()),
    ];
    let reply = web::ask(web::get(web::endpoint(&settings, "", "/search"), &parameters)).map_err(explain)?;
    let (results, silent) = (web::list(&reply, "/results")?, web::items(&reply["unresponsive_engines"]));
    if results.is_empty() && !silent.is_empty() {
        return Err(
            Error::failed(format!("no results, and these of its engines failed: {}", Value::from(silent))).into()
        );
    }
    Ok(results.iter().map(|item| web::hit(item, "content", "publishedDate")).collect())
}

/// That is how a server answers until its owner turns the format on.
fn explain(failure: Failure) -> Failure {
    match failure {
        Failure::Other(Error::Failed(message)) if message.contains("HTTP 403") => {
            Error::failed("the server refused (HTTP 403); add json to search.formats in its settings.yml").into()
        }
        other => other,
    }
}
