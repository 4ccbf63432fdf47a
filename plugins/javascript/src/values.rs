//! Text and bytes as they cross between Rust and JavaScript.

use boa_engine::builtins::array_buffer::AlignedVec;
use boa_engine::object::builtins::{JsArrayBuffer, JsUint8Array};
use boa_engine::string::JsStrVariant;
use boa_engine::value::{TryFromJs, TryIntoJs};
use boa_engine::{Context, JsError, JsNativeError, JsResult, JsString, JsValue};

/// Any value as a string. Half of a surrogate pair becomes U+FFFD, where Boa's own conversion would throw.
pub struct Text(pub String);

impl From<&JsString> for Text {
    fn from(text: &JsString) -> Self {
        Self(match text.variant() {
            JsStrVariant::Latin1(bytes) => encoding_rs::mem::decode_latin1(bytes).into_owned(),
            JsStrVariant::Utf16(units) => String::from_utf16_lossy(units),
        })
    }
}

impl TryFromJs for Text {
    fn try_from_js(value: &JsValue, context: &mut Context) -> JsResult<Self> {
        Ok(Self::from(&value.to_string(context)?))
    }
}

/// A copy of a `Uint8Array`.
#[derive(Default)]
pub struct Bytes(pub Vec<u8>);

impl TryFromJs for Bytes {
    fn try_from_js(value: &JsValue, context: &mut Context) -> JsResult<Self> {
        JsUint8Array::try_from_js(value, context)?.to_vec(context).map(Self)
    }
}

impl TryIntoJs for Bytes {
    fn try_into_js(&self, context: &mut Context) -> JsResult<JsValue> {
        let buffer = JsArrayBuffer::from_byte_block(AlignedVec::from_slice(0, &self.0), context)?;
        Ok(JsUint8Array::from_array_buffer(buffer, context)?.into())
    }
}

pub fn type_error(message: impl ToString) -> JsError {
    JsNativeError::typ().with_message(message.to_string()).into()
}
