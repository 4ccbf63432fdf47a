//! Times `memory_search` over 10,000 notes, through a real gateway's `/tools/invoke`.

#[path = "../../../tests/support/mod.rs"]
mod support;

use std::time::Instant;

use support::*;

const NOTES: u64 = 10_000;
const ROUNDS: usize = 50;

/// Forty words, some far commoner than others as in real text, and a line of Chinese.
fn note(number: u64) -> String {
    let mut seed = number * 2 + 1;
    let mut skewed = |range: f64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        range.powf((seed >> 40) as f64 / (1 << 24) as f64) as u32
    };
    let words: Vec<String> = (0..40).map(|_| format!("w{}", skewed(20_000.0))).collect();
    let chinese: String = (0..30).filter_map(|_| char::from_u32(0x4e00 + skewed(3000.0))).collect();
    format!("# Note {number}\n{}\n{chinese}\n", words.join(" "))
}

fn main() {
    let home = Home::with(json!({}));
    (0..NOTES).for_each(|number| _ = home.write(home.workspace.join(format!("memory/{number}.md")), note(number)));
    let gateway = home.gateway();
    let search = |query: &str| {
        let started = Instant::now();
        assert_has(gateway.call("memory_search", json!({"query": query})).unwrap(), "score");
        started.elapsed()
    };
    println!("{:>10.1?}  the first search, which indexes {NOTES} files", search("w900"));

    let report = |what: &str, query: &str, before: &dyn Fn(usize)| {
        let round = |round| {
            before(round);
            search(query)
        };
        let mut times: Vec<_> = (0..ROUNDS).map(round).collect();
        times.sort();
        println!("{:>10.1?}  {what} (median; the slowest took {:.1?})", times[ROUNDS / 2], times[ROUNDS - 1]);
    };
    report("a rare word", "w900", &|_| ());
    report("a question of six words", "what about w3 w25 w140 w2200", &|_| ());
    report("only words that most notes have", "w1 w2", &|_| ());
    report("Chinese", "丁七东乐乡亲", &|_| ());
    report("just after an edit by hand", "w900", &|round| {
        _ = home.write(home.workspace.join("memory/7.md"), note(round as u64))
    });
}
