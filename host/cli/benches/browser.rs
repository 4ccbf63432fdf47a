//! The `browser` tool beside playwright-core, on the same Chromium: a snapshot and a click, on a small and a large page.
//!
//! Ours are whole calls over the gateway's HTTP API. `NODE_PATH` has the package playwright-core.

#[path = "../../../tests/support/mod.rs"]
mod support;

use std::env;
use std::process::Command;
use std::time::Instant;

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
    let path = env::var("PATH").unwrap();
    let chromium =
        env::split_paths(&path).map(|it| it.join("chromium")).find(|it| it.exists()).expect("needs chromium");
    let policy = json!({"allowedHostnames": ["127.0.0.1"]});
    let home = Home::with(json!({"browser": {"executablePath": chromium, "ssrfPolicy": policy}}));

    let mut node = Command::new("node");
    node.env_clear().envs(env::vars().filter(|(name, _)| name == "PATH" || name == "NODE_PATH")).env("HOME", &home.dir);
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/playwright.cjs")).arg(&chromium).arg(RUNS.to_string());
    let output = node.args(pages.iter().map(|(_, url)| url)).output().unwrap();
    let theirs: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));

    let gateway = home.gateway();
    let call = |args: Value| gateway.call("browser", args).unwrap();
    println!("{:32}{:>12}{:>12}{:>8}", "", "browser", "playwright", "ratio");
    for (at, (name, url)) in pages.iter().enumerate() {
        call(json!({"action": "navigate", "targetUrl": url}));
        let snapshot = || call(json!({"action": "snapshot", "maxChars": 1_000_000}));
        let listed = snapshot();
        let button = listed.lines().find_map(|line| line.strip_suffix(" button \"Go\"")).unwrap();
        let snapshot_ms = median_ms(|| drop(snapshot()));
        let click_ms = median_ms(|| drop(call(json!({"action": "act", "kind": "click", "ref": button}))));
        assert_eq!(call(json!({"action": "act", "kind": "evaluate", "fn": "clicks"})), RUNS.to_string());

        let measured =
            [("snapshot, ms", snapshot_ms), ("click, ms", click_ms), ("snapshot, bytes", listed.len() as f64)];
        for (index, (what, ours)) in measured.into_iter().enumerate() {
            let theirs = theirs[at][index].as_f64().unwrap();
            println!("{name:16}{what:16}{ours:12.1}{theirs:12.1}{:8.1}", theirs / ours);
        }
    }
    call(json!({"action": "stop"}));
}

fn median_ms(work: impl Fn()) -> f64 {
    let mut times = Vec::from_iter((0..RUNS).map(|_| (Instant::now(), work()).0.elapsed()));
    times.sort();
    times[RUNS / 2].as_secs_f64() * 1000.0
}
