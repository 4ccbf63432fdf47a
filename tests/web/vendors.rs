//! Each vendor's search API, as its own SDK describes it. A wrong path, key, field or value is refused.

use crate::support::*;

pub const KEY: &str = "test-search-key";
pub const PAGE: &str = "https://found.test/page";

pub struct Vendor {
    pub engine: &'static str,
    pub plugin: &'static str,
    pub variable: &'static str,
    api: fn(&Seen) -> Result<Value, String>,
}

/// In the order of detection.
pub static KEYED: [Vendor; 8] = [
    Vendor { engine: "brave", plugin: "brave", variable: "BRAVE_API_KEY", api: brave },
    Vendor { engine: "gemini", plugin: "google", variable: "GEMINI_API_KEY", api: gemini },
    Vendor { engine: "grok", plugin: "xai", variable: "XAI_API_KEY", api: xai },
    Vendor { engine: "kimi", plugin: "moonshot", variable: "KIMI_API_KEY", api: kimi },
    Vendor { engine: "perplexity", plugin: "perplexity", variable: "PERPLEXITY_API_KEY", api: perplexity },
    Vendor { engine: "firecrawl", plugin: "firecrawl", variable: "FIRECRAWL_API_KEY", api: firecrawl },
    Vendor { engine: "exa", plugin: "exa", variable: "EXA_API_KEY", api: exa },
    Vendor { engine: "tavily", plugin: "tavily", variable: "TAVILY_API_KEY", api: tavily },
];

pub fn vendor(engine: &str) -> &'static Vendor {
    KEYED.iter().find(|vendor| vendor.engine == engine).unwrap()
}

impl Vendor {
    pub fn serve(&'static self) -> Server {
        Server::start(move |seen| self.answer(seen))
    }

    pub fn answer(&self, seen: &Seen) -> Answer {
        let key = match self.engine {
            "brave" => seen.header("x-subscription-token"),
            "gemini" => seen.header("x-goog-api-key"),
            "exa" => seen.header("x-api-key"),
            _ => seen.header("authorization").and_then(|value| value.strip_prefix("Bearer ")),
        };
        match (self.api)(seen) {
            _ if key != Some(KEY) => Answer::json(401, json!({"error": "invalid key"})),
            Ok(reply) => Answer::json(200, reply),
            Err(problem) => Answer::json(400, json!({"error": problem})),
        }
    }

    /// Points the engine at `server`, with its key.
    pub fn at(&self, server: &Server) -> Value {
        super::plugin_config(self.plugin, json!({"webSearch": {"baseUrl": server.url(), "apiKey": KEY}}))
    }
}

/// The query of a GET, or the body of a POST.
pub fn fields(seen: &Seen) -> Value {
    match seen.path.split_once('?') {
        Some((_, query)) => form_urlencoded::parse(query.as_bytes()).collect(),
        None => seen.json(),
    }
}

fn accept(seen: &Seen, route: &str, known: &str) -> Result<Value, String> {
    require(format!("{} {}", seen.method, seen.path.split('?').next().unwrap()) == route, "no such route")?;
    require(seen.method == "GET" || seen.header("content-type") == Some("application/json"), "not JSON")?;
    let fields = fields(seen);
    for (name, value) in fields.as_object().unwrap() {
        require(known.split(' ').any(|it| it == name) && !value.is_null(), name)?;
    }
    Ok(fields)
}

fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(format!("invalid: {problem}")) }
}

fn one_of(value: &Value, known: &str) -> Result<(), String> {
    require(value.is_null() || known.split(' ').any(|it| value == it), &value.to_string())
}

fn brave(seen: &Seen) -> Result<Value, String> {
    if seen.path.starts_with("/res/v1/llm") {
        accept(seen, "GET /res/v1/llm/context", "q count country search_lang freshness")?;
        let generic = json!([{"url": PAGE, "title": "Found", "snippets": ["first passage", "second passage"]}]);
        let age = json!(["Monday, March 2, 2026", "2026-03-02", "9 days ago"]);
        return Ok(json!({"grounding": {"generic": generic, "map": []}, "sources": {PAGE: {"age": age}}}));
    }
    let asked = accept(seen, "GET /res/v1/web/search", "q count country search_lang ui_lang freshness")?;
    one_of(&asked["search_lang"], "en de jp zh-hans")?;
    one_of(&asked["country"], "ALL DE US")?;
    if asked["q"] == "nothing" {
        return Ok(json!({"type": "search", "query": {"original": "nothing"}}));
    }
    let first = json!({"url": PAGE, "title": "Found", "description": "<strong>Tom</strong> &amp; Jerry"});
    let more = (2..=20).map(|n| json!({"url": format!("{PAGE}/{n}"), "title": "More", "description": ""}));
    Ok(json!({"type": "search", "web": {"results": Value::from_iter([first].into_iter().chain(more))}}))
}

fn gemini(seen: &Seen) -> Result<Value, String> {
    let asked = accept(seen, "POST /models/gemini-3.6-flash:generateContent", "contents tools")?;
    let search = &asked["tools"][0]["googleSearch"];
    require(search.is_object() && asked["contents"][0]["parts"][0]["text"].is_string(), "no search")?;
    let span = search.get("timeRangeFilter");
    require(span.is_none_or(|span| span["startTime"].is_string() && span["endTime"].is_string()), "half a span")?;
    let parts = json!([{"text": "Musing.", "thought": true}, {"text": "Tom "}, {"text": "& Jerry"}]);
    let grounding = json!({"groundingChunks": [{"web": {"uri": PAGE, "title": "found.test"}}]});
    Ok(json!({"candidates": [{"content": {"parts": parts}, "groundingMetadata": grounding}]}))
}

fn xai(seen: &Seen) -> Result<Value, String> {
    let asked = accept(seen, "POST /responses", "model input tools max_turns include store")?;
    one_of(&asked["tools"][0]["type"], "web_search x_search")?;
    require(asked["tools"][0].as_object().unwrap().values().all(|value| !value.is_null()), "a null")?;
    let notes = json!([{"type": "url_citation", "url": PAGE, "title": "1"}]);
    let message =
        json!({"type": "message", "content": [{"type": "output_text", "text": "Tom & Jerry", "annotations": notes}]});
    Ok(json!({"output": [{"type": "web_search_call", "status": "completed"}, message]}))
}

fn kimi(seen: &Seen) -> Result<Value, String> {
    const ARGUMENTS: &str = r#"{"search_result":{"search_id":"s1"}}"#;
    let asked = accept(seen, "POST /chat/completions", "model messages tools thinking")?;
    require(asked["tools"] == json!([{"type": "builtin_function", "function": {"name": "$web_search"}}]), "tools")?;
    let reply = |message: Value| json!({"choices": [{"message": message}]});
    match &asked["messages"].as_array().unwrap()[..] {
        [question] if question["content"] == "nothing" => Ok(reply(json!({"content": "I cannot browse."}))),
        [_] => {
            let function = json!({"name": "$web_search", "arguments": ARGUMENTS});
            let calls = json!([{"id": "c1", "type": "builtin_function", "function": function}]);
            Ok(reply(json!({"role": "assistant", "content": "", "tool_calls": calls})))
        }
        [_, call, result]
            if call["tool_calls"][0]["id"] == result["tool_call_id"] && result["content"] == ARGUMENTS =>
        {
            Ok(reply(json!({"content": format!("Tom & Jerry, says {PAGE}")})))
        }
        _ => Err("the call was not handed back".into()),
    }
}

fn perplexity(seen: &Seen) -> Result<Value, String> {
    const FILTERS: &str = "search_domain_filter search_language_filter search_recency_filter search_after_date_filter search_before_date_filter";
    // Only OpenRouter still has this one.
    if seen.path == "/chat/completions" {
        let asked = accept(seen, "POST /chat/completions", &format!("model messages web_search_options {FILTERS}"))?;
        one_of(&asked["model"], "perplexity/sonar")?;
        return Ok(json!({"choices": [{"message": {"content": "A written answer"}}], "citations": [PAGE]}));
    }
    if seen.path == "/v1/responses" {
        let asked = accept(seen, "POST /v1/responses", "preset model input tools language_preference store")?;
        one_of(&asked["preset"], "fast low medium high")?;
        require(asked["tools"][0]["filters"].get("search_language_filter").is_none(), "no such filter")?;
        let found = json!({"type": "search_results", "results": [{"id": 1, "url": PAGE, "title": "", "snippet": ""}]});
        let message = json!({"type": "message", "content": [{"type": "output_text", "text": "A written answer"}]});
        return Ok(json!({"status": "completed", "output": [found, message]}));
    }
    let asked =
        accept(seen, "POST /search", &format!("query max_results country max_tokens max_tokens_per_page {FILTERS}"))?;
    one_of(&asked["search_recency_filter"], "hour day week month year")?;
    Ok(json!({"id": "1", "results": [{"url": PAGE, "title": "Found", "snippet": "Tom & Jerry", "date": null}]}))
}

fn firecrawl(seen: &Seen) -> Result<Value, String> {
    if seen.path == "/v2/scrape" {
        accept(seen, "POST /v2/scrape", "url formats onlyMainContent maxAge proxy")?;
        let data = json!({"markdown": "# Rendered", "metadata": {"title": "Scraped", "statusCode": 200}});
        return Ok(json!({"success": true, "data": data}));
    }
    let asked = accept(seen, "POST /v2/search", "query limit country tbs sources categories scrapeOptions")?;
    one_of(&asked["tbs"], "qdr:d qdr:w qdr:m qdr:y")?;
    let markdown = asked.get("scrapeOptions").map(|_| "# The whole page");
    let web = json!([{"url": PAGE, "title": "Found", "description": "Tom & Jerry", "markdown": markdown}]);
    Ok(json!({"success": true, "data": {"web": web}}))
}

fn exa(seen: &Seen) -> Result<Value, String> {
    let asked = accept(
        seen,
        "POST /search",
        "query numResults type userLocation startPublishedDate endPublishedDate contents",
    )?;
    let highlights = asked["contents"].get("highlights").map(|_| ["Tom & Jerry"]);
    let summary = asked["contents"].get("summary").map(|_| "In short");
    Ok(json!({"results": [{"id": "1", "url": PAGE, "title": null, "highlights": highlights, "summary": summary}]}))
}

fn tavily(seen: &Seen) -> Result<Value, String> {
    let known = "query max_results topic search_depth time_range start_date end_date include_answer include_domains exclude_domains";
    let asked = accept(seen, "POST /search", known)?;
    one_of(&asked["time_range"], "day week month year")?;
    let answer = asked.get("include_answer").map(|_| "A written answer");
    Ok(json!({"answer": answer, "results": [{"url": PAGE, "title": "Found", "content": "Tom & Jerry", "score": 0.9}]}))
}

pub const DUCKDUCKGO_PAGE: &str = r#"<!DOCTYPE html><div id="links" class="results">
<div class="result results_links result--ad"><h2 class="result__title">
<a rel="nofollow" class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fduckduckgo.com%2Fy.js%3Fad_domain%3Dshop.test">Buy now</a></h2>
<a class="result__snippet" href="/">Cheap</a></div>
<div class="result results_links web-result"><h2 class="result__title">
<a rel="nofollow" class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Ffound.test%2Fpage%3Fa%3D1%26b%3D2&amp;rut=9">It&#x27;s found</a></h2>
<a class="result__url" href="/">found.test</a>
<a class="result__snippet" href="/"><b>Tom</b> &amp; Jerry solve a captcha</a></div></div>"#;
