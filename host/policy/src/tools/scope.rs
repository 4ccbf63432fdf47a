//! One object of the config that holds tool lists, checked and ready to apply.

use openclaw_config::Key;

use super::catalog::Profile;
use super::entry::{Entry, Subject};

/// An entry, with the place where it is written.
#[derive(Debug, Clone)]
pub(super) struct Listed {
    pub entry: Entry,
    /// Such as `tools.deny`.
    pub list: Key,
    /// None for the `*` that stands in for a setting which cannot be read.
    pub index: Option<usize>,
}

impl Listed {
    pub fn key(&self) -> Key {
        self.index.into_iter().fold(self.list.clone(), Key::index)
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Scope {
    pub key: Key,
    pub profile: Option<Profile>,
    /// If there are any, only these tools and the additions are kept.
    pub only: Vec<Listed>,
    /// `alsoAllow`, and an `allow` that is read as one. An empty list still replaces an inherited one.
    pub additions: Option<Vec<Listed>>,
    pub ask: Vec<Listed>,
    pub deny: Vec<Listed>,
    /// The scope applies to more callers than it was written for, so what it allows must turn nothing on.
    pub restricts_only: bool,
}

impl Scope {
    pub fn adds(&self, tool: Subject) -> bool {
        self.additions.iter().flatten().any(|listed| listed.entry.allows(tool))
    }

    /// The entries of either allow list that stand for the tool.
    pub fn allowing<'a>(&'a self, tool: Subject) -> impl Iterator<Item = &'a Listed> {
        self.only.iter().chain(self.additions.iter().flatten()).filter(move |listed| listed.entry.allows(tool))
    }

    /// The key of the `allow` that leaves the tool out.
    pub fn leaving_out(&self, tool: Subject) -> Option<&Key> {
        let first = self.only.first()?;
        self.allowing(tool).next().is_none().then_some(&first.list)
    }

    pub fn denying(&self, tool: Subject) -> Option<&Listed> {
        self.deny.iter().find(|listed| listed.entry.restricts(tool))
    }

    pub fn asking(&self, tool: Subject) -> Option<&Listed> {
        self.ask.iter().find(|listed| listed.entry.restricts(tool))
    }

    /// Fills in the allow lists that this scope lacks, and adds the other's restrictions to its own.
    pub fn inherit(mut self, shared: &Self) -> Self {
        if self.only.is_empty() {
            self.only.clone_from(&shared.only);
        }
        if self.additions.is_none() {
            self.key.clone_from(&shared.key);
            self.additions.clone_from(&shared.additions);
        }
        self.ask.extend_from_slice(&shared.ask);
        self.deny.extend_from_slice(&shared.deny);
        self
    }
}
