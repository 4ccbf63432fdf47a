//! Which of a caller's headers go out, and which of a server's come back.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::{AUTHORIZATION, CONTENT_ENCODING, TRANSFER_ENCODING, USER_AGENT};
use http::{HeaderMap, HeaderName, HeaderValue};
use percent_encoding::percent_decode_str;
use url::Url;

/// These steer the connection, or would let a server see another host, method or path than the one that was checked.
const RESERVED: &[&str] = &[
    "connection",
    "content-length",
    "expect",
    "forwarded",
    "host",
    "http2-settings",
    "keep-alive",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "x-forwarded-host",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
    "x-original-url",
    "x-rewrite-url",
];

/// Any other header may be a credential, and stays with the origin that it was written for.
const SAFE_ACROSS_ORIGINS: &[&str] = &[
    "accept",
    "accept-encoding",
    "accept-language",
    "cache-control",
    "content-encoding",
    "content-language",
    "content-type",
    "if-modified-since",
    "if-none-match",
    "if-range",
    "range",
    "user-agent",
];

pub(crate) fn is_reserved(name: &str) -> bool {
    RESERVED.contains(&name) || name.starts_with("proxy-")
}

/// Takes out what a caller may not set, and moves a user and password from `url` into a header.
pub(crate) fn prepare(headers: &mut HeaderMap, url: &mut Url) {
    remove(headers, is_reserved);
    if let Some(value) = basic_auth(url) {
        headers.entry(AUTHORIZATION).or_insert(value);
        forget_user(url);
    }
    headers.entry(USER_AGENT).or_insert(HeaderValue::from_static(concat!("openclaw/", env!("CARGO_PKG_VERSION"))));
}

pub(crate) fn forget_user(url: &mut Url) {
    // These fail only for a URL with no host, which has no user either.
    let _ = (url.set_username(""), url.set_password(None));
}

pub(crate) fn leave_origin(headers: &mut HeaderMap) {
    remove(headers, |name| !SAFE_ACROSS_ORIGINS.contains(&name));
}

/// Asks for a whole, plain answer: the only kind in which a secret can be seen.
pub(crate) fn ask_for_plain(headers: &mut HeaderMap) {
    remove(headers, |name| name == "range" || name.ends_with("-range") || name == "accept-charset");
    headers.insert(http::header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
}

pub(crate) fn is_plain(headers: &HeaderMap) -> bool {
    let only =
        |name, plain: &str| headers.get_all(name).iter().all(|v| v.as_bytes().eq_ignore_ascii_case(plain.as_bytes()));
    only(CONTENT_ENCODING, "identity") && only(TRANSFER_ENCODING, "chunked")
}

pub(crate) fn remove(headers: &mut HeaderMap, unwanted: impl Fn(&str) -> bool) {
    let names: Vec<HeaderName> = headers.keys().filter(|name| unwanted(name.as_str())).cloned().collect();
    for name in names {
        headers.remove(name);
    }
}

pub(crate) fn credentials(url: &Url) -> Option<(String, String)> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let given = !url.username().is_empty() || url.password().is_some();
    given.then(|| (decode(url.username()), decode(url.password().unwrap_or_default())))
}

pub(crate) fn basic_auth(url: &Url) -> Option<HeaderValue> {
    let (user, password) = credentials(url)?;
    format!("Basic {}", STANDARD.encode(format!("{user}:{password}"))).try_into().ok()
}
