//! The `tools` written under `channels`: for a whole channel, a group chat, or direct messages.

use openclaw_api::Caller;
use openclaw_config::{ConfigError, Key};
use serde_json::Value;

use super::reader::Reader;
use super::scope::Scope;
use super::settings::{COMMUNITY_MAPS, GROUP_MAPS};

#[derive(Clone, PartialEq)]
enum Audience {
    Everyone,
    Direct,
    /// Written as `*`, which a group's own entry replaces.
    AnyGroup,
    Group(String),
}

impl Audience {
    /// Who the object at `place`, below a channel's key, is for, and whether a [`Caller`] tells them from others.
    fn at(place: &[&str]) -> (Self, bool) {
        match place {
            [] => (Self::Everyone, true),
            ["direct", id] => (Self::Direct, *id == "*"),
            [map, "*"] if GROUP_MAPS.contains(map) => (Self::AnyGroup, true),
            [map, id] if GROUP_MAPS.contains(map) => (Self::Group((*id).into()), true),
            [map, id] if COMMUNITY_MAPS.contains(map) => (Self::AnyGroup, *id == "*"),
            [map, _, "channels", "*"] if COMMUNITY_MAPS.contains(map) => (Self::AnyGroup, false),
            [map, _, "channels", id] if COMMUNITY_MAPS.contains(map) => (Self::Group((*id).into()), true),
            ["accounts", _, rest @ ..] => (Self::at(rest).0, false),
            [outer @ .., _] => (Self::at(outer).0, false),
        }
    }

    fn describe(&self) -> &'static str {
        match self {
            Self::Everyone => "the whole channel",
            Self::Direct => "every direct chat",
            Self::AnyGroup => "every group",
            Self::Group(_) => "the whole group",
        }
    }
}

struct Rule {
    channel: String,
    audience: Audience,
    scope: Scope,
}

#[derive(Default)]
pub(super) struct ChannelRules(Vec<Rule>);

impl ChannelRules {
    pub fn read(reader: &mut Reader) -> Result<Self, ConfigError> {
        let mut rules = Self::default();
        for (channel, settings) in reader.config.get("channels").and_then(Value::as_object).into_iter().flatten() {
            rules.gather(reader, channel, &[], settings)?;
        }
        Ok(rules)
    }

    /// Channels nest their settings in many ways, so this looks everywhere: a restriction must not go unseen.
    fn gather(&mut self, reader: &mut Reader, channel: &str, place: &[&str], value: &Value) -> Result<(), ConfigError> {
        let is_map_of_ids = matches!(place.last(), Some(map) if place.len() % 2 == 1 && GROUP_MAPS.contains(map));
        for (name, inner) in value.as_object().into_iter().flatten() {
            if is_map_of_ids || !["tools", "toolsBySender"].contains(&name.as_str()) {
                self.gather(reader, channel, &[place, &[name]].concat(), inner)?;
                continue;
            }
            let key = place.iter().copied().fold(Key::from("channels").join(channel), Key::join).join(name);
            let (audience, exact) = Audience::at(place);
            let scopes = if name == "tools" {
                if !exact {
                    let whom = audience.describe();
                    reader.note(
                        &key,
                        format!("cannot be placed in this version, so it restricts {whom} and adds nothing"),
                    );
                }
                vec![Scope { restricts_only: !exact, ..reader.scope(key)? }]
            } else {
                reader.sender_scopes(key)?
            };
            let rule = |scope| Rule { channel: channel.into(), audience: audience.clone(), scope };
            self.0.extend(scopes.into_iter().map(rule));
        }
        Ok(())
    }

    pub fn scopes<'a>(&'a self, caller: &Caller) -> impl Iterator<Item = &'a Scope> {
        let same =
            |written: &str, actual: &Option<String>| actual.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(written));
        let rules = self.0.iter().filter(move |rule| same(&rule.channel, &caller.channel));
        let is_for_group = move |rule: &Rule| matches!(&rule.audience, Audience::Group(id) if same(id, &caller.group));
        let has_own = rules.clone().any(|rule| is_for_group(rule) && !rule.scope.restricts_only);
        let applies = move |rule: &&Rule| match rule.audience {
            Audience::Everyone => true,
            Audience::Direct => caller.group.is_none(),
            Audience::AnyGroup => caller.group.is_some() && (rule.scope.restricts_only || !has_own),
            Audience::Group(_) => is_for_group(rule),
        };
        rules.filter(applies).map(|rule| &rule.scope)
    }
}
