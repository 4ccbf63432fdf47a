//! Picks a body's encoding in the order that browsers do: byte order mark, header, declaration, and last a guess.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::download::{Download, Kind};

/// The standard says 1,024, but browsers still obey a declaration that comes later.
const DECLARATION_BYTES: usize = 8192;
const GUESS_BYTES: usize = 64 << 10;

pub fn decode(download: &Download) -> String {
    let encoding = labelled(&download.content_type, "charset").or_else(|| declared(download));
    encoding.unwrap_or_else(|| guessed(&download.body)).decode(&download.body).0.into_owned()
}

/// In a `<meta>` or `<?xml ?>` tag. One that could be read as ASCII is not UTF-16, whatever it says.
fn declared(download: &Download) -> Option<&'static Encoding> {
    let start =
        String::from_utf8_lossy(&download.body[..download.body.len().min(DECLARATION_BYTES)]).to_ascii_lowercase();
    let found = start.split('<').filter_map(|rest| Some(rest.split_once('>')?.0)).find_map(|tag| match tag {
        _ if tag.starts_with("?xml") => labelled(tag, "encoding"),
        _ if tag.starts_with("meta") && download.kind() == Kind::Html => labelled(tag, "charset"),
        _ => None,
    });
    found.map(|encoding| if encoding.name().starts_with("UTF-16") { UTF_8 } else { encoding })
}

/// The encoding that follows `name=` in `text`.
fn labelled(text: &str, name: &str) -> Option<&'static Encoding> {
    let value = text.split_once(name)?.1.trim_start().strip_prefix('=')?.trim_start_matches([' ', '"', '\'']);
    Encoding::for_label(value.split([' ', '"', '\'', ';', '/', ',']).next()?.as_bytes())
}

fn guessed(body: &[u8]) -> &'static Encoding {
    // A body that was cut may end in the middle of a character.
    if str::from_utf8(body).err().is_none_or(|error| error.error_len().is_none()) {
        return UTF_8;
    }
    let end = body.len().min(Encoding::ascii_valid_up_to(body) + GUESS_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&body[..end], false);
    detector.guess(None, Utf8Detection::Allow)
}
