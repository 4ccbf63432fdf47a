//! One entry of an `allow`, `ask` or `deny` list, and which tools it stands for.

use super::catalog::{BUILTIN_GROUP, KnownTool, PLUGIN_GROUP, builtin, canonical_name};

/// The plugin id that stands for every MCP server.
pub(super) const ALL_MCP_SERVERS: &str = "bundle-mcp";
/// What comes between the server and the tool in an MCP tool's name.
pub(super) const MCP_SEPARATOR: &str = "__";

/// The tool being judged. One that is not known counts as a plugin's, and as not optional.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub name: &'a str,
    pub known: Option<&'a KnownTool>,
    /// The MCP server that the name begins with.
    server: Option<&'a str>,
}

impl<'a> Subject<'a> {
    pub fn new(name: &'a str, known: Option<&'a KnownTool>) -> Self {
        let separator = name.as_bytes().windows(2).position(|pair| pair == MCP_SEPARATOR.as_bytes());
        Self { name, known, server: separator.map(|end| &name[..end]) }
    }

    pub fn is_in_any(self, groups: &[&str]) -> bool {
        self.known.map_or(&[PLUGIN_GROUP][..], |tool| &tool.groups).iter().any(|group| groups.contains(group))
    }

    fn comes_from(self, id: &str) -> bool {
        let plugin = self.known.and_then(|tool| tool.plugin.as_deref());
        plugin.is_some_and(|plugin| plugin.eq_ignore_ascii_case(id))
            || self.server.is_some_and(|server| server == id || id == ALL_MCP_SERVERS)
    }
}

impl<'a> From<&'a KnownTool> for Subject<'a> {
    fn from(tool: &'a KnownTool) -> Self {
        Self::new(&tool.name, Some(tool))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Entry {
    /// As written, but trimmed and in lower case.
    pub text: String,
    kind: Kind,
}

#[derive(Debug, Clone, PartialEq)]
enum Kind {
    Builtin(String),
    Group(String),
    Pattern,
    /// The name of a plugin's tool, or the id of a plugin.
    Word,
}

impl Entry {
    pub fn parse(written: &str) -> Self {
        let text = written.trim().to_ascii_lowercase();
        let kind = match canonical_name(&text).as_ref() {
            name if name.contains('*') => Kind::Pattern,
            name if builtin(name).is_some() => Kind::Builtin(name.into()),
            "file_ops" => Kind::Group("fs".into()),
            "group:core" => Kind::Group(BUILTIN_GROUP.into()),
            name => name.strip_prefix("group:").map_or(Kind::Word, |group| Kind::Group(group.into())),
        };
        Self { text, kind }
    }

    pub fn is_pattern(&self) -> bool {
        self.kind == Kind::Pattern
    }

    /// Whether the entry stands for the tool in an allow list.
    pub fn allows(&self, tool: Subject) -> bool {
        match &self.kind {
            Kind::Builtin(name) => tool.name == name,
            Kind::Group(group) => tool.is_in_any(&[group]),
            Kind::Pattern => fits(&self.text, tool.name),
            Kind::Word => tool.name == self.text || tool.comes_from(&self.text),
        }
    }

    /// Whether the entry stands for the tool in a `deny` or `ask` list, where a doubtful case counts.
    pub fn restricts(&self, tool: Subject) -> bool {
        let rivals = tool.known.map_or(&[][..], |tool| &tool.rivals);
        self.allows(tool) || tool.comes_from(&self.text) || rivals.iter().any(|id| id.eq_ignore_ascii_case(&self.text))
    }

    /// Whether the entry turns on an optional tool that it [allows](Self::allows).
    pub fn opts_in(&self) -> bool {
        !matches!(&self.kind, Kind::Group(group) if group != PLUGIN_GROUP)
    }

    /// Whether whoever wrote the entry must have had each of its tools in mind.
    pub fn is_specific(&self) -> bool {
        !self.is_pattern() && !matches!(&self.kind, Kind::Group(group) if group == BUILTIN_GROUP)
    }
}

/// Whether `name` fits a pattern in which `*` stands for any run of characters.
pub fn fits(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let (first, last) = (parts.next().unwrap_or_default(), parts.next_back().unwrap_or_default());
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle.and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
