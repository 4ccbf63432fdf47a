//! Keeps other people's text harmless and bounded on its way to a terminal, a shell or a model.

use std::borrow::Cow;

/// Escapes whatever would move the cursor, recolour the terminal or reorder the line. Keeps newlines and tabs.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, |c| is_unprintable(c) && c != '\n' && c != '\t')
}

/// Like [`printable`], for a table cell or a log line: newlines and tabs are escaped too.
pub fn one_line(text: &str) -> Cow<'_, str> {
    escape(text, is_unprintable)
}

/// Like [`one_line`], of no more than the first `bytes`.
pub fn short_line(text: &str, bytes: usize) -> Cow<'_, str> {
    one_line(&text[..text.floor_char_boundary(bytes)])
}

fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_escape(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    Cow::Owned(escaped)
}

/// Quotes a word for a command that the user is invited to paste into a POSIX shell.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_./:@=,+".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        Cow::Borrowed(word)
    } else {
        Cow::Owned(format!("'{}'", word.replace('\'', r"'\''")))
    }
}

/// Shortens `text` to about `limit` bytes by leaving out its middle, and says how much is gone.
pub fn head_and_tail(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    let head = text.floor_char_boundary(limit - limit / 4);
    let tail = text.ceil_char_boundary(text.len() - limit / 4);
    Cow::Owned(format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, &text[tail..]))
}

/// The first `chars` characters.
pub fn start_of(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(at, _)| &text[..at])
}

/// Like [`start_of`], with an ellipsis if there was more.
pub fn abridged(text: &str, chars: usize) -> Cow<'_, str> {
    let start = start_of(text, chars);
    if start.len() < text.len() { Cow::Owned(format!("{start}…")) } else { Cow::Borrowed(text) }
}

/// The words, one space apart.
pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first word and the rest, with no space around either.
pub fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// Drops the byte order mark that Windows editors put before UTF-8.
pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_escapes_are_shown_and_not_obeyed() {
        assert_eq!(printable("a\x1b[2J\r\n你好\u{202e}"), "a\\u{1b}[2J\\r\n你好\\u{202e}");
        assert_eq!(one_line("a\nb"), "a\\nb");
    }

    #[test]
    fn shell_words_are_quoted_only_when_they_must_be() {
        assert_eq!(shell_word("net:https://a.example"), "net:https://a.example");
        assert_eq!(shell_word("it's $(x)"), r"'it'\''s $(x)'");
    }

    #[test]
    fn shortening_never_splits_a_character() {
        assert_eq!(head_and_tail(&"好".repeat(10), 13), "好好好\n[… 18 bytes left out …]\n好");
        assert_eq!([abridged("你好吗", 2), abridged("你好", 2)], ["你好…", "你好"]);
    }
}
