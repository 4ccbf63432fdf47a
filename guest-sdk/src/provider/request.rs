//! What the host asks a provider for.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Thinking;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    pub api: String,
    /// The only origin that this call can reach. The host adds the key.
    pub base_url: String,
    pub provider: String,
    pub model: String,
    pub system: String,
    /// Only the messages that this model wrote have thinking and signatures.
    pub messages: Vec<Message>,
    pub tools: Vec<ToolSpec>,
    pub max_tokens: Option<u32>,
    /// How many tokens the host believes that the model can hold.
    pub context_window: u32,
    /// Unset leaves it to the model.
    pub thinking: Option<Thinking>,
    /// Asks for the faster, dearer service, where there is one.
    pub fast: bool,
    /// The same for every request of one conversation.
    pub cache_key: String,
    /// The model's `compat` settings, for servers that depart from the API.
    pub compat: Value,
    /// The model's `params`, such as `temperature`.
    pub params: Value,
}

#[derive(Debug, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Box<RawValue>,
}

/// Flat rather than an enum, because serde reads a tagged enum twice, and histories are long.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    pub role: Role,
    pub content: Vec<Part>,
    /// For an assistant's message: who wrote it.
    pub provider: String,
    pub model: String,
    /// For a tool's result.
    pub tool_call_id: String,
    pub tool_name: String,
    pub is_error: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    #[default]
    User,
    Assistant,
    ToolResult,
}

/// A part of a message. Only the fields of its `kind` are filled.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Part {
    #[serde(rename = "type")]
    pub kind: PartKind,
    /// The text, or the thinking.
    #[serde(alias = "thinking")]
    pub text: String,
    pub signature: Option<String>,
    pub mime_type: String,
    /// An image, in base64.
    pub data: String,
    pub id: String,
    pub name: String,
    pub arguments: Option<Box<RawValue>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PartKind {
    Text,
    Thinking,
    Image,
    ToolCall,
    #[default]
    #[serde(other)]
    Unknown,
}

impl Request {
    /// `path` under the base URL. Its first segment may be a version that the base URL already ends with.
    pub fn url(&self, path: &str) -> String {
        let base = self.base_url.trim_end_matches('/');
        let repeated = path.split_once('/').and_then(|(first, _)| base.strip_suffix(first)?.strip_suffix('/'));
        format!("{}/{path}", repeated.unwrap_or(base))
    }
}

impl Message {
    pub fn parts(&self, kind: PartKind) -> impl Iterator<Item = &Part> {
        self.content.iter().filter(move |part| part.kind == kind)
    }

    pub fn has(&self, kind: PartKind) -> bool {
        self.parts(kind).next().is_some()
    }

    /// The text of the parts of one kind, a line apart.
    pub fn joined(&self, kind: PartKind) -> Cow<'_, str> {
        let mut texts = self.parts(kind).map(|part| part.text.as_str());
        let first = Cow::Borrowed(texts.next().unwrap_or_default());
        texts.fold(first, |joined, text| joined + "\n" + text)
    }
}

impl Part {
    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.mime_type, self.data)
    }

    /// A call's arguments. Servers parse old ones again, and refuse the whole request if they are not an object.
    pub fn arguments_object(&self) -> &RawValue {
        let object = self.arguments.as_deref().filter(|json| json.get().starts_with('{'));
        object.unwrap_or_else(|| serde_json::from_str("{}").expect("this is JSON"))
    }
}
