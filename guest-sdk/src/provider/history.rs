//! Makes a conversation that several models had a hand in acceptable to the next one.

use std::collections::{BTreeMap, BTreeSet};

use super::{Message, Part, PartKind, Request, Role};

/// The least that any API allows.
const MAX_ID_BYTES: usize = 40;
const MAX_NAME_BYTES: usize = 64;
const REFUSED_IMAGE: &str = "[An image, left out since the model's server refused it or another one.]";

/// Neighbouring messages from one side, for the APIs in which the sides must alternate. Tools are on the user's side.
pub struct Turn<'a> {
    pub is_assistant: bool,
    pub messages: &'a [Message],
}

impl Request {
    pub fn turns(&self) -> impl Iterator<Item = Turn<'_>> {
        let is_assistant = |message: &Message| message.role == Role::Assistant;
        let runs = self.messages.chunk_by(move |a, b| is_assistant(a) == is_assistant(b));
        runs.map(move |messages| Turn { is_assistant: is_assistant(&messages[0]), messages })
    }

    /// What a message becomes depends only on those before it, so a longer conversation keeps its cached start.
    pub(super) fn make_history_portable(&mut self) {
        let (mut used, mut renamed) = (BTreeSet::new(), BTreeMap::new());
        for (at, message) in self.messages.iter_mut().enumerate() {
            message.content.retain(|part| part.kind != PartKind::Text || !part.text.trim().is_empty());
            if message.role != Role::Assistant {
                message.answer_to(&renamed);
                continue;
            }
            let is_own = message.provider == self.provider && message.model == self.model;
            if !is_own {
                message.forget_thinking();
            }
            renamed.clear();
            for (nth, call) in message.content.iter_mut().filter(|part| part.kind == PartKind::ToolCall).enumerate() {
                make_name_portable(&mut call.name);
                let is_new = used.insert(call.id.clone());
                if !(is_own || is_new && is_portable(&call.id, MAX_ID_BYTES)) {
                    let id = format!("call_moved_{at}_{nth}");
                    renamed.insert(std::mem::replace(&mut call.id, id.clone()), id);
                }
            }
        }
        self.messages.retain(|it| it.role != Role::Assistant || it.has(PartKind::Text) || it.has(PartKind::ToolCall));
        if self.messages.first().is_some_and(|first| first.role == Role::Assistant) {
            self.messages
                .insert(0, Message { content: vec![text("(The conversation begins.)")], ..Message::default() });
        }
    }

    /// Returns whether there were any.
    pub(super) fn forget_signatures(&mut self) -> bool {
        let had_any = self.messages.iter().flat_map(|message| &message.content).any(|part| part.signature.is_some());
        self.messages.iter_mut().for_each(Message::forget_thinking);
        had_any
    }

    /// Replaces the images that came before the latest ones, or else those. Returns whether there were any.
    pub(super) fn forget_images(&mut self) -> bool {
        let has_image = |message: &Message| message.has(PartKind::Image);
        let Some(last) = self.messages.iter().rposition(has_image) else { return false };
        let reply_before = self.messages[..last].iter().rposition(|message| message.role == Role::Assistant);
        let end = reply_before.filter(|&at| self.messages[..at].iter().any(has_image)).unwrap_or(last + 1);
        let parts = self.messages[..end].iter_mut().flat_map(|message| &mut message.content);
        parts.filter(|part| part.kind == PartKind::Image).for_each(|image| *image = text(REFUSED_IMAGE));
        true
    }
}

impl Message {
    /// Follows the changes to the call that this answers, if it answers one. It never stays empty.
    fn answer_to(&mut self, renamed: &BTreeMap<String, String>) {
        if self.role == Role::ToolResult {
            make_name_portable(&mut self.tool_name);
            renamed.get(&self.tool_call_id).inspect(|id| self.tool_call_id.clone_from(id));
        }
        if self.content.is_empty() {
            self.content.push(text("(empty)"));
        }
    }

    fn forget_thinking(&mut self) {
        self.content.retain(|part| part.kind != PartKind::Thinking);
        self.content.iter_mut().for_each(|part| part.signature = None);
    }
}

fn text(text: &str) -> Part {
    Part { kind: PartKind::Text, text: text.into(), ..Part::default() }
}

fn is_portable(name: &str, max_bytes: usize) -> bool {
    (1..=max_bytes).contains(&name.len()) && name.chars().all(is_portable_char)
}

fn is_portable_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// A model can call a tool that does not exist, by any name at all.
fn make_name_portable(name: &mut String) {
    if !is_portable(name, MAX_NAME_BYTES) {
        *name = ['_'].into_iter().chain(name.chars().filter(|&c| is_portable_char(c))).take(MAX_NAME_BYTES).collect();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn portable(ids: &[String]) -> Vec<Message> {
        let step = |id: &String| {
            let call = Part { kind: PartKind::ToolCall, id: id.clone(), name: id.clone(), ..Part::default() };
            let result = Message { role: Role::ToolResult, tool_call_id: id.clone(), ..Message::default() };
            [Message { role: Role::Assistant, content: vec![call], ..Message::default() }, result]
        };
        let messages = ids.iter().flat_map(step).collect();
        let mut request = Request { model: "next".into(), messages, ..Request::default() };
        request.make_history_portable();
        request.messages
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn moved_calls_are_valid_distinct_answered_and_stable(ids in prop::collection::vec("[a:好]{0,2}|a{41}", 1..8)) {
            let (messages, mut seen) = (portable(&ids), BTreeSet::new());
            for step in messages[1..].chunks(2) {
                let call = &step[0].content[0];
                prop_assert!(is_portable(&call.id, MAX_ID_BYTES) && is_portable(&call.name, MAX_NAME_BYTES));
                prop_assert!(seen.insert(&call.id) && call.id == step[1].tool_call_id);
            }
            let earlier = portable(&ids[..ids.len() - 1]);
            prop_assert_eq!(format!("{earlier:?}"), format!("{:?}", &messages[..earlier.len()]));
        }
    }
}
