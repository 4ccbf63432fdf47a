//! How the gateway itself is doing.

use openclaw_api::now_ms;
use serde_json::{Value, json};

use super::{Answer, Request};
use crate::VERSION;
use crate::rpc::RpcError;

impl Request<'_> {
    pub async fn health(&self) -> Answer {
        let (started, dispatcher) = (std::time::Instant::now(), self.gateway.agents.dispatcher());
        let config = dispatcher.config();
        let (sessions, mut agents) = (self.recent_sessions("").await?, Vec::new());
        let (chats, beats) = (self.ask("channels.status").await?, self.ask("heartbeat.status").await?);
        let heartbeat = |id: &str| beats["agents"].as_array()?.iter().find(|beat| beat["agentId"] == id);
        let every_ms = heartbeat(config.default_agent()).and_then(|beat| beat["everyMs"].as_u64());
        for id in config.agent_ids() {
            let own = self.recent_sessions(&format!("agent:{}:", self.session(Some(id), None)?.agent())).await?;
            let is_default = id == config.default_agent();
            agents.push(json!({"agentId": id, "isDefault": is_default, "heartbeat": heartbeat(id), "sessions": own}));
        }
        let loaded = dispatcher.extensions().iter().map(|plugin| plugin.manifest().id.as_str());
        Ok(json!({
            "ok": true,
            "ts": now_ms(),
            "plugins": {"loaded": Value::from_iter(loaded), "errors": self.unhealthy_plugins()},
            "channels": chats["channels"],
            "channelOrder": chats["channelOrder"],
            "channelLabels": chats["channelLabels"],
            "heartbeatSeconds": every_ms.unwrap_or(0) / 1000,
            "defaultAgentId": config.default_agent(),
            "agents": agents,
            "sessions": sessions,
            "durationMs": started.elapsed().as_millis() as u64,
        }))
    }

    pub async fn status(&self) -> Answer {
        let dispatcher = self.gateway.agents.dispatcher();
        let model = dispatcher.check_model(dispatcher.config().default_agent());
        Ok(json!({
            "runtimeVersion": VERSION,
            "pid": std::process::id(),
            "uptimeMs": self.gateway.started.elapsed().as_millis() as u64,
            "model": model.as_ref().ok().map(ToString::to_string),
            "modelProblem": model.err().map(|error| error.to_string()),
            "plugins": Value::from_iter(dispatcher.extensions().iter().map(|plugin| plugin.status())),
            "heartbeat": self.ask("heartbeat.status").await?,
            "degradedPlugins": self.unhealthy_plugins(),
            "sessions": self.recent_sessions("").await?,
        }))
    }

    /// What a method of another crate's answers, or null if this gateway lacks it.
    async fn ask(&self, method: &str) -> Answer {
        match self.gateway.methods.iter().find(|added| added.name == method) {
            Some(added) => (added.handler)(Value::Null).await,
            None => Ok(Value::Null),
        }
    }

    async fn recent_sessions(&self, prefix: &str) -> Answer {
        let dispatcher = self.gateway.agents.dispatcher();
        let (recent, count) = dispatcher.services().store.list(prefix, 5, 0).await.map_err(RpcError::unavailable)?;
        let aged = recent.iter().map(|session| {
            let mut row = json!(session);
            row["age"] = now_ms().saturating_sub(session.updated_at as u64).into();
            row
        });
        let folder = dispatcher.config().paths().host();
        Ok(json!({"path": folder.to_string_lossy(), "count": count, "recent": Value::from_iter(aged)}))
    }

    fn unhealthy_plugins(&self) -> Value {
        let dispatcher = self.gateway.agents.dispatcher();
        let statuses = dispatcher.extensions().iter().map(|plugin| plugin.status());
        statuses
            .filter_map(|status| Some(json!({"id": status["id"], "error": status["unhealthy"].as_str()?})))
            .collect()
    }
}
