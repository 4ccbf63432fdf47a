//! Chat channels: what a manifest says of one, its accounts, and what passes to and from its plugin.
//! The JSON forms are those of `wit/channel.wit`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{BoundSecret, Call, Capability, Endpoint, PluginSetup, SecretRequest};

/// One chat service, as a manifest lists it. Config keys in it are relative to an account.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ChannelSpec {
    /// Its settings are at `channels.<id>`.
    pub id: String,
    pub label: Option<String>,
    /// The settings that the plugin reads itself, beside its secrets.
    pub config_schema: Option<Value>,
    /// Only the default account takes one from the environment.
    pub secrets: Vec<SecretRequest>,
    /// For a secret's key, the key that can name a file to read it from.
    pub secret_files: BTreeMap<String, String>,
    /// Whether it can edit a message, so that a reply can appear as it is written.
    pub edits: bool,
    /// What the service calls a thread, if session keys and the config should not say `thread`.
    pub thread_name: Option<String>,
}

impl ChannelSpec {
    pub fn capability(&self) -> Capability {
        Capability::Channel(self.id.clone())
    }

    pub fn requests(&self) -> impl Iterator<Item = Capability> {
        self.secrets.iter().cloned().map(Box::new).map(Capability::Secret).chain([self.capability()])
    }
}

/// One login at one service. It takes the place of the plugin's own config, secrets and storage.
#[derive(Debug, Clone, PartialEq)]
pub struct ChannelAccount {
    pub spec: ChannelSpec,
    pub id: String,
    /// Its own settings over the channel's, without the secrets that the plugin may not hold.
    pub config: Value,
    pub secrets: Vec<(Capability, BoundSecret)>,
    /// The servers that its settings name, which it reaches wherever they are.
    pub servers: Vec<Endpoint>,
    pub storage: PathBuf,
    /// Why it cannot run, with the next step.
    pub problem: Option<String>,
}

impl ChannelAccount {
    pub const DEFAULT: &str = "default";
}

/// One account, served by its plugin.
#[async_trait]
pub trait Channel: Send + Sync {
    fn account(&self) -> &ChannelAccount;

    /// The plugin as this account has it. A listener is restarted when a reload changes this.
    fn setup(&self) -> &PluginSetup;

    /// Runs with no deadline, until it fails or the future is dropped.
    async fn listen(&self, call: &Call, inbox: Arc<dyn Inbox>) -> Result<(), ChannelError>;

    /// `data` is the file of [`ChannelAction::SendFile`], and otherwise empty.
    async fn act(&self, call: &Call, action: &ChannelAction, data: Vec<u8>) -> Result<Value, ChannelError>;

    async fn download(&self, call: &Call, reference: &str, max_bytes: u32) -> Result<Vec<u8>, ChannelError>;
}

/// Where a listener hands in what it receives.
#[async_trait]
pub trait Inbox: Send + Sync {
    fn connected(&self, name: &str);

    /// Returns once the message is stored, or is known to need no turn.
    async fn deliver(&self, message: Incoming) -> Result<(), String>;
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ChannelError {
    /// Worth trying again: after this long, if the service said when.
    #[error("{0}")]
    Transient(String, Option<Duration>),
    #[error("{0}")]
    Permanent(String),
    #[error("this channel cannot do that")]
    Unsupported,
}

/// A place where messages can be sent, by the service's own ids.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversation {
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thread: Option<String>,
    /// The server or the workspace that it is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub community: Option<String>,
    /// In a direct chat, the one person whose eyes it is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peer: Option<String>,
}

/// Somebody on a chat service.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Person {
    pub id: String,
    /// Whatever they call themselves.
    pub name: Option<String>,
    /// A handle that is theirs alone.
    pub username: Option<String>,
    pub roles: Vec<String>,
    pub bot: bool,
}

impl Person {
    /// Whether an entry of an allowlist means this person: `*`, their id, or `@username`, each perhaps after
    /// `<channel>:` or `user:`. A name never counts, since anybody can take any.
    pub fn is(&self, channel: &str, entry: &str) -> bool {
        let entry = [channel, "user", "id"].into_iter().fold(entry.trim(), |entry, prefix| {
            entry
                .split_once(':')
                .filter(|(start, _)| start.eq_ignore_ascii_case(prefix))
                .map_or(entry, |(_, rest)| rest)
        });
        let mut handles = entry.strip_prefix('@').into_iter().zip(&self.username);
        entry == "*" || entry == self.id || handles.any(|(written, own)| written.eq_ignore_ascii_case(own))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChatKind {
    Direct,
    #[default]
    Group,
    Channel,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Incoming {
    /// Unique within the conversation.
    pub id: String,
    pub conversation: Conversation,
    pub kind: ChatKind,
    pub sender: Person,
    pub text: String,
    /// Whether it names the account, or replies to it.
    pub mentioned: bool,
    /// Whether it was picked from the menu of commands, or is the text of a button.
    pub command: bool,
    pub title: Option<String>,
    /// Other names that the config may know the group by.
    pub aliases: Vec<String>,
    pub attachments: Vec<Attachment>,
    pub quote: Option<Quote>,
    /// The plugin's own, which goes back to it with each answer.
    pub context: Value,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attachment {
    pub reference: String,
    pub mime_type: String,
    pub name: Option<String>,
    pub size: Option<u64>,
    pub voice: bool,
}

/// The message that another replies to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Quote {
    pub id: String,
    pub sender: Option<String>,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "camelCase")]
pub enum ChannelAction {
    /// Answers with the parts, of any shape, that each fit one message.
    Format {
        markdown: String,
    },
    /// Answers with the message's id, as `SendFile` does.
    Send {
        envelope: Envelope,
        part: Value,
    },
    SendFile {
        envelope: Envelope,
        file: OutgoingFile,
    },
    /// Answers with a [`Conversation`].
    Resolve {
        target: String,
    },
    Edit {
        conversation: Conversation,
        id: String,
        part: Value,
    },
    Delete {
        conversation: Conversation,
        id: String,
    },
    React {
        conversation: Conversation,
        id: String,
        emoji: String,
    },
    Typing {
        conversation: Conversation,
        on: bool,
    },
    Commands {
        commands: Vec<crate::CommandSpec>,
    },
}

/// Where one message goes, and how.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Envelope {
    /// The same on each retry.
    pub key: String,
    pub conversation: Conversation,
    pub reply_to: Option<String>,
    pub context: Value,
    pub buttons: Vec<Button>,
}

/// Pressing it sends `text` as a command.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Button {
    pub label: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OutgoingFile {
    pub mime_type: String,
    pub name: String,
    pub voice: bool,
}
