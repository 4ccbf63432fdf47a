//! What the vendors' APIs have in common: errors, forms, base64, and telling what a file is.

use std::hash::{BuildHasher, RandomState};
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use openclaw_sdk::http::{Form, Request, Response};
use openclaw_sdk::{Error, Media, Result, Value, serde_json};

/// The host takes no more than this from a plugin.
const MAX_REPLY_BYTES: u64 = 32 << 20;

/// The body of a successful reply.
pub fn bytes(request: Request) -> Result<Vec<u8>> {
    let response = request.send()?;
    if !response.is_success() {
        return Err(refusal(response));
    }
    let mut body = Vec::new();
    response.take(MAX_REPLY_BYTES).read_to_end(&mut body)?;
    if body.len() as u64 == MAX_REPLY_BYTES { Err(Error::failed("its reply is over 32 MiB")) } else { Ok(body) }
}

pub fn json(request: Request) -> Result<Value> {
    serde_json::from_slice(&bytes(request)?).map_err(|error| malformed(&format!("it is not JSON ({error})")))
}

pub fn malformed(why: &str) -> Error {
    Error::failed(format!("its reply is not in the API's format: {why}"))
}

fn refusal(response: Response) -> Error {
    let (status, wait) = (response.status, response.header("retry-after").map(|it| format!(" (retry after {it})")));
    let body = response.excerpt(4000);
    let parsed: Value = serde_json::from_str(&body).unwrap_or_default();
    let message = ["/error/message", "/detail/message", "/detail"].iter().find_map(|at| parsed.pointer(at)?.as_str());
    let (message, what) = match (message.unwrap_or(&body), status) {
        (page, 403 | 503) if page.trim_start().starts_with('<') => {
            ("", "a web page, such as a bot challenge, came instead")
        }
        (message, 401 | 403) => (message, "it refused the key"),
        (message, 429) => (message, "its rate limit or quota was reached"),
        (message, _) => (message, "it refused the request"),
    };
    let text = format!(
        "{what}, with HTTP {status}{}. {}",
        wait.unwrap_or_default(),
        &message[..message.floor_char_boundary(400)]
    );
    Error::failed(text.trim_end())
}

/// An object without its nulls, which these APIs do not take for "unset".
pub fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}

pub fn base64(file: &Media) -> String {
    BASE64_STANDARD.encode(&file.data)
}

pub fn from_base64(text: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(text).map_err(|_| malformed("a file is not base64"))
}

pub fn image_from_base64(text: &str) -> Result<Media> {
    let data = from_base64(text)?;
    let mime_type = match data.as_slice() {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xff, 0xd8, ..] => "image/jpeg",
        [b'R', b'I', b'F', b'F', ..] => "image/webp",
        _ => return Err(malformed("an image is not PNG, JPEG or WebP")),
    };
    Ok(Media { mime_type: mime_type.into(), data })
}

/// Goes by the bytes, since local servers often send a format of their own choosing.
pub fn audio(data: Vec<u8>) -> Result<Media> {
    let mime_type = match data.as_slice() {
        [] => return Err(Error::failed("it answered with no audio")),
        [0xff, 0xf1 | 0xf9, ..] => "audio/aac",
        [b'I', b'D', b'3', ..] | [0xff, 0xe0..=0xff, ..] => "audio/mpeg",
        [b'O', b'g', b'g', b'S', ..] => "audio/ogg",
        [b'R', b'I', b'F', b'F', ..] => "audio/wav",
        [b'f', b'L', b'a', b'C', ..] => "audio/flac",
        [0x1a, 0x45, 0xdf, 0xa3, ..] => "audio/webm",
        _ => return Err(malformed("it is not MP3, AAC, Ogg, WAV, FLAC or WebM audio")),
    };
    Ok(Media { mime_type: mime_type.into(), data })
}

/// 32 random hex digits.
pub fn random_id() -> String {
    let random = RandomState::new();
    format!("{:016x}{:016x}", random.hash_one(0), random.hash_one(1))
}

/// Gives `request` a `multipart/form-data` body, of the object `fields` and then `files` under one name.
pub fn with_form(request: Request, fields: Value, name: &str, files: &[Media]) -> Request {
    let mut form = Form::new().fields(&without_nulls(fields));
    for file in files {
        // Servers tell the format by the file's name.
        let mime_type = plain_type(file);
        let extension = match mime_type.rsplit(['/', '-']).next().unwrap_or_default() {
            "mpeg" => "mp3",
            "opus" => "ogg",
            "wave" => "wav",
            other => other,
        };
        form = form.file(name, &format!("file.{extension}"), mime_type, &file.data);
    }
    request.form(form)
}

/// The file's type without its parameters, or anything else that a sender put after it.
pub fn plain_type(file: &Media) -> &str {
    file.mime_type.split(|c: char| !c.is_ascii_alphanumeric() && !"/-.+".contains(c)).next().unwrap_or_default()
}
