//! Subagents: sessions that work on one task in the background, and announce the result to their parent.
//!
//! [`Agents::spawn`] checks a [`Task`] and stores a [`Subagent`] record. A supervisor then waits until that session has
//! no turn left to run and no subagents of its own, and ends the record in the same transaction that posts the
//! announcement. Posts are delivered exactly once, so announcements are.

mod pool;
mod record;
mod supervisor;

use std::num::NonZeroU32;
use std::sync::Arc;

use openclaw_api::text::{one_line, start_of};
use openclaw_api::{Caller, ExecChoices, ModelRef, now_ms};
use parking_lot::Mutex;
use serde::Deserialize;

use self::pool::Pool;
pub use self::record::Subagent;
use self::supervisor::Child;
use crate::commands::Reading;
use crate::options::ThinkingLevel;
use crate::queue::QueueMode;
use crate::rights::Rights;
use crate::{Agents, Dispatcher, Run, SessionKey, Turn};

const LABEL_CHARS: usize = 48;

#[derive(Default)]
pub struct Subagents {
    at_work: Mutex<Vec<Arc<Child>>>,
    pool: Pool,
    /// Held from counting a subagent's siblings until it is announced, so that the last announcement says it is.
    announcing: tokio::sync::Mutex<()>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Task {
    pub task: String,
    #[serde(alias = "taskName")]
    pub label: Option<String>,
    pub agent_id: Option<String>,
    pub model: Option<String>,
    pub thinking: Option<ThinkingLevel>,
    pub run_timeout_seconds: Option<u32>,
}

impl Agents {
    /// Returns once the subagent and its task are on disk.
    pub(crate) async fn spawn(self: &Arc<Self>, parent: &Caller, task: Task) -> Result<Subagent, String> {
        if task.task.trim().is_empty() {
            return Err("a subagent needs a task".into());
        }
        let dispatcher = self.dispatcher();
        let (options, agent) = (dispatcher.options(), dispatcher.agent_for(parent, task.agent_id.as_deref())?);
        // The key holds the whole line of descent, which is how its depth is known.
        let descent = parent.session_key.find(":subagent:").map_or("", |at| &parent.session_key[at..]);
        let key = format!("agent:{agent}{descent}:subagent:{}", uuid::Uuid::new_v4());
        let session = SessionKey::resolve(dispatcher.config(), None, Some(&key))?;

        let is_same = agent == parent.agent;
        let own = dispatcher.caller(&session, is_same.then(|| parent.workspace.clone()));
        let caller = Caller {
            model: Some(dispatcher.subagent_model(parent, agent, task.model.as_deref())?),
            channel: parent.channel.clone(),
            group: parent.group.clone(),
            account: parent.account.clone(),
            sender: parent.sender.clone(),
            conversation: parent.conversation.clone(),
            owner: parent.owner,
            sandboxed: parent.sandboxed,
            exec: if is_same { parent.exec.clone() } else { ExecChoices::default() },
            parent: Some(self.as_parent(parent)?),
            ..own.map_err(|error| error.to_string())?
        };
        // A model may shorten the operator's limit, and never lengthen it.
        let configured = options.subagents(&parent.agent, |it| it.run_timeout_seconds).unwrap_or(900);
        let limits = [Some(configured), task.run_timeout_seconds].into_iter().flatten().filter_map(NonZeroU32::new);
        let label = task.label.as_deref().filter(|label| !label.trim().is_empty()).unwrap_or(&task.task);
        let subagent = Subagent {
            session_key: key,
            run_id: String::new(),
            label: one_line(start_of(label.trim(), LABEL_CHARS)).into_owned(),
            task: task.task.clone(),
            thinking: task.thinking.or_else(|| options.subagents(&parent.agent, |it| it.thinking)).map(|it| it.0),
            timeout_seconds: limits.min(),
            rights: Rights::from(&caller),
            started_at: now_ms(),
            ending: None,
        };
        self.launch(parent, subagent, task.task).await
    }

    /// The caller's subagents that are not archived yet, oldest first.
    pub(crate) async fn children(&self, parent: &Caller) -> Result<Vec<Subagent>, String> {
        self.services.store.subagents(&parent.session_key).await.map_err(|error| error.to_string())
    }

    /// One of the caller's subagents: by its number in the list, its key, its label, or the start of its id.
    pub(crate) async fn child(&self, parent: &Caller, name: &str) -> Result<Subagent, String> {
        let all = self.children(parent).await?;
        let number = name.trim_start_matches('#').parse::<usize>().ok();
        if let Some(child) = number.and_then(|number| all.get(number.checked_sub(1)?)) {
            return Ok(child.clone());
        }
        let mut fitting = all.into_iter().filter(|child| child.answers_to(name));
        match (fitting.next(), fitting.next()) {
            (Some(child), None) => Ok(child),
            (Some(_), Some(_)) => Err(format!("{name} fits more than one subagent; use its id")),
            (None, _) => Err(format!("this session has no subagent {name}")),
        }
    }

    /// Gives a subagent another message. One that has ended is set to work again, and is announced again.
    pub(crate) async fn tell(
        self: &Arc<Self>,
        parent: &Caller,
        subagent: Subagent,
        text: String,
        mode: QueueMode,
    ) -> Result<(), String> {
        let session = subagent.session(self.dispatcher().config())?;
        let send = || self.accept(Turn::system(session.clone(), text.clone()), Reading::queued(mode), None);
        if let Some(run) = self.at_work(&session).and_then(|child| child.unless_ending(send)) {
            return run.map_err(|error| error.to_string())?.stored().await.map_err(|error| error.to_string());
        }
        self.until(|| self.at_work(&session).is_none()).await;
        // Whoever wakes it lends it no more than they have themselves.
        let rights = Rights { parent: Some(Box::new(Rights::from(&*self.as_parent(parent)?))), ..subagent.rights };
        self.launch(parent, Subagent { started_at: now_ms(), ending: None, rights, ..subagent }, text).await.map(drop)
    }

    /// Stops one subagent by any of its names, or `all`, each with its own subagents. Returns how many were at work.
    pub(crate) async fn kill(&self, parent: &Caller, name: &str) -> Result<usize, String> {
        let session = SessionKey::resolve(self.dispatcher().config(), None, Some(&parent.session_key))?;
        let only = if name == "all" { None } else { Some(self.child(parent, name).await?.session_key) };
        Ok(self.kill_children(&session, |child| only.as_ref().is_none_or(|key| key == child.key())).await)
    }

    fn mark_delegation(&self, parent: &Caller) {
        let run: Option<Arc<Run>> = parent.run_id.as_deref().and_then(|id| self.run(id));
        run.into_iter().for_each(|run| run.has_delegated.store(true, std::sync::atomic::Ordering::Relaxed));
    }
}

impl Dispatcher {
    /// The agents that `parent` may start subagents as, its own first.
    pub(crate) fn spawnable<'a>(&'a self, parent: &'a Caller) -> Vec<&'a str> {
        let allowed = self.options().subagents(&parent.agent, |it| it.allow_agents.as_deref()).unwrap_or_default();
        let is_allowed = |id: &&str| allowed.iter().any(|name| name == "*" || name.eq_ignore_ascii_case(id));
        let others = self.config().agent_ids().into_iter().filter(|id| *id != parent.agent).filter(is_allowed);
        [parent.agent.as_str()].into_iter().chain(others).collect()
    }

    fn agent_for<'a>(&'a self, parent: &'a Caller, wanted: Option<&str>) -> Result<&'a str, String> {
        let (all, wanted) = (self.spawnable(parent), wanted.map(str::trim).filter(|id| !id.is_empty()));
        let Some(wanted) = wanted else { return Ok(&parent.agent) };
        all.iter().copied().find(|id| id.eq_ignore_ascii_case(wanted)).ok_or_else(|| {
            let key = format!("agents.entries.{}.subagents.allowAgents", parent.agent);
            format!("a subagent can be {}, but not {wanted}; {key} lists the other agents", all.join(" or "))
        })
    }

    /// Fails sooner than use another model than the one that was asked for or configured.
    fn subagent_model(&self, parent: &Caller, agent: &str, asked: Option<&str>) -> Result<ModelRef, String> {
        let configured = || self.options().subagents(agent, |it| it.model.as_ref()?.primary());
        let inherited = parent.model.clone().filter(|_| agent == parent.agent);
        match asked.filter(|name| !name.trim().is_empty()).or_else(configured) {
            Some(name) => self.choose_model(name),
            None => inherited.map_or_else(|| self.check_model(agent), Ok),
        }
        .map_err(|error| error.to_string())
    }
}
