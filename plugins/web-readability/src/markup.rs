//! Writes a page as Markdown or plain text, after mending what neither could show.

use dom_query::NodeRef;
use url::Url;

use crate::Mode;

const MAX_COLUMNS: usize = 64;
/// Stands for `&` in a URL until the page is written, or it would become `&amp;`, which a model would then fetch.
const AMPERSAND: &str = "\u{fdd0}";

pub fn write(root: &NodeRef, base: &Url, mode: Mode) -> String {
    for node in root.descendants().iter().filter(|node| node.is_element()) {
        match node.node_name().as_deref().unwrap_or_default() {
            "a" => mend_link(node, base),
            "img" => mend_image(node, base),
            "table" => mend_table(node),
            "tt" | "kbd" | "samp" => node.rename("code"),
            "dt" | "dd" | "main" | "header" | "footer" | "aside" | "nav" | "figure" | "figcaption" | "details"
            | "summary" | "address" | "center" | "form" | "fieldset" | "noscript" => node.rename("div"),
            _ => {}
        }
    }
    let text = if mode == Mode::Markdown { root.md(None) } else { root.formatted_text() };
    text.trim().replace(AMPERSAND, "&")
}

/// A link within the page, or to a script, leads a reader nowhere. One that only marks a heading is noise.
fn mend_link(link: &NodeRef, base: &Url) {
    let written = link.attr_or("href", "#");
    let target = base.join(&written).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "mailto" | "ftp"));
    match target.filter(|_| !written.starts_with('#')) {
        Some(url) => {
            link.remove_attr("title");
            link.set_attr("href", &url.as_str().replace('&', AMPERSAND));
        }
        None if matches!(link.text().trim(), "#" | "¶" | "§" | "🔗") => link.remove_from_parent(),
        None => link.rename("span"),
    }
}

/// An image with no description tells a reader nothing, and one that is written out in place is huge.
fn mend_image(image: &NodeRef, base: &Url) {
    let source =
        image.attr("src").and_then(|source| base.join(&source).ok()).filter(|url| url.scheme().starts_with("http"));
    match source.filter(|_| !image.attr_or("alt", "").trim().is_empty()) {
        Some(url) => image.set_attr("src", &url.as_str().replace('&', AMPERSAND)),
        None => image.remove_from_parent(),
    }
}

/// Markdown needs as many cells in each row, and has no room for blocks in them.
fn mend_table(table: &NodeRef) {
    let parts = table.element_children();
    let rows: Vec<NodeRef> =
        parts.iter().flat_map(NodeRef::element_children).filter(|row| row.has_name("tr")).collect();
    let has_blocks =
        table.descendants_it().any(|node| ["table", "pre", "h1", "h2", "h3"].iter().any(|name| node.has_name(name)));
    if has_blocks || rows.iter().all(|row| row.element_children().len() < 2) {
        let cells = rows.iter().flat_map(NodeRef::element_children);
        return cells.chain(rows.iter().cloned()).chain([*table]).for_each(|node| node.rename("div"));
    }
    for caption in parts.iter().filter(|part| part.has_name("caption")) {
        caption.rename("p");
        table.insert_before(caption);
    }
    // For each column, how many more rows a cell from above reaches into.
    let mut spans = [0; MAX_COLUMNS];
    rows.iter().for_each(|row| fill_spans(row, &mut spans));
    let width = rows.iter().map(|row| row.element_children().len()).max().unwrap_or(0).min(MAX_COLUMNS);
    for row in &rows {
        (row.element_children().len()..width).for_each(|_| row.append_child(&row.tree.new_element("td")));
    }
}

/// Puts an empty cell wherever another reaches, so that each value stays under its heading.
fn fill_spans(row: &NodeRef, spans: &mut [usize; MAX_COLUMNS]) {
    let mut column = 0;
    for cell in row.element_children() {
        while spans.get(column).is_some_and(|rows| *rows > 0) {
            cell.insert_before(&row.tree.new_element("td"));
            column += 1;
        }
        let span = |name| cell.attr(name).and_then(|count| count.trim().parse().ok()).unwrap_or(1usize).max(1);
        for (nth, rows) in spans.iter_mut().skip(column).take(span("colspan")).enumerate() {
            if nth > 0 {
                cell.insert_after(&row.tree.new_element(if cell.has_name("th") { "th" } else { "td" }));
            }
            *rows = span("rowspan");
            column += 1;
        }
    }
    spans.iter_mut().for_each(|rows| *rows = rows.saturating_sub(1));
}
