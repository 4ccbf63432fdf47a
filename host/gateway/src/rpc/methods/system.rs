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
        for id in config.agent_ids() {
            let own = self.recent_sessions(&format!("agent:{}:", self.session(Some(id), None)?.agent())).await?;
            agents.push(json!({"agentId": id, "isDefault": id == config.default_agent(), "sessions": own}));
        }
        let chats = match self.gateway.methods.iter().find(|added| added.name == "channels.status") {
            Some(status) => (status.handler)(Value::Null).await?,
            None => Value::Null,
        };
        let loaded = dispatcher.extensions().iter().map(|plugin| plugin.manifest().id.as_str());
        Ok(json!({
            "ok": true,
            "ts": now_ms(),
            "plugins": {"loaded": Value::from_iter(loaded), "errors": self.unhealthy_plugins()},
            "channels": chats["channels"],
            "channelOrder": chats["channelOrder"],
            "channelLabels": chats["channelLabels"],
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
            "degradedPlugins": self.unhealthy_plugins(),
            "sessions": self.recent_sessions("").await?,
        }))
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
