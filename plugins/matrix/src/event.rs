//! An `m.room.message`, as the inbox takes it. Any member can put anything in one, so no field is taken on trust.

use std::collections::BTreeMap;

use openclaw_sdk::channel::{Attachment, Conversation, Incoming, Kind, Quote, Result, Sender};
use openclaw_sdk::{Value, storage};

use crate::api::{Member, encode, text};
use crate::direct_key;
use crate::sync::Listener;

pub const VOICE: &str = "org.matrix.msc3245.voice";

pub struct Room {
    name: Option<String>,
    members: BTreeMap<String, Member>,
    /// The one other member, if it is a direct chat.
    peer: Option<String>,
}

impl Room {
    pub fn load(listener: &Listener, id: &str) -> Result<Self> {
        let name = listener.matrix.look_up(&format!("rooms/{}/state/m.room.name/", encode(id)))?;
        let members = listener.matrix.members(id)?;
        let peer = match members.keys().find(|member| **member != listener.me) {
            Some(other) if members.len() == 2 && listener.matrix.is_private_to(id, other)? => Some(other.clone()),
            _ => None,
        };
        peer.iter().try_for_each(|peer| storage::set(&direct_key(peer), &id))?;
        Ok(Self { name: name["name"].as_str().map(String::from), members, peer })
    }

    fn name_of(&self, user: &str) -> Option<String> {
        self.members.get(user)?.display_name.clone()
    }
}

impl Listener<'_> {
    /// `None` for an edit, or a message that has been redacted.
    pub fn read(&self, room_id: &str, room: &Room, event: &Value) -> Result<Option<Incoming>> {
        let (content, id, sender) = (&event["content"], text(&event["event_id"]), text(&event["sender"]));
        let relation = &content["m.relates_to"];
        if relation["rel_type"] == "m.replace" || !content["body"].is_string() {
            return Ok(None);
        }
        let is_direct = room.peer.as_deref() == Some(sender);
        let root = relation["event_id"].as_str().filter(|_| relation["rel_type"] == "m.thread");
        let thread = match self.matrix.thread_replies.as_str() {
            "off" => None,
            "always" => root.or(Some(id)),
            _ => root,
        };
        let replied = relation["m.in_reply_to"]["event_id"].as_str().filter(|_| relation["is_falling_back"] != true);
        let replied = replied.map(|id| self.matrix.look_up(&format!("rooms/{}/event/{}", encode(room_id), encode(id))));
        let replied = replied.transpose()?.unwrap_or_default();

        let (attachment, body) = (attachment(content), own_words(content));
        // A file's body is a caption only if it has a name beside it.
        let is_name = attachment.as_ref().is_some_and(|file| file.name.as_deref() == Some(body));
        let mentioned = self.is_mentioned(content) || replied["sender"] == self.me.as_str();
        let names = [Some(self.me.clone()), room.name_of(&self.me)].into_iter().flatten().filter(|_| mentioned);
        let body = names.filter_map(|name| after_address(body, &name)).next().unwrap_or(body);
        Ok(Some(Incoming {
            id: id.into(),
            conversation: Conversation { thread: thread.map(String::from), ..Conversation::new(room_id) },
            kind: if is_direct { Kind::Direct } else { Kind::Channel },
            sender: Sender {
                id: sender.into(),
                name: room.name_of(sender),
                bot: content["msgtype"] == "m.notice",
                ..Sender::default()
            },
            text: if is_name { String::new() } else { body.into() },
            mentioned,
            title: room.name.clone(),
            aliases: self.aliases_of(room_id).map(String::from).collect(),
            attachments: attachment.into_iter().collect(),
            quote: replied["event_id"].as_str().map(|id| Quote {
                id: id.into(),
                sender: room.name_of(text(&replied["sender"])),
                text: own_words(&replied["content"]).into(),
            }),
            ..Incoming::default()
        }))
    }

    /// A client that lists no mentions has a link in the formatted text. A person can also just type the id.
    fn is_mentioned(&self, content: &Value) -> bool {
        let listed = content["m.mentions"]["user_ids"].as_array().into_iter().flatten().any(|id| *id == self.me);
        let link = format!("https://matrix.to/#/{}\"", self.me);
        listed
            || own_words(content)
                .split([' ', '\n', ','])
                .any(|word| word.trim_end_matches([':', '.', '?', '!']) == self.me)
            || (content["m.mentions"].is_null() && text(&content["formatted_body"]).contains(&link))
    }
}

fn attachment(content: &Value) -> Option<Attachment> {
    let usual = match text(&content["msgtype"]) {
        "m.image" => "image/jpeg",
        "m.audio" => "audio/ogg",
        "m.video" | "m.file" => "application/octet-stream",
        _ => return None,
    };
    Some(Attachment {
        reference: text(&content["url"]).into(),
        mime_type: content["info"]["mimetype"].as_str().unwrap_or(usual).into(),
        name: content["filename"].as_str().or(content["body"].as_str()).map(String::from),
        size: content["info"]["size"].as_u64(),
        voice: content.get(VOICE).is_some(),
    })
}

/// The body, without the quotation that older clients put before a reply.
fn own_words(content: &Value) -> &str {
    let body = text(&content["body"]);
    let has_fallback = body.starts_with("> <") && content["m.relates_to"]["m.in_reply_to"].is_object();
    body.split_once("\n\n").filter(|_| has_fallback).map_or(body, |(_, own)| own)
}

/// What follows `name: ` at the start, so that a command after a mention is still one.
fn after_address<'a>(body: &'a str, name: &str) -> Option<&'a str> {
    let rest = body.strip_prefix(name).or_else(|| body.strip_prefix('@')?.strip_prefix(name))?;
    let rest = rest.strip_prefix([':', ',', ' '])?.trim_start();
    Some(rest).filter(|rest| !rest.is_empty())
}
