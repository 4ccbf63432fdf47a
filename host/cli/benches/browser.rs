//! The `browser` tool beside playwright-core, on the same Chromium: a snapshot and a click, on a small and a large page.
//!
//! Ours are whole calls over the gateway's HTTP API. The comparison needs playwright-core in `NODE_PATH`.

mod shared;
#[path = "../../../tests/support/mod.rs"]
mod support;

use std::env;

use crate::shared::{median_ms, on_node};
use crate::support::*;

const RUNS: usize = 11;

/// Five elements a row.
fn page(rows: usize) -> String {
    let row = |n| {
        format!(
            "<li><a href=/items/{n}>Item {n}</a> <span>costs {n}</span> <input type=checkbox aria-label='Pick {n}'> \
             <button>Buy {n}</button></li>"
        )
    };
    let rows: String = (0..rows).map(row).collect();
    format!(
        "<!doctype html><title>Shop</title><h1>Shop</h1><label>Search <input></label>\
         <button onclick='window.clicks = (window.clicks ?? 0) + 1'>Go</button><ul>{rows}</ul>"
    )
}

fn main() {
    let server = Server::start(|seen| {
        Answer::new(200, page(seen.path[1..].parse().unwrap_or(0))).header("content-type", "text/html")
    });
    let pages =
        [("25 elements", 5), ("5,000 elements", 1000)].map(|(name, rows)| (name, format!("{}/{rows}", server.url())));
    let path = env::var("PATH").unwrap_or_default();
    let Some(chromium) = env::split_paths(&path).map(|it| it.join("chromium")).find(|it| it.exists()) else {
        return println!("The browser is not timed: that needs chromium in PATH.");
    };
    let policy = json!({"allowedHostnames": ["127.0.0.1"]});
    let home = Home::with(json!({"browser": {"executablePath": chromium, "ssrfPolicy": policy}}));

    let args = [chromium.display().to_string(), RUNS.to_string(), pages[0].1.clone(), pages[1].1.clone()];
    let theirs = on_node(&home, "playwright.cjs", &args, "playwright-core");

    let gateway = home.gateway();
    let call = |args: Value| gateway.call("browser", args).unwrap();
    println!("{:32}{:>12}{}", "", "browser", if theirs.is_some() { "  playwright   ratio" } else { "" });
    for (at, (name, url)) in pages.iter().enumerate() {
        call(json!({"action": "navigate", "targetUrl": url}));
        let snapshot = || call(json!({"action": "snapshot", "maxChars": 1_000_000}));
        let listed = snapshot();
        let button = listed.lines().find_map(|line| line.strip_suffix(" button \"Go\"")).unwrap();
        let snapshot_ms = median_ms(RUNS, snapshot);
        let click_ms = median_ms(RUNS, || call(json!({"action": "act", "kind": "click", "ref": button})));
        assert_eq!(call(json!({"action": "act", "kind": "evaluate", "fn": "clicks"})), RUNS.to_string());

        let measured =
            [("snapshot, ms", snapshot_ms), ("click, ms", click_ms), ("snapshot, bytes", listed.len() as f64)];
        for (index, (what, ours)) in measured.into_iter().enumerate() {
            let theirs = theirs.as_ref().and_then(|theirs| theirs[at][index].as_f64());
            let beside = theirs.map(|theirs| format!("{theirs:12.1}{:8.1}", theirs / ours));
            println!("{name:16}{what:16}{ours:12.1}{}", beside.unwrap_or_default());
        }
    }
    call(json!({"action": "stop"}));
}
