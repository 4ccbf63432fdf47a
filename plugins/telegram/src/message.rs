//! Reads Telegram's messages and button presses.

use openclaw_sdk::Value;
use openclaw_sdk::channel::{Attachment, Conversation, Incoming, Kind, Quote, Sender};

/// The fields that hold a file, each with its type for when Telegram gives none.
const FILES: [(&str, &str); 7] = [
    ("photo", "image/jpeg"),
    ("voice", "audio/ogg"),
    ("audio", "audio/mpeg"),
    ("video", "video/mp4"),
    ("video_note", "video/mp4"),
    ("sticker", "image/webp"),
    ("document", "application/octet-stream"),
];

pub struct Bot {
    id: Value,
    pub username: String,
}

impl Bot {
    pub fn new(me: &Value) -> Self {
        Self { id: me["id"].clone(), username: string(&me["username"]).unwrap_or_default() }
    }

    /// `None` if it says nothing, as when somebody joins, or is a command for another bot.
    pub fn read(&self, message: &Value) -> Option<Incoming> {
        let mut incoming = in_chat(message, &message["from"])?;
        incoming.text = words(message);
        incoming.attachments.extend(attachment(message));
        if incoming.text.is_empty() && incoming.attachments.is_empty() {
            return None;
        }
        if let Some(author) = forwarded_from(&message["forward_origin"]) {
            // With this in front, the author's words cannot pass for the sender's command.
            incoming.text = format!("[Forwarded from {author}]\n{}", incoming.text);
        } else {
            incoming.mentioned = self.is_named_in(message);
            self.take_address(&mut incoming)?;
        }
        // Every message in a topic counts as a reply to the topic's creation.
        let replied = &message["reply_to_message"];
        if replied.is_object() && replied["forum_topic_created"].is_null() {
            incoming.mentioned |= replied["from"]["id"] == self.id;
            let text = string(&message["quote"]["text"]).unwrap_or_else(|| words(replied));
            incoming.quote =
                Some(Quote { id: replied["message_id"].to_string(), sender: name(&replied["from"]), text });
        }
        Some(incoming)
    }

    pub fn read_button(&self, query: &Value) -> Option<Incoming> {
        let (id, text) = (format!("button-{}", query["id"].as_str()?), string(&query["data"])?);
        Some(Incoming { id, text, mentioned: true, command: true, ..in_chat(&query["message"], &query["from"])? })
    }

    fn is_named_in(&self, message: &Value) -> bool {
        let (text, entities) = marked_text(message);
        entities.iter().any(|entity| {
            let name = span(entity).and_then(|span| text.get(span.start + 1..span.end)).map(String::from_utf16_lossy);
            entity["user"]["id"] == self.id
                || (entity["type"] == "mention" && name.is_some_and(|name| name.eq_ignore_ascii_case(&self.username)))
        })
    }

    /// Removes the bot's name from a leading `@bot` or `/command@bot`. `None` if that is another bot's command.
    fn take_address(&self, incoming: &mut Incoming) -> Option<()> {
        let first = incoming.text.split([' ', '\n', ',', ':']).next().unwrap_or_default();
        let Some((command, name)) = first.split_once('@') else { return Some(()) };
        let (ours, rest) = (name.eq_ignore_ascii_case(&self.username), &incoming.text[first.len()..]);
        if command.strip_prefix('/').is_some_and(|it| it.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')) {
            incoming.text = ours.then(|| format!("{command}{rest}"))?;
            (incoming.mentioned, incoming.command) = (true, true);
        } else if ours && command.is_empty() && !rest.is_empty() {
            incoming.text = rest.trim_start_matches([' ', '\n', ',', ':']).into();
        }
        Some(())
    }
}

/// An empty message from `user`, in the place of `message`.
fn in_chat(message: &Value, user: &Value) -> Option<Incoming> {
    // Outside a forum, `message_thread_id` only marks a chain of replies.
    let thread = (message["is_topic_message"] == true).then(|| message["message_thread_id"].to_string());
    Some(Incoming {
        id: message["message_id"].to_string(),
        conversation: Conversation { thread, ..Conversation::new(message["chat"]["id"].as_i64()?.to_string()) },
        kind: if message["chat"]["type"] == "private" { Kind::Direct } else { Kind::Group },
        title: string(&message["chat"]["title"]),
        sender: Sender {
            id: user["id"].as_i64()?.to_string(),
            name: name(user),
            username: string(&user["username"]),
            bot: user["is_bot"] == true,
            roles: Vec::new(),
        },
        ..Incoming::default()
    })
}

/// The text or the caption in UTF-16, which is what its entities count in.
fn marked_text(message: &Value) -> (Vec<u16>, &[Value]) {
    let text = message["text"].as_str().or(message["caption"].as_str()).unwrap_or_default();
    let entities = message["entities"].as_array().or(message["caption_entities"].as_array());
    (text.encode_utf16().collect(), entities.map_or(&[], Vec::as_slice))
}

fn span(entity: &Value) -> Option<std::ops::Range<usize>> {
    let start = entity["offset"].as_u64()? as usize;
    Some(start..start + entity["length"].as_u64()? as usize)
}

/// What the message says, with the URLs that its links hide.
fn words(message: &Value) -> String {
    let (mut text, entities) = marked_text(message);
    for (url, span) in entities.iter().rev().filter_map(|entity| entity["url"].as_str().zip(span(entity))) {
        let end = span.end.min(text.len());
        text.splice(end..end, format!(" ({url})").encode_utf16());
    }
    let field = |pointer| message.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    match (&message["location"], &message["contact"], &message["sticker"]) {
        (place @ Value::Object(_), ..) => {
            let (title, address) = (field("/venue/title"), field("/venue/address"));
            format!("[Location {}, {}] {title} {address}", place["latitude"], place["longitude"]).trim().into()
        }
        (_, contact @ Value::Object(_), _) => {
            format!("[Contact] {} {}", name(contact).unwrap_or_default(), field("/contact/phone_number"))
        }
        (.., Value::Object(_)) => format!("[Sticker] {}", field("/sticker/emoji")),
        _ if text.is_empty() => rich_words(&message["rich_message"], ""),
        _ => String::from_utf16_lossy(&text),
    }
}

/// The words of a rich message, or of any part of one. `between` separates the members of a list.
fn rich_words(part: &Value, between: &str) -> String {
    const INLINE: [&str; 5] = ["summary", "text", "expression", "alternative_text", "caption"];
    let join =
        |words: Vec<String>, between| Vec::from_iter(words.into_iter().filter(|it| !it.is_empty())).join(between);
    match part {
        Value::String(text) => text.clone(),
        Value::Array(parts) => join(parts.iter().map(|part| rich_words(part, between)).collect(), between),
        Value::Object(_) => {
            let nested = ["blocks", "items", "cells"].map(|field| rich_words(&part[field], "\n"));
            let words =
                join(INLINE.map(|field| rich_words(&part[field], "")).into_iter().chain(nested).collect(), "\n");
            part["url"].as_str().map(|url| format!("{words} ({url})")).unwrap_or(words)
        }
        _ => String::new(),
    }
}

fn attachment(message: &Value) -> Option<Attachment> {
    let (field, mime_type) = FILES.into_iter().find(|(field, _)| !message[field].is_null())?;
    // A photo is a list of sizes, with the largest last.
    let file = message[field].as_array().and_then(|sizes| sizes.last()).unwrap_or(&message[field]);
    if file["is_animated"] == true || file["is_video"] == true {
        return None;
    }
    Some(Attachment {
        reference: string(&file["file_id"])?,
        mime_type: file["mime_type"].as_str().unwrap_or(mime_type).into(),
        name: string(&file["file_name"]),
        size: file["file_size"].as_u64(),
        voice: field == "voice",
    })
}

fn forwarded_from(origin: &Value) -> Option<String> {
    let titles = [&origin["sender_user_name"], &origin["sender_chat"]["title"], &origin["chat"]["title"]];
    let author = name(&origin["sender_user"]).or(titles.into_iter().find_map(string));
    origin.is_object().then(|| author.unwrap_or("somebody".into()))
}

fn name(user: &Value) -> Option<String> {
    let (first, last) = (user["first_name"].as_str()?, user["last_name"].as_str().unwrap_or_default());
    Some(format!("{first} {last}").trim().into())
}

fn string(value: &Value) -> Option<String> {
    value.as_str().map(String::from)
}
