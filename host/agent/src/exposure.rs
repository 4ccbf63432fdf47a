//! Which of a caller's tools a model is sent in full. The rest are only named, and wait behind tool search.
//!
//! This decides cost, never rights: a hidden tool answers to its own name like any other.

use std::collections::HashMap;

use openclaw_api::{Caller, ToolSpec};
use openclaw_policy::tools::{builtin, canonical_name};

use crate::Dispatcher;
use crate::code_mode::{self, CODE_TOOL};
use crate::models::Model;
use crate::toolbox::Entry;

pub const SEARCH_TOOLS: [&str; 3] = ["tool_call", "tool_describe", "tool_search"];
const EVERYDAY: &[&str] = &[
    "read",
    "write",
    "edit",
    "ls",
    "exec",
    "process",
    "web_search",
    "web_fetch",
    "memory_search",
    "message",
    "heartbeat_respond",
];
/// Room for the tools of the smallest plugins, each plugin whole or not at all.
const PLUGIN_BYTES: usize = 2000;
/// Hiding less than this would not pay for the three tools that search it.
const WORTH_HIDING_BYTES: usize = 1500;
const NAMES_BYTES: usize = 1200;

#[derive(Default)]
pub struct Exposure<'a> {
    pub direct: Vec<&'a Entry>,
    pub hidden: Vec<&'a Entry>,
    /// `tool_search`, or in Code Mode `code_execution`, with the hidden tools in its description.
    search: Option<ToolSpec>,
}

impl Exposure<'_> {
    pub fn specs(&self) -> Vec<&ToolSpec> {
        self.direct.iter().map(|entry| entry.tool.spec()).chain(&self.search).collect()
    }

    pub fn bytes(&self) -> usize {
        size(&self.direct) + self.search.as_ref().map_or(0, |spec| spec.description.len())
    }
}

impl Dispatcher {
    pub(crate) fn exposure(&self, caller: &Caller, model: &Model) -> Exposure<'_> {
        if model.compat["supportsTools"] == false {
            return Exposure::default();
        }
        let scripted = self.options().code_mode.is_on(caller, &model.compat).then(|| self.behind_code(caller));
        scripted.flatten().unwrap_or_else(|| self.split_tools(caller))
    }

    /// None if the caller may not run code.
    fn behind_code(&self, caller: &Caller) -> Option<Exposure<'_>> {
        let tools = self.admitted(caller);
        let code = tools.iter().find(|entry| name(entry) == CODE_TOOL)?.tool.spec();
        let mut hidden: Vec<&Entry> = tools.into_iter().filter(code_mode::is_for_scripts).collect();
        hidden.sort_by_key(|entry| (!EVERYDAY.contains(&name(entry)), !is_builtin(entry)));
        let description = code_mode::guide(hidden.iter().map(|entry| entry.tool.spec()));
        Some(Exposure { direct: Vec::new(), hidden, search: Some(ToolSpec { description, ..code.clone() }) })
    }

    pub(crate) fn split_tools(&self, caller: &Caller) -> Exposure<'_> {
        let is_search = |entry: &&Entry| SEARCH_TOOLS.contains(&name(entry));
        let (searchers, tools): (Vec<_>, Vec<_>) = self.admitted(caller).into_iter().partition(is_search);
        let plugins = small_plugins(&tools);
        let is_direct = |entry: &&Entry| match is_builtin(entry) {
            true => EVERYDAY.contains(&name(entry)),
            false => plugins.contains(&entry.tool.plugin()),
        };
        let (mut direct, hidden): (Vec<_>, Vec<_>) = tools.iter().copied().partition(is_direct);
        match searchers[..] {
            [call, describe, search] if self.options().tools.searches() && size(&hidden) > WORTH_HIDING_BYTES => {
                direct.extend([call, describe]);
                let spec = search.tool.spec();
                let description = format!("{} They are: {}.", spec.description, names(&hidden));
                Exposure { direct, hidden, search: Some(ToolSpec { description, ..spec.clone() }) }
            }
            _ => Exposure { direct: tools, ..Exposure::default() },
        }
    }
}

fn small_plugins<'a>(tools: &[&'a Entry]) -> Vec<Option<&'a str>> {
    let mut sizes: HashMap<Option<&str>, usize> = HashMap::new();
    for entry in tools.iter().copied().filter(|entry| !is_builtin(entry)) {
        *sizes.entry(entry.tool.plugin()).or_default() += entry.bytes();
    }
    let mut sizes: Vec<_> = sizes.into_iter().map(|(plugin, bytes)| (bytes, plugin)).collect();
    sizes.sort_unstable();
    let fitting = sizes.into_iter().scan(0, |used, (bytes, plugin)| {
        *used += bytes;
        (*used <= PLUGIN_BYTES).then_some(plugin)
    });
    fitting.collect()
}

/// Built-in tools first, so that a large catalog cannot push them off the list.
fn names(hidden: &[&Entry]) -> String {
    let (built_in, others): (Vec<&Entry>, Vec<&Entry>) = hidden.iter().partition(|entry| is_builtin(entry));
    let fitting = built_in.into_iter().chain(others).map(name).scan(0, |used, name| {
        *used += name.len() + 2;
        (*used <= NAMES_BYTES).then_some(name)
    });
    let listed: Vec<&str> = fitting.collect();
    match hidden.len() - listed.len() {
        0 => listed.join(", "),
        more => format!("{}, and {more} more", listed.join(", ")),
    }
}

fn name(entry: &Entry) -> &str {
    &entry.tool.spec().name
}

fn is_builtin(entry: &Entry) -> bool {
    builtin(&canonical_name(name(entry))).is_some()
}

fn size(entries: &[&Entry]) -> usize {
    entries.iter().map(|entry| entry.bytes()).sum()
}
