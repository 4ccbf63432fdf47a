//! Text to bytes and back, and compression.

use std::cell::RefCell;
use std::io::Read;

use base64::Engine as _;
use base64::engine::general_purpose::{NO_PAD, STANDARD, URL_SAFE_NO_PAD};
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use boa_engine::object::ObjectInitializer;
use boa_engine::object::builtins::JsFunction;
use boa_engine::{Context, JsResult, JsStr, JsString, UnsafeIntoJsFunction};
use encoding_rs::Encoding;
use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder, GzEncoder, MultiGzDecoder, ZlibDecoder, ZlibEncoder};

use crate::values::{Bytes, Text, type_error};

const LENIENT: GeneralPurposeConfig = NO_PAD.with_decode_allow_trailing_bits(true);
const BASE64: GeneralPurpose = GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT);

pub fn offer(native: &mut ObjectInitializer) {
    offer!(native:
        "toBytes" => to_bytes,
        "toText" => to_text,
        "decoder" => decoder,
        "compare" => |left: Bytes, right: Bytes| left.0.cmp(&right.0) as i32,
        "compress" => compress,
        "decompress" => decompress,
    );
}

/// As `Buffer.from` does it, which never fails: hex ends at the first fault, and base64 skips what it does not know.
fn to_bytes(text: JsString, encoding: String) -> Bytes {
    let low_bytes = || text.iter().map(|unit| unit as u8);
    Bytes(match encoding.as_str() {
        "latin1" | "ascii" => low_bytes().collect(),
        "utf16le" => text.iter().flat_map(u16::to_le_bytes).collect(),
        "hex" => {
            let digits: Vec<u8> = low_bytes().take_while(u8::is_ascii_hexdigit).collect();
            hex::decode(&digits[..digits.len() & !1]).unwrap_or_default()
        }
        "base64" | "base64url" => {
            let mut digits: Vec<u8> = low_bytes().take_while(|digit| *digit != b'=').filter_map(base64_digit).collect();
            // One digit alone holds no whole byte.
            digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
            BASE64.decode(digits).unwrap_or_default()
        }
        _ => Text::from(&text).0.into_bytes(),
    })
}

fn base64_digit(digit: u8) -> Option<u8> {
    match digit {
        b'-' | b'+' => Some(b'+'),
        b'_' | b'/' => Some(b'/'),
        _ => digit.is_ascii_alphanumeric().then_some(digit),
    }
}

fn to_text(Bytes(bytes): Bytes, encoding: String) -> JsString {
    match encoding.as_str() {
        "latin1" => JsStr::latin1(&bytes).into(),
        "ascii" => JsStr::latin1(&bytes.iter().map(|byte| byte & 0x7F).collect::<Vec<_>>()).into(),
        "utf16le" => bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect::<Vec<_>>()[..].into(),
        "hex" => hex::encode(bytes).into(),
        "base64" => STANDARD.encode(bytes).into(),
        "base64url" => URL_SAFE_NO_PAD.encode(bytes).into(),
        _ => String::from_utf8_lossy(&bytes).into(),
    }
}

/// The encoding's name, and a function that decodes a stream piece by piece and says whether a piece was malformed.
fn decoder(label: Text, keep_bom: bool, context: &mut Context) -> Option<(&'static str, JsFunction)> {
    let encoding = Encoding::for_label_no_replacement(label.0.as_bytes())?;
    let fresh = move || match keep_bom {
        true => encoding.new_decoder_without_bom_handling(),
        false => encoding.new_decoder_with_bom_removal(),
    };
    let state = RefCell::new(fresh());
    let decode = move |Bytes(bytes): Bytes, last: bool| {
        let mut decoder = state.borrow_mut();
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(usize::MAX));
        let (_, _, malformed) = decoder.decode_to_string(&bytes, &mut text, last);
        if last {
            *decoder = fresh();
        }
        (text, malformed)
    };
    // SAFETY: the closure holds nothing that the garbage collector has to trace.
    let decode = unsafe { decode.into_js_function_unsafe(context) };
    Some((encoding.name(), decode.to_js_function(context.realm())))
}

fn compress(Bytes(bytes): Bytes, format: String, level: u32) -> JsResult<Bytes> {
    let (bytes, level) = (bytes.as_slice(), Compression::new(level.min(9)));
    match format.as_str() {
        "gzip" => read_all(&mut GzEncoder::new(bytes, level)),
        "zlib" => read_all(&mut ZlibEncoder::new(bytes, level)),
        _ => read_all(&mut DeflateEncoder::new(bytes, level)),
    }
}

fn decompress(Bytes(bytes): Bytes, format: String) -> JsResult<Bytes> {
    match format.as_str() {
        "gzip" => read_all(&mut MultiGzDecoder::new(bytes.as_slice())),
        "zlib" => read_all(&mut ZlibDecoder::new(bytes.as_slice())),
        _ => read_all(&mut DeflateDecoder::new(bytes.as_slice())),
    }
}

fn read_all(reader: &mut dyn Read) -> JsResult<Bytes> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).map_err(type_error)?;
    Ok(Bytes(bytes))
}
