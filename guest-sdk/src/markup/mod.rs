//! Markdown in each chat service's own format, split to fit its messages.
//!
//! Only Markdown's own constructs become markup. Raw HTML, mentions and links to anything but the web stay text.
//!
//! ```
//! use openclaw_sdk::markup::{Dialect, render};
//!
//! assert_eq!(render("**1 < 2**", Dialect::Telegram), "<b>1 &lt; 2</b>");
//! ```

mod code;
mod dialect;
mod document;
mod reader;
#[cfg(test)]
mod tests;

pub use dialect::Dialect;

/// A smaller limit counts as this, which leaves room for markup around a few characters.
const LEAST_LIMIT: usize = 64;

/// One message. Whatever it opens, it closes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Part {
    /// In the dialect.
    pub text: String,
    /// The same words with no markup.
    pub plain: String,
}

pub fn render(markdown: &str, dialect: Dialect) -> String {
    split(markdown, dialect, usize::MAX).pop().unwrap_or_default().text
}

/// Messages whose `text` has at most `limit` UTF-16 units. They end at a paragraph where they can, else at a line,
/// else at a word. Markdown that shows nothing gives none.
pub fn split(markdown: &str, dialect: Dialect, limit: usize) -> Vec<Part> {
    let limit = limit.max(LEAST_LIMIT);
    reader::read(markdown, dialect, limit).split(limit)
}
