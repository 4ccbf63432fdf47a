//! Finds our own Chromium, starts it behind the proxy, and ends it.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use openclaw_config::Config;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::cdp::Wire;
use crate::error::{Error, Result};
use crate::settings::Color;

const NAMES: [&str; 6] =
    ["chromium", "chromium-browser", "google-chrome-stable", "google-chrome", "brave-browser", "microsoft-edge"];
const MAC_APPS: [&str; 2] = [
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

/// Chromium gets these variables only, so that none of the gateway's secrets is in a process that runs strangers' code.
const VARIABLES: [&str; 7] = ["HOME", "PATH", "TMPDIR", "TZ", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"];
const VARIABLE_PREFIXES: [&str; 3] = ["XDG_", "LANG", "LC_"];

/// Nothing leaves but through the proxy: not loopback, name lookups, QUIC or WebRTC.
const CONFINED: &[&str] = &[
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];
const UNDOES_CONFINEMENT: [&str; 8] =
    ["proxy", "host-r", "quic", "webrtc-ip", "remote-debugging", "user-data-dir", "no-sandbox", "file-access"];

/// No request that a page did not ask for. Services that have no switch are pointed at a port that Chromium refuses.
/// Only one list of features counts, so it also has the two that make input wait for a frame to be drawn.
const QUIET: &[&str] = &[
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-default-apps",
    "--disable-component-extensions-with-background-pages",
    "--disable-domain-reliability",
    "--disable-client-side-phishing-detection",
    "--disable-field-trial-config",
    "--disable-breakpad",
    "--no-pings",
    "--disable-features=AutofillServerCommunication,NetworkTimeServiceQuerying,OptimizationHints,MediaRouter,\
     Translate,HttpsUpgrades,PreconnectToSearch,AimEnabled,AimServerEligibilityEnabled,PaintHolding,\
     DeferRendererTasksAfterInput",
    "--gaia-url=http://127.0.0.1:1",
    "--gcm-checkin-url=http://127.0.0.1:1",
    "--component-updater=url-source=http://127.0.0.1:1",
];

/// No question at start-up, and tabs behave the same whether or not they are in front.
const UNATTENDED: &[&str] = &[
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    "--hide-crash-restore-bubble",
    "--password-store=basic",
    "--use-mock-keychain",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-back-forward-cache",
    "--disable-hang-monitor",
    "--disable-smooth-scrolling",
    "--window-size=1280,900",
];

/// The protocol goes over descriptors 3 and 4. No port is open, and Chromium ends when they close, however we end.
const ON_PIPES: &str = r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null"#;

/// For Chromium to save its cookies.
const TIME_TO_CLOSE: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub executable: Option<PathBuf>,
    pub headless: bool,
    pub port: Option<u16>,
    pub extra_args: Vec<String>,
}

/// Dropping it kills Chromium and all its children.
pub struct Process {
    child: Child,
    group: Pid,
    log: PathBuf,
}

impl Launch {
    pub fn start(&self, config: &Config, folder: &Path, proxy: SocketAddr, color: Color) -> Result<(Wire, Process)> {
        let (executable, data, log) = (self.find(config)?, folder.join("data"), folder.join("chromium.log"));
        let mut command = Command::new("/bin/sh");
        command.args(["-c", ON_PIPES, "sh"]).arg(&executable).args(self.arguments(&data, proxy, color)?);
        let wanted = |name: &str| VARIABLES.contains(&name) || VARIABLE_PREFIXES.iter().any(|it| name.starts_with(it));
        command.env_clear().envs(config.env().iter().filter(|(name, _)| wanted(name)));

        // Otherwise crash dumps, which hold pages, go among the user's own browser's files.
        command.env("BREAKPAD_DUMP_LOCATION", folder.join("crashes"));

        let mut spawn = || {
            write_preferences(&data)?;
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&log)?).process_group(0).spawn()
        };
        let mut child = spawn().map_err(Error::cannot(format!("start {}", executable.display())))?;
        let group = child.id().and_then(|id| Pid::from_raw(id as i32));
        let (Some(input), Some(output), Some(group)) = (child.stdin.take(), child.stdout.take(), group) else {
            return Err(Error::Gone);
        };
        Ok((over_pipes(input, output), Process { child, group, log }))
    }

    fn find(&self, config: &Config) -> Result<PathBuf> {
        if let Some(path) = &self.executable {
            let missing = || format!("there is no browser at {}; mend the browser's executablePath", path.display());
            return path.is_file().then(|| path.clone()).ok_or_else(|| Error::Failed(missing()));
        }
        let folders = || config.env().get("PATH").unwrap_or_default().split(':').filter(|it| it.starts_with('/'));
        let on_path = NAMES.iter().flat_map(|name| folders().map(move |folder| Path::new(folder).join(name)));
        on_path.chain(MAC_APPS.map(PathBuf::from)).find(|path| path.is_file()).ok_or_else(|| {
            let advice = "no Chromium or Chrome is on PATH; install one (`sudo apt install chromium`, `sudo dnf \
                install chromium` or `brew install --cask google-chrome`), or set browser.executablePath";
            Error::Failed(advice.into())
        })
    }

    fn arguments(&self, data: &Path, proxy: SocketAddr, Color([red, green, blue]): Color) -> Result<Vec<String>> {
        let undoes = |argument: &&String| {
            let name = argument.split('=').next().unwrap_or_default();
            !name.starts_with("--") || name == "--" || UNDOES_CONFINEMENT.iter().any(|word| name.contains(word))
        };
        if let Some(argument) = self.extra_args.iter().find(undoes) {
            let name = argument.split('=').next().unwrap_or_default();
            let advice = "would undo the browser's confinement; remove it (a proxy goes in proxy.proxyUrl)";
            return Err(Error::Refused(format!("{name} in browser.extraArgs {advice}")));
        }
        let mut arguments: Vec<String> = [CONFINED, QUIET, UNATTENDED].concat().into_iter().map(String::from).collect();
        arguments.extend([
            format!("--proxy-server=socks5://{proxy}"),
            format!("--user-data-dir={}", data.display()),
            format!("--install-autogenerated-theme={red},{green},{blue}"),
            "--remote-debugging-pipe".into(),
        ]);
        arguments.extend(self.port.map(|port| format!("--remote-debugging-port={port}")));
        arguments.extend(
            ["--headless", "--disable-gpu", "--mute-audio"].into_iter().filter(|_| self.headless).map(String::from),
        );
        // Chromium cannot sandbox itself as root, and refuses to start without this.
        arguments.extend(rustix::process::geteuid().is_root().then(|| "--no-sandbox".into()));
        arguments.extend(self.extra_args.iter().cloned().chain(["about:blank".into()]));
        Ok(arguments)
    }
}

/// Turns off, in a new profile, the services that only a preference can.
fn write_preferences(data: &Path) -> std::io::Result<()> {
    let file = data.join("Default/Preferences");
    if file.exists() {
        return Ok(());
    }
    let preferences = json!({
        "credentials_enable_service": false,
        "profile": {"password_manager_leak_detection": false},
        "safebrowsing": {"enabled": false},
        "search": {"suggest_enabled": false},
        "alternate_error_pages": {"enabled": false},
        "net": {"network_prediction_options": 2},
        "browser": {"enable_spellchecking": false},
        "spellcheck": {"dictionaries": [], "dictionary": ""},
    });
    fs::create_dir_all(data.join("Default"))?;
    fs::write(file, preferences.to_string())
}

/// Each message ends in a NUL.
fn over_pipes(mut input: ChildStdin, output: ChildStdout) -> Wire {
    let (wire, mut outgoing, incoming) = Wire::new();
    tokio::spawn(async move {
        while let Some(message) = outgoing.recv().await
            && input.write_all((message + "\0").as_bytes()).await.is_ok()
        {}
    });
    tokio::spawn(async move {
        let mut messages = BufReader::with_capacity(64 << 10, output).split(0);
        while let Ok(Some(message)) = messages.next_segment().await
            && incoming.send(String::from_utf8_lossy(&message).into_owned()).await.is_ok()
        {}
    });
    wire
}

impl Process {
    pub fn id(&self) -> i32 {
        self.group.as_raw_nonzero().get()
    }

    pub fn why_it_ended(self) -> Error {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let last = &log[log.ceil_char_boundary(log.len().saturating_sub(600))..];
        Error::Failed(format!("the browser ended as it started; {} ends with: {}", self.log.display(), last.trim()))
    }

    /// Gives Chromium time to close by itself, and returns once it is gone.
    pub async fn end(mut self) {
        let _ = tokio::time::timeout(TIME_TO_CLOSE, self.child.wait()).await;
        let started = Instant::now();
        // Children that nobody reaps stay in the group, so this cannot wait for ever.
        while kill_process_group(self.group, Signal::KILL).is_ok() && started.elapsed() < Duration::from_millis(300) {
            let _ = self.child.try_wait();
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Until the child is reaped, no other group can have its number.
        if self.child.id().is_some() {
            let _ = kill_process_group(self.group, Signal::KILL);
        }
    }
}
