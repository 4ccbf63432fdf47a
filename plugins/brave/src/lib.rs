//! Brave's web search, and its LLM Context API, which gives passages of each page in place of a snippet.

use openclaw_sdk::Value;
use openclaw_sdk::web::{self, Failure, Findings, Hit, Search};

openclaw_sdk::manifest!();
openclaw_sdk::search_engine!(search);

fn search(search: &Search) -> Result<Findings, Failure> {
    let settings = web::settings("webSearch")?;
    let passages = settings["mode"] == "llm-context";
    let path = if passages { "/res/v1/llm/context" } else { "/res/v1/web/search" };
    let freshness = match &search.freshness {
        Some(period) => Some(format!("p{}", &period[..1])),
        None => search.since.as_ref().zip(search.until.as_ref()).map(|(since, until)| format!("{since}to{until}")),
    };
    let (count, language) = (search.count.to_string(), search.language.as_deref().map(language));
    let parameters = [
        ("q", Some(search.query.as_str())),
        ("count", Some(&count)),
        ("country", search.country.as_deref()),
        ("search_lang", search.options["search_lang"].as_str().or(language.as_deref())),
        ("ui_lang", search.options["ui_lang"].as_str().filter(|_| !passages)),
        ("freshness", freshness.as_deref()),
    ];
    let reply = web::ask(web::get(web::endpoint(&settings, "https://api.search.brave.com", path), &parameters))?;
    if passages {
        return Ok(web::list(&reply, "/grounding/generic")?
            .iter()
            .map(|item| passage(item, &reply["sources"]))
            .collect());
    }
    // With no results, the whole `web` object is left out.
    if reply["type"] == "search" && reply["web"].is_null() {
        return Ok(Findings::from_iter([]));
    }
    Ok(web::list(&reply, "/web/results")?.iter().map(result).collect())
}

/// Brave has codes of its own for a few languages.
fn language(code: &str) -> String {
    match code.to_ascii_lowercase().as_str() {
        "ja" => "jp",
        "zh" | "zh-cn" => "zh-hans",
        "zh-tw" | "zh-hk" => "zh-hant",
        "pt" => "pt-br",
        "en-us" => "en",
        other => other,
    }
    .into()
}

fn result(item: &Value) -> Hit {
    let hit = web::hit(item, "description", "page_age");
    Hit { snippet: html_escape::decode_html_entities(&web::without_tags(&hit.snippet)).into(), ..hit }
}

fn passage(item: &Value, sources: &Value) -> Hit {
    let hit = web::hit(item, "snippets", "");
    let mut ages = web::items(&sources[&hit.url]["age"]).iter().filter_map(Value::as_str);
    Hit { published: ages.find(|age| age.get(4..5) == Some("-")).map(String::from), ..hit }
}
