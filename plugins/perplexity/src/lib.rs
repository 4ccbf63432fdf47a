//! Perplexity's Search API, or its Agent API, which writes an answer. OpenRouter serves that as a chat model.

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
    let Some(model) = settings["model"].as_str().or(routed.then_some("perplexity/sonar")) else {
        body["query"] = search.query.as_str().into();
        body["max_results"] = search.count.into();
        body["country"] = json!(search.country);
        ["max_tokens", "max_tokens_per_page"].into_iter().for_each(|name| body[name] = search.options[name].clone());
        let reply = web::post(web::endpoint(&settings, base, "/search"), body)?;
        return Ok(web::list(&reply, "/results")?.iter().map(|item| web::hit(item, "snippet", "date")).collect());
    };
    // Perplexity's own address has no version. One that has is a router's.
    if routed || web::endpoint(&settings, base, "").ends_with("/v1") {
        chat(search, model, body, web::endpoint(&settings, base, "/chat/completions"))
    } else {
        agent(search, model, body, web::endpoint(&settings, base, "/v1/responses"))
    }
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

fn agent(search: &Search, model: &str, mut filters: Value, url: String) -> Result<Findings, Failure> {
    // The Sonar models are retired, and Perplexity names a preset in place of each.
    let preset = match model.trim_start_matches("perplexity/") {
        "sonar" => Some("fast"),
        "sonar-pro" => Some("low"),
        "sonar-reasoning" | "sonar-reasoning-pro" => Some("medium"),
        "sonar-deep-research" => Some("high"),
        _ => Some(model).filter(|name| !name.contains('/')),
    };
    let body = json!({
        "preset": preset,
        "model": preset.is_none().then_some(model),
        "input": search.query,
        "language_preference": filters["search_language_filter"].take()[0],
        "tools": [{
            "type": "web_search",
            "filters": filters,
            "user_location": search.country.as_ref().map(|code| json!({"country": code})),
        }],
        "store": false,
    });
    let reply = web::post(url, body)?;
    if let Some(error) = reply["error"]["message"].as_str() {
        return Err(Error::failed(format!("the server says: {error}")).into());
    }
    let output = web::list(&reply, "/output")?;
    let all = |name| output.iter().flat_map(move |item| web::items(&item[name]));
    let answer = all("content").map(|part| web::text(&part["text"])).collect();
    Ok(Findings { answer: Some(answer), hits: all("results").map(web::source).collect() })
}

fn chat(search: &Search, model: &str, mut body: Value, url: String) -> Result<Findings, Failure> {
    body["model"] = model.into();
    body["messages"] = json!([{"role": "user", "content": search.query}]);
    body["web_search_options"] = json!(search.country.as_ref().map(|code| json!({"user_location": {"country": code}})));
    let reply = &web::post(url, body)?;
    let message = &web::list(reply, "/choices")?.first().unwrap_or(&Value::Null)["message"];
    let routed = web::items(&message["annotations"]).iter().map(|note| &note["url_citation"]);
    let sources = web::items(&reply["search_results"]).iter().chain(routed).chain(web::items(&reply["citations"]));
    Ok(Findings { answer: Some(web::text(&message["content"])), hits: sources.map(web::source).collect() })
}
