//! What each engine sends, and what it makes of the reply.

use super::vendors::*;
use super::*;

/// The result of one search, and the fields that the server was sent.
fn search(engine: &str, settings: Value, args: Value) -> (String, Value) {
    let (vendor, server) = (vendor(engine), vendor(engine).serve());
    let mut home = Offline::new(vendor.at(&server));
    home.configure(plugin_config(vendor.plugin, json!({"webSearch": settings})));
    (home.call("web_search", args).unwrap(), fields(&server.seen()[0]))
}

#[test]
fn every_engine_answers_with_its_key_and_reports_a_wrong_one() {
    for vendor in &KEYED {
        let server = vendor.serve();
        let mut home = Offline::new(vendor.at(&server));
        let found = home.call("web_search", json!({"query": "猫 & mouse=\"1\"", "freshness": "week"})).unwrap();
        assert_has(&found, &format!("from {}", vendor.engine));
        assert_has(marked(&found), "Tom & Jerry");
        assert_has(marked(&found), PAGE);
        assert_has(fields(&server.seen()[0]), r#""猫 & mouse=\"1\"""#);

        home.configure(plugin_config(vendor.plugin, json!({"webSearch": {"apiKey": "another-key"}})));
        assert_has(home.search("cats").unwrap_err(), "refused the request or its key (HTTP 401)");
    }
}

#[test]
fn every_engine_calls_a_reply_of_the_wrong_shape_malformed() {
    let server = Server::start(|_| Answer::json(200, json!({"unexpected": true})));
    for vendor in &KEYED {
        assert_has(Offline::new(vendor.at(&server)).search("cats").unwrap_err(), "the reply is malformed");
    }
}

#[test]
fn brave_is_sent_each_filter_in_its_own_spelling() {
    let args =
        json!({"query": "q", "count": 2, "country": "de", "language": "ja", "ui_lang": "de-DE", "freshness": "month"});
    let sent =
        json!({"q": "q", "count": "2", "country": "DE", "search_lang": "jp", "ui_lang": "de-DE", "freshness": "pm"});
    assert_eq!(search("brave", json!({}), args).1, sent);
    let dates = json!({"query": "q", "date_after": "2026-01-02", "date_before": "2026-03-04"});
    assert_eq!(search("brave", json!({}), dates).1["freshness"], "2026-01-02to2026-03-04");
}

#[test]
fn brave_is_sent_nothing_that_it_would_refuse() {
    let (_, sent) = search("brave", json!({}), json!({"query": "q", "country": "sg", "search_lang": "de-DE"}));
    assert_eq!(json!([sent["country"], sent["search_lang"]]), json!(["ALL", "de"]));
    let server = vendor("brave").serve();
    let home = Offline::new(vendor("brave").at(&server));
    assert_has(home.search(&"word ".repeat(51)).unwrap_err(), "50 words");
    assert!(home.search(&"word ".repeat(50)).is_ok() && server.seen().len() == 1);
}

#[test]
fn braves_llm_context_mode_gives_passages() {
    let (found, _) = search("brave", json!({"mode": "llm-context"}), json!({"query": "q"}));
    assert_eq!(marked(&found), format!("1. Found\n{PAGE} (2026-03-02)\nfirst passage\nsecond passage"));
}

#[test]
fn gemini_keeps_its_thoughts_and_is_given_a_span_of_time() {
    let (found, sent) = search("gemini", json!({}), json!({"query": "q", "date_before": "2026-03-04"}));
    assert_eq!(marked(&found), format!("Tom & Jerry\n\n1. found.test\n{PAGE}"));
    assert_eq!(sent["tools"][0]["googleSearch"]["timeRangeFilter"]["endTime"], "2026-03-04T23:59:59Z");
}

#[test]
fn an_answer_that_kimi_did_not_search_for_is_no_result() {
    let server = vendor("kimi").serve();
    let mut home = Offline::new(plugin_config("moonshot", json!({"webSearch": {"baseUrl": server.url()}})));
    home.configure(search_settings(json!({"provider": "kimi"})));
    home.set("MOONSHOT_API_KEY", KEY);
    assert_has(home.search("nothing").unwrap_err(), "answered without searching");
    assert_has(home.search("cats").unwrap(), "Tom & Jerry");
}

#[test]
fn perplexity_filters_by_domain_and_answers_if_it_is_given_a_model() {
    let args = json!({"query": "q", "domain_filter": ["-a.test"], "date_after": "2026-01-02", "max_tokens": 900});
    let filters =
        json!({"search_domain_filter": ["-a.test"], "search_after_date_filter": "01/02/2026", "max_tokens": 900});
    let (_, sent) = search("perplexity", json!({}), args);
    filters.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(&sent[name], value));

    let args = json!({"query": "q", "language": "de", "freshness": "day"});
    let (found, sent) = search("perplexity", json!({"model": "perplexity/sonar-pro"}), args);
    assert_eq!((marked(&found), &sent["preset"]), (&*format!("A written answer\n\n1. {PAGE}"), &json!("low")));
    assert_eq!(sent["tools"][0]["filters"], json!({"search_recency_filter": "day"}));
    assert_eq!(sent["language_preference"], "de");
}

#[test]
fn an_openrouter_key_reaches_perplexitys_model() {
    let server = vendor("perplexity").serve();
    let mut home = Offline::new(plugin_config("perplexity", json!({"webSearch": {"baseUrl": server.url()}})));
    home.configure(search_settings(json!({"provider": "perplexity"})));
    home.set("OPENROUTER_API_KEY", KEY);
    assert_has(home.search("cats").unwrap(), "A written answer");
    assert_eq!(server.seen()[0].json()["model"], "perplexity/sonar");
    assert_has(
        home.call("web_search", json!({"query": "q", "domain_filter": ["a.test", "-b.test"]})).unwrap_err(),
        "not both",
    );
}

#[test]
fn exa_tavily_and_firecrawl_take_their_own_options() {
    let contents = json!({"highlights": {"maxCharacters": 300}, "summary": true});
    let (found, sent) = search("exa", json!({}), json!({"query": "q", "type": "neural", "contents": contents}));
    assert_has(found, "In short\nTom & Jerry");
    assert_eq!((&sent["type"], &sent["contents"]), (&json!("neural"), &contents));

    let (found, sent) =
        search("tavily", json!({}), json!({"query": "q", "topic": "news", "include_answer": true, "country": "de"}));
    assert_has(marked(&found), "A written answer");
    assert!(found.ends_with("tavily ignored: country."), "{found}");
    assert_eq!(sent["topic"], "news");

    assert_has(search("firecrawl", json!({}), json!({"query": "q", "scrapeResults": true})).0, "# The whole page");
}

#[test]
fn duckduckgo_gives_results_without_advertisements_and_says_when_it_has_none() {
    let server = Server::start(|seen| match fields(seen)["q"].as_str().unwrap() {
        "nothing" => html(r#"<div class="no-results">No results.</div>"#),
        "often" => Answer::new(202, r#"<html><div class="anomaly-modal__title">Select all squares</div>"#),
        "changed" => html("<html><p>A new design</p>"),
        _ => html(DUCKDUCKGO_PAGE),
    });
    let settings = json!({"baseUrl": server.url(), "region": "de-de", "safeSearch": "off"});
    let home = Offline::new(plugin_config("duckduckgo", json!({"webSearch": settings})));
    let found = home.call("web_search", json!({"query": "cats", "freshness": "pd"})).unwrap();
    assert_eq!(marked(&found), format!("1. It's found\n{PAGE}?a=1&b=2\nTom & Jerry solve a captcha"));
    assert_eq!(server.seen()[0].path, "/html/?q=cats&kl=de-de&kp=-2&df=d");
    assert_has(home.search("nothing").unwrap(), "found no results");
    assert_has(home.search("often").unwrap_err(), "bot challenge");
    assert_has(home.search("changed").unwrap_err(), "malformed");
}

#[test]
fn searxng_is_found_by_its_variable_and_explains_a_server_without_json() {
    let server = Server::start(|seen| match fields(seen)["q"].as_str().unwrap() {
        "closed" => Answer::new(403, "<h1>Forbidden</h1>"),
        "down" => Answer::json(200, json!({"results": [], "unresponsive_engines": [["wiki", "timeout"]]})),
        _ => Answer::json(200, json!({"results": [{"url": PAGE, "title": "Found", "content": "Tom & Jerry"}]})),
    });
    let mut home = Offline::new(plugin_config("searxng", json!({"webSearch": {"categories": "news"}})));
    home.configure(search_settings(json!({"provider": "searxng"})));
    assert_has(home.search("cats").unwrap_err(), "set plugins.entries.searxng.config.webSearch.baseUrl");
    home.set("SEARXNG_BASE_URL", &format!("{}/searx/", server.url()));
    assert_has(home.search("cats").unwrap(), "Tom & Jerry");
    assert_eq!(server.seen()[0].path, "/searx/search?q=cats&format=json&categories=news");
    assert_has(home.search("closed").unwrap_err(), "add json to search.formats");
    assert_has(home.search("down").unwrap_err(), "timeout");
}

#[test]
fn x_search_needs_the_key_and_passes_its_filters_on() {
    let args = json!({"query": "recipes", "allowed_x_handles": ["@cook"], "from_date": "2026-03-01"});
    let mut home = Offline::new(json!({}));
    assert_has(home.call("x_search", args.clone()).unwrap_err(), "XAI_API_KEY");

    let server = vendor("grok").serve();
    home.configure(json!({"tools": {"web": {"x_search": {"baseUrl": server.url(), "maxTurns": 2}}}}));
    home.set("XAI_API_KEY", KEY);
    assert_eq!(marked(&home.call("x_search", args.clone()).unwrap()), format!("Tom & Jerry\n\n1. {PAGE}"));
    let sent = server.seen()[0].json();
    assert_eq!(sent["tools"], json!([{"type": "x_search", "allowed_x_handles": ["cook"], "from_date": "2026-03-01"}]));
    assert_eq!(sent["max_turns"], 2);

    let both = json!({"query": "q", "allowed_x_handles": ["a"], "excluded_x_handles": ["b"]});
    assert_has(home.call("x_search", both).unwrap_err(), "not both");
    home.configure(json!({"tools": {"web": {"x_search": {"enabled": false}}}}));
    assert_has(home.call("x_search", args).unwrap_err(), "xSearch.enabled is false");
    assert_eq!(server.seen().len(), 1);
}
