//! `web_fetch` beside @mozilla/readability on Node: the time for each page, and how much of that library's text is kept.
//!
//! `PAGES` can name a folder of HTML files. The comparison needs @mozilla/readability, jsdom and linkedom in `NODE_PATH`.

mod shared;
#[path = "../../../tests/support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::{env, fs};

use crate::shared::{article, fetching, median_ms, on_node};
use crate::support::*;

const RUNS: usize = 5;

fn main() {
    let pages = pages();
    let names = Vec::from_iter(pages.keys().cloned());
    let server =
        Server::start(move |seen| Answer::new(200, pages[&seen.path[1..]].clone()).header("content-type", "text/html"));
    let urls: Vec<String> = names.iter().map(|name| format!("{}/{name}", server.url())).collect();
    let home = Home::with(fetching());
    let readability = |dom: &'static str| {
        let args = [&[dom.into(), RUNS.to_string()], &urls[..]].concat();
        Some((dom, on_node(&home, "readability.cjs", &args, &format!("@mozilla/readability and {dom}"))?))
    };
    let rivals = Vec::from_iter(["jsdom", "linkedom"].into_iter().filter_map(readability));

    let gateway = home.gateway();
    let fetch = |url: &str, mode: &str| gateway.call("web_fetch", json!({"url": url, "extractMode": mode})).unwrap();
    let headings = String::from_iter(rivals.iter().map(|(dom, _)| format!("{dom:>12}{:>8}", "kept")));
    println!("{:28}{:>12}{headings}", "page, ms", "web_fetch");
    let mut total = 0.0;
    for (at, (name, url)) in names.iter().zip(&urls).enumerate() {
        let (text, ours) = (fetch(url, "text"), median_ms(RUNS, || fetch(url, "markdown")));
        let cells = rivals.iter().map(|(_, pages)| {
            let kept = share_kept(pages[at]["text"].as_str().unwrap(), &text);
            format!("{:12.1}{:7.1}%", ms(&pages[at]), kept * 100.0)
        });
        println!("{name:28}{ours:12.1}{}", String::from_iter(cells));
        total += ours;
    }
    println!("{:28}{total:12.1}", "all");
    for (dom, pages) in rivals {
        let theirs: f64 = pages.as_array().unwrap().iter().map(ms).sum();
        println!("{:.1} times as fast as with {dom}, which took {theirs:.1} ms", theirs / total);
    }
}

/// By name.
fn pages() -> BTreeMap<String, Vec<u8>> {
    let Ok(folder) = env::var("PAGES") else {
        return [10, 100].map(|kilobytes| (format!("manual-{kilobytes}.html"), article(kilobytes).into())).into();
    };
    let files = fs::read_dir(folder).unwrap().map(Result::unwrap);
    files.map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap())).collect()
}

fn ms(page: &Value) -> f64 {
    page["ms"].as_f64().unwrap()
}

/// The share of the letters of `theirs` that are in lines which `ours` has too.
fn share_kept(theirs: &str, ours: &str) -> f64 {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let (ours, lines) = (letters(ours), theirs.lines().map(letters));
    let kept: usize = lines.clone().filter(|line| ours.contains(line)).map(|line| line.len()).sum();
    kept as f64 / lines.map(|line| line.len()).sum::<usize>().max(1) as f64
}
