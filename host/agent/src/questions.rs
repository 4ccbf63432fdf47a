//! Questions to the operator that are answered in words. They travel as requests for approval do.

use openclaw_api::{ApprovalKind, ApprovalRequest, Call, NoAnswer};
use serde_json::{Map, json};

use crate::Dispatcher;

pub struct OperatorQuestion {
    pub text: String,
    pub detail: String,
    /// Answers to pick from. Any other is accepted too.
    pub options: Vec<String>,
    /// The answer must not be shown as it is typed.
    pub secret: bool,
}

impl Dispatcher {
    /// `None` if the operator declines. The answer goes to the caller alone, and is in no event or log.
    pub async fn ask_operator(&self, call: &Call, question: OperatorQuestion) -> Result<Option<String>, NoAnswer> {
        let OperatorQuestion { text, detail, options, secret } = question;
        let options: Vec<String> = options.into_iter().map(|option| self.clean(option)).collect();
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
