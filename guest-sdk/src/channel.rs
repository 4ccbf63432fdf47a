//! Chat channels: implement [`Channel`] for the account's settings, and export it with [`channel!`](crate::channel!).
//! See `wit/channel.wit`.

use std::io::Read;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use crate::bindings::openclaw::plugin::inbox::Failure as HostFailure;
use crate::http::Response;
use crate::{Error, host};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Exports a [`Channel`], which serves the manifest's `channels`.
#[macro_export]
macro_rules! channel {
    ($channel:ty) => {
        $crate::export!(channel,
            impl channel_listener {
                fn listen() -> ::core::result::Result<(), $crate::channel::HostFailure> {
                    Ok($crate::channel::Channel::listen(&$crate::channel::open::<$channel>()?)?)
                }
            }
            impl channel_sender {
                fn act(request: String, data: Vec<u8>) -> ::core::result::Result<String, $crate::channel::HostFailure> {
                    Ok($crate::channel::act::<$channel>(&request, data)?.to_string())
                }

                fn download(reference: String, max: u32) -> ::core::result::Result<Vec<u8>, $crate::channel::HostFailure> {
                    Ok($crate::channel::download::<$channel>(&reference, max)?)
                }
            }
        );
    };
}

/// One account on one service. For each call it is read afresh from the account's settings.
pub trait Channel: DeserializeOwned {
    /// As much text as fits one message, in the service's own format.
    type Part: Serialize + DeserializeOwned;

    /// Calls [`connected`], and then [`deliver`] for each message, for as long as it can.
    fn listen(&self) -> Result<()>;

    fn format(&self, markdown: &str) -> Vec<Self::Part>;

    /// Sends exactly one message, and returns its id. The host waits out rate limits, and retries.
    fn send(&self, envelope: &Envelope, part: Self::Part) -> Result<String>;

    /// The conversation that a person means by `target`, such as `user:42`.
    fn resolve(&self, target: &str) -> Result<Conversation> {
        Ok(Conversation::new(target))
    }

    fn send_file(&self, _envelope: &Envelope, _file: File) -> Result<String> {
        Err(Failure::Unsupported)
    }

    /// The response whose body is the file of an [`Attachment`].
    fn download(&self, _reference: &str) -> Result<Response> {
        Err(Failure::Unsupported)
    }

    /// With this, and `"edits": true` in the manifest, replies appear as they are written.
    fn edit(&self, _conversation: &Conversation, _id: &str, _part: Self::Part) -> Result<()> {
        Err(Failure::Unsupported)
    }

    fn delete(&self, _conversation: &Conversation, _id: &str) -> Result<()> {
        Err(Failure::Unsupported)
    }

    fn react(&self, _conversation: &Conversation, _id: &str, _emoji: &str) -> Result<()> {
        Err(Failure::Unsupported)
    }

    /// Called every 4 seconds while the agent works, and once with `false` at the end.
    fn typing(&self, _conversation: &Conversation, _on: bool) -> Result<()> {
        Err(Failure::Unsupported)
    }

    /// Replaces the menu of commands. The most wanted come first.
    fn set_commands(&self, _commands: &[Command]) -> Result<()> {
        Err(Failure::Unsupported)
    }
}

/// Says that the listener is up, and under which name people find it.
pub fn connected(name: &str) {
    host::inbox::connected(name);
}

/// Returns once the message is stored. One that is delivered twice gets one turn.
pub fn deliver(message: &Incoming) -> Result<()> {
    Ok(host::inbox::deliver(&serde_json::to_string(message)?).map_err(Error::from_host)?)
}

/// `?` makes an [`Error::Failed`] or any standard error transient, and any other [`Error`] permanent.
#[derive(Debug, Clone, PartialEq)]
pub enum Failure {
    /// Worth trying again: after this long, if the service said when.
    Transient(String, Option<Duration>),
    Permanent(String),
    Unsupported,
}

impl Failure {
    /// What an HTTP status means at most services.
    pub fn of_status(status: u16, message: String, retry_after: Option<Duration>) -> Self {
        if matches!(status, 408 | 429 | 500..) {
            Self::Transient(message, retry_after)
        } else {
            Self::Permanent(message)
        }
    }
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        match error.into() {
            Error::Failed(message) => Self::Transient(message, None),
            Error::Denied(message) | Error::Invalid(message) => Self::Permanent(message),
        }
    }
}

impl From<Failure> for HostFailure {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Transient(message, after) => {
                Self::Transient((message, after.map(|after| after.as_millis().try_into().unwrap_or(u32::MAX))))
            }
            Failure::Permanent(message) => Self::Permanent(message),
            Failure::Unsupported => Self::Unsupported,
        }
    }
}

/// A place where messages can be sent, by the service's own ids.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub id: String,
    pub thread: Option<String>,
    /// The server or the workspace that it is in.
    pub community: Option<String>,
    /// The sender of a direct chat, which the host fills in. Where others can join such a chat, check before sending.
    pub peer: Option<String>,
}

impl Conversation {
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), ..Self::default() }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Incoming {
    /// Unique within the conversation.
    pub id: String,
    pub conversation: Conversation,
    pub kind: Kind,
    pub sender: Sender,
    pub text: String,
    /// Whether it names the account, or replies to it.
    pub mentioned: bool,
    /// Whether it was picked from the menu of commands, or is the text of a button.
    pub command: bool,
    /// The group's name, for people.
    pub title: Option<String>,
    /// Other names that the config may know the group by. Only those that nobody else can take.
    pub aliases: Vec<String>,
    pub attachments: Vec<Attachment>,
    /// The message that it replies to.
    pub quote: Option<Quote>,
    /// Comes back as [`Envelope::context`].
    pub context: Value,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Only the sender and the account are in it.
    Direct,
    #[default]
    Group,
    /// A group that the service calls a channel or a room.
    Channel,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Sender {
    pub id: String,
    /// Whatever they call themselves. It gives no rights.
    pub name: Option<String>,
    /// A handle that is theirs alone, without the `@`. Allowlists can name it.
    pub username: Option<String>,
    pub roles: Vec<String>,
    pub bot: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    /// For [`Channel::download`].
    pub reference: String,
    pub mime_type: String,
    pub name: Option<String>,
    pub size: Option<u64>,
    pub voice: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Quote {
    pub id: String,
    /// Its author's name.
    pub sender: Option<String>,
    pub text: String,
}

/// Where one message goes, and how.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Envelope {
    /// The same on each retry, for services that take an idempotency key: 24 hex digits.
    pub key: String,
    pub conversation: Conversation,
    /// The message to show it as a reply to.
    pub reply_to: Option<String>,
    /// The [`Incoming::context`] of the message that it answers, or null.
    pub context: Value,
    /// A service without buttons can ignore them: the text says what to type.
    pub buttons: Vec<Button>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Button {
    pub label: String,
    /// To be delivered, as a command, when it is pressed. At most 64 bytes.
    pub text: String,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct File {
    pub mime_type: String,
    pub name: String,
    /// Whether it is speech, to be shown as a voice message.
    pub voice: bool,
    #[serde(skip)]
    pub data: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Command {
    /// Without the slash: 1 to 32 of a-z, 0-9 and _.
    pub name: String,
    pub description: String,
}

#[doc(hidden)]
pub fn open<C: Channel>() -> Result<C> {
    crate::config().map_err(|error| Failure::Permanent(error.to_string()))
}

/// Performs one request of `channel-sender.act`.
#[doc(hidden)]
pub fn act<C: Channel>(request: &str, data: Vec<u8>) -> Result<Value> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Request {
        action: String,
        markdown: String,
        target: String,
        envelope: Envelope,
        conversation: Conversation,
        id: String,
        part: Value,
        file: File,
        emoji: String,
        on: bool,
        commands: Vec<Command>,
    }
    let (channel, it) = (open::<C>()?, serde_json::from_str::<Request>(request)?);
    let part = || serde_json::from_value(it.part).map_err(|error| Error::invalid(error.to_string()));
    Ok(match it.action.as_str() {
        "format" => json!(channel.format(&it.markdown)),
        "send" => json!(channel.send(&it.envelope, part()?)?),
        "resolve" => json!(channel.resolve(&it.target)?),
        "sendFile" => json!(channel.send_file(&it.envelope, File { data, ..it.file })?),
        "edit" => json!(channel.edit(&it.conversation, &it.id, part()?)?),
        "delete" => json!(channel.delete(&it.conversation, &it.id)?),
        "react" => json!(channel.react(&it.conversation, &it.id, &it.emoji)?),
        "typing" => json!(channel.typing(&it.conversation, it.on)?),
        "commands" => json!(channel.set_commands(&it.commands)?),
        _ => return Err(Failure::Unsupported),
    })
}

#[doc(hidden)]
pub fn download<C: Channel>(reference: &str, max_bytes: u32) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open::<C>()?.download(reference)?.ok()?.take(u64::from(max_bytes) + 1).read_to_end(&mut bytes)?;
    if bytes.len() > max_bytes as usize {
        return Err(Failure::Permanent(format!("it is larger than {max_bytes} bytes")));
    }
    Ok(bytes)
}
