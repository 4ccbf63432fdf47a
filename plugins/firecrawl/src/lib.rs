//! Firecrawl's search, and its scraper, which runs a page's scripts.

use openclaw_sdk::web::{self, Failure, Findings, Hit, Page, Read, Search};
use openclaw_sdk::{Error, Value, json};

openclaw_sdk::manifest!();
openclaw_sdk::search_engine!(search);
openclaw_sdk::page_reader!(scrape);

const TWO_DAYS_MS: u64 = 172_800_000;

fn search(search: &Search) -> Result<Findings, Failure> {
    let options = &search.options;
    let body = json!({
        "query": search.query,
        "limit": search.count,
        "country": search.country,
        "tbs": search.freshness.as_ref().map(|period| format!("qdr:{}", &period[..1])),
        "sources": options["sources"],
        "categories": options["categories"],
        "scrapeOptions": (options["scrapeResults"] == true).then(|| json!({"formats": ["markdown"]})),
    });
    let data = ask(&web::settings("webSearch")?, "/v2/search", body)?;
    Ok(web::items(&data["web"]).iter().chain(web::items(&data["news"])).map(hit).collect())
}

fn hit(item: &Value) -> Hit {
    let richest = ["markdown", "description"].into_iter().find(|name| item[name].is_string());
    web::hit(item, richest.unwrap_or("snippet"), "date")
}

fn scrape(request: &Read) -> Result<Page, Error> {
    let settings = web::settings("webFetch")?;
    let body = json!({
        "url": request.url,
        "formats": ["markdown"],
        "onlyMainContent": settings["onlyMainContent"] != false,
        "maxAge": settings["maxAgeMs"].as_u64().unwrap_or(TWO_DAYS_MS),
        "proxy": "auto",
    });
    let data = ask(&settings, "/v2/scrape", body)?;
    if let Some(status) = data["metadata"]["statusCode"].as_u64().filter(|status| *status >= 400) {
        return Err(Error::failed(format!("the site answered it with HTTP {status}")));
    }
    let text = data["markdown"].as_str().ok_or_else(|| web::malformed("it has no markdown"))?;
    Ok(Page { title: web::text(&data["metadata"]["title"]), text: text.into(), warning: None })
}

fn ask(settings: &Value, path: &str, body: Value) -> Result<Value, Failure> {
    let mut reply = web::post(web::endpoint(settings, "https://api.firecrawl.dev", path), body)?;
    match reply["error"].as_str() {
        Some(error) => Err(Error::failed(format!("the server says: {error}")).into()),
        None if reply["data"].is_object() => Ok(reply["data"].take()),
        None => Err(web::malformed("it has no data")),
    }
}
