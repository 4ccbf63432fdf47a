//! Delivers Discord's messages, slash commands and button presses.

use std::collections::BTreeMap;

use openclaw_sdk::channel::{self, Attachment, Conversation, Failure, Incoming, Kind, Quote, Result, Sender};
use openclaw_sdk::{Value, json, log};

use crate::api::id_of;
use crate::{Discord, VOICE_MESSAGE};

const MAX_KNOWN_CHANNELS: usize = 500;

pub struct Events<'a> {
    discord: &'a Discord,
    /// The bot's own.
    pub id: String,
    pub name: String,
    /// Each channel's place and name. A message says neither its thread's parent nor its channel's name.
    channels: BTreeMap<String, (Conversation, Option<String>)>,
}

impl<'a> Events<'a> {
    pub fn new(discord: &'a Discord) -> Result<Self> {
        let me = discord.get("users/@me")?;
        Ok(Self { discord, id: id_of(&me), name: name(&me).unwrap_or_default(), channels: BTreeMap::new() })
    }

    pub fn message(&mut self, message: &Value) -> Result<()> {
        const ORDINARY: u64 = 0;
        const REPLY: u64 = 19;
        if !matches!(message["type"].as_u64(), Some(ORDINARY | REPLY)) || message["author"]["id"] == self.id {
            return Ok(());
        }
        let (replied, forwarded) = (&message["referenced_message"], &message["message_snapshots"][0]["message"]);
        let (own, role) = (self.words(message), self.own_role_in(message));
        let own = role.as_ref().and_then(|role| own.strip_prefix(role)).map_or(&*own, str::trim_start).to_owned();
        let text = if forwarded.is_object() { format!("[Forwarded]\n{}", self.words(forwarded)) } else { own };
        let attachments = Vec::from_iter(attachments(message).chain(attachments(forwarded)));
        if text.is_empty() && attachments.is_empty() && role.is_none() {
            return Ok(());
        }
        let quote = || Quote { id: id_of(replied), sender: name(&replied["author"]), text: self.words(replied) };
        let quote = replied.is_object().then(quote);
        let mentioned =
            role.is_some() || list(&message["mentions"]).chain([&replied["author"]]).any(|user| user["id"] == self.id);
        let Some(place) = self.in_channel(message, &message["author"])? else { return Ok(()) };
        channel::deliver(&Incoming { text, mentioned, attachments, quote, ..place })
    }

    pub fn interaction(&mut self, interaction: &Value) -> Result<()> {
        const COMMAND: u64 = 2;
        const BUTTON: u64 = 3;
        const WILL_ANSWER: u64 = 5;
        const RECEIVED: u64 = 6;
        let field = |pointer| interaction.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let user = interaction["member"].get("user").unwrap_or(&interaction["user"]);
        let (text, response, context) = match interaction["type"].as_u64() {
            Some(COMMAND) => (
                format!("/{} {}", field("/data/name"), field("/data/options/0/value")).trim_end().into(),
                json!({"type": WILL_ANSWER, "data": {"flags": self.discord.command_flags()}}),
                json!({"webhook": format!("webhooks/{}/{}", field("/application_id"), field("/token")), "user": user["id"]}),
            ),
            Some(BUTTON) => (field("/data/custom_id").into(), json!({"type": RECEIVED}), Value::Null),
            _ => return Ok(()),
        };
        // Discord waits three seconds for this. If it is too late, the answer goes out as an ordinary message.
        let callback = format!("interactions/{}/{}/callback", field("/id"), field("/token"));
        let _ = self.discord.call("POST", &callback, &response);
        let Some(place) = self.in_channel(interaction, user)? else { return Ok(()) };
        channel::deliver(&Incoming { text, context, mentioned: true, command: true, ..place })
    }

    /// How the message mentions the role that Discord made for the bot. That has the bot's name, so people pick it too.
    fn own_role_in(&self, message: &Value) -> Option<String> {
        let named = message["mention_roles"].as_array().filter(|roles| !roles.is_empty())?;
        let roles = self.discord.get(&format!("guilds/{}/roles", message["guild_id"].as_str()?)).ok()?;
        let own = list(&roles).find(|role| role["tags"]["bot_id"] == self.id && named.contains(&role["id"]))?;
        Some(format!("<@&{}>", id_of(own)))
    }

    /// An empty message from `user`, in the place of `event`. `None` if the bot may not see that place.
    fn in_channel(&mut self, event: &Value, user: &Value) -> Result<Option<Incoming>> {
        let (id, in_server) = (event["channel_id"].as_str().unwrap_or_default(), event["guild_id"].is_string());
        if in_server && !self.channels.contains_key(id) {
            let channel =
                match event.get("channel").cloned().map_or_else(|| self.discord.get(&format!("channels/{id}")), Ok) {
                    Err(Failure::Permanent(why)) => {
                        log::warn(&format!("a message in channel {id} is ignored: {why}"));
                        return Ok(None);
                    }
                    channel => channel?,
                };
            if self.channels.len() == MAX_KNOWN_CHANNELS {
                self.channels.clear();
            }
            let place = Conversation { community: string(&event["guild_id"]), ..conversation(&channel) };
            self.channels.insert(id.into(), (place, channel["name"].as_str().map(|name| format!("#{name}"))));
        }
        let (conversation, title) = self.channels.get(id).cloned().unwrap_or_else(|| (Conversation::new(id), None));
        let sender = Sender {
            id: id_of(user),
            name: string(&event["member"]["nick"]).or(name(user)),
            // A webhook, or a bot, can take any name.
            username: string(&user["username"]).filter(|_| user["bot"] != true),
            roles: list(&event["member"]["roles"]).filter_map(string).collect(),
            bot: user["bot"] == true,
        };
        let kind = if in_server { Kind::Channel } else { Kind::Direct };
        Ok(Some(Incoming { id: id_of(event), conversation, title, kind, sender, ..Incoming::default() }))
    }

    /// What the message says, with names for the people in it, and without the bot's at its start.
    fn words(&self, message: &Value) -> String {
        let content = message["content"].as_str().unwrap_or_default().replace("<@!", "<@");
        let rest =
            content.strip_prefix(&format!("<@{}>", self.id)).map(|rest| rest.trim_start_matches([' ', ',', ':']));
        let text = rest.filter(|rest| !rest.is_empty()).unwrap_or(&content).to_owned();
        let text = list(&message["mentions"]).fold(text, |text, user| {
            text.replace(&format!("<@{}>", id_of(user)), &format!("@{}", name(user).unwrap_or_default()))
        });
        let stickers = list(&message["sticker_items"]).filter_map(|sticker| sticker["name"].as_str());
        stickers.fold(text, |text, name| format!("{text}\n[Sticker] {name}")).trim().into()
    }
}

/// A thread counts as part of its parent, whose rules it follows.
pub fn conversation(channel: &Value) -> Conversation {
    let is_thread = matches!(channel["type"].as_u64(), Some(10..=12));
    let (id, community) = (id_of(channel), string(&channel["guild_id"]));
    match string(&channel["parent_id"]).filter(|_| is_thread) {
        Some(parent) => Conversation { thread: Some(id), community, ..Conversation::new(parent) },
        None => Conversation { community, ..Conversation::new(id) },
    }
}

fn attachments(message: &Value) -> impl Iterator<Item = Attachment> {
    let voice = message["flags"].as_u64().is_some_and(|flags| flags & VOICE_MESSAGE != 0);
    list(&message["attachments"]).filter_map(move |file| {
        Some(Attachment {
            reference: string(&file["url"])?,
            mime_type: file["content_type"].as_str().unwrap_or("application/octet-stream").into(),
            name: string(&file["filename"]),
            size: file["size"].as_u64(),
            voice,
        })
    })
}

fn name(user: &Value) -> Option<String> {
    string(&user["global_name"]).or(string(&user["username"]))
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn string(value: &Value) -> Option<String> {
    value.as_str().map(String::from)
}
