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
        for (line, text) in (1..).zip(without_bom(agents_md).lines()) {
            let content = text.split('#').next().unwrap_or_default().trim();
            let indent = text.len() - text.trim_start().len();
            let item = content.strip_prefix("- ").or(content.strip_prefix("* "));
            if content.is_empty() {
                continue;
            }
            if block_indent.is_some_and(|block| indent > block || item.is_some()) {
                rules.add(item.unwrap_or(content), line);
            } else if let Some((_, rest)) = content.split_once(COLONS).filter(|(key, _)| is_word(key, "tools")) {
                block_indent = Some(indent);
                let inline = rest.trim().strip_prefix('{').unwrap_or_default();
                let pairs: Vec<&str> =
                    if inline.contains('[') { inline.split(']').collect() } else { inline.split(',').collect() };
                pairs.into_iter().for_each(|pair| rules.add(pair, line));
            } else {
                block_indent = None;
            }
        }
        rules
    }

    fn add(&mut self, pair: &str, line: usize) {
        let as_list = pair.split_once(COLONS).and_then(|(word, names)| Some((names, verdict(word)?)));
        let as_single = pair.rsplit_once(COLONS).and_then(|(name, word)| Some((name, verdict(word)?)));
        // A line such as `deny: task` fits both. Keeping both readings can only tighten.
        for (names, verdict) in as_single.into_iter().chain(as_list) {
            let entries = names.split(',').map(bare).filter(|name| !name.is_empty()).map(Entry::parse);
            self.0.extend(entries.map(|entry| WorkspaceRule { entry, verdict, line }));
        }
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

fn is_word(written: &str, word: &str) -> bool {
    bare(written).eq_ignore_ascii_case(word)
}

/// `ask` or `deny`, even with a slip of one letter: a misspelling must not lift the restriction.
fn verdict(word: &str) -> Option<Verdict> {
    let word = bare(word).to_lowercase();
    let is_near = |name: &str| word.len() <= name.len() + 1 && strsim::damerau_levenshtein(&word, name) <= 1;
    [Verdict::Deny, Verdict::Ask].into_iter().find(|verdict| is_near(verdict.name()))
}
