//! The `tools` written under `channels`: for a whole channel, an account, a group chat, direct messages or a sender.

use openclaw_api::{Caller, ChannelAccount};
use openclaw_config::{ConfigError, Key};
use serde_json::Value;

use super::reader::Reader;
use super::scope::Scope;
use super::senders::SenderScopes;
use super::settings::{COMMUNITY_MAPS, GROUP_MAPS};

#[derive(Clone, PartialEq)]
enum Audience {
    Everyone,
    /// With one sender, or with any.
    Direct(Option<String>),
    /// Written as `*`, which a group's own entry replaces.
    AnyGroup,
    Group(String),
}

impl Audience {
    /// Who the object at `place`, below a channel's key, is for, and whether a [`Caller`] tells them from others.
    fn at(place: &[&str]) -> (Self, bool) {
        match place {
            [] => (Self::Everyone, true),
            ["direct", "*"] => (Self::Direct(None), true),
            ["direct", id] => (Self::Direct(Some((*id).into())), true),
            [map, "*"] if GROUP_MAPS.contains(map) => (Self::AnyGroup, true),
            [map, id] if GROUP_MAPS.contains(map) => (Self::Group((*id).into()), true),
            [map, id] if COMMUNITY_MAPS.contains(map) => (Self::AnyGroup, *id == "*"),
            [map, _, "channels", "*"] if COMMUNITY_MAPS.contains(map) => (Self::AnyGroup, false),
            [map, _, "channels", id] if COMMUNITY_MAPS.contains(map) => (Self::Group((*id).into()), true),
            ["accounts", _, rest @ ..] => Self::at(rest),
            [outer @ .., _] => (Self::at(outer).0, false),
        }
    }

    fn describe(&self) -> &'static str {
        match self {
            Self::Everyone => "the whole channel",
            Self::Direct(_) => "the whole direct chat",
            Self::AnyGroup => "every group",
            Self::Group(_) => "the whole group",
        }
    }
}

/// The `tools` and the `toolsBySender` of one object.
struct Rule {
    channel: String,
    account: Option<String>,
    audience: Audience,
    /// Whether it applies to just those whom it was written for. If not, it only restricts, and replaces nothing.
    exact: bool,
    general: Option<Scope>,
    senders: SenderScopes,
}

impl Rule {
    /// The sender's own entry replaces the general one.
    fn scope(&self, caller: &Caller) -> Option<&Scope> {
        self.senders.own(caller).or(self.general.as_ref())
    }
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
        let is_policy = |name: &str| !is_map_of_ids && ["tools", "toolsBySender"].contains(&name);
        let fields = || value.as_object().into_iter().flatten();
        for (name, inner) in fields().filter(|(name, _)| !is_policy(name)) {
            self.gather(reader, channel, &[place, &[name]].concat(), inner)?;
        }
        if !fields().any(|(name, _)| is_policy(name)) {
            return Ok(());
        }
        let key = place.iter().copied().fold(Key::from("channels").join(channel), Key::join);
        let (audience, exact) = Audience::at(place);
        if !exact {
            let whom = audience.describe();
            reader.note(
                &key,
                format!(
                    "has tool lists that cannot be placed in this version, so it restricts {whom} and adds nothing"
                ),
            );
        }
        let general = value.get("tools").map(|_| reader.scope(key.clone().join("tools"))).transpose()?;
        self.0.push(Rule {
            channel: channel.into(),
            account: if let ["accounts", id, ..] = place { Some((*id).into()) } else { None },
            audience,
            exact,
            general: general.map(|scope| Scope { restricts_only: !exact, ..scope }),
            senders: reader.sender_scopes(key.join("toolsBySender"), !exact)?,
        });
        Ok(())
    }

    pub fn scopes<'a>(&'a self, caller: &Caller) -> impl Iterator<Item = &'a Scope> {
        let same =
            |written: &str, actual: &Option<String>| actual.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(written));
        let account = caller.account.as_deref().unwrap_or(ChannelAccount::DEFAULT);
        let rules = self.0.iter().filter(move |rule| {
            same(&rule.channel, &caller.channel) && rule.account.as_ref().is_none_or(|own| own == account)
        });
        let is_named = move |rule: &Rule| match &rule.audience {
            Audience::Group(id) => same(id, &caller.group),
            Audience::Direct(Some(id)) => {
                caller.group.is_none() && caller.sender.as_ref().is_some_and(|it| it.id == *id)
            }
            _ => false,
        };
        let has_own = rules.clone().any(|rule| is_named(rule) && rule.exact && rule.scope(caller).is_some());
        let applies = move |rule: &&Rule| match rule.audience {
            Audience::Everyone => true,
            Audience::Direct(None) => caller.group.is_none() && !(rule.exact && has_own),
            Audience::AnyGroup => caller.group.is_some() && !(rule.exact && has_own),
            Audience::Direct(Some(_)) | Audience::Group(_) => is_named(rule),
        };
        rules.filter(applies).flat_map(move |rule| [rule.scope(caller), rule.senders.by_name(caller)]).flatten()
    }
}
