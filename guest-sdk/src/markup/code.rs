//! What is shown in a font of fixed width: blocks of code, and tables where a service has none.

use std::mem::take;

use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};

/// A longer cell of a table pushes the rest of its row aside, instead of widening every row.
const MAX_COLUMN: usize = 40;

pub(super) fn language<'a>(kind: &'a CodeBlockKind) -> &'a str {
    let CodeBlockKind::Fenced(info) = kind else { return "" };
    info.split(|c: char| !c.is_ascii_alphanumeric() && !"+-#_".contains(c)).next().unwrap_or_default()
}

/// The text of some events, with no markup.
pub(super) fn words<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let (mut words, mut url) = (String::new(), None);
    for event in events {
        match event {
            Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => words += &text,
            Event::Start(Tag::Link { dest_url, .. }) => url = Some(dest_url),
            Event::End(TagEnd::Link) => {
                let url = url.take().filter(|url| !words.ends_with(&**url));
                words.extend(url.map(|url| format!(" ({url})")));
            }
            _ => {}
        }
    }
    words
}

/// The rest of a table, in columns for a font of fixed width.
pub(super) fn table<'a>(events: &mut impl Iterator<Item = Event<'a>>) -> String {
    let mut rows: Vec<Vec<String>> = Vec::new();
    let mut row = Vec::new();
    while let Some(event) = events.next().filter(|event| *event != Event::End(TagEnd::Table)) {
        match event {
            Event::Start(Tag::TableCell) => {
                row.push(words(events.take_while(|event| *event != Event::End(TagEnd::TableCell))));
            }
            Event::End(_) => rows.push(take(&mut row)),
            _ => {}
        }
    }
    let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(widest).map(|width| width.min(MAX_COLUMN)).collect();
    rows.insert(rows.len().min(1), widths.iter().map(|width| "-".repeat(*width)).collect());
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{}\n", cells.join(" | ").trim_end())
    };
    rows.iter().map(line).collect()
}
