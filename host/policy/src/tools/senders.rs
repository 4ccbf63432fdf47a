//! `toolsBySender`: the entry that is for one sender.

use openclaw_api::Caller;

use super::scope::Scope;

/// Each entry with its key, such as `id:7`.
#[derive(Clone, Default)]
pub(super) struct SenderScopes(pub Vec<(String, Scope)>);

/// Anybody can take any name, so an entry for one must give nothing and replace nothing.
pub(super) fn is_by_name(key: &str) -> bool {
    key.trim().starts_with("name:")
}

impl SenderScopes {
    /// The most specific entry that means the caller.
    pub fn own(&self, caller: &Caller) -> Option<&Scope> {
        let fitting = self.0.iter().filter_map(|(key, scope)| Some((rank(key.trim(), caller)?, scope)));
        fitting.min_by_key(|(rank, _)| *rank).map(|(_, scope)| scope)
    }

    /// The entry for the name that the caller goes by, which applies beside any other.
    pub fn by_name(&self, caller: &Caller) -> Option<&Scope> {
        let name = caller.sender.as_ref()?.name.as_deref()?.trim();
        let fits = |key: &str| key.trim().strip_prefix("name:").is_some_and(|it| it.trim().eq_ignore_ascii_case(name));
        self.0.iter().find(|(key, _)| fits(key)).map(|(_, scope)| scope)
    }
}

/// How closely `key` means the caller, the closest lowest.
fn rank(key: &str, caller: &Caller) -> Option<u8> {
    if key == "*" {
        return Some(3);
    }
    let sender = caller.sender.as_ref()?;
    let is_here = |channel: &str| caller.channel.as_deref().is_some_and(|own| own.eq_ignore_ascii_case(channel));
    let (rank, fits) = match key.split_once(':') {
        Some(("channel", rest)) => (0, rest.split_once(':').is_some_and(|(at, id)| is_here(at) && id == sender.id)),
        Some(("id" | "e164", id)) => (1, id == sender.id),
        Some(("username", handle)) => {
            (2, sender.username.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(handle.trim_start_matches('@'))))
        }
        _ => (1, key == sender.id),
    };
    fits.then_some(rank)
}
