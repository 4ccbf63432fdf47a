//! Perplexity's Search API, or its Sonar models, which write an answer and which OpenRouter also serves.

use openclaw_sdk::web::{self, Failure, Findings, Search};
use openclaw_sdk::{Error, Value, json};

openclaw_sdk::manifest!();
openclaw_sdk::search_engine!(search);

fn search(search: &Search) -> Result<Findings, Failure> {
    let settings = web::settings("webSearch")?;
    let routed = match settings["baseUrl"].as_str() {
        Some(url) if url.contains("openrouter.ai") => true,
        _ => search.key.as_deref() == Some("OPENROUTER_API_KEY"),
    };
    let base = if routed { "https://openrouter.ai/api/v1" } else { "https://api.perplexity.ai" };
    let mut body = filters(search)?;
    let Some(model) = settings["model"].as_str().or(routed.then_some("perplexity/sonar-pro")) else {
        body["query"] = search.query.as_str().into();
        body["max_results"] = search.count.into();
        body["country"] = json!(search.country);
        ["max_tokens", "max_tokens_per_page"].into_iter().for_each(|name| body[name] = search.options[name].clone());
        let reply = web::post(web::endpoint(&settings, base, "/search"), body)?;
        return Ok(web::list(&reply, "/results")?.iter().map(|item| web::hit(item, "snippet", "date")).collect());
    };
    body["model"] = if routed { model } else { model.trim_start_matches("perplexity/") }.into();
    body["messages"] = json!([{"role": "user", "content": search.query}]);
    body["web_search_options"] = json!(search.country.as_ref().map(|code| json!({"user_location": {"country": code}})));
    answer(&web::post(web::endpoint(&settings, base, "/chat/completions"), body)?)
}

fn filters(search: &Search) -> Result<Value, Error> {
    let domains = &search.options["domain_filter"];
    let excluded = web::items(domains).iter().filter(|domain| web::text(domain).starts_with('-')).count();
    if excluded != 0 && excluded != web::items(domains).len() {
        return Err(Error::invalid("domain_filter takes domains to keep, or -domains to leave out, but not both"));
    }
    let american = |date: &Option<String>| {
        let (year, rest) = date.as_ref()?.split_once('-')?;
        Some(format!("{}/{year}", rest.replace('-', "/")))
    };
    Ok(json!({
        "search_domain_filter": domains,
        "search_language_filter": search.language.as_ref().map(|code| [code]),
        "search_recency_filter": search.freshness,
        "search_after_date_filter": american(&search.date_after),
        "search_before_date_filter": american(&search.date_before),
    }))
}

fn answer(reply: &Value) -> Result<Findings, Failure> {
    let message = &web::list(reply, "/choices")?.first().unwrap_or(&Value::Null)["message"];
    let routed = web::items(&message["annotations"]).iter().map(|note| &note["url_citation"]);
    let sources = web::items(&reply["search_results"]).iter().chain(routed).chain(web::items(&reply["citations"]));
    Ok(Findings { answer: Some(web::text(&message["content"])), hits: sources.map(web::source).collect() })
}
