//! DuckDuckGo's page for browsers without JavaScript. It has no API, so this follows that page's markup.

use openclaw_sdk::web::{self, Failure, Findings, Hit, Search};

openclaw_sdk::manifest!();
openclaw_sdk::search_engine!(search);

const BROWSER: &str =
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

fn search(search: &Search) -> Result<Findings, Failure> {
    let settings = web::settings("webSearch")?;
    let option = |name| search.options[name].as_str().or(settings[name].as_str());
    let safety = match option("safeSearch") {
        Some("strict") => "1",
        Some("off") => "-2",
        _ => "-1",
    };
    let parameters = [
        ("q", Some(search.query.as_str())),
        ("kl", option("region")),
        ("kp", Some(safety)),
        ("df", search.freshness.as_ref().map(|period| &period[..1])),
    ];
    let url = web::endpoint(&settings, "https://html.duckduckgo.com", "/html");
    let page = web::download(web::get(url + "/", &parameters).header("user-agent", BROWSER))?;
    let hits = hits(&page);
    if hits.is_empty() && !page.contains("no-results") {
        return Err(if web::is_challenge(&page) {
            web::challenge()
        } else {
            web::malformed("it is not a page of results")
        });
    }
    // Advertisements lead through the site's own tracker.
    Ok(hits.into_iter().filter(|hit| !hit.url.contains("duckduckgo.com/y.js")).collect())
}

fn hits(page: &str) -> Vec<Hit> {
    let mut hits = Vec::<Hit>::new();
    for (tag, rest) in page.split("<a ").skip(1).filter_map(|link| link.split_once('>')) {
        let text = || decode(&web::without_tags(rest.split("</a>").next().unwrap_or_default()));
        let has_class = |name| attribute(tag, "class=\"").split(' ').any(|class| class == name);
        if has_class("result__a") {
            let url = target(&decode(attribute(tag, "href=\"")));
            hits.push(Hit { url, title: text(), snippet: String::new(), published: None });
        } else if let Some(hit) = hits.last_mut().filter(|_| has_class("result__snippet")) {
            hit.snippet = text();
        }
    }
    hits
}

fn attribute<'a>(tag: &'a str, opening: &str) -> &'a str {
    tag.split_once(opening).and_then(|(_, rest)| rest.split('"').next()).unwrap_or_default()
}

/// Most links go through a redirect, whose `uddg` is the page.
fn target(link: &str) -> String {
    let query = link.split_once("/l/?").map_or("", |(_, query)| query);
    let page = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "uddg");
    page.map_or_else(|| link.into(), |(_, url)| url.into())
}

fn decode(html: &str) -> String {
    html_escape::decode_html_entities(html).into()
}
