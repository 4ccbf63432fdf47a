//! How long a call to echo takes over HTTP, alone and while four other plugins spin.

#[path = "../../../tests/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use crate::support::*;

const CALLS: usize = 5000;
const SPINNERS: [&str; 4] = ["spin-a", "spin-b", "spin-c", "spin-d"];

fn main() {
    let home = Home::with(json!({}));
    home.install(plugins::echo());
    for id in SPINNERS {
        home.install_rogue(id, json!({"limits": {"timeoutSeconds": 600}}));
    }
    let gateway = home.gateway();
    report("alone", &gateway);

    let mut socket = gateway.connect(&[]);
    for id in SPINNERS {
        gateway.call(id, json!({"do": "count-calls"})).unwrap();
        socket.send("tools.invoke", json!({"name": id, "args": {"do": "spin"}}));
    }
    report("beside four spinning plugins", &gateway);
}

fn report(label: &str, gateway: &Gateway) {
    let call = |_| {
        // The pause lets the spinners take every core, so that each call has to get one back.
        std::thread::sleep(Duration::from_millis(1));
        let started = Instant::now();
        gateway.call("echo", json!({"text": "hello"})).unwrap();
        started.elapsed()
    };
    call(0);
    let mut times: Vec<Duration> = (0..CALLS).map(call).collect();
    times.sort_unstable();
    let at = |percent: usize| times[(CALLS - 1) * percent / 100];
    println!("echo {label}: median {:.2?}, p99 {:.2?}, worst {:.2?}", at(50), at(99), at(100));
}
