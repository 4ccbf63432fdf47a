//! The older SSE transport: one long GET carries all that the server says, and first names the address to post to.

use futures_util::StreamExt;
use http::{HeaderMap, Method};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;

use super::http::{Events, Http, events};
use crate::client::error::Problem;

pub struct Sse {
    http: Http,
    events: Events,
}

pub async fn open(mut http: Http) -> Result<Sse, Problem> {
    let mut events = events(http.send(Method::GET, HeaderMap::new(), None).await?.into_body());
    while let Some(event) = events.next().await.transpose().map_err(Problem::other)? {
        if event.event.as_deref() == Some("endpoint") {
            // The grant is for one origin, so the egress refuses an address at any other.
            http.url = http.url.join(&event.data.unwrap_or_default()).map_err(Problem::other)?;
            return Ok(Sse { http, events });
        }
    }
    Err(Problem::Closed)
}

impl Transport<RoleClient> for Sse {
    type Error = Problem;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), Problem>> + Send + 'static {
        let http = self.http.clone();
        async move { http.send(Method::POST, HeaderMap::new(), Some(&message)).await.map(drop) }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let event = self.events.next().await?.ok()?;
            if let Ok(message) = serde_json::from_str(&event.data.unwrap_or_default()) {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> Result<(), Problem> {
        Ok(())
    }
}
