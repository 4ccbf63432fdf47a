//! One shell word, with its quoting undone.

use std::str::Chars;

use openclaw_api::text::shell_word;

const EXPANDS: &str = "is only known once the shell has expanded it";

/// A word whose value does not depend on variables or on other commands.
#[derive(Debug, Clone, PartialEq)]
pub struct Word {
    pub text: String,
    /// For a word that the shell matches against file names, a spelling that keeps only its wildcards unquoted.
    glob: Option<String>,
}

/// A character, and whether quoting took away its meaning to the shell.
type Letter = (char, bool);

impl Word {
    pub fn literal(text: &str) -> Self {
        Self { text: text.into(), glob: None }
    }

    /// Reads a word as it is written in a command, or says why its value cannot be told.
    pub fn read(source: &str, home: &str) -> Result<Self, &'static str> {
        let mut letters = unquote(source)?;
        if source == "~" || source.starts_with("~/") {
            letters.splice(..1, home.chars().map(|c| (c, true)));
        }
        let text: String = letters.iter().map(|(c, _)| c).collect();
        let bare = |c| letters.contains(&(c, false));
        let has_tilde = letters.first() == Some(&('~', false))
            || letters.windows(2).any(|pair| matches!(pair, [('=' | ':', false), ('~', false)]));
        if has_tilde || (bare('{') && (bare(',') || text.contains(".."))) {
            return Err(EXPANDS);
        }
        let is_glob = bare('*') || bare('?') || (bare('[') && bare(']'));
        Ok(Self { text, glob: is_glob.then(|| letters.iter().map(spell_in_glob).collect()) })
    }

    pub fn is_glob(&self) -> bool {
        self.glob.is_some()
    }

    /// Spells the word so that any POSIX shell reads it back as this one word.
    pub fn quoted(&self) -> String {
        self.glob.clone().unwrap_or_else(|| shell_word(&self.text).into())
    }
}

fn spell_in_glob(&(c, quoted): &Letter) -> String {
    match c {
        '*' | '?' | '[' | ']' | '!' | '^' | '-' | ':' if !quoted => c.into(),
        _ => shell_word(c.encode_utf8(&mut [0; 4])).into(),
    }
}

fn unquote(source: &str) -> Result<Vec<Letter>, &'static str> {
    let (mut letters, mut rest) = (Vec::with_capacity(source.len()), source.chars());
    while let Some(c) = rest.next() {
        match c {
            '\'' => {
                let (inside, after) = rest.as_str().split_once('\'').ok_or("has an unclosed quote")?;
                letters.extend(inside.chars().map(|c| (c, true)));
                rest = after.chars();
            }
            '"' => unquote_double(&mut rest, &mut letters)?,
            '\\' => match rest.next().ok_or("ends in a backslash")? {
                '\n' => {}
                escaped => letters.push((escaped, true)),
            },
            '$' | '`' => return Err(EXPANDS),
            ' ' | '\t' | '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')' => return Err("is not a plain word"),
            _ => letters.push((c, false)),
        }
    }
    Ok(letters)
}

/// Reads up to and including the closing double quote.
fn unquote_double(rest: &mut Chars, letters: &mut Vec<Letter>) -> Result<(), &'static str> {
    loop {
        match rest.next().ok_or("has an unclosed quote")? {
            '"' => return Ok(()),
            '`' => return Err(EXPANDS),
            // Before one of these a dollar sign is itself, as it is at the end of a regular expression.
            '$' if !rest.as_str().starts_with(['"', ' ', '|', ')', '/']) => return Err(EXPANDS),
            '\\' if rest.as_str().starts_with(['$', '`', '"', '\\', '\n']) => {
                letters.extend(rest.next().filter(|&c| c != '\n').map(|c| (c, true)));
            }
            c => letters.push((c, true)),
        }
    }
}
