//! The Socket Mode connection. Slack sends an envelope again unless it is acknowledged, so that comes after storing it.

use std::time::Duration;

use openclaw_sdk::channel::{self, Failure, Result};
use openclaw_sdk::socket::{Frame, Received, WebSocket};
use openclaw_sdk::{Value, json, serde_json};

use crate::Slack;
use crate::api::string;
use crate::events::Events;

/// Slack pings far more often than this.
const SILENCE_MS: u64 = 60_000;
/// How long a connection that has been replaced must be quiet before it is closed.
const DRAIN: Duration = Duration::from_millis(200);

pub fn listen(slack: &Slack) -> Result<()> {
    let patience = Duration::from_millis(slack.socket_mode["serverPingTimeout"].as_u64().unwrap_or(SILENCE_MS));
    let (mut events, mut socket) = (Events::new(slack)?, connect(slack)?);
    loop {
        let envelope = receive(&socket, patience)?;
        match envelope["type"].as_str() {
            Some("hello") => channel::connected(&events.name),
            Some("disconnect") if envelope["reason"] == "link_disabled" => {
                return Err(Failure::Permanent("Socket Mode is off. Turn it on in the app's settings".into()));
            }
            // Slack renews every connection now and then. The new one opens first, so that there is always one.
            Some("disconnect") => {
                let old = std::mem::replace(&mut socket, connect(slack)?);
                while let Ok(Received::Frame(Frame::Text(text))) = old.receive(Some(DRAIN)) {
                    // What cannot be acknowledged here comes again.
                    let _ = accept(&old, &mut events, &serde_json::from_str(&text)?);
                }
            }
            _ => accept(&socket, &mut events, &envelope)?,
        }
    }
}

fn connect(slack: &Slack) -> Result<WebSocket> {
    Ok(WebSocket::connect(&string(&slack.call("apps.connections.open", json!({}))?["url"]), &[])?)
}

fn receive(socket: &WebSocket, patience: Duration) -> Result<Value> {
    let lost = |message: &str| Err(Failure::Transient(message.into(), None));
    loop {
        match socket.receive(Some(patience))? {
            Received::Frame(Frame::Text(text)) => return Ok(serde_json::from_str(&text)?),
            Received::TimedOut if socket.silence() >= patience => return lost("Slack stopped answering"),
            Received::Closed => return lost("the connection to Slack was lost"),
            _ => {}
        }
    }
}

fn accept(socket: &WebSocket, events: &mut Events, envelope: &Value) -> Result<()> {
    let Some(id) = envelope["envelope_id"].as_str() else { return Ok(()) };
    let payload = &envelope["payload"];
    let incoming = match envelope["type"].as_str() {
        Some("events_api") => events.message(&payload["event"], &payload["team_id"])?,
        Some("slash_commands") => events.command(payload),
        Some("interactive") => events.button(payload),
        _ => None,
    };
    incoming.as_ref().map(channel::deliver).transpose()?;
    Ok(socket.send(&Frame::Text(json!({"envelope_id": id}).to_string()))?)
}
