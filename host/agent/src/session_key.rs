//! Session keys: `agent:<agent id>:<name>`.

use std::fmt;

use openclaw_config::Config;

const MAX_BYTES: usize = 512;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SessionKey {
    agent: String,
    text: String,
}

impl SessionKey {
    /// How the name begins of a session that is made for one HTTP request. Nothing ends such a session, so it is
    /// deleted while open, and its name must be unlike any that a client would give to a lasting one.
    pub const SINGLE_REQUEST: &str = "openai:chatcmpl_";

    /// `key` may be whole, or just the name, which defaults to `main`. The agent defaults to the default one.
    pub fn resolve(config: &Config, agent: Option<&str>, key: Option<&str>) -> Result<Self, String> {
        let key = key.map(str::trim).filter(|key| !key.is_empty()).unwrap_or("main");
        if key.len() > MAX_BYTES || key.contains(char::is_control) {
            return Err(format!("a session key must be at most {MAX_BYTES} bytes, with no control characters"));
        }
        let (named, name) = key.strip_prefix("agent:").and_then(|rest| rest.split_once(':')).unzip();
        if let Some((named, agent)) = named.zip(agent).filter(|(named, agent)| !named.eq_ignore_ascii_case(agent)) {
            return Err(format!("the session {key} belongs to the agent {named}, not to {agent}"));
        }
        let unknown = |id| format!("there is no agent {id}; the agents are {}", config.agent_ids().join(", "));
        let agent = named
            .or(agent)
            .map_or(Ok(config.default_agent()), |id| config.find_agent(id).ok_or_else(|| unknown(id)))?;
        Ok(Self { agent: agent.into(), text: ["agent:", agent, ":", name.unwrap_or(key)].concat() })
    }

    pub fn agent(&self) -> &str {
        &self.agent
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// How many subagents deep the session is.
    pub fn depth(&self) -> u8 {
        self.text.matches(":subagent:").count() as u8
    }
}

impl fmt::Display for SessionKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
