//! Makes text of a PDF. It is a component of its own, so that an ordinary page never waits for it to compile.

#![cfg(target_arch = "wasm32")]

use openclaw_sdk::web::{Page, Read};
use openclaw_sdk::{Error, Result};
use pdf_extract::{Document, PlainTextOutput, decode_text_string, output_doc_page};

openclaw_sdk::manifest!();
openclaw_sdk::page_reader!(read);

const MAX_PAGES: usize = 200;

fn read(request: &Read) -> Result<Page> {
    let unreadable = |error| Error::failed(format!("the PDF is damaged, or needs a password: {error}"));
    let mut document = Document::load_mem(&request.document).map_err(unreadable)?;
    if document.is_encrypted() {
        document.decrypt("").map_err(unreadable)?;
    }
    let numbers: Vec<u32> = document.get_pages().into_keys().collect();
    let pages: Vec<String> = numbers.iter().take(MAX_PAGES).filter_map(|&number| page(&document, number)).collect();
    let text = pages.join("\n\n").trim().to_owned();
    let warning = if text.is_empty() {
        Some("The PDF has no text. It may be a scan.".into())
    } else {
        (pages.len() < numbers.len()).then(|| format!("Only {} of its {} pages were read.", pages.len(), numbers.len()))
    };
    Ok(Page { title: title(&document).unwrap_or_default(), text, warning })
}

fn page(document: &Document, number: u32) -> Option<String> {
    let mut text = String::new();
    output_doc_page(document, &mut PlainTextOutput::new(&mut text), number).ok()?;
    Some(text.trim().into())
}

fn title(document: &Document) -> Option<String> {
    let info = document.trailer.get_deref(b"Info", document).ok()?.as_dict().ok()?;
    decode_text_string(info.get_deref(b"Title", document).ok()?).ok()
}
