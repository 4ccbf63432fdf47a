//! A text file as a model sees it, with `\n` line ends and no byte order mark, and the way back to its real bytes.

use std::borrow::Cow;
use std::ops::Range;

use openclaw_api::text::without_bom;

pub(crate) struct Document<'a> {
    bom: &'a str,
    original: &'a str,
    text: Cow<'a, str>,
    /// Where `text` has a `\n` that is `\r\n` in the file.
    crlfs: Vec<usize>,
}

/// New text, with `\n` line ends, for a range of [`Document::text`].
pub(crate) struct Replacement {
    pub range: Range<usize>,
    pub text: String,
}

impl<'a> Document<'a> {
    pub fn new(content: &'a str) -> Self {
        let original = without_bom(content);
        let crlfs = memchr::memmem::find_iter(original.as_bytes(), b"\r\n").enumerate();
        let crlfs = crlfs.map(|(before, at)| at - before).collect();
        Self { bom: &content[..content.len() - original.len()], original, text: with_plain_ends(original), crlfs }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The number of the line that an offset is in, from 1.
    pub fn line_at(&self, offset: usize) -> usize {
        memchr::memchr_iter(b'\n', &self.text.as_bytes()[..offset]).count() + 1
    }

    /// The file's new content. The replacements must be in order and not overlap. Every other byte is kept.
    pub fn replace(&self, replacements: &[Replacement]) -> String {
        let mut content = String::with_capacity(self.bom.len() + self.original.len());
        content.push_str(self.bom);
        let mut kept_from = 0;
        for Replacement { range, text } in replacements {
            content.push_str(&self.original[kept_from..self.in_original(range.start)]);
            match text.contains('\n') && self.has_crlf_at(range.start) {
                true => content.push_str(&text.replace('\n', "\r\n")),
                false => content.push_str(text),
            }
            kept_from = self.in_original(range.end);
        }
        content + &self.original[kept_from..]
    }

    fn in_original(&self, offset: usize) -> usize {
        offset + self.crlfs.partition_point(|&at| at < offset)
    }

    /// Whether the line at `offset` ends in `\r\n`. A last line with no end goes by the one before.
    pub fn has_crlf_at(&self, offset: usize) -> bool {
        let line_end = || self.text[offset..].find('\n').map(|ahead| offset + ahead).or_else(|| self.text.rfind('\n'));
        !self.crlfs.is_empty() && line_end().is_some_and(|end| self.crlfs.binary_search(&end).is_ok())
    }
}

pub(crate) fn with_plain_ends(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}
