//! Tools, and approvals for them.

use openclaw_api::{Approval, ApprovalKind};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Request};
use crate::http::{Invocation, classify};
use crate::rpc::RpcError;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Whose {
    session_key: Option<String>,
    agent_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resolve {
    id: String,
    decision: Approval,
    /// The answer, if the request is a question.
    text: Option<String>,
}

impl Request<'_> {
    /// Every tool that policy knows, whether or not it is allowed or can run.
    pub fn catalog(&self, whose: Whose) -> Answer {
        let session = self.session(whose.agent_id.as_deref(), whose.session_key.as_deref())?;
        let dispatcher = self.gateway.agents.dispatcher();
        let tools = dispatcher.policy().known().map(|tool| {
            let description = dispatcher
                .tool(&tool.name)
                .filter(|_| !tool.builtin)
                .map_or(tool.description, |it| &it.spec().description);
            let mut entry = entry(&tool.name, description, tool.plugin.as_deref().filter(|_| !tool.builtin));
            entry["defaultProfiles"] = json!(tool.profiles);
            entry["optional"] = tool.optional.into();
            let plugin = tool.plugin.as_ref().filter(|_| !tool.builtin).map(|plugin| format!("plugin:{plugin}"));
            (plugin.unwrap_or_else(|| tool.groups.first().copied().unwrap_or("other").into()), entry)
        });
        let profiles = ["minimal", "coding", "messaging", "full"].map(|id| json!({"id": id, "label": id}));
        Ok(json!({"agentId": session.agent(), "profiles": profiles, "groups": grouped(tools)}))
    }

    /// The tools that a model in this session would be sent.
    pub fn effective(&self, whose: Whose) -> Answer {
        let session = self.session(whose.agent_id.as_deref(), whose.session_key.as_deref())?;
        let dispatcher = self.gateway.agents.dispatcher();
        let caller = dispatcher.caller(&session, None).map_err(RpcError::unavailable)?;
        let tools = dispatcher.offered(&caller).into_iter().map(|tool| {
            let group = if tool.plugin().is_some() { "plugin" } else { "core" };
            (group.into(), entry(&tool.spec().name, &tool.spec().description, tool.plugin()))
        });
        Ok(
            json!({"agentId": session.agent(), "profile": dispatcher.policy().profile(&caller), "groups": grouped(tools)}),
        )
    }

    /// A tool's failure is still a successful request.
    pub async fn invoke(&self, invocation: Invocation) -> Answer {
        let name = invocation.name.clone();
        Ok(match invocation.run(self.gateway).await {
            Ok(output) => {
                let source = if self.gateway.agents.dispatcher().tool(&name).is_some_and(|tool| tool.plugin().is_some())
                {
                    "plugin"
                } else {
                    "core"
                };
                json!({"ok": true, "toolName": name, "output": output, "source": source})
            }
            Err(error) => {
                json!({"ok": false, "toolName": name, "error": {"code": classify(&error).1, "message": error.to_string()}})
            }
        })
    }

    pub fn approvals(&self, kind: ApprovalKind) -> Value {
        let pending = self.gateway.agents.dispatcher().services().approvals.pending();
        pending.iter().filter(|pending| pending.approval_kind == kind).map(|pending| json!(pending)).collect()
    }

    pub fn resolve(&self, Resolve { id, decision, text }: Resolve) -> Answer {
        let resolved =
            self.gateway.agents.dispatcher().services().approvals.respond(&id, decision, text, &self.peer.name);
        resolved.map(|()| json!({"ok": true})).map_err(RpcError::invalid)
    }
}

fn entry(name: &str, description: &str, plugin: Option<&str>) -> Value {
    let source = if plugin.is_some() { "plugin" } else { "core" };
    json!({"id": name, "label": name, "description": description, "source": source, "pluginId": plugin})
}

fn grouped(tools: impl Iterator<Item = (String, Value)>) -> Value {
    let mut groups = std::collections::BTreeMap::<String, Vec<Value>>::new();
    tools.for_each(|(group, tool)| groups.entry(group).or_default().push(tool));
    groups
        .into_iter()
        .map(|(id, tools)| json!({"id": id, "label": id, "source": tools[0]["source"], "tools": tools}))
        .collect()
}
