//! Connects to a browser that somebody else runs.

use std::path::PathBuf;
use std::sync::Arc;

use http_body_util::{BodyExt, Limited};
use openclaw_api::{Capability, Endpoint};
use openclaw_net::{Egress, Frame, Scope};
use serde_json::Value;
use url::Url;

use crate::cdp::Wire;
use crate::error::{Error, Result};

const ATTACH: &str = "attach to the browser";

/// The operator wrote this origin into the config, which grants it, private or not.
pub async fn remote(egress: &Egress, url: &Url) -> Result<Wire> {
    let origin = Endpoint::origin(url).map_err(|_| Error::Failed("the profile's cdpUrl has no usable host".into()))?;
    let scope = Arc::new(Scope::new(vec![Capability::PrivateNet(origin)], Vec::new(), None));
    let url = if url.scheme().starts_with("http") { discover(egress, &scope, url).await? } else { url.clone() };
    let mut socket = egress.websocket(&scope, url.as_str(), Default::default()).await.map_err(Error::cannot(ATTACH))?;
    let (wire, mut outgoing, incoming) = Wire::new();
    tokio::spawn(async move {
        loop {
            let open = tokio::select! {
                message = outgoing.recv() => match message {
                    Some(message) => socket.send(Frame::Text(message)).await.is_ok(),
                    None => false,
                },
                frame = socket.receive() => match frame {
                    Ok(Some(Frame::Text(message))) => incoming.send(message).await.is_ok(),
                    _ => false,
                },
            };
            if !open {
                break;
            }
        }
    });
    Ok(wire)
}

/// Chrome writes its port and path into its data folder once the user turns remote debugging on.
pub async fn user(egress: &Egress, folders: &[PathBuf]) -> Result<Wire> {
    let mut cause = String::new();
    for file in folders.iter().filter_map(|folder| std::fs::read_to_string(folder.join("DevToolsActivePort")).ok()) {
        let mut lines = file.lines();
        let (Some(Ok(port)), Some(path)) = (lines.next().map(str::parse::<u16>), lines.next()) else { continue };
        let Ok(url) = Url::parse(&format!("ws://127.0.0.1:{port}/{}", path.trim_start_matches('/'))) else { continue };
        match remote(egress, &url).await {
            Ok(wire) => return Ok(wire),
            Err(error) => cause = format!(" ({error})"),
        }
    }
    Err(Error::Failed(format!(
        "your Chrome is not accepting a connection{cause}; start it, turn on chrome://inspect/#remote-debugging, \
         and allow the connection when it asks"
    )))
}

/// Takes only the path from the answer: the browser may not know the name that it is reached by, and must not send us
/// and the token elsewhere.
async fn discover(egress: &Egress, scope: &Arc<Scope>, url: &Url) -> Result<Url> {
    let mut asked = url.clone();
    asked.set_path(&format!("{}/json/version", url.path().trim_end_matches('/')));
    let request = http::Request::get(asked.as_str()).body(openclaw_net::full("")).map_err(Error::cannot(ATTACH))?;
    let response = egress.http(scope, request).await.map_err(Error::cannot(ATTACH))?;
    let status = response.status();
    let body = Limited::new(response.into_body(), 1 << 20).collect().await.map_err(Error::cannot(ATTACH))?;
    let version: Value = serde_json::from_slice(&body.to_bytes()).unwrap_or_default();
    let Some(Ok(named)) = version["webSocketDebuggerUrl"].as_str().map(Url::parse) else {
        return Err(Error::cannot(ATTACH)(format!("/json/version answered {status} with no address; check cdpUrl")));
    };
    let mut socket = url.clone();
    let _ = socket.set_scheme(&url.scheme().replace("http", "ws"));
    socket.set_path(named.path());
    socket.set_query(url.query().or(named.query()));
    Ok(socket)
}
