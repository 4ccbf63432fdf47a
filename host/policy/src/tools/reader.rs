//! Turns the lists of the config into [`Scope`]s, and notes what the operator should know about them.

use openclaw_config::{Config, ConfigError, Key};
use serde_json::Value;

use super::catalog::{Catalog, KnownTool, Profile, group_in_openclaw, group_names};
use super::entry::{ALL_MCP_SERVERS, Entry, MCP_SEPARATOR};
use super::scope::{Listed, Scope};
use super::senders::{SenderScopes, is_by_name};
use super::settings::Lists;

pub(super) struct Reader<'a> {
    pub config: &'a Config,
    pub catalog: &'a Catalog,
    pub notes: Vec<(Key, String)>,
}

impl Reader<'_> {
    pub fn note(&mut self, key: impl Into<Key>, message: impl Into<String>) {
        self.notes.push((key.into(), message.into()));
    }

    /// The names in the object at `key`.
    pub fn names(&self, key: &Key) -> Result<Vec<String>, ConfigError> {
        let object: serde_json::Map<String, Value> = self.config.section(key)?;
        Ok(object.into_iter().map(|(name, _)| name).collect())
    }

    /// Reads a scope whose `allow` always narrows.
    pub fn scope(&mut self, key: Key) -> Result<Scope, ConfigError> {
        let scope = self.lists(key)?;
        self.note_narrowing(&scope);
        Ok(scope)
    }

    /// Reads a scope that may have a `profile`. With neither one nor an `implied` one, its `allow` always narrows.
    pub fn scope_with_profile(&mut self, key: Key, implied: Option<Profile>) -> Result<Scope, ConfigError> {
        self.refuse_verdicts(&key)?;
        let mut scope = self.lists(key)?;
        let profile_key = scope.key.clone().join("profile");
        match self.stand_in(&profile_key, "every tool is off") {
            Some(everything) => scope.deny.push(everything),
            None => scope.profile = self.config.section(profile_key)?,
        }
        match scope.profile.or(implied) {
            Some(profile) if self.allow_adds(&scope, profile)? => {
                let why = format!("is read as alsoAllow, as none of its tools is in the {} profile", profile.name());
                self.note(scope.key.clone().join("allow"), why);
                scope.additions.get_or_insert_default().append(&mut scope.only);
            }
            _ => self.note_narrowing(&scope),
        }
        Ok(scope)
    }

    /// Reads `toolsBySender`.
    pub fn sender_scopes(&mut self, key: Key, restricts_only: bool) -> Result<SenderScopes, ConfigError> {
        let mut scopes = SenderScopes::default();
        for sender in self.names(&key)? {
            let (key, is_by_name) = (key.clone().join(&sender), is_by_name(&sender));
            if is_by_name {
                self.note(&key, "is a name that anybody can take, so it restricts and adds nothing");
            }
            scopes.0.push((sender, Scope { restricts_only: restricts_only || is_by_name, ..self.lists(key)? }));
        }
        Ok(scopes)
    }

    fn lists(&mut self, key: Key) -> Result<Scope, ConfigError> {
        let lists: Lists = self.config.section(&key)?;
        let at = |name| key.clone().join(name);
        if lists.allow.as_ref().is_some_and(Vec::is_empty) {
            self.note(at("allow"), r#"is empty, so it has no effect; to remove every tool, write deny: ["*"]"#);
        }
        let mut scope = Scope {
            only: self.entries(at("allow"), lists.allow.unwrap_or_default()),
            additions: lists.also_allow.map(|written| self.entries(at("alsoAllow"), written)),
            ask: self.entries(at("ask"), lists.ask.unwrap_or_default()),
            deny: self.entries(at("deny"), lists.deny.unwrap_or_default()),
            ..Scope::default()
        };
        scope.ask.extend(self.stand_in(&at("ask"), "every tool needs approval"));
        scope.deny.extend(self.stand_in(&at("deny"), "every tool is off"));
        Ok(Scope { key, ..scope })
    }

    fn entries(&mut self, list: Key, written: Vec<String>) -> Vec<Listed> {
        let listed = |(index, text): (usize, &String)| Listed {
            entry: Entry::parse(text),
            list: list.clone(),
            index: Some(index),
        };
        let entries: Vec<Listed> = written.iter().enumerate().map(listed).collect();
        for listed in &entries {
            if let Some(problem) = self.problem(&listed.entry) {
                self.note(listed.key(), problem);
            }
        }
        entries
    }

    /// A restriction that needs an unset variable could have meant any tool, so `*` takes its place.
    fn stand_in(&mut self, key: &Key, effect: &str) -> Option<Listed> {
        self.config.require_variables(key).err()?;
        self.note(key, format!("needs a variable that is not set, so {effect} where it applies"));
        Some(Listed { entry: Entry::parse("*"), list: key.clone(), index: None })
    }

    fn tools_of<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = &'a KnownTool> {
        self.catalog.iter().filter(|tool| entry.allows((*tool).into()))
    }

    /// Why an entry stands for no tool, unless it may do so once a plugin or an MCP server arrives.
    fn problem(&self, entry: &Entry) -> Option<String> {
        let text = entry.text.as_str();
        let open =
            text.contains(MCP_SEPARATOR) || text.contains("${") || [ALL_MCP_SERVERS, "group:plugins"].contains(&text);
        if open || self.tools_of(entry).next().is_some() {
            return None;
        }
        if group_in_openclaw(text).is_some() {
            return Some(format!("{text:?} is a tool of OpenClaw's that this version does not have"));
        }
        let tools = self.catalog.iter().flat_map(|tool| tool.plugin.iter().chain([&tool.name]).cloned());
        let hint = super::nearest(text, tools.chain(group_names().map(|group| format!("group:{group}"))));
        let hint = hint.map_or("`openclaw tools list` shows them".into(), |name| format!("did you mean {name:?}?"));
        Some(format!("{text:?} matches no tool, group or plugin; {hint}"))
    }

    /// Whether the scope's `allow` only makes sense as additions to `profile`. Fails if it could mean either.
    fn allow_adds(&self, scope: &Scope, profile: Profile) -> Result<bool, ConfigError> {
        let (mut inside, mut outside, mut unknown) = (false, false, false);
        for Listed { entry, .. } in &scope.only {
            let reaches_in = self.tools_of(entry).any(|tool| tool.is_in(profile));
            let reaches_out = self.tools_of(entry).any(|tool| !tool.is_in(profile));
            inside |= reaches_in;
            // A pattern such as `*` reaches outside the profile without asking for anything there.
            outside |= reaches_out && !(reaches_in && entry.is_pattern());
            unknown |= !reaches_in && !reaches_out;
        }
        // An unknown entry may be a misspelling of a tool in the profile, which would have made the list narrow.
        let adds = outside && !inside && !unknown;
        let doubt = if inside && outside && profile != Profile::Full {
            format!("names tools both inside and outside the {} profile", profile.name())
        } else if adds && self.config.written_by_openclaw() {
            format!(
                "adds to the {} profile here, but OpenClaw, which wrote this file, keeps only these",
                profile.name()
            )
        } else {
            return Ok(adds);
        };
        let list = Value::from_iter(scope.only.iter().map(|listed| listed.entry.text.as_str()));
        let ways = format!(
            "to add them, write `alsoAllow: {list}`; to have only them, write `profile: \"minimal\", alsoAllow: {list}`"
        );
        Err(self.config.error(scope.key.clone().join("allow"), format!("{doubt}; {ways}")))
    }

    fn note_narrowing(&mut self, scope: &Scope) {
        let Some(first) = scope.only.first() else { return };
        let listed = || self.catalog.iter().filter(|tool| scope.leaving_out((*tool).into()).is_none());
        let message = match listed().filter(|tool| scope.denying((*tool).into()).is_none()).count() {
            0 if listed().next().is_none() => {
                "leaves no tools, as it keeps only what it names, and that is no known tool"
            }
            0 => "leaves no tools, as the `deny` beside it removes all that it names",
            _ => "keeps only the tools that it names; to add tools instead, use alsoAllow",
        };
        self.note(&first.list, message);
    }

    /// `name: "ask"` is how AGENTS.md is written. Here it would be an unknown key, and restrict nothing.
    fn refuse_verdicts(&self, key: &Key) -> Result<(), ConfigError> {
        for (name, value) in self.config.get(key).and_then(Value::as_object).into_iter().flatten() {
            let list = match value.as_str() {
                Some("allow") => "alsoAllow",
                Some(list @ ("ask" | "deny")) => list,
                _ => continue,
            };
            let message = format!("is not a setting; in the config, write this as `{list}: [{name:?}]`");
            return Err(self.config.error(key.clone().join(name), message));
        }
        Ok(())
    }
}
