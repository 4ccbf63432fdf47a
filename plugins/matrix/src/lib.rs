//! Chat on Matrix, over the Client-Server API. `sync` listens, `event` reads what arrives, and this file sends.
//! Encrypted rooms are not supported.

mod api;
mod event;
mod sync;

use std::collections::BTreeMap;

use openclaw_sdk::channel::{Channel, Conversation, Envelope, Failure, File, Result};
use openclaw_sdk::http::Response;
use openclaw_sdk::markup::{self, Dialect};
use openclaw_sdk::{Value, json, storage};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::api::{encode, text};

openclaw_sdk::manifest!();
openclaw_sdk::channel!(Matrix);

/// An event is at most 64 KiB, and an edit holds its text four times, at up to three bytes for each unit.
const MAX_CHUNK: usize = 4000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Matrix {
    homeserver: String,
    user_id: Option<String>,
    device_name: Option<String>,
    secrets_set: Vec<String>,
    auto_join: String,
    auto_join_allowlist: Vec<String>,
    thread_replies: String,
    text_chunk_limit: Option<usize>,
    groups: BTreeMap<String, IgnoredAny>,
    rooms: BTreeMap<String, IgnoredAny>,
}

impl Channel for Matrix {
    /// The content of an `m.room.message`.
    type Part = Value;

    fn listen(&self) -> Result<()> {
        sync::Listener::new(self)?.run()
    }

    fn format(&self, markdown: &str) -> Vec<Value> {
        let parts = markup::split(markdown, Dialect::Html, self.text_chunk_limit.unwrap_or(MAX_CHUNK).min(MAX_CHUNK));
        let content = |part: markup::Part| json!({"msgtype": "m.text", "body": part.plain, "format": "org.matrix.custom.html", "formatted_body": part.text});
        parts.into_iter().map(content).collect()
    }

    fn send(&self, envelope: &Envelope, mut content: Value) -> Result<String> {
        let reply_to = |id| json!({"event_id": id});
        let moved = self.former_peer(&envelope.conversation)?.map(|peer| self.direct_room(peer)).transpose()?;
        match (&envelope.conversation.thread, &envelope.reply_to) {
            _ if moved.is_some() => {}
            (Some(root), replied) => {
                content["m.relates_to"] = json!({
                    "rel_type": "m.thread",
                    "event_id": root,
                    "is_falling_back": replied.is_none(),
                    "m.in_reply_to": reply_to(replied.as_ref().unwrap_or(root)),
                });
            }
            (None, Some(replied)) => content["m.relates_to"] = json!({"m.in_reply_to": reply_to(replied)}),
            (None, None) => {}
        }
        self.put_event(moved.as_ref().unwrap_or(&envelope.conversation.id), "m.room.message", &envelope.key, content)
    }

    fn send_file(&self, envelope: &Envelope, file: File) -> Result<String> {
        let info = json!({"mimetype": file.mime_type, "size": file.data.len()});
        let kind = file.mime_type.split('/').next().filter(|kind| ["image", "audio", "video"].contains(kind));
        let upload = self.request("POST", "media/v3/upload")?.query("filename", &file.name);
        let uploaded: Value = self.fetch(upload.header("content-type", &file.mime_type).body(file.data))?.json()?;
        let mut content = json!({
            "msgtype": format!("m.{}", kind.unwrap_or("file")),
            "body": file.name,
            "url": uploaded["content_uri"],
            "info": info,
        });
        if file.voice {
            content[event::VOICE] = json!({});
            content["org.matrix.msc1767.audio"] = json!({});
        }
        self.send(envelope, content)
    }

    fn download(&self, reference: &str) -> Result<Response> {
        let place = reference.strip_prefix("mxc://").and_then(|place| place.split_once('/'));
        let place = place.filter(|(server, id)| ![server, id].iter().any(|part| part.starts_with('.')));
        let (server, id) = place.ok_or_else(|| Failure::Permanent("its address is not an mxc:// one".into()))?;
        self.fetch(self.request("GET", &format!("client/v1/media/download/{}/{}", encode(server), encode(id)))?)
    }

    fn resolve(&self, target: &str) -> Result<Conversation> {
        let target = ["user:", "room:", "channel:"].iter().find_map(|it| target.strip_prefix(it)).unwrap_or(target);
        Ok(match target.chars().next() {
            Some('!') => Conversation::new(target),
            Some('#') => Conversation::new(self.room_called(target)?),
            Some('@') => Conversation { peer: Some(target.into()), ..Conversation::new(self.direct_room(target)?) },
            _ => return Err(Failure::Permanent(format!("{target} is not @user:server, #alias:server or !room"))),
        })
    }

    fn edit(&self, conversation: &Conversation, id: &str, part: Value) -> Result<()> {
        if self.former_peer(conversation)?.is_some() {
            return Err(Failure::Permanent("the room is no longer a direct chat".into()));
        }
        let mut content = part.clone();
        for field in ["body", "formatted_body"] {
            content[field] = format!("* {}", text(&part[field])).into();
        }
        content["m.new_content"] = part;
        content["m.new_content"]["m.mentions"] = json!({});
        content["m.relates_to"] = json!({"rel_type": "m.replace", "event_id": id});
        self.put_event(&conversation.id, "m.room.message", &fresh_key(), content).map(drop)
    }

    fn delete(&self, conversation: &Conversation, id: &str) -> Result<()> {
        let path = format!("rooms/{}/redact/{}/{}", encode(&conversation.id), encode(id), fresh_key());
        self.call("PUT", &path, &json!({})).map(drop)
    }

    fn react(&self, conversation: &Conversation, id: &str, emoji: &str) -> Result<()> {
        let content = json!({"m.relates_to": {"rel_type": "m.annotation", "event_id": id, "key": emoji}});
        self.put_event(&conversation.id, "m.reaction", &fresh_key(), content).map(drop)
    }

    fn typing(&self, conversation: &Conversation, on: bool) -> Result<()> {
        let me = storage::get::<sync::Cursor>(sync::CURSOR)?.map_or_else(|| self.whoami(), |it| Ok(it.user))?;
        let path = format!("rooms/{}/typing/{}", encode(&conversation.id), encode(&me));
        self.call("PUT", &path, &json!({"typing": on, "timeout": 10_000})).map(drop)
    }
}

impl Matrix {
    /// The server takes a `key` only once.
    fn put_event(&self, room: &str, kind: &str, key: &str, mut content: Value) -> Result<String> {
        // Without this, a model that writes "@room" would alert everybody.
        content["m.mentions"] = json!({});
        let sent = self.call("PUT", &format!("rooms/{}/send/{kind}/{key}", encode(room)), &content)?;
        Ok(text(&sent["event_id"]).into())
    }

    /// Whose direct chat this was, if it no longer is. The server is asked, since the listener may be behind, or off.
    fn former_peer<'a>(&self, conversation: &'a Conversation) -> Result<Option<&'a str>> {
        let Some(peer) = conversation.peer.as_deref() else { return Ok(None) };
        Ok((!self.is_private_to(&conversation.id, peer)?).then_some(peer))
    }

    /// The room in which only `user` reads, which is made if there is none.
    fn direct_room(&self, user: &str) -> Result<String> {
        if let Some(room) = storage::get::<String>(&direct_key(user))?
            && self.is_private_to(&room, user)?
        {
            return Ok(room);
        }
        let made =
            self.call("POST", "createRoom", &json!({"preset": "private_chat", "is_direct": true, "invite": [user]}))?;
        storage::set(&direct_key(user), &made["room_id"])?;
        Ok(text(&made["room_id"]).into())
    }
}

fn direct_key(user: &str) -> String {
    format!("direct:{user}")
}

fn fresh_key() -> String {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos().to_string()
}
