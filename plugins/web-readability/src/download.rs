//! Gets a URL's bytes, unpacked and under a cap, and says what kind of thing they are.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use openclaw_sdk::http::{self, Response};
use openclaw_sdk::{Error, Result};
use serde::Deserialize;
use url::Url;

const BROWSER: &str =
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";
const LEAST_BYTES: usize = 32_000;
const USUAL_BYTES: usize = 2_000_000;
const MOST_BYTES: usize = 10_000_000;
const BUFFER_BYTES: usize = 64 << 10;
/// How much of a body is looked at for what its headers do not say.
const SNIFF_BYTES: usize = 1024;

/// The part of `tools.web.fetch` that is not the host's.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub readability: Option<bool>,
    max_response_bytes: Option<usize>,
    max_redirects: Option<u32>,
    user_agent: Option<String>,
    headers: BTreeMap<String, String>,
}

pub struct Download {
    /// Where it came from, after any redirects.
    pub url: Url,
    pub status: u16,
    /// In lower case, and without parameters.
    pub media_type: String,
    pub content_type: String,
    pub body: Vec<u8>,
    /// Why the body is not whole.
    pub shortfall: Option<String>,
}

#[derive(PartialEq)]
pub enum Kind {
    Html,
    Text,
    Pdf,
    Binary,
}

impl Download {
    pub fn get(url: &str, settings: &Settings) -> Result<Self> {
        let response = send(url, settings)?;
        let mut url = Url::parse(response.header("openclaw-url").unwrap_or(url))?;
        let _ = (url.set_username(""), url.set_password(None));
        let content_type = response.header("content-type").unwrap_or_default().to_ascii_lowercase();
        let media_type = content_type.split(';').next().unwrap_or_default().trim().to_owned();
        let mut download =
            Self { url, status: response.status, media_type, content_type, body: Vec::new(), shortfall: None };
        download.read(unpack(response)?, settings)?;
        Ok(download)
    }

    fn read(&mut self, mut body: impl Read, settings: &Settings) -> Result<()> {
        body.by_ref().take(SNIFF_BYTES as u64).read_to_end(&mut self.body)?;
        let limit = match self.kind() {
            Kind::Binary => return Ok(()),
            Kind::Pdf => settings.max_response_bytes.unwrap_or(MOST_BYTES),
            Kind::Html | Kind::Text => settings.max_response_bytes.unwrap_or(USUAL_BYTES),
        };
        let limit = limit.clamp(LEAST_BYTES, MOST_BYTES);
        let rest = body.take((limit + 1 - self.body.len()) as u64).read_to_end(&mut self.body);
        self.shortfall = match rest {
            Err(error) => Some(format!("The download broke off: {error}.")),
            Ok(_) if self.body.len() > limit => {
                Some(format!("The download was cut at {limit} bytes, by tools.web.fetch.maxResponseBytes."))
            }
            Ok(_) => None,
        };
        self.body.truncate(limit);
        Ok(())
    }

    pub fn kind(&self) -> Kind {
        let (declared, start) = (self.media_type.as_str(), &self.body[..self.body.len().min(SNIFF_BYTES)]);
        let opening =
            String::from_utf8_lossy(start).trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']).to_ascii_lowercase();
        match declared {
            _ if opening.starts_with("%pdf-") => Kind::Pdf,
            "application/pdf" => Kind::Pdf,
            "text/html" | "application/xhtml+xml" => Kind::Html,
            "" if opening.starts_with("<!doctype html") || opening.starts_with("<html") => Kind::Html,
            _ if declared.starts_with("text/") || declared.ends_with("json") || declared.ends_with("xml") => Kind::Text,
            _ if ["image/", "audio/", "video/", "font/"].iter().any(|class| declared.starts_with(class)) => {
                Kind::Binary
            }
            // Source files and logs are served under all manner of types.
            _ if start.iter().any(|byte| matches!(byte, 0..=8 | 14..=26)) => Kind::Binary,
            _ => Kind::Text,
        }
    }

    /// The type, unless the site has put something else in its place.
    pub fn describe_type(&self) -> &str {
        let is_token = |c: char| c.is_ascii_alphanumeric() || "/.+-".contains(c);
        let sound = (1..80).contains(&self.media_type.len()) && self.media_type.chars().all(is_token);
        if sound { &self.media_type } else { "binary data" }
    }
}

fn send(url: &str, settings: &Settings) -> Result<Response> {
    let mut request = http::get(url)
        .header("accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
        .header("accept-encoding", "gzip, deflate, br")
        .header("accept-language", "en-US,en;q=0.9")
        .header("user-agent", settings.user_agent.as_deref().unwrap_or(BROWSER))
        .header("openclaw-max-redirects", settings.max_redirects.unwrap_or(3).to_string());
    for (name, value) in &settings.headers {
        request.headers.retain(|(earlier, _)| !earlier.eq_ignore_ascii_case(name));
        request = request.header(name, value);
    }
    request.send()
}

fn unpack(response: Response) -> Result<Box<dyn Read>> {
    let coding = response.header("content-encoding").unwrap_or_default().trim().to_ascii_lowercase();
    let mut body = BufReader::with_capacity(BUFFER_BYTES, response);
    let Some(&first) = body.fill_buf()?.first() else { return Ok(Box::new(body)) };
    Ok(match coding.as_str() {
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(body)),
        // The standard means zlib, and some servers leave its header out.
        "deflate" if first & 0x0f == 8 => Box::new(ZlibDecoder::new(body)),
        "deflate" => Box::new(DeflateDecoder::new(body)),
        "br" => Box::new(brotli_decompressor::Decompressor::new(body, BUFFER_BYTES)),
        "zstd" | "compress" => {
            return Err(Error::failed(format!("the site packed the page with {coding}, which it was not offered")));
        }
        _ => Box::new(body),
    })
}
