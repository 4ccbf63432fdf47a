//! Parses a page within limits, and picks its main text.

use dom_query::{Document, NodeRef};
use dom_smoothie::{Config, ParsePolicy, Readability};
use html5ever::tendril::TendrilSink;
use html5ever::{ParseOpts, parse_document};
use url::Url;

use crate::{Mode, markup, tidy};

/// Memory grows with the number of tags, and time with the square of their depth.
const MAX_TAGS: usize = 200_000;
const MAX_DEPTH: usize = 256;
const CHUNK_BYTES: usize = 2048;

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
    tidy::prepare(&document, readability);

    let main = if readability { document.select("main, [role=main]").nodes().to_vec() } else { Vec::new() };
    let whole = if let [only] = main[..] { Some(only) } else { document.body() };
    let picked = if readability { pick(&document) } else { None };
    let article =
        picked.as_ref().and_then(|picked| picked.select_single("#readability-page-1").nodes().first().copied());
    let article = article.filter(|article| whole.is_none_or(|whole| stands_for(article, &whole)));
    let extractor = if article.is_some() { "readability" } else { "page" };
    let text = article.or(whole).map(|root| markup::write(&root, &base, mode)).unwrap_or_default();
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

/// A copy of `document` with Readability's pick marked. One attempt is enough, since a poor pick is not used.
fn pick(document: &Document) -> Option<Document> {
    let config = Config { keep_classes: true, disable_json_ld: true, ..Config::default() };
    let mut readability = Readability::with_document(document.clone(), None, Some(config)).ok()?;
    readability.parse_with_policy(ParsePolicy::Strict).ok()?;
    Some(readability.doc)
}

/// Readability looks for one run of prose. On a reference page it may settle on a few sections, and on an index it
/// drops the links. So its pick must have most of the page's prose, and a good share of its text with the links.
fn stands_for(article: &NodeRef, page: &NodeRef) -> bool {
    let (article, page) = (Amount::of(article), Amount::of(page));
    article.prose * 5 >= page.prose * 4 && (article.prose + article.links) * 3 >= page.prose + page.links
}

/// Bytes of text, less what is plainly beside the page's subject.
#[derive(Default)]
struct Amount {
    prose: usize,
    links: usize,
}

impl Amount {
    fn of(root: &NodeRef) -> Self {
        let (mut amount, mut pending) = (Self::default(), vec![(*root, false)]);
        while let Some((node, in_link)) = pending.pop() {
            for child in node.children_it(false) {
                if child.is_text() {
                    *if in_link { &mut amount.links } else { &mut amount.prose } += child.text().trim().len();
                } else if !is_aside(&child) {
                    pending.push((child, in_link || child.has_name("a")));
                }
            }
        }
        amount
    }
}

fn is_aside(node: &NodeRef) -> bool {
    const WORDS: [&str; 6] = ["comments", "cookie", "footer", "newsletter", "related", "sidebar"];
    // A whole name, or how it begins: `has-sidebar` is the page itself.
    let says_so = |names: &str| names.split(' ').any(|name| WORDS.iter().any(|word| name.starts_with(word)));
    node.has_name("aside")
        || node.has_name("footer")
        || node.class().into_iter().chain(node.id_attr()).any(|names| says_so(&names))
}
