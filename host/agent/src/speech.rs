//! Where a conversation meets speech: recordings on the way in, and tags that must not be shown on the way out.

use openclaw_api::{Block, Content, Media, Message};

use crate::{Dispatcher, Turn, TurnError};

impl Dispatcher {
    /// Adds the words of each recording to the turn's message.
    pub async fn listen(self: &std::sync::Arc<Self>, turn: &mut Turn, recordings: Vec<Media>) -> Result<(), TurnError> {
        for recording in recordings {
            let speech = self.parts.slots.speech.as_ref();
            let speech = speech.ok_or_else(|| TurnError::BadRequest("this host cannot transcribe audio".into()))?;
            let call = self.context(self.caller(&turn.session, turn.workspace.clone())?);
            let words = speech.transcribe(&call, recording).await;
            let words = words.map_err(|problem| TurnError::BadRequest(self.clean(problem)))?;
            turn.message.push(Content::text(format!("[Voice message]\n{words}")));
            turn.is_voice = true;
        }
        Ok(())
    }

    /// A model's words as a person is to see them.
    pub fn as_shown(&self, text: &str) -> String {
        let Some(mut filter) = self.parts.slots.speech.as_ref().map(|speech| speech.filter()) else {
            return text.into();
        };
        let shown = filter.push(text).into_owned() + &filter.finish();
        if shown.len() == text.len() { shown } else { shown.trim().into() }
    }

    /// Does the same to each reply in a transcript, which keeps the tags for the model.
    pub fn show_replies(&self, messages: &mut [Message]) {
        for message in messages {
            let Message::Assistant(reply) = message else { continue };
            for block in &mut reply.content {
                if let Block::Text { text } = block {
                    *text = self.as_shown(text);
                }
            }
        }
    }
}
