//! A gateway that has done nothing yet, and one that has nothing more to do.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

use crate::shared::{median, time};
use crate::support::*;

const SETTLING: Duration = Duration::from_secs(2);
const IDLE: Duration = Duration::from_secs(5);

/// The first turn on a new machine, which has to compile the model's plugin.
pub fn first_use() -> Duration {
    let model = Model::start(|_| Says::text("ok"));
    median(3, || {
        let mut home = Home::new();
        home.use_model(&model).env.remove("XDG_CACHE_HOME");
        let gateway = home.gateway();
        time(|| gateway.turn("hello").unwrap())
    })
}

/// Of all threads together, after a turn with a tool call, and with a client connected.
pub fn wakeups_a_second() -> f64 {
    let model = Model::script([Says::call("ls", json!({}))]);
    let mut home = Home::new();
    let gateway = home.use_model(&model).gateway();
    gateway.turn("hello").unwrap();
    let _client = gateway.connect(&[]);
    sleep(SETTLING);
    let before = waits(&gateway);
    sleep(IDLE);
    let woken = waits(&gateway).into_iter().map(|(thread, count)| count - before.get(&thread).unwrap_or(&0));
    woken.sum::<u64>() as f64 / IDLE.as_secs_f64()
}

/// How often each thread has gone to sleep.
fn waits(gateway: &Gateway) -> HashMap<PathBuf, u64> {
    let count = |thread: PathBuf| {
        let status = fs::read_to_string(thread.join("status")).ok()?;
        let count = status.lines().find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"))?;
        Some((thread, count.trim().parse().unwrap()))
    };
    let threads = fs::read_dir(format!("/proc/{}/task", gateway.process.id())).unwrap();
    threads.flatten().filter_map(|thread| count(thread.path())).collect()
}
