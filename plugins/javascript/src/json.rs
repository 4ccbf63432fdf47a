//! Reading JSON. Boa compiles each text as a program, which is slow, and keeps every string in it for good.

use std::borrow::Cow;

use boa_engine::object::FunctionObjectBuilder;
use boa_engine::object::builtins::JsFunction;
use boa_engine::{Context, JsArgs, JsNativeError, JsObject, JsResult, JsValue, NativeFunction, js_string};

use crate::values::Text;

pub fn parse(text: &str, context: &mut Context) -> JsResult<JsValue> {
    let value = serde_json::from_str(&well_formed(text))
        .map_err(|error| JsNativeError::syntax().with_message(format!("not valid JSON: {error}")))?;
    JsValue::from_json(&value, context)
}

/// Leaves to Boa's `JSON.parse` only the calls that have a reviver.
pub fn replace_parse(context: &mut Context) -> JsResult<()> {
    let json: JsObject = context.global_object().get(js_string!("JSON"), context)?.try_js_into(context)?;
    let original: JsFunction = json.get(js_string!("parse"), context)?.try_js_into(context)?;
    let faster = |this: &JsValue, args: &[JsValue], original: &JsFunction, context: &mut Context| {
        if args.get_or_undefined(1).is_callable() {
            return original.call(this, args, context);
        }
        parse(&args.get_or_undefined(0).try_js_into::<Text>(context)?.0, context)
    };
    let faster = NativeFunction::from_copy_closure_with_captures(faster, original);
    let faster = FunctionObjectBuilder::new(context.realm(), faster).name("parse").length(2).build();
    json.set(js_string!("parse"), faster, true, context).map(drop)
}

/// Replaces each escaped half of a surrogate pair that lacks its other half. JavaScript makes these whenever it cuts
/// a string through an emoji, and serde refuses them.
pub fn well_formed(json: &str) -> Cow<'_, str> {
    let unit_at = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut next) = (Cow::Borrowed(json), 0);
    for (at, _) in json.match_indices('\\') {
        if at < next {
            continue;
        }
        next = at + 2;
        match (unit_at(at), unit_at(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => next = at + 12,
            (Some(0xD800..=0xDFFF), _) => mended.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    mended
}
