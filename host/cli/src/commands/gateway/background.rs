//! Starts and stops a gateway that outlives the command.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use openclaw_config::{Env, Paths};
use openclaw_gateway::{Instance, Running};
use rustix::process::{Pid, Signal, kill_process};

use crate::app::{App, load_config};

const PATIENCE: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(5);
const MAX_LOG_BYTES: u64 = 10 << 20;

pub fn start(port: Option<u16>) -> Result<()> {
    let paths = Paths::new(&Env::of_process());
    if let Some(running) = Instance::find(&paths) {
        say!("The gateway is already running{}", whereabouts(running));
        return Ok(());
    }
    let log_file = paths.create_host()?.join("gateway.log");
    if log_file.metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
        std::fs::rename(&log_file, log_file.with_extension("log.1"))?;
    }
    let mut log = File::options().create(true).read(true).append(true).open(&log_file)?;
    let log_start = log.metadata()?.len();

    let mut command = Command::new(std::env::current_exe()?);
    command.args(["gateway", "run"]).args(port.map(|port| format!("--port={port}")));
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let mut child = detached(&mut command).spawn().context("cannot start the gateway")?;
    let started = Instant::now();
    while child.try_wait()?.is_none() && started.elapsed() < PATIENCE {
        if let Some(running) = Instance::find(&paths).filter(|running| running.address.is_some()) {
            say!("The gateway is running{}\nIts log is {}", whereabouts(running), log_file.display());
            return Ok(());
        }
        sleep(POLL);
    }
    let mut said = String::new();
    log.seek(SeekFrom::Start(log_start)).and_then(|_| log.read_to_string(&mut said))?;
    bail!("the gateway did not start: {}", said.trim().trim_start_matches("error: "))
}

pub fn stop() -> Result<()> {
    let paths = Paths::new(&Env::of_process());
    let Some(running) = Instance::find(&paths) else {
        say!("The gateway is not running");
        return Ok(());
    };
    let pid = running.pid.and_then(Pid::from_raw).context("the gateway runs in another container; stop it there")?;
    kill_process(pid, Signal::TERM).context("cannot signal the gateway")?;
    let asked = Instant::now();
    while Instance::find(&paths).is_some_and(|still| still.pid == running.pid) {
        if asked.elapsed() > PATIENCE {
            bail!("the gateway has not stopped after {PATIENCE:?}; end it with `kill -9 {pid}`");
        }
        sleep(POLL);
    }
    say!("The gateway has stopped");
    Ok(())
}

/// Checks the config first, so that a mistake in it does not cost a working gateway.
pub fn restart(port: Option<u16>) -> Result<()> {
    let config = load_config()?;
    App::new(&config).wire(&config)?.warnings()?;
    stop()?;
    start(port)
}

pub fn whereabouts(Running { pid, address }: Running) -> String {
    let (at, pid) = (address.map(|address| format!(" at http://{address}")), pid.map(|pid| format!(" (pid {pid})")));
    at.into_iter().chain(pid).collect()
}

/// In a session of its own, closing the terminal does not end it.
#[expect(unsafe_code)]
fn detached(command: &mut Command) -> &mut Command {
    // SAFETY: `setsid` is one system call, which neither allocates nor takes a lock.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) }
}
