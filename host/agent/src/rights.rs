//! Who a turn runs as. Work that is handed on, to a subagent or to a later turn, never gains a right on the way.

use std::path::PathBuf;
use std::sync::Arc;

use openclaw_api::{Caller, Conversation, ExecChoices, Person};
use openclaw_store::Post;
use serde::{Deserialize, Serialize};

use crate::preferences::Preferences;
use crate::runs::Job;
use crate::subagents::Subagent;
use crate::{Agents, Dispatcher, TurnError};

/// All that policy decides by in a [`Caller`], in a form that outlasts a restart.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rights {
    pub agent: String,
    pub session_key: String,
    pub model: Option<String>,
    pub channel: Option<String>,
    pub group: Option<String>,
    pub account: Option<String>,
    pub sender: Option<Person>,
    pub conversation: Option<Conversation>,
    pub depth: u8,
    pub sandboxed: bool,
    pub owner: bool,
    pub workspace: PathBuf,
    pub exec: ExecChoices,
    pub parent: Option<Box<Rights>>,
}

impl From<&Caller> for Rights {
    fn from(caller: &Caller) -> Self {
        let it = caller.clone();
        Self {
            agent: it.agent,
            session_key: it.session_key,
            model: it.model.as_ref().map(ToString::to_string),
            channel: it.channel,
            group: it.group,
            account: it.account,
            sender: it.sender,
            conversation: it.conversation,
            depth: it.depth,
            sandboxed: it.sandboxed,
            owner: it.owner,
            workspace: it.workspace,
            exec: it.exec,
            parent: it.parent.as_deref().map(|parent| Box::new(parent.into())),
        }
    }
}

impl From<Rights> for Caller {
    fn from(it: Rights) -> Self {
        Self {
            agent: it.agent,
            session_key: it.session_key,
            model: it.model.and_then(|name| name.parse().ok()),
            channel: it.channel,
            group: it.group,
            account: it.account,
            sender: it.sender,
            conversation: it.conversation,
            depth: it.depth,
            sandboxed: it.sandboxed,
            owner: it.owner,
            workspace: it.workspace,
            exec: it.exec,
            parent: it.parent.map(|parent| Arc::new((*parent).into())),
            ..Self::default()
        }
    }
}

impl Rights {
    /// What a post is answered under, if not under the owner's. Terms that cannot be read give no rights.
    pub fn of_post(post: &Post) -> Option<Self> {
        (!post.terms.is_empty()).then(|| serde_json::from_str(&post.terms).unwrap_or_default())
    }
}

/// The caller, then whoever handed it its work, and so on.
pub fn lineage(caller: &Caller) -> impl Iterator<Item = &Caller> {
    std::iter::successors(Some(caller), |caller| caller.parent.as_deref())
}

/// What a turn or a command runs under.
pub struct Footing {
    pub caller: Caller,
    /// The message's own directives, over the session's, over the config.
    pub preferences: Preferences,
    pub subagent: Option<Subagent>,
}

impl Agents {
    pub(crate) async fn footing(&self, dispatcher: &Dispatcher, job: &Job) -> Result<Footing, TurnError> {
        let (turn, key) = (&job.turn, job.turn.session.as_str());
        let mut preferences =
            if turn.history.is_some() { Preferences::default() } else { self.preferences(&turn.session).await? };
        preferences.model = turn.model.as_ref().map(ToString::to_string).or(preferences.model);
        preferences.thinking = turn.thinking.or(preferences.thinking);
        job.inline.iter().for_each(|directive| directive.apply(&mut preferences));

        let subagent: Option<Subagent> =
            if turn.session.depth() > 0 { self.services.store.subagent(key).await? } else { None };
        preferences.thinking = preferences.thinking.or(subagent.as_ref().and_then(|subagent| subagent.thinking));
        let of_post = job.post.as_ref().and_then(Rights::of_post);
        let inherited = subagent.as_ref().map(|subagent| subagent.rights.clone()).or(of_post).map(Caller::from);

        let workspace = turn.workspace.clone().or(inherited.as_ref().map(|it| it.workspace.clone()));
        let workspace = workspace.filter(|folder| folder.is_absolute());
        let mut caller = Caller {
            run_id: Some(job.run.id.clone()),
            owner: turn.sender.owner,
            channel: turn.sender.channel.clone(),
            group: turn.sender.group.clone(),
            account: turn.sender.account.clone(),
            sender: turn.sender.person(),
            conversation: turn.sender.conversation.clone(),
            exec: preferences.exec.clone(),
            parent: turn.on_behalf_of.clone(),
            ..dispatcher.caller(&turn.session, workspace)?
        };
        if let Some(inherited) = inherited {
            inherit(&mut caller, inherited);
        }
        if let Some(parent) = &caller.parent {
            (caller.owner, caller.exec) = (caller.owner && parent.owner, caller.exec.within(&parent.exec));
        }
        caller.model = preferences.model.as_deref().and_then(|name| name.parse().ok()).or(caller.model);
        Ok(Footing { preferences: dispatcher.options().fill_in(turn.session.agent(), preferences), caller, subagent })
    }

    /// `caller` as the parent of some work: with the exec settings that are in force for it spelt out, since the work
    /// may go to an agent whose own are freer.
    pub(crate) fn as_parent(&self, caller: &Caller) -> Result<Arc<Caller>, String> {
        let exec = self.controls()?.exec_in_force(self.dispatcher().config(), caller);
        let confined = ExecChoices { host: Some(openclaw_api::ExecHost::Sandbox), ..ExecChoices::default() };
        Ok(Arc::new(Caller { exec: exec.unwrap_or(confined), ..caller.clone() }))
    }
}

fn inherit(caller: &mut Caller, from: Caller) {
    caller.owner &= from.owner;
    caller.sandboxed |= from.sandboxed;
    caller.model = from.model.or(caller.model.take());
    caller.parent = from.parent.or(caller.parent.take());
    if from.channel.is_some() {
        (caller.channel, caller.group) = (from.channel, from.group);
        (caller.account, caller.sender, caller.conversation) = (from.account, from.sender, from.conversation);
    }
    if caller.depth > 0 {
        caller.exec = from.exec;
    }
}
