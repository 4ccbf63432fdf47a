//! Reads and changes `$STATE/.env`, in the dialect of npm's `dotenv`, so that OpenClaw reads the same values.
//!
//! That is not a shell's: `$` and `\` stand for themselves, and a value may have spaces and quotes in it.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::document::Document;
use crate::{ConfigError, Paths, lock_file, write_atomically};

const QUOTES: [char; 3] = ['\'', '`', '"'];
const LINE_ENDS: [char; 2] = ['\r', '\n'];

/// One line, or several if a quoted value runs on.
struct Statement<'a> {
    text: &'a str,
    variable: Option<(&'a str, String)>,
}

pub fn file(paths: &Paths) -> PathBuf {
    paths.state().join(".env")
}

pub fn names(paths: &Paths) -> Result<Vec<String>, ConfigError> {
    Ok(variables(Document::read(&file(paths))?.body()).into_keys().map(String::from).collect())
}

/// `None` removes the variable. The other lines stay, and only the owner can read the file. No error holds a value.
pub fn set(paths: &Paths, name: &str, value: Option<&str>) -> Result<(), ConfigError> {
    let file = file(paths);
    let unwritable = |error| ConfigError::in_file(&file, None, format!("cannot be written: {error}"));
    let _lock = paths.create_host().and_then(|host| lock_file(&host.join("config.lock"))).map_err(unwritable)?;
    let text = changed(Document::read(&file)?.body(), name, value).ok_or_else(|| {
        ConfigError::in_file(&file, None, format!("{name} cannot be changed safely; edit it by hand"))
    })?;
    if file.exists() {
        fs::set_permissions(&file, Permissions::from_mode(0o600)).map_err(unwritable)?;
    }
    write_atomically(&file, text.as_bytes()).map_err(unwritable)
}

/// Of two with one name, the later counts.
pub(crate) fn variables(text: &str) -> BTreeMap<&str, String> {
    statements(text).filter_map(|statement| statement.variable).collect()
}

/// The numbers of the lines that set nothing, and are neither blank nor comments.
pub(crate) fn unread_lines(text: &str) -> impl Iterator<Item = usize> {
    let mut next = 1;
    statements(text).filter_map(move |Statement { text, variable }| {
        let line = next;
        next += text.matches('\n').count();
        (variable.is_none() && !ends_line(text)).then_some(line)
    })
}

/// The dialect has no escapes, so each kind of quote is tried until everything reads back as it should.
fn changed(old: &str, name: &str, value: Option<&str>) -> Option<String> {
    let is_other = |statement: &Statement| statement.variable.as_ref().is_none_or(|(set, _)| *set != name);
    let kept: String = statements(old).filter(is_other).map(|statement| statement.text).collect();
    let gap = if kept.is_empty() || kept.ends_with(LINE_ENDS) { "" } else { "\n" };
    let mut wanted = variables(old);
    wanted.remove(name);
    wanted.extend(value.map(|value| (name, value.into())));
    let with = |quote| value.map_or(kept.clone(), |value| format!("{kept}{gap}{name}={quote}{value}{quote}\n"));
    QUOTES.into_iter().map(with).find(|text| variables(text) == wanted)
}

fn statements(mut rest: &str) -> impl Iterator<Item = Statement<'_>> {
    std::iter::from_fn(move || {
        let (variable, after_value) = assignment(rest).unzip();
        let end = after_value.unwrap_or(rest).trim_start_matches(|c| !LINE_ENDS.contains(&c));
        let after = end.strip_prefix("\r\n").or(end.strip_prefix(LINE_ENDS)).unwrap_or(end);
        let text = &rest[..rest.len() - after.len()];
        rest = after;
        (!text.is_empty()).then_some(Statement { text, variable })
    })
}

/// The variable that `text` begins with, and what follows its value.
fn assignment(text: &str) -> Option<((&str, String), &str)> {
    let text = skip_blanks(text);
    let text = text.strip_prefix("export ").map_or(text, skip_blanks);
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c))?);
    let rest = skip_blanks(skip_blanks(rest).strip_prefix('=').or(rest.strip_prefix(": "))?);
    let length = quoted_length(rest).or(rest.find(['#', '\r', '\n'])).unwrap_or(rest.len());
    let written = rest[..length].trim_end();
    let value = QUOTES.iter().find_map(|&quote| written.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(written);
    let mut value = value.replace("\r\n", "\n");
    if written.starts_with('"') {
        value = value.replace(r"\n", "\n").replace(r"\r", "\r");
    }
    (!name.is_empty()).then_some(((name, value), &rest[length..]))
}

/// A quote closes a value only at the end of a line. One after a backslash can be passed over, and no other.
fn quoted_length(text: &str) -> Option<usize> {
    let quote = text.chars().next().filter(|first| QUOTES.contains(first))?;
    let mut length = None;
    for (at, _) in text.match_indices(quote).skip(1) {
        length = ends_line(&text[at + 1..]).then_some(at + 1).or(length);
        if !text[..at].ends_with('\\') {
            break;
        }
    }
    length
}

fn ends_line(text: &str) -> bool {
    skip_blanks(text).chars().next().is_none_or(|next| next == '#' || LINE_ENDS.contains(&next))
}

fn skip_blanks(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() && !LINE_ENDS.contains(&c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_npm_dotenv_reads_them() {
        let cases = [
            ("A=pa$word${B}", "pa$word${B}"),
            (" export A = two words # why\r\n", "two words"),
            (r"A=C:\new\\x", r"C:\new\\x"),
            ("A=it's\nB=Bob's", "it's"),
            (r#"A={"a":"b"}"#, r#"{"a":"b"}"#),
            ("A='a # b' # why", "a # b"),
            ("A=\"one\r\nB=two\\nthree\"", "one\nB=two\nthree"),
            ("A=1\rA: 2", "2"),
            ("not a variable\nA=`'\"`", "'\""),
        ];
        for (text, value) in cases {
            assert_eq!(variables(text)["A"], value, "{text}");
        }
        assert_eq!(unread_lines("# why\n\nA='1\n2'\nsk-123\n=4").collect::<Vec<_>>(), [5, 6]);
    }

    #[test]
    fn any_value_reads_back_as_it_was_and_other_lines_stay() {
        let marks = ["'", "\"", "`", "\\", "$", "${A}", " ", "#", "=", "密", "\\n"];
        for value in marks.iter().flat_map(|a| marks.map(|b| format!("{a}x{b}"))) {
            let text = changed("# mine\r\nexport X_KEY='old\nB=2'\r\nA=1", "X_KEY", Some(&value)).unwrap();
            assert!(text.starts_with("# mine\r\nA=1\nX_KEY="), "{text}");
            assert_eq!(variables(&text)["X_KEY"], value);
        }
    }
}
