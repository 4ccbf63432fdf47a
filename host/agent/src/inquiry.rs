//! Questions that tools and plugins put to a model, and `plugins.entries.<id>.llm`, which says what a plugin may pick.

use openclaw_api::{Call, Content, Inquiry, Message, ModelRef, Reply};
use openclaw_config::{Key, Schema};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::completion::Question;
use crate::{Dispatcher, TurnError};

pub fn describe(schema: &mut Schema) {
    schema.add::<ModelRights>(&["plugins.entries.*.llm"]);
    schema.reserve(&["plugins.entries.*.llm.allowAuthProfileOverride", "plugins.entries.*.llm.allowAgentIdOverride"]);
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct ModelRights {
    /// Lets the plugin ask a model other than the caller's.
    allow_model_override: bool,
    /// The only models that it may pick in place of the caller's, as `provider/model` or `*`.
    allowed_models: Option<Vec<String>>,
    /// The only models that it may ask at all, the caller's included.
    allowed_completion_models: Option<Vec<String>>,
}

impl Dispatcher {
    pub(crate) async fn answer_inquiry(&self, call: &Call, inquiry: Inquiry) -> Result<Reply, TurnError> {
        let own = || call.caller.model.clone().map_or_else(|| self.model_of(&call.caller.agent), Ok);
        // A client lends its model only where the operator has set none, and so has no rule about which is asked.
        if let Some(client) = call.caller.attendant.as_ref().filter(|client| client.has_model && own().is_err()) {
            return client.inquire(inquiry).await.map_err(TurnError::Blocked);
        }
        let name = inquiry.model.as_deref().map_or_else(own, |name| self.parse_model(name))?;
        if let Some(plugin) = &inquiry.plugin {
            self.permit_model(plugin, &name, own().is_ok_and(|own| own == name))?;
        }
        let mut model = self.model(name)?;
        model.max_tokens = inquiry.max_tokens.or(model.max_tokens);
        model.thinking = inquiry.thinking.or(model.thinking);
        // A server that refuses the images is better than an answer that was given without them.
        model.sees_images |= inquiry.content.iter().any(|part| matches!(part, Content::Image { .. }));
        if let Some(temperature) = inquiry.temperature {
            model.params["temperature"] = temperature.into();
        }
        let (messages, mut reply) = ([Message::user(inquiry.content)], Reply::default());
        let question = Question { system: &inquiry.system, messages: &messages, tools: &[] };
        self.ask_model(call, &model, question, &mut reply, |_| ()).await?;
        Ok(reply)
    }

    fn permit_model(&self, plugin: &str, model: &ModelRef, is_callers: bool) -> Result<(), TurnError> {
        let entries = self.config().root()["plugins"]["entries"].as_object();
        let written = entries.and_then(|entries| entries.keys().find(|id| id.trim().eq_ignore_ascii_case(plugin)));
        let key = Key::from("plugins.entries").join(written.map_or(plugin, |id| id)).join("llm");
        let (rights, model): (ModelRights, _) = (self.config().section(&key)?, model.to_string());
        let leaves_out = |list: &Option<Vec<String>>| {
            list.as_ref().is_some_and(|list| !list.iter().any(|it| it == "*" || it.eq_ignore_ascii_case(&model)))
        };
        let next_step = match is_callers {
            _ if leaves_out(&rights.allowed_completion_models) => format!("add it to {key}.allowedCompletionModels"),
            false if !rights.allow_model_override => format!("run: openclaw config set {key}.allowModelOverride true"),
            false if leaves_out(&rights.allowed_models) => format!("add it to {key}.allowedModels"),
            _ => return Ok(()),
        };
        Err(TurnError::Blocked(format!("{plugin} may not ask {model}. To allow it, {next_step}")))
    }
}
