//! Starts and stops a gateway that outlives the command.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use openclaw_config::{Env, Paths};
use openclaw_gateway::{Instance, Running};
use rustix::process::{Pid, Signal, kill_process};

use super::service::Service;
use crate::app::{App, load_config};

const PATIENCE: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(5);

pub fn start(port: Option<u16>) -> Result<()> {
    let paths = Paths::new(&Env::of_process());
    if let Some(running) = Instance::find(&paths) {
        say!("The gateway is already running{}", whereabouts(running));
        return Ok(());
    }
    let service = Service::new();
    if port.is_none() && service.is_installed() {
        service.start()?;
        ensure!(comes_up(&paths, || true), "the service did not come up; see `journalctl --user -u openclaw-host`");
        return Ok(());
    }
    // It holds only what the log cannot: why the gateway did not start, or a panic.
    let errors = paths.create_host()?.join("gateway.stderr");
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["gateway", "run", "--quiet"]).args(port.map(|port| format!("--port={port}")));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&errors)?);
    let mut child = detached(&mut command).spawn().context("cannot start the gateway")?;
    if comes_up(&paths, || matches!(child.try_wait(), Ok(None))) {
        return Ok(());
    }
    bail!("the gateway did not start: {}", std::fs::read_to_string(errors)?.trim().trim_start_matches("error: "))
}

fn comes_up(paths: &Paths, mut is_alive: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while is_alive() && started.elapsed() < PATIENCE {
        if let Some(running) = Instance::find(paths).filter(|running| running.address.is_some()) {
            say!("The gateway is running{}\n`openclaw logs --follow` shows its log", whereabouts(running));
            return true;
        }
        sleep(POLL);
    }
    false
}

pub fn install(port: Option<u16>) -> Result<()> {
    check_config()?;
    Service::new().install(port)?;
    if Instance::find(&Paths::new(&Env::of_process())).is_some() {
        stop()?;
    }
    start(None)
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

pub fn restart(port: Option<u16>) -> Result<()> {
    check_config()?;
    stop()?;
    start(port)
}

/// So that a mistake in it does not cost a working gateway.
fn check_config() -> Result<()> {
    let config = load_config()?;
    Ok(App::new(&config).wire(&config)?.warnings().map(drop)?)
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
