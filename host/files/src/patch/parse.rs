//! Reads the `*** Begin Patch` format.

use std::iter::Peekable;

use openclaw_api::text::{head_and_tail, without_bom};

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const ADD: &str = "*** Add File:";
const DELETE: &str = "*** Delete File:";
const UPDATE: &str = "*** Update File:";
const MOVE: &str = "*** Move to:";
const END_OF_FILE: &str = "*** End of File";

#[derive(Debug, PartialEq)]
pub(crate) enum Step<'a> {
    Add { path: &'a str, lines: Vec<&'a str> },
    Delete { path: &'a str },
    Update { path: &'a str, move_to: Option<&'a str>, hunks: Vec<Hunk<'a>> },
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Hunk<'a> {
    /// The text after each `@@`: lines to find, one after another, before looking for the hunk.
    pub anchors: Vec<&'a str>,
    pub lines: Vec<Line<'a>>,
    pub at_end: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Line<'a> {
    Keep(&'a str),
    Remove(&'a str),
    Add(&'a str),
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {number} of the patch is {found:?}, but should be {expected}")]
pub(crate) struct SyntaxError {
    number: usize,
    found: String,
    expected: &'static str,
}

/// A line of the patch, with its number.
type Numbered<'a> = (usize, &'a str);

fn unexpected((number, found): Numbered, expected: &'static str) -> SyntaxError {
    SyntaxError { number, found: head_and_tail(found, 200).into(), expected }
}

pub(crate) fn parse(patch: &str) -> Result<Vec<Step<'_>>, SyntaxError> {
    let lines = (1..).zip(without_bom(patch).trim_end().lines());
    let lines: Vec<Numbered> = lines.skip_while(|(_, line)| line.trim().is_empty()).collect();
    let (first, last) = (lines.first().copied().unwrap_or((1, "")), lines.last().copied().unwrap_or((1, "")));
    if first.1.trim() != BEGIN {
        return Err(unexpected(first, BEGIN));
    }
    if last.1.trim() != END {
        return Err(unexpected(last, END));
    }
    let body = &lines[1..lines.len() - 1];
    let is_header = |line: &str| [ADD, DELETE, UPDATE].iter().any(|header| line.starts_with(header));
    let sections = body.chunk_by(|_, (_, next)| !is_header(next)).map(without_last_blanks);
    let steps = sections.filter_map(<[_]>::split_first).map(|(header, rest)| step(*header, rest));
    let steps = steps.collect::<Result<Vec<_>, _>>()?;
    if steps.is_empty() { Err(unexpected(last, "a file to add, update or delete")) } else { Ok(steps) }
}

/// Blank lines that only part one section from the next are not content.
fn without_last_blanks<'a, 'b>(lines: &'b [Numbered<'a>]) -> &'b [Numbered<'a>] {
    &lines[..lines.iter().rposition(|(_, line)| !line.is_empty()).map_or(0, |last| last + 1)]
}

fn path_after<'a>(marker: &str, (_, line): Numbered<'a>) -> Option<&'a str> {
    line.strip_prefix(marker).map(str::trim).filter(|path| !path.is_empty())
}

fn step<'a>(header: Numbered<'a>, body: &[Numbered<'a>]) -> Result<Step<'a>, SyntaxError> {
    if let Some(path) = path_after(ADD, header) {
        let added = |&line: &Numbered<'a>| match line.1 {
            "" => Ok(""),
            text => text.strip_prefix('+').ok_or_else(|| unexpected(line, "a line of the new file, starting with +")),
        };
        Ok(Step::Add { path, lines: body.iter().map(added).collect::<Result<_, _>>()? })
    } else if let Some(path) = path_after(DELETE, header) {
        body.first().map_or(Ok(Step::Delete { path }), |&line| Err(unexpected(line, "the next file's header")))
    } else if let Some(path) = path_after(UPDATE, header) {
        let move_to = body.first().and_then(|&line| path_after(MOVE, line));
        let hunks = hunks(&body[usize::from(move_to.is_some())..])?;
        if hunks.is_empty() && move_to.is_none() {
            return Err(unexpected(header, "followed by the lines to change"));
        }
        Ok(Step::Update { path, move_to, hunks })
    } else {
        Err(unexpected(header, "*** Add File: PATH, *** Update File: PATH or *** Delete File: PATH"))
    }
}

fn hunks<'a>(body: &[Numbered<'a>]) -> Result<Vec<Hunk<'a>>, SyntaxError> {
    let starts_hunk = |before: &str, line: &str| line.starts_with("@@") && !before.starts_with("@@");
    let sections = body.chunk_by(|(_, before), (_, line)| !starts_hunk(before, line)).map(without_last_blanks);
    sections.filter(|lines| !lines.is_empty()).map(|lines| hunk(lines[0], lines.iter().copied().peekable())).collect()
}

fn hunk<'a>(
    first: Numbered<'a>,
    mut lines: Peekable<impl Iterator<Item = Numbered<'a>>>,
) -> Result<Hunk<'a>, SyntaxError> {
    let mut hunk = Hunk::default();
    while let Some((_, line)) = lines.next_if(|(_, line)| line.starts_with("@@")) {
        hunk.anchors.extend(anchor(&line[2..]));
    }
    for line in lines {
        match line.1.split_at_checked(1) {
            _ if hunk.at_end => return Err(unexpected(line, "the next file's header")),
            _ if line.1.trim_end() == END_OF_FILE => hunk.at_end = true,
            _ if line.1.is_empty() => hunk.lines.push(Line::Keep("")),
            Some((" ", text)) => hunk.lines.push(Line::Keep(text)),
            Some(("-", text)) => hunk.lines.push(Line::Remove(text)),
            Some(("+", text)) => hunk.lines.push(Line::Add(text)),
            _ => return Err(unexpected(line, "a line that starts with a space, -, + or @@")),
        }
    }
    if hunk.lines.is_empty() { Err(unexpected(first, "followed by the lines to change")) } else { Ok(hunk) }
}

/// The text after `@@`, less the line numbers that a model may add from its habit of unified diffs.
fn anchor(text: &str) -> Option<&str> {
    let is_numbers = |part: &str| part.chars().all(|c| c.is_ascii_digit() || " +-,".contains(c));
    let text = text.split_once("@@").filter(|(numbers, _)| is_numbers(numbers)).map_or(text, |(_, rest)| rest);
    Some(text.strip_prefix(' ').unwrap_or(text)).filter(|text| !text.trim().is_empty())
}
