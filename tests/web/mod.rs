//! `web_search`, `x_search` and `web_fetch`, against servers on loopback.

mod engines;
mod fetching;
mod reach;
mod reading;
mod searching;
mod searx;
mod vendors;

use std::ops::{Deref, DerefMut};

use crate::support::*;

/// A home whose only way off this machine is a proxy of the test's own, which is given names unresolved.
struct Offline {
    home: Home,
    proxy: Server,
}

impl Offline {
    /// With a proxy that refuses everything.
    fn new(config: Value) -> Self {
        Self::behind(|_| Answer::new(502, "tests stay on this machine"), config)
    }

    /// With a proxy that plays the web's part.
    fn behind(web: impl Fn(&Seen) -> Answer + Send + Sync + 'static, config: Value) -> Self {
        let (mut home, proxy) = (Home::with(fetch_settings(json!({"useTrustedEnvProxy": true}))), Server::start(web));
        home.configure(config).env.insert("all_proxy".into(), proxy.url());
        Self { home, proxy }
    }

    fn set(&mut self, variable: &str, value: &str) {
        self.env.insert(variable.into(), value.into());
    }

    fn search(&self, query: &str) -> Result<String, String> {
        self.call("web_search", json!({"query": query}))
    }

    fn fetch(&self, url: &str) -> Result<String, String> {
        self.call("web_fetch", json!({"url": url}))
    }
}

impl Deref for Offline {
    type Target = Home;

    fn deref(&self) -> &Home {
        &self.home
    }
}

impl DerefMut for Offline {
    fn deref_mut(&mut self) -> &mut Home {
        &mut self.home
    }
}

fn search_settings(settings: Value) -> Value {
    json!({"tools": {"web": {"search": settings}}})
}

fn fetch_settings(settings: Value) -> Value {
    json!({"tools": {"web": {"fetch": settings}}})
}

fn plugin_config(id: &str, config: Value) -> Value {
    json!({"plugins": {"entries": {id: {"config": config}}}})
}

fn html(page: impl Into<axum::body::Bytes>) -> Answer {
    Answer::new(200, page).header("content-type", "text/html")
}

/// What is between the markers.
#[track_caller]
fn marked(result: &str) -> &str {
    let (_, rest) = result.split_once("<<<EXTERNAL_UNTRUSTED_CONTENT ").expect(result);
    let (id, rest) = rest.split_once('\n').unwrap();
    rest.split_once(&format!("\n<<<END_EXTERNAL_UNTRUSTED_CONTENT {id}")).expect(result).0
}

#[track_caller]
fn assert_lacks(text: &str, unwanted: &str) {
    assert!(!text.contains(unwanted), "did not expect {unwanted:?} in:\n{text}");
}

const CHALLENGE: &str = "<!DOCTYPE html><title>Just a moment...</title><script>window._cf_chl_opt={}</script>";
