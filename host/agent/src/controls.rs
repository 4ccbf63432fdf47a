//! What commands and subagents need of the parts of the host that this crate cannot see.

use std::sync::Arc;

use async_trait::async_trait;
use openclaw_api::{Caller, ExecChoices};
use openclaw_config::Config;

use crate::{Agents, SessionKey};

/// Each error is for the person who gave the command.
#[async_trait]
pub trait Controls: Send + Sync {
    /// Ends the commands and terminals that a session has left running.
    async fn stop_processes(&self, session_key: &str);

    /// What the caller's exec choices come to under `config`, or why they are not permitted.
    fn exec_in_force(&self, config: &Arc<Config>, caller: &Caller) -> Result<ExecChoices, String>;

    /// Runs `/config`, `/plugins` or `/debug`, once the sender has been found to be allowed.
    async fn administer(&self, command: &'static str, args: String) -> Result<String, String>;
}

impl Agents {
    /// Sets, once, how the rest of the host is reached.
    pub fn control_with(&self, controls: impl Controls + 'static) {
        self.controls.get_or_init(|| Box::new(controls));
    }

    pub(crate) fn controls(&self) -> Result<&dyn Controls, String> {
        self.controls.get().map(|controls| &**controls).ok_or_else(|| "this needs a gateway".into())
    }

    pub(crate) async fn stop_processes(&self, session: &SessionKey) {
        if let Ok(controls) = self.controls() {
            controls.stop_processes(session.as_str()).await;
        }
    }
}
