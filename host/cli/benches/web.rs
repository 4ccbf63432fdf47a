//! `web_fetch` beside @mozilla/readability on Node: the time for each page, and how much of that library's text is kept.
//!
//! `PAGES` is a folder of HTML files. `NODE_PATH` has the packages @mozilla/readability, jsdom and linkedom.

#[path = "../../../tests/support/mod.rs"]
mod support;

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use crate::support::*;

const RUNS: usize = 5;

fn main() {
    let folder = PathBuf::from(env::var("PAGES").expect("PAGES must name a folder of HTML files"));
    let mut names: Vec<String> =
        fs::read_dir(&folder).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    let server = Server::start(move |seen| {
        Answer::new(200, fs::read(folder.join(&seen.path[1..])).unwrap()).header("content-type", "text/html")
    });
    let urls: Vec<String> = names.iter().map(|name| format!("{}/{name}", server.url())).collect();
    let (jsdom, linkedom) = (on_node("jsdom", &urls), on_node("linkedom", &urls));

    let settings =
        json!({"cacheTtlMinutes": 0, "maxChars": 1_000_000, "ssrfPolicy": {"allowedHostnames": ["127.0.0.1"]}});
    let home = Home::with(json!({"tools": {"web": {"fetch": settings}}}));
    let gateway = home.gateway();
    let fetch = |url: &str, mode: &str| gateway.call("web_fetch", json!({"url": url, "extractMode": mode})).unwrap();

    println!("{:28}{:>12}{:>12}{:>12}{:>8}", "page, ms", "web_fetch", "jsdom", "linkedom", "kept");
    let mut totals = [0.0; 3];
    for (at, (name, url)) in names.iter().zip(&urls).enumerate() {
        let kept = share_kept(jsdom[at]["text"].as_str().unwrap(), &fetch(url, "text"));
        let [ours, one, other] = [median_ms(|| drop(fetch(url, "markdown"))), ms(&jsdom[at]), ms(&linkedom[at])];
        println!("{name:28}{ours:12.1}{one:12.1}{other:12.1}{:7.1}%", kept * 100.0);
        totals = [totals[0] + ours, totals[1] + one, totals[2] + other];
    }
    let [ours, one, other] = totals;
    println!("{:28}{ours:12.1}{one:12.1}{other:12.1}", "all");
    println!("{:.1} times as fast as with jsdom, and {:.1} as with linkedom", one / ours, other / ours);
}

fn on_node(dom: &str, urls: &[String]) -> Value {
    let mut node = Command::new("node");
    node.env_clear().envs(env::vars().filter(|(name, _)| name == "PATH" || name == "NODE_PATH"));
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/readability.cjs")).args([dom, &RUNS.to_string()]).args(urls);
    let output = node.output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

fn ms(page: &Value) -> f64 {
    page["ms"].as_f64().unwrap()
}

fn median_ms(work: impl Fn()) -> f64 {
    let mut times = [(); RUNS].map(|()| {
        let started = Instant::now();
        work();
        started.elapsed()
    });
    times.sort();
    times[RUNS / 2].as_secs_f64() * 1000.0
}

/// The share of the letters of `theirs` that are in lines which `ours` has too.
fn share_kept(theirs: &str, ours: &str) -> f64 {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let (ours, lines) = (letters(ours), theirs.lines().map(letters));
    let kept: usize = lines.clone().filter(|line| ours.contains(line)).map(|line| line.len()).sum();
    kept as f64 / lines.map(|line| line.len()).sum::<usize>().max(1) as f64
}
