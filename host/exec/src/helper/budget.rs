//! Ends a sandboxed command that takes too much memory, or starts too many processes.
//!
//! An ordinary user cannot count on making a cgroup, and resource limits bind neither a whole tree nor root. So the
//! helper measures the tree at intervals, and a command can be over its budget for one of them.

use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use super::tree;

const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// For all of a command's processes together. `None` means no limit.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Budget {
    pub bytes: Option<u64>,
    pub processes: Option<u64>,
}

impl Budget {
    pub fn is_limited(self) -> bool {
        self.bytes.or(self.processes).is_some()
    }

    /// Returns only once the command is over its budget, with what to tell its caller.
    pub fn watch(self) -> String {
        let (mut pause, launched) = (SHORTEST_PAUSE, Instant::now());
        loop {
            sleep(pause);
            let started = Instant::now();
            if let Some(excess) = self.excess(&tree::descendants().collect::<Vec<_>>()) {
                return excess;
            }
            // On a machine with many processes, measuring should still take only a hundredth of the time. And
            // what has run for minutes is mostly a server that waits, beside a gateway that is idle.
            pause = (started.elapsed() * 100).max(launched.elapsed() / 100).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        }
    }

    fn excess(self, tree: &[Pid]) -> Option<String> {
        if let Some(most) = self.processes.filter(|most| tree.len() as u64 > *most) {
            return Some(format!("had more than {most} processes; to allow more, raise sandbox.docker.pidsLimit"));
        }
        // The first figure is cheap, but counts what forked processes share once for each of them.
        let resident = |pid| bytes(pid, "status", ["RssAnon:", "RssShmem:"]);
        let shared_out = |pid| bytes(pid, "smaps_rollup", ["Pss_Anon:", "Pss_Shmem:"]).or_else(|| resident(pid));
        let is_over = |most: &u64| {
            tree.iter().copied().filter_map(resident).sum::<u64>() > *most
                && tree.iter().copied().filter_map(shared_out).sum::<u64>() > *most
        };
        let mib = self.bytes.filter(is_over)? >> 20;
        Some(format!("used more than {mib} MiB of memory; to allow more, raise sandbox.docker.memory"))
    }
}

/// The sum of these figures in one of a process's files.
fn bytes(pid: Pid, file: &str, names: [&str; 2]) -> Option<u64> {
    let text = std::fs::read(format!("/proc/{}/{file}", pid.as_raw_nonzero())).ok()?;
    let text = String::from_utf8_lossy(&text);
    let kib = |name| text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok());
    names.into_iter().map(|name| kib(name).map(|kib: u64| kib << 10)).sum()
}
