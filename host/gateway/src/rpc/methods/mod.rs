//! The methods, and the scope that each needs.

mod chat;
mod deliver;
mod system;
mod tools;

use openclaw_agent::SessionKey;
use openclaw_api::ApprovalKind::{Exec, Plugin};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::handshake::Peer;
use super::hub::Outbox;
use super::{Line, RpcError, Scope};
use crate::Gateway;

type Answer = Result<Value, RpcError>;

const METHODS: &[(&str, Scope)] = &[
    ("health", Scope::Read),
    ("status", Scope::Read),
    ("agent", Scope::Write),
    ("agent.wait", Scope::Write),
    ("chat.send", Scope::Write),
    ("chat.history", Scope::Read),
    ("chat.abort", Scope::Write),
    ("commands.list", Scope::Read),
    ("sessions.list", Scope::Read),
    ("sessions.reset", Scope::Admin),
    ("tools.catalog", Scope::Read),
    ("tools.effective", Scope::Read),
    ("tools.invoke", Scope::Write),
    ("exec.approval.list", Scope::Approvals),
    ("exec.approval.resolve", Scope::Approvals),
    ("plugin.approval.list", Scope::Approvals),
    ("plugin.approval.resolve", Scope::Approvals),
];

/// They need no scope, since a connection can answer only what was sent to it.
pub const OF_DEVICES: [&str; 2] = ["node.invoke.result", "node.invoke.progress"];

pub struct Request<'a> {
    pub gateway: &'a Gateway,
    pub peer: &'a Peer,
    pub outbox: &'a Outbox,
    pub id: Value,
}

pub fn names(gateway: &Gateway) -> Vec<String> {
    let dispatcher = gateway.agents.dispatcher();
    let manifests = dispatcher.extensions().iter().map(|plugin| plugin.manifest());
    let of_plugins =
        manifests.flat_map(|manifest| manifest.methods.iter().map(|name| format!("{}.{name}", manifest.id)));
    scopes(gateway).map(|(name, _)| name.to_owned()).chain(of_plugins).collect()
}

fn scopes(gateway: &Gateway) -> impl Iterator<Item = (&str, Scope)> {
    METHODS.iter().copied().chain(gateway.methods.iter().map(|method| (method.name, method.scope)))
}

pub async fn answer(request: Request<'_>, method: String, params: Value) {
    let params = if params.is_null() { json!({}) } else { params };
    if let Some(result) = dispatch(&request, &method, params).await.transpose() {
        request.outbox.respond(&request.id, result);
    }
}

/// `None` if the method has sent its response itself.
async fn dispatch(request: &Request<'_>, method: &str, params: Value) -> Result<Option<Value>, RpcError> {
    if let Some(devices) = request.gateway.devices.get().filter(|_| OF_DEVICES.contains(&method)) {
        return devices.hear(&Line(request.outbox.clone()), method, params).map(|()| Some(json!({"ok": true})));
    }
    scopes(request.gateway).find(|(name, _)| *name == method).map_or(Ok(()), |(_, scope)| request.require(scope))?;
    let answer = match method {
        "health" => request.health().await,
        "status" => request.status().await,
        "agent" => request.agent(parse(params)?).await,
        "agent.wait" => request.wait(parse(params)?).await,
        "chat.send" => return request.send(parse(params)?).await,
        "chat.history" => request.history(parse(params)?).await,
        "chat.abort" => request.abort(parse(params)?).await,
        "commands.list" => request.commands(parse(params)?),
        "sessions.list" => request.sessions(parse(params)?).await,
        "sessions.reset" => request.reset(parse(params)?).await,
        "tools.catalog" => request.catalog(parse(params)?),
        "tools.effective" => request.effective(parse(params)?),
        "tools.invoke" => request.invoke(parse(params)?).await,
        "exec.approval.list" => Ok(request.approvals(Exec)),
        "plugin.approval.list" => Ok(request.approvals(Plugin)),
        "exec.approval.resolve" | "plugin.approval.resolve" => request.resolve(parse(params)?),
        _ => match request.gateway.methods.iter().find(|added| added.name == method) {
            Some(added) => (added.handler)(params).await,
            None => request.of_plugin(method, &params).await,
        },
    };
    answer.map(Some)
}

fn parse<T: DeserializeOwned>(params: Value) -> Result<T, RpcError> {
    serde_json::from_value(params).map_err(|error| RpcError::invalid(format!("invalid params: {error}")))
}

impl Request<'_> {
    fn session(&self, agent: Option<&str>, key: Option<&str>) -> Result<SessionKey, RpcError> {
        SessionKey::resolve(self.gateway.agents.dispatcher().config(), agent, key).map_err(RpcError::invalid)
    }

    fn require(&self, scope: Scope) -> Result<(), RpcError> {
        if scope.is_within(&self.peer.scopes) {
            return Ok(());
        }
        let details = json!({"code": "MISSING_SCOPE", "missingScope": scope.name()});
        Err(RpcError { code: "FORBIDDEN".into(), message: format!("missing scope: {}", scope.name()), details })
    }

    async fn of_plugin(&self, method: &str, params: &Value) -> Answer {
        let (dispatcher, (id, name)) = (self.gateway.agents.dispatcher(), method.split_once('.').unwrap_or_default());
        let plugin =
            dispatcher.extension(id).filter(|plugin| plugin.manifest().methods.iter().any(|listed| listed == name));
        let plugin = plugin.ok_or_else(|| RpcError::invalid(format!("unknown method: {method}")))?;
        self.require(Scope::Write)?;
        let caller = dispatcher.caller(&self.session(None, None)?, None).map_err(RpcError::unavailable)?;
        let answer = plugin.call_method(&dispatcher.context(caller), name, params).await;
        let mut answer = answer.map_err(|error| RpcError::unavailable(dispatcher.clean(error.to_string())))?;
        dispatcher.redactor().json(&mut answer);
        Ok(answer)
    }
}
