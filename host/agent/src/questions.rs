//! Questions that are answered in words: by the operator, or by whoever set the work in a chat. They travel as requests
//! for approval do.

use std::collections::HashSet;

use openclaw_api::{ApprovalKind, ApprovalRequest, Call, Caller, Content, NoAnswer};
use serde_json::{Map, json};

use crate::{Dispatcher, Origin, Route, Turn};

pub struct OperatorQuestion {
    pub text: String,
    pub detail: String,
    /// Answers to pick from. Any other is accepted too.
    pub options: Vec<String>,
    /// The answer must not be shown as it is typed.
    pub secret: bool,
}

/// The person in a chat whom a question is put to.
#[derive(Debug, Clone)]
pub(crate) struct Respondent {
    pub route: Route,
    id: String,
    pub is_owner: bool,
}

impl Respondent {
    pub fn of(caller: &Caller) -> Option<Self> {
        let (route, origin) = Route::of(caller)?;
        Some(Self { route, id: origin.sender.as_ref()?.id.clone(), is_owner: origin.owner })
    }

    /// Their words in that chat, or the label of the `question`'s button. Other commands and images are no answer.
    pub fn answer_in(&self, Turn { sender, message, origin, .. }: &Turn, question: &str) -> Option<String> {
        let (Route { channel, account, conversation }, here) = (&self.route, sender.conversation.as_ref()?);
        let is_theirs = [&sender.channel, &sender.account, &sender.id].map(Option::as_ref)
            == [channel, account, &self.id].map(Some)
            && (here.id == conversation.id || (here.peer.is_some() && here.peer == conversation.peer))
            && (conversation.thread.is_none() || here.thread == conversation.thread);
        let is_words = *origin != Origin::System && message.iter().all(|part| matches!(part, Content::Text { .. }));
        let text = (is_theirs && is_words).then(|| Content::join(message))?;
        // A path is no command.
        let is_command = text.split(' ').next()?.rfind('/') == Some(0);
        let answer = match text.strip_prefix("/approve ").and_then(|rest| rest.split_once(' ')) {
            Some((id, label)) if question.starts_with(id) && !(self.is_owner && label == "deny") => label,
            _ if is_command => return None,
            _ => &text,
        };
        Some(answer.to_owned()).filter(|answer| !answer.is_empty())
    }
}

impl Dispatcher {
    /// `None` if they decline. The answer goes to the caller alone, and is in no event or log.
    pub async fn ask_operator(&self, call: &Call, question: OperatorQuestion) -> Result<Option<String>, NoAnswer> {
        let OperatorQuestion { text, detail, options, secret } = question;
        // A chat service refuses a whole message for one button that is blank, or the same as another.
        let mut options: Vec<String> = options.into_iter().map(|option| self.clean(option).trim().into()).collect();
        let mut seen = HashSet::from([String::new()]);
        options.retain(|option| seen.insert(option.clone()));
        let request = ApprovalRequest {
            kind: ApprovalKind::Plugin,
            title: self.clean(text),
            description: self.clean(detail),
            can_remember: false,
            fields: Map::from_iter([("question".into(), json!({"options": options, "secret": secret}))]),
        };
        let (_, answer) = call.deadline.paused(self.services().ask(call, request)).await?;
        Ok(answer)
    }
}
