//! The `tools:` blocks of a workspace's AGENTS.md.
//!
//! The agent can edit that file, so only its `ask` and `deny` are kept. It is prose and not YAML, so a block is
//! found wherever it stands, and read as leniently as people write it.

use openclaw_api::text::without_bom;

use super::decision::Verdict;
use super::entry::{Entry, Subject};

const COLONS: [char; 2] = [':', '：'];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct WorkspaceRules(Vec<WorkspaceRule>);

#[derive(Debug, Clone, PartialEq)]
struct WorkspaceRule {
    entry: Entry,
    verdict: Verdict,
    line: usize,
}

impl WorkspaceRules {
    /// Reads each `name: verdict` and `verdict: [names]` that is indented or listed below a line `tools:`.
    pub fn parse(agents_md: &str) -> Self {
        let mut rules = Self::default();
        let mut block_indent = None;
        // Set by a line such as `deny:`, for the names listed below it.
        let mut heading = None;
        for (line, text) in (1..).zip(without_bom(agents_md).lines()) {
            let content = text.split('#').next().unwrap_or_default().trim();
            let indent = text.len() - text.trim_start().len();
            let item = content.strip_prefix("- ").or(content.strip_prefix("* "));
            if content.is_empty() {
                continue;
            }
            if block_indent.is_some_and(|block| indent > block || item.is_some()) {
                match item {
                    Some(name) => heading.into_iter().for_each(|verdict| rules.add(name, verdict, line)),
                    None => heading = content.strip_suffix(COLONS).and_then(verdict),
                }
                rules.add_pair(item.unwrap_or(content), line);
            } else {
                let opening = content.split_once(COLONS).filter(|(key, _)| bare(key).eq_ignore_ascii_case("tools"));
                (block_indent, heading) = (opening.map(|_| indent), None);
                let inline = opening.and_then(|(_, rest)| rest.trim().strip_prefix('{')).unwrap_or_default();
                let separator = if inline.contains('[') { ']' } else { ',' };
                inline.split(separator).for_each(|pair| rules.add_pair(pair, line));
            }
        }
        rules
    }

    fn add_pair(&mut self, pair: &str, line: usize) {
        // A line such as `deny: task` can be read from either side. Keeping both readings can only tighten.
        let as_list = pair.split_once(COLONS).map(|(word, names)| (names, word));
        for (names, word) in as_list.into_iter().chain(pair.rsplit_once(COLONS)) {
            verdict(word).into_iter().for_each(|verdict| self.add(names, verdict, line));
        }
    }

    fn add(&mut self, names: &str, verdict: Verdict, line: usize) {
        let entries = names.split(',').map(bare).filter(|name| !name.is_empty()).map(Entry::parse);
        self.0.extend(entries.map(|entry| WorkspaceRule { entry, verdict, line }));
    }

    /// The strictest verdict on the tool, with its line.
    pub(super) fn find(&self, tool: Subject) -> Option<(Verdict, usize)> {
        let matching = self.0.iter().filter(|rule| rule.entry.restricts(tool));
        matching.map(|rule| (rule.verdict, rule.line)).max_by_key(|(verdict, _)| *verdict)
    }
}

/// A word without the quotes and brackets around it.
fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| c.is_whitespace() || "\"'`[]{},".contains(c))
}

/// `ask` or `deny`, even with a slip of one letter: a misspelling must not lift the restriction.
fn verdict(word: &str) -> Option<Verdict> {
    let word = bare(word).to_lowercase();
    let is_near = |name: &str| word.len() <= name.len() + 1 && strsim::damerau_levenshtein(&word, name) <= 1;
    [Verdict::Deny, Verdict::Ask].into_iter().find(|verdict| is_near(verdict.name()))
}
