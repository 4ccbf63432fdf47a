//! Parses a page within limits, and picks its main text.

use dom_query::{Document, NodeRef};
use dom_smoothie::{Config, Readability};
use html5ever::tendril::TendrilSink;
use html5ever::{ParseOpts, parse_document};
use url::Url;

use crate::{Mode, markup};

/// Memory grows with the number of tags, and time with the square of their depth.
const MAX_TAGS: usize = 200_000;
const MAX_DEPTH: usize = 256;
const CHUNK_BYTES: usize = 2048;

const NEVER_TEXT: &str = "script, style, template, svg, canvas, iframe, object, select, [hidden]";
const FURNITURE: &str =
    "nav, body > header, body > footer, [role=navigation], [role=banner], [role=contentinfo], [role=search]";

pub struct Article {
    pub title: String,
    pub text: String,
    pub extractor: &'static str,
    /// Why some of the page was not looked at.
    pub shortfall: Option<String>,
}

pub fn read(html: &str, url: &Url, mode: Mode, readability: bool) -> Article {
    let (document, shortfall) = parse(html);
    let title = document.select_single("head > title").text().split_whitespace().collect::<Vec<_>>().join(" ");
    let base = document.base_uri().and_then(|base| url.join(&base).ok()).unwrap_or_else(|| url.clone());
    document.select(NEVER_TEXT).remove();
    document.select("pre").nodes().iter().for_each(drop_highlighting);

    let picked = if readability { pick(&document) } else { None };
    // Readability looks for one run of prose. On a reference page or an index it settles on a single section, and
    // drops tables and lists of links, so what it finds counts only if it is a good share of the page's text.
    let (body, article) = (document.body(), picked.as_ref().and_then(article_in));
    let article = article
        .filter(|article| article.normalized_char_count() * 3 >= body.map_or(0, |it| it.normalized_char_count()));
    let extractor = if article.is_some() { "readability" } else { "page" };
    let text = article.or(body).map(|root| markup::write(&root, &base, mode)).unwrap_or_default();
    Article { title, text, extractor, shortfall }
}

fn parse(mut html: &str) -> (Document, Option<String>) {
    // No script runs here, so what a page offers in their place is part of it.
    let mut options = ParseOpts::default();
    options.tree_builder.scripting_enabled = false;
    let (mut parser, mut tags) = (parse_document(Document::default(), options), 0);
    let shortfall = loop {
        let (chunk, rest) = html.split_at(html.floor_char_boundary(CHUNK_BYTES));
        parser.process(chunk.into());
        (html, tags) = (rest, tags + chunk.matches('<').count());
        let open = std::iter::successors(Some(parser.tokenizer.sink.sink.root()), NodeRef::last_child).count();
        match () {
            _ if html.is_empty() => break None,
            _ if tags > MAX_TAGS => break Some(format!("The page was cut after {MAX_TAGS} tags.")),
            _ if open > MAX_DEPTH => break Some(format!("The page was cut where it nests over {MAX_DEPTH} deep.")),
            _ => {}
        }
    };
    (parser.finish(), shortfall)
}

/// Readability would take a highlighted comment for a reader's comment, and leave it out.
fn drop_highlighting(block: &NodeRef) {
    block.find(&["br"]).iter().for_each(|end| end.set_text("\n"));
    let text = block.text();
    // This is where the language is named.
    let code = block.element_children().into_iter().find(|child| child.has_name("code") && child.text() == text);
    code.unwrap_or(*block).set_text(text);
}

/// Takes the menus out of `document`, and gives a copy of it with Readability's pick marked.
fn pick(document: &Document) -> Option<Document> {
    document.select(FURNITURE).remove();
    let config = Config { keep_classes: true, disable_json_ld: true, ..Config::default() };
    let mut readability = Readability::with_document(document.clone(), None, Some(config)).ok()?;
    readability.parse().ok()?;
    Some(readability.doc)
}

fn article_in(picked: &Document) -> Option<NodeRef<'_>> {
    picked.select_single("#readability-page-1").nodes().first().copied()
}
