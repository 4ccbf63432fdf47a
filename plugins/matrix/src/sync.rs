//! The `/sync` loop: invitations, and each room's new events. The cursor moves only after they are delivered.

use std::collections::HashMap;

use openclaw_sdk::channel::{self, Failure, Result};
use openclaw_sdk::{Value, json, log, storage};
use serde::{Deserialize, Serialize};

use crate::api::{encode, text};
use crate::event::Room;
use crate::{Matrix, fresh_key};

pub const CURSOR: &str = "cursor";
const POLL_MS: u32 = 30_000;
const PAGE: u32 = 50;
/// After a long absence, the oldest thousand events that a room's gap holds.
const MAX_PAGES: u32 = 20;

#[derive(Serialize, Deserialize)]
pub struct Cursor {
    pub user: String,
    since: String,
    /// The settings that the invitations so far were judged by.
    #[serde(default)]
    joins: Value,
}

pub struct Listener<'a> {
    pub matrix: &'a Matrix,
    pub me: String,
    /// Each alias that the config has, with its room. A room's own word on its aliases is not to be trusted.
    pub aliases: Vec<(&'a str, String)>,
    rooms: HashMap<String, Room>,
}

impl<'a> Listener<'a> {
    pub fn new(matrix: &'a Matrix) -> Result<Self> {
        let (me, mut aliases) = (matrix.whoami()?, Vec::new());
        let named = matrix.groups.keys().chain(matrix.rooms.keys()).chain(&matrix.auto_join_allowlist);
        for alias in named.filter(|name| name.starts_with('#')) {
            match matrix.room_called(alias) {
                Ok(room) => aliases.push((alias.as_str(), room)),
                Err(Failure::Permanent(problem)) => log::warn(&format!("{alias} names no room: {problem}")),
                Err(failure) => return Err(failure),
            }
        }
        Ok(Self { matrix, me, aliases, rooms: HashMap::new() })
    }

    pub fn run(&mut self) -> Result<()> {
        let cursor = storage::get::<Cursor>(CURSOR)?.filter(|cursor| cursor.user == self.me);
        let joins = json!([self.matrix.auto_join, self.matrix.auto_join_allowlist]);
        if cursor.as_ref().is_some_and(|cursor| cursor.joins != joins) {
            // Only a sync from the start has the invitations that were passed over. A type that no event has keeps it
            // small, and keeps the server from answering out of its cache.
            self.consider_invitations(&self.sync(None, 0, json!({"limit": 1, "types": [fresh_key()]}))?)?;
        }
        let (mut since, mut timeout) = (cursor.map(|cursor| cursor.since), 0);
        loop {
            let sync = self.sync(since.as_deref(), timeout, events_wanted(if since.is_some() { PAGE } else { 1 }))?;
            let rooms = |state: &str| sync["rooms"][state].as_object().into_iter().flatten();
            self.consider_invitations(&sync)?;
            // What was said before the very first start is history, and not for answering.
            if let Some(since) = &since {
                rooms("join").try_for_each(|(room, news)| self.read_timeline(room, &news["timeline"], since))?;
            }
            let next = text(&sync["next_batch"]).to_owned();
            if since.is_none() || rooms("invite").chain(rooms("join")).next().is_some() {
                storage::set(CURSOR, &Cursor { user: self.me.clone(), since: next.clone(), joins: joins.clone() })?;
            }
            if timeout == 0 {
                channel::connected(&self.me);
            }
            (since, timeout) = (Some(next), POLL_MS);
        }
    }

    fn sync(&self, since: Option<&str>, timeout: u32, timeline: Value) -> Result<Value> {
        let none = json!({"not_types": ["*"]});
        let room = json!({"timeline": timeline, "state": none, "ephemeral": none, "account_data": none});
        let filter = encode(&json!({"presence": none, "account_data": none, "room": room}).to_string());
        let after = since.map(|since| format!("&since={}", encode(since))).unwrap_or_default();
        self.matrix.get(&format!("sync?timeout={timeout}&filter={filter}{after}"))
    }

    fn consider_invitations(&self, sync: &Value) -> Result<()> {
        sync["rooms"]["invite"]
            .as_object()
            .into_iter()
            .flatten()
            .try_for_each(|(room, _)| self.consider_invitation(room))
    }

    fn consider_invitation(&self, room: &str) -> Result<()> {
        let Matrix { auto_join, auto_join_allowlist, .. } = self.matrix;
        let names = || self.aliases_of(room).chain([room, "*"]);
        let is_listed = auto_join_allowlist.iter().any(|entry| names().any(|name| name == entry));
        if auto_join != "always" && !(auto_join == "allowlist" && is_listed) {
            log::info(&format!("is invited to {room}, which autoJoin does not let it join"));
            return Ok(());
        }
        match self.matrix.call("POST", &format!("join/{}", encode(room)), &json!({})) {
            Err(failure @ Failure::Transient(_, Some(_))) => return Err(failure),
            // A room on a server that is down must not hold up all the others.
            Err(failure) => log::warn(&format!("cannot join {room}: {failure:?}")),
            Ok(_) => {}
        }
        Ok(())
    }

    pub fn aliases_of(&self, room: &str) -> impl Iterator<Item = &str> {
        self.aliases.iter().filter(move |(_, id)| id == room).map(|(alias, _)| *alias)
    }

    fn read_timeline(&mut self, id: &str, timeline: &Value, since: &str) -> Result<()> {
        let mut events = timeline["events"].as_array().cloned().unwrap_or_default();
        let became = |membership: &str| {
            events.iter().rposition(|event| {
                event["state_key"] == self.me.as_str()
                    && event["content"]["membership"] == membership
                    && event["unsigned"]["prev_content"]["membership"] != membership
            })
        };
        match became("join") {
            // A room that was just joined comes with its history. Only what followed the invitation is for us.
            Some(joined) => drop(events.drain(..became("invite").unwrap_or(joined))),
            None if timeline["limited"] == true => {
                drop(events.splice(..0, self.gap(id, since, text(&timeline["prev_batch"]))?))
            }
            None => {}
        }
        let is_message = |event: &Value| event["state_key"].is_null();
        if !events.iter().all(is_message) || timeline["limited"] == true {
            self.rooms.remove(id);
        }
        for event in &events {
            match text(&event["type"]) {
                "m.room.encrypted" => log::warn(&format!("cannot read a message in {id}: the room is encrypted")),
                "m.room.message" if event["sender"] != self.me.as_str() => self.deliver(id, event)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn deliver(&mut self, id: &str, event: &Value) -> Result<()> {
        if !self.rooms.contains_key(id) {
            let room = match Room::load(self, id) {
                // We have left it since.
                Err(Failure::Permanent(_)) => return Ok(()),
                room => room?,
            };
            self.rooms.insert(id.into(), room);
        }
        self.read(id, &self.rooms[id], event)?.as_ref().map_or(Ok(()), channel::deliver)
    }

    /// The events that a limited timeline left out.
    fn gap(&self, room: &str, since: &str, until: &str) -> Result<Vec<Value>> {
        let (filter, mut from, mut events) = (encode(&events_wanted(PAGE).to_string()), since.to_owned(), Vec::new());
        for _ in 0..MAX_PAGES {
            let range = format!("dir=f&from={}&to={}&limit={PAGE}", encode(&from), encode(until));
            let page = self.matrix.look_up(&format!("rooms/{}/messages?{range}&filter={filter}", encode(room)))?;
            events.extend(page["chunk"].as_array().cloned().unwrap_or_default());
            match page["end"].as_str() {
                Some(end) if end != from => from = end.into(),
                _ => break,
            }
        }
        Ok(events)
    }
}

fn events_wanted(limit: u32) -> Value {
    let types = ["message", "encrypted", "member", "name", "join_rules", "history_visibility"];
    json!({"limit": limit, "types": types.map(|kind| format!("m.room.{kind}"))})
}
