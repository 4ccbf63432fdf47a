//! Brave's web search, and its LLM Context API, which gives passages of each page in place of a snippet.

use openclaw_sdk::web::{self, Failure, Findings, Hit, Search};
use openclaw_sdk::{Error, Value};

openclaw_sdk::manifest!();
openclaw_sdk::search_engine!(search);

/// Brave refuses any other.
const COUNTRIES: &str = "AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB GR HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA \
    SE TR TW US ZA";

fn search(search: &Search) -> Result<Findings, Failure> {
    if search.query.chars().count() > 400 || search.query.split_whitespace().count() > 50 {
        return Err(Error::invalid("the query is over Brave's limit of 400 characters or 50 words; shorten it").into());
    }
    let settings = web::settings("webSearch")?;
    let passages = settings["mode"] == "llm-context";
    let path = if passages { "/res/v1/llm/context" } else { "/res/v1/web/search" };
    let freshness = match &search.freshness {
        Some(period) => Some(format!("p{}", &period[..1])),
        None => search.since.as_ref().zip(search.until.as_ref()).map(|(since, until)| format!("{since}to{until}")),
    };
    let language = search.options["search_lang"].as_str().or(search.language.as_deref()).map(language);
    let country = search.country.as_deref().map(|code| if COUNTRIES.contains(code) { code } else { "ALL" });
    let count = search.count.to_string();
    let parameters = [
        ("q", Some(search.query.as_str())),
        ("count", Some(&count)),
        ("country", country),
        ("search_lang", language.as_deref()),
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

/// Brave has codes of its own for a few languages, and takes a region with only a few.
fn language(code: &str) -> String {
    match code.to_ascii_lowercase().as_str() {
        "ja" | "ja-jp" => "jp",
        "zh" | "zh-cn" => "zh-hans",
        "zh-tw" | "zh-hk" => "zh-hant",
        "pt" => "pt-br",
        "no" => "nb",
        known @ ("zh-hans" | "zh-hant" | "pt-br" | "pt-pt" | "en-gb") => known,
        other => other.split('-').next().unwrap_or(other),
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
