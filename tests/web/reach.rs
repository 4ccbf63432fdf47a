//! Which addresses `web_fetch` may reach. Every request ends at a server or a proxy of the test's own.

use super::*;

fn policy(policy: Value) -> Value {
    fetch_settings(json!({"ssrfPolicy": policy}))
}

#[test]
fn a_private_address_is_refused_until_the_policy_names_its_host() {
    let server = Server::start(|_| html("<p>inside</p>"));
    let (by_address, by_name) = (server.url(), server.url().replace("127.0.0.1", "localhost"));
    let mut home = Offline::new(json!({}));
    assert_has(home.fetch(&by_address).unwrap_err(), "tools.web.fetch.ssrfPolicy.allowedHostnames");
    home.configure(policy(json!({"allowedHostnames": ["LocalHost.", "*"]})));
    assert_has(home.fetch(&by_address).unwrap_err(), "the address is private");
    assert!(server.seen().is_empty());
    assert_has(home.fetch(&by_name).unwrap(), "inside");

    home.configure(policy(json!({"dangerouslyAllowPrivateNetwork": true})));
    assert_has(home.fetch(&by_address).unwrap(), "inside");
    home.configure(policy(json!({"blockedHostnames": ["localhost"]})));
    assert_has(home.fetch(&by_name).unwrap_err(), "blockedHostnames");
    assert_eq!(server.seen().len(), 2);
}

#[test]
fn the_policy_opens_nothing_to_another_plugin() {
    let inside = Server::start(|_| Answer::json(200, json!({"results": []})));
    let target = inside.url();
    let engine = Server::start(move |_| Answer::new(302, "").header("location", &target));
    let mut home = Offline::new(policy(json!({"dangerouslyAllowPrivateNetwork": true})));
    home.configure(plugin_config("searxng", json!({"webSearch": {"baseUrl": engine.url()}})));
    assert_has(home.search("cats").unwrap_err(), "searxng may not reach");
    assert!(inside.seen().is_empty());
    assert_has(home.fetch(&engine.url()).unwrap(), "results");
}

#[test]
fn a_public_page_cannot_redirect_to_a_private_one() {
    let inside = Server::start(|_| html("<p>inside</p>"));
    let target = inside.url();
    let mut home = Offline::behind(move |_| Answer::new(302, "").header("location", &target), json!({}));
    home.configure(fetch_settings(json!({"headers": {"x-callback-url": inside.url()}})));
    assert_has(home.fetch("http://site.test/").unwrap_err(), "the address is private");
    assert!(inside.seen().is_empty());
    home.configure(policy(json!({"allowedHostnames": ["127.0.0.1"]})));
    assert_has(home.fetch("http://site.test/").unwrap(), "inside");
}

#[test]
fn a_fake_ip_range_is_opened_by_its_own_switch_alone() {
    let inside = Server::start(|_| html("<p>inside</p>"));
    let mut home = Offline::behind(|_| html("<p>by way of the proxy</p>"), json!({}));
    assert_has(home.fetch("http://198.18.0.7/").unwrap_err(), "the address is private");
    assert!(home.proxy.seen().is_empty());
    home.configure(policy(json!({"allowRfc2544BenchmarkRange": true})));
    assert_has(home.fetch("http://198.18.0.7/").unwrap(), "by way of the proxy");
    assert_has(home.fetch(&inside.url()).unwrap_err(), "the address is private");
}

#[test]
fn a_trusted_proxy_is_given_names_that_only_it_can_resolve() {
    let web = |seen: &Seen| match seen.path.as_str() {
        "http://site.test/" => html("<p>resolved there</p>"),
        _ => Answer::json(200, json!({"results": [{"url": "http://site.test/"}]})),
    };
    let home = Offline::behind(web, plugin_config("searxng", json!({"webSearch": {"baseUrl": "http://engine.test"}})));
    assert_has(home.search("cats").unwrap(), "http://site.test/");
    assert_has(home.fetch("http://site.test/").unwrap(), "resolved there");
    assert!(home.proxy.seen()[0].path.starts_with("http://engine.test/search?"));
}
