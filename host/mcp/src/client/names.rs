//! The names that a server's tools go by here: `<server>__<tool>`, in the characters that every model API takes.

use std::collections::HashSet;

pub const SEPARATOR: &str = "__";
const MAX_PREFIX: usize = 30;
const MAX_NAME: usize = 64;

/// Gives out names that differ from each other, even with letter case set aside, as policy compares them.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    pub fn prefix(&mut self, server: &str) -> String {
        self.claim(&fragment(server, "mcp"), MAX_PREFIX)
    }

    pub fn tool(&mut self, prefix: &str, tool: &str) -> String {
        self.claim(&[prefix, SEPARATOR, &fragment(tool, "tool")].concat(), MAX_NAME)
    }

    fn claim(&mut self, wanted: &str, limit: usize) -> String {
        let suffixes = [String::new()].into_iter().chain((2..).map(|number| format!("-{number}")));
        let mut names = suffixes.map(|suffix| [&wanted[..wanted.len().min(limit - suffix.len())], &suffix].concat());
        names.find(|name| self.0.insert(name.to_ascii_lowercase())).unwrap_or_default()
    }
}

/// Whether `name` can be used as it is.
pub fn is_safe(name: &str) -> bool {
    fragment(name, "tool") == name
}

fn fragment(name: &str, filler: &str) -> String {
    let safe = name.trim().replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    match safe.chars().next() {
        None => filler.into(),
        Some(first) if first.is_ascii_alphabetic() => safe,
        Some(_) => format!("{filler}-{safe}"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn names_are_made_safe_as_openclaw_makes_them() {
        let mut names = Names::default();
        let prefixes = ["vigil-harbor", "12306", "", "a.b", "A b"].map(|server| names.prefix(server));
        assert_eq!(prefixes, ["vigil-harbor", "mcp-12306", "mcp", "a-b", "A-b-2"]);
        assert_eq!(names.tool("docs", "page/get"), "docs__page-get");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_name_is_short_safe_distinct_and_never_built_in(
            server in "[aA_.1好]{0,40}",
            tools in prop::collection::vec("(x{70})?[aA.好]{0,2}", 0..20),
        ) {
            let (mut names, mut seen) = (Names::default(), HashSet::new());
            let prefix = names.prefix(&server);
            for name in tools.iter().map(|tool| names.tool(&prefix, tool)) {
                prop_assert!(name.len() <= MAX_NAME && is_safe(&name) && name.contains(SEPARATOR));
                prop_assert!(openclaw_policy::tools::builtin(&name).is_none());
                prop_assert!(seen.insert(name.to_lowercase()));
            }
        }
    }
}
