//! A command's way to the agents: through the gateway if one is running, and otherwise in this process.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use openclaw_config::Config;
use openclaw_gateway::{Client, Gateway, Incoming, Instance, Role, Settings};
use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};

use crate::app::App;
use crate::prompt;

/// How long hooks that only watch get to finish before the command exits.
const DRAIN_TIME: Duration = Duration::from_secs(5);

/// Runs a command's async part. One thread starts soonest, and is all that a command needs.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    // A thread may still be waiting for the terminal.
    runtime.shutdown_background();
    result
}

/// Catches SIGTERM and SIGINT from now on, and resolves once either has come.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}

/// A client of the gateway that runs on this state, or of the remote one in the config. `None` if there is none.
pub async fn connect(config: &Config, role: Role) -> Result<Option<Client>> {
    let mut settings = Settings::load(config)?;
    if let Some((url, token)) = &settings.remote {
        return Ok(Some(Client::remote(config, url, token.as_ref(), role).await?));
    }
    for _ in 0..1000 {
        let Some(running) = Instance::find(config.paths()) else { return Ok(None) };
        if let Some(address) = running.address {
            return Ok(Some(Client::connect(&format!("ws://{address}"), settings.token(), role).await?));
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
        settings = Settings::load(config)?;
    }
    anyhow::bail!("the gateway is starting, but does not listen; try `openclaw gateway restart`")
}

pub async fn require_gateway(config: &Config, role: Role) -> Result<Client> {
    connect(config, role).await?.context("no gateway is running; start one with `openclaw gateway start`")
}

/// Has the gateway on this state, if one is running, apply what a command has just changed.
pub fn reload_gateway(config: &Config) -> Result<()> {
    let Some(address) = Instance::find(config.paths()).and_then(|running| running.address) else { return Ok(()) };
    let reload = async {
        let mut client =
            Client::connect(&format!("ws://{address}"), Settings::load(config)?.token(), Role::Script).await?;
        Ok(client.call("plugins.reload", json!({})).await.map(drop)?)
    };
    block_on(reload).context("the change is saved, but the running gateway has not applied it")
}

/// Makes one request that needs nobody's approval.
pub fn call(config: &Arc<Config>, method: &str, params: Value) -> Result<Value> {
    Link::with(config, async |link| Ok(link.client.call(method, params).await?))
}

pub struct Link {
    pub client: Client,
    local: Option<(Arc<App>, Arc<Gateway>)>,
}

impl Link {
    /// Runs `work`, and then ends whatever this process started for it. Ctrl-C is `work`'s to handle.
    pub fn with<T>(config: &Arc<Config>, work: impl AsyncFnOnce(&mut Self) -> Result<T>) -> Result<T> {
        block_on(async {
            let mut link = Self::open(config).await?;
            let result = work(&mut link).await;
            if let Self { client, local: Some((app, gateway)) } = link {
                drop(client);
                gateway.agents().drain(DRAIN_TIME).await;
                app.close().await;
            }
            result
        })
    }

    async fn open(config: &Arc<Config>) -> Result<Self> {
        let role = if prompt::is_interactive() { Role::Approver } else { Role::Script };
        if let Some(client) = connect(config, role).await? {
            return Ok(Self { client, local: None });
        }
        let app = App::new(config);
        let gateway = app.gateway(config, Settings::load(config)?)?;
        Ok(Self { client: Client::in_process(gateway.clone(), role).await?, local: Some((app, gateway)) })
    }

    /// With no gateway, a browser that this command starts is then there for the next, until it is stopped.
    pub fn leave_browser_running(&self) {
        self.local.iter().for_each(|(app, _)| app.browsers.detach());
    }

    /// Sends a request, and returns its last response. Meanwhile it asks the person about each approval that is
    /// `ours`, and passes other events on. `None` if the person pressed Ctrl-C.
    pub async fn follow(
        &mut self,
        (method, params): (&str, Value),
        ours: impl Fn(&Value) -> bool,
        mut on_event: impl FnMut(&str, &Value),
    ) -> Result<Option<Value>> {
        let app = self.local.as_ref().map(|(app, _)| &**app);
        crate::mcp::prepare(&mut self.client, app, method, &params).await?;
        let (wanted, mut answers) = (self.client.send(method, params).await?, Vec::new());
        let mut interrupt = std::pin::pin!(tokio::signal::ctrl_c());
        loop {
            let incoming = tokio::select! {
                incoming = self.client.next() => incoming?,
                _ = &mut interrupt => return Ok(None),
            };
            match incoming {
                Incoming::Response { id, result } if id == wanted => match result? {
                    first if first["status"] == "accepted" => {}
                    last => return Ok(Some(last)),
                },
                Incoming::Response { id, result: Err(error) } if answers.contains(&id) => note!("{error}"),
                Incoming::Response { .. } => {}
                Incoming::Event { name, payload } => match name.strip_suffix(".requested") {
                    Some(kind) if prompt::is_interactive() && ours(&payload["request"]) => {
                        let answer = tokio::task::spawn_blocking(move || crate::question::respond(&payload)).await?;
                        answers.push(self.client.send(&format!("{kind}.resolve"), answer).await?);
                    }
                    _ => on_event(&name, &payload),
                },
            }
        }
    }
}
