//! Finds the command, or the directives, in a message.

use std::ops::Range;

use super::directive::{Directive, Parsed};
use super::table::{self, Command, Kind};

/// How far past its name a directive's words may reach, and how many directives of one message are looked at.
const REACH_BYTES: usize = 512;
const MAX_DIRECTIVES: usize = 16;

/// Splits a whole message that is `/name args`, `/name: args`, `/name@bot args` or `! args`.
///
/// With no space after it, `!` is a command only where `shell` is on, since prose can begin that way too.
pub fn command(message: &str, shell: bool) -> Option<(&str, &str)> {
    let message = openclaw_api::text::without_bom(message).trim();
    match message.strip_prefix('!') {
        Some(rest)
            if rest.starts_with(' ')
                || (shell && rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "./".contains(c))) =>
        {
            Some(("bash", rest.trim_start()))
        }
        _ => name_at(message).map(|(name, end)| (name, message[end..].trim_start())),
    }
}

/// Whether a directive with these words asks for its setting, and does not change it.
pub fn is_query(args: &str) -> bool {
    ["", "status", "list"].iter().any(|word| args.eq_ignore_ascii_case(word))
}

/// The directives in `message`, and the rest of it.
///
/// A mistake in one that leads the message is an error. Further in it is taken for prose, as is all that is in backticks.
pub fn directives(
    message: &str,
    parse: impl Fn(&Command, &[&str]) -> Parsed,
) -> Result<(Vec<Directive>, String), String> {
    let (mut found, mut rest, mut taken) = (Vec::new(), String::new(), 0);
    for (start, command, end) in candidates(message).take(MAX_DIRECTIVES) {
        if start < taken {
            continue;
        }
        let spans = words(message, end);
        let words: Vec<&str> = spans.iter().map(|span| &message[span.clone()]).collect();
        match parse(command, &words) {
            Ok((directive, used)) => {
                rest += &message[taken..start];
                let after = &message[spans[used - 1].end..];
                taken = message.len() - after.strip_prefix(' ').unwrap_or(after).len();
                found.push(directive);
            }
            Err(problem) if is_blank(&rest) && is_blank(&message[taken..start]) => return Err(problem),
            Err(_) => {}
        }
    }
    if !found.is_empty() {
        rest += &message[taken..];
    }
    let is_only_a_stop = rest.trim().chars().all(|c| ".。".contains(c));
    Ok((found, if is_only_a_stop { String::new() } else { rest.trim().into() }))
}

fn is_blank(text: &str) -> bool {
    openclaw_api::text::without_bom(text).trim().is_empty()
}

/// Each directive's name outside code: where it starts, which it is, and where its words start.
fn candidates(message: &str) -> impl Iterator<Item = (usize, &'static Command, usize)> {
    let mut in_code = false;
    message.match_indices(['/', '`']).filter_map(move |(at, mark)| {
        in_code ^= mark == "`";
        // Chinese and Japanese put no space before it.
        let stands_apart = !message[..at].ends_with(|c: char| c.is_ascii() && !c.is_whitespace());
        let (name, end) = (!in_code && stands_apart).then(|| name_at(&message[at..]))??;
        let command = table::find(name).filter(|command| matches!(command.kind, Kind::Directive(..)))?;
        Some((at, command, at + end))
    })
}

/// The name after a leading slash, and where its words start. A path such as `/usr/bin` has none.
fn name_at(text: &str) -> Option<(&str, usize)> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let text = text.strip_prefix('/')?;
    let after = text.trim_start_matches(is_name);
    let name = &text[..text.len() - after.len()];
    let after = after.strip_prefix('@').map_or(after, |bot| bot.trim_start_matches(is_name));
    let words = after
        .strip_prefix([':', '：'])
        .or((after.is_empty() || after.starts_with(char::is_whitespace)).then_some(after))?;
    (!name.is_empty()).then_some((name, 1 + text.len() - words.len()))
}

/// The words from `start` to the end of its line, without the punctuation or the Chinese that runs on after them.
fn words(message: &str, start: usize) -> Vec<Range<usize>> {
    let reach = &message[start..message.floor_char_boundary(start + REACH_BYTES)];
    let (mut spans, mut at) = (Vec::new(), start);
    for piece in reach.lines().next().unwrap_or_default().split_inclusive(char::is_whitespace) {
        let whole = piece.trim_end();
        let ascii = whole.split(|c: char| !c.is_ascii()).next().filter(|ascii| !ascii.is_empty());
        let word = ascii.unwrap_or(whole).trim_end_matches(['.', ',', ';', '!', '?']);
        spans.extend((!word.is_empty()).then(|| at..at + word.len()));
        if word.len() < whole.len() {
            break;
        }
        at += piece.len();
    }
    spans
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// With only the levels `high` and `on`, for any directive.
    fn strip(message: &str) -> Result<(usize, String), String> {
        let parse = |_: &Command, words: &[&str]| match words.first() {
            Some(&("high" | "on")) => Ok((Directive::Fast(None), 1)),
            _ => Err("no such level".to_owned()),
        };
        directives(message, parse).map(|(found, rest)| (found.len(), rest))
    }

    #[test]
    fn directives_are_taken_out_wherever_they_stand() {
        for (message, count, rest) in [
            ("/think:high", 1, ""),
            ("/T high\r\n/fast@bot on.", 2, ""),
            ("帮我分析这段代码 /think:high", 1, "帮我分析这段代码"),
            ("分析/think：high，谢谢", 1, "分析，谢谢"),
            ("one /t high two\n  three", 1, "one two\n  three"),
        ] {
            assert_eq!(strip(message), Ok((count, rest.into())), "{message}");
        }
    }

    #[test]
    fn paths_code_and_prose_are_left_alone() {
        for message in ["/think/high", "http://x/think high", "`/think high`", "```\n/t high\n```", "see /model folder"]
        {
            assert_eq!(strip(message).unwrap().0, 0, "{message}");
        }
        assert!(strip("/think hihg and go").is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn nothing_but_directives_is_ever_taken_out(message in "(/t|/fast|:|：| |\n|\u{3000}|high|on|`|好|x|@|\\.){0,14}") {
            command(&message, true);
            if let Ok((1.., rest)) = strip(&message) {
                prop_assert_eq!(rest.matches('好').count(), message.matches('好').count());
            }
        }
    }
}
