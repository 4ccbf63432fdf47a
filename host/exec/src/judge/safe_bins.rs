//! Filters that need no allowlist entry as long as they can only read standard input.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::known;
use crate::shell::Word;

/// Each filter's options that stand alone, its options that take a value, and how many operands it may have.
const BUILT_IN: &[(&str, &str, &str, usize)] = &[
    ("cat", "-A -b -e -E -n -s -t -T -v --number --squeeze-blank", "", 0),
    (
        "cut",
        "-n -s -z --complement --only-delimited",
        "-b -c -d -f --bytes --characters --delimiter --fields --output-delimiter",
        0,
    ),
    (
        "grep",
        "-a -b -c -E -F -G -h -H -i -n -o -P -q -s -v -w -x -z --color --count --extended-regexp --fixed-strings \
         --ignore-case --invert-match --line-buffered --line-number --only-matching --quiet --word-regexp",
        "-A -B -C -e -m --after-context --before-context --context --max-count --regexp",
        1,
    ),
    ("head", "-q -v -z", "-c -n --bytes --lines", 0),
    (
        "sort",
        "-b -c -d -f -g -h -i -M -n -r -s -u -V -z --numeric-sort --reverse --stable --unique",
        "-k -t --field-separator --key",
        0,
    ),
    ("tail", "-q -v -z", "-c -n --bytes --lines", 0),
    ("tr", "-c -C -d -s -t --complement --delete --squeeze-repeats", "", 2),
    ("uniq", "-c -d -D -i -u -z --count --ignore-case --repeated --unique", "-f -s -w", 0),
    ("wc", "-c -l -L -m -w --bytes --chars --lines --words", "", 0),
];

/// The arguments that a filter may have. An option that is not listed is a miss.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Profile {
    /// The fewest operands.
    min_positional: usize,
    /// The most operands. None may look like a path.
    max_positional: usize,
    /// Options that take a value.
    allowed_value_flags: Vec<String>,
    /// Options that are refused, even if they are listed as allowed.
    denied_flags: Vec<String>,
    #[serde(skip)]
    switches: Vec<String>,
    /// Whether the operands are known to be text and never files, as the sets of `tr` are.
    #[serde(skip)]
    text_operands: bool,
}

#[derive(Debug, Default)]
pub struct SafeBins(BTreeMap<String, Profile>);

impl SafeBins {
    /// Leaves out the names that [`Self::problem`] objects to.
    pub fn new(names: &[String], profiles: &BTreeMap<String, Profile>) -> Self {
        let usable = names.iter().filter_map(|name| Some((name.clone(), profile(name, profiles).ok()?)));
        Self(usable.collect())
    }

    /// Why listing `name` has no effect, if it has none.
    pub fn problem(name: &str, profiles: &BTreeMap<String, Profile>) -> Option<&'static str> {
        profile(name, profiles).err()
    }

    pub fn allows(&self, name: &str, args: &[Word]) -> bool {
        let Some(profile) = self.0.get(name).filter(|_| !args.iter().any(Word::is_glob)) else { return false };
        let mut args: Vec<&str> = args.iter().map(|arg| &*arg.text).collect();
        // `head -5` is an old spelling of `head -n 5`.
        let is_count = |arg: &&str| arg.strip_prefix('-').is_some_and(|digits| digits.parse::<u32>().is_ok());
        if matches!(name, "head" | "tail") && args.first().is_some_and(is_count) {
            args.remove(0);
        }
        profile.read(&args).is_some_and(|(valued, operands)| {
            // Once an option has given the pattern, an operand is a file.
            let has_pattern = name == "grep" && valued.iter().any(|option| option == "-e" || option == "--regexp");
            profile.allows_operands(&operands) && (!has_pattern || operands.is_empty())
        })
    }
}

fn profile(name: &str, custom: &BTreeMap<String, Profile>) -> Result<Profile, &'static str> {
    if known::is_interpreter(name) || known::runs_other_programs(name, &[]) {
        return Err("can run any code, so it never counts as safe; allow it with `openclaw approvals allow --program`");
    }
    let list = |options: &str| options.split_whitespace().map(String::from).collect();
    let built_in = || {
        let &(_, switches, valued, max_positional) = BUILT_IN.iter().find(|(known, ..)| *known == name)?;
        let (switches, allowed_value_flags) = (list(switches), list(valued));
        Some(Profile { switches, allowed_value_flags, max_positional, text_operands: true, ..Profile::default() })
    };
    custom.get(name).cloned().or_else(built_in).ok_or("counts as safe only once it has an entry in safeBinProfiles")
}

impl Profile {
    /// Sorts the arguments into options with values, and operands. `None` if an option is not allowed.
    fn read<'a>(&self, args: &[&'a str]) -> Option<(Vec<String>, Vec<&'a str>)> {
        let (mut valued, mut operands, mut rest) = (Vec::new(), Vec::new(), args.iter().copied());
        while let Some(arg) = rest.next() {
            if arg == "--" && operands.is_empty() {
                operands.extend(rest.by_ref());
            } else if arg == "-" || !arg.starts_with('-') {
                operands.push(arg);
            } else if let Some((option, has_value)) = self.read_options(arg)? {
                // After an operand, BSD tools take an option's value for a file.
                if !operands.is_empty() || !(has_value || rest.next().is_some()) {
                    return None;
                }
                valued.push(option);
            }
        }
        Some((valued, operands))
    }

    /// Reads `--name=value` or a cluster such as `-in5`. Gives its option that takes a value, if it has one, and
    /// whether the value is attached.
    fn read_options(&self, arg: &str) -> Option<Option<(String, bool)>> {
        let options = match arg.split_once('=') {
            Some((name, _)) if arg.starts_with("--") => vec![(name.to_owned(), true)],
            None if arg.starts_with("--") => vec![(arg.to_owned(), false)],
            _ => arg.char_indices().skip(1).map(|(at, c)| (format!("-{c}"), at + c.len_utf8() < arg.len())).collect(),
        };
        for (option, has_more) in options {
            if self.allowed_value_flags.contains(&option) && !self.denied_flags.contains(&option) {
                return Some(Some((option, has_more)));
            }
            if !self.switches.contains(&option) {
                return None;
            }
        }
        Some(None)
    }

    fn allows_operands(&self, operands: &[&str]) -> bool {
        let looks_like_path = |operand: &&str| operand.contains('/') || operand.starts_with(['.', '~']);
        let only_stdin = self.max_positional == 0 && operands == ["-"];
        let count_fits = (self.min_positional..=self.max_positional).contains(&operands.len());
        only_stdin || (count_fits && (self.text_operands || !operands.iter().any(looks_like_path)))
    }
}
