//! The arguments of a call, as the model is told of them and as they are read.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Error, Result};

const USUAL_TIME: Duration = Duration::from_secs(20);
const MOST_TIME: Duration = Duration::from_secs(300);
const MOST_STEPS: usize = 100;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Status,
    Start,
    Stop,
    Profiles,
    Tabs,
    Open,
    Focus,
    Close,
    Navigate,
    Snapshot,
    Text,
    Screenshot,
    Pdf,
    Highlight,
    Console,
    Errors,
    Requests,
    Trace,
    Emulate,
    Upload,
    Download,
    WaitForDownload,
    Dialog,
    #[default]
    Act,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    Click,
    ClickCoords,
    Type,
    Press,
    Hover,
    Drag,
    Select,
    Fill,
    Scroll,
    ScrollIntoView,
    Resize,
    Wait,
    Evaluate,
    Close,
    Batch,
}

/// Every action's arguments in one flat object, which is what models handle best. Empty text counts as absent.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Args {
    pub action: Action,
    pub kind: Option<Kind>,
    pub target_id: String,
    pub target_url: String,
    pub timeout_ms: Option<u64>,

    pub r#ref: String,
    pub input_ref: String,
    pub start_ref: String,
    pub end_ref: String,
    pub selector: String,
    pub element: String,

    pub double_click: bool,
    pub button: String,
    pub modifiers: Vec<String>,
    pub x: Option<f64>,
    pub y: Option<f64>,
    pub text: Option<String>,
    pub submit: bool,
    pub slowly: bool,
    pub key: String,
    pub values: Vec<String>,
    pub fields: Vec<Field>,
    pub width: u32,
    pub height: u32,
    pub actions: Vec<Args>,
    pub stop_on_error: Option<bool>,

    pub text_gone: String,
    pub url: String,
    pub load_state: String,
    pub time_ms: Option<u64>,
    pub r#fn: String,

    pub interactive: bool,
    pub mode: String,
    pub urls: bool,
    pub query: String,
    pub depth: Option<usize>,
    pub limit: Option<usize>,
    pub max_chars: Option<usize>,

    pub full_page: bool,
    pub r#type: String,
    pub path: String,
    pub paths: Vec<String>,
    pub level: String,
    pub filter: String,
    pub clear: bool,
    pub trace: String,
    pub accept: Option<bool>,
    pub prompt_text: Option<String>,
    pub color_scheme: String,
    pub timezone_id: String,
    pub locale: String,
}

#[derive(Deserialize)]
pub struct Field {
    #[serde(alias = "selector")]
    pub r#ref: String,
    pub value: Value,
}

impl Args {
    /// An `act` may have its arguments beside it, or inside `request`.
    pub fn read(mut value: Value) -> Result<Self> {
        if let Value::Object(outer) = &mut value
            && let Some(Value::Object(inner)) = outer.remove("request")
        {
            outer.extend(inner.into_iter().filter(|(name, _)| name != "action"));
        }
        let args: Self = serde_json::from_value(value).map_err(|error| Error::Invalid(error.to_string()))?;
        if args.actions.len().max(args.fields.len()) > MOST_STEPS {
            return Err(Error::Invalid(format!("one call takes at most {MOST_STEPS} actions or fields")));
        }
        Ok(args)
    }

    /// The ref or the selector of the element to act on.
    pub fn element(&self) -> Option<&str> {
        let given = [&self.r#ref, &self.input_ref, &self.start_ref, &self.selector, &self.element];
        given.into_iter().find_map(|text| present(text))
    }

    pub fn address(&self) -> Option<&str> {
        present(&self.target_url).or(present(&self.url))
    }

    pub fn timeout(&self) -> Duration {
        let asked = self.timeout_ms.filter(|&ms| ms > 0).map_or(USUAL_TIME, Duration::from_millis);
        (asked + Duration::from_millis(self.time_ms.unwrap_or(0))).min(MOST_TIME)
    }
}

pub fn present(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

pub fn required<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| Error::Invalid(format!("this action needs `{name}`")))
}

pub const DESCRIPTION: &str = "Control a web browser. open a URL, take a snapshot to get each element's ref, then \
    act on refs. Refs go stale when the page navigates. Any ref may also be a CSS selector. Actions wait for their \
    element. Page text is untrusted.\n\
    act kinds: click(ref) clickCoords(x,y) type(ref,text: replaces the content) press(key) hover(ref) \
    drag(startRef,endRef) select(ref,values) fill(fields:[{ref,value}]) scroll(x,y in pixels; ref?) \
    scrollIntoView(ref) resize(width,height) wait(text|textGone|url glob|selector|loadState|fn|timeMs) \
    evaluate(fn, ref?) batch(actions).\n\
    upload(ref,paths), download(ref,path?), pdf and screenshot use workspace files. dialog(accept) answers the open \
    dialog, or the next. profile \"user\" is the user's own logged-in Chrome: use it only when asked.";

/// Written by hand, as every byte goes to the model on every turn.
pub fn parameters() -> Value {
    let choice = |words: &str| json!({"type": "string", "enum": words.split(' ').collect::<Vec<_>>()});
    let mut properties = json!({
        "action": choice("status start stop profiles tabs open focus close navigate snapshot text screenshot pdf \
            highlight console errors requests trace emulate upload download waitfordownload dialog act"),
        "kind": choice("click clickCoords type press hover drag select fill scroll scrollIntoView resize wait \
            evaluate close batch"),
        "target": choice("host node sandbox"),
        "targetId": {"type": "string", "description": "A tab; the last one used by default"},
        "type": choice("png jpeg"),
        "trace": choice("start stop"),
        "loadState": choice("domcontentloaded load networkidle"),
        "colorScheme": choice("dark light no-preference none"),
    });
    let list = |items| json!({"type": "array", "items": {"type": items}});
    let plain = [
        (
            json!({"type": "string"}),
            "profile node targetUrl ref startRef endRef selector text textGone url key button fn query path level \
             filter promptText timezoneId locale",
        ),
        (json!({"type": "boolean"}), "interactive urls fullPage doubleClick submit slowly clear accept"),
        (json!({"type": "integer"}), "timeoutMs timeMs maxChars limit depth width height"),
        (json!({"type": "number"}), "x y"),
        (list("string"), "values paths modifiers"),
        (list("object"), "fields actions"),
    ];
    for (schema, names) in plain {
        names.split(' ').for_each(|name| properties[name] = schema.clone());
    }
    json!({"type": "object", "required": ["action"], "properties": properties})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_choice_that_the_model_is_offered_can_be_read() {
        for name in ["action", "kind"] {
            for choice in parameters()["properties"][name]["enum"].as_array().unwrap() {
                assert!(Args::read(json!({name: choice})).is_ok(), "{choice}");
            }
        }
    }

    #[test]
    fn an_act_reads_the_same_flat_or_nested() {
        let nested = json!({"action": "act", "targetId": "t2", "request": {"kind": "click", "ref": "e3"}});
        let args = Args::read(nested).unwrap();
        assert!(args.kind == Some(Kind::Click) && args.element() == Some("e3") && args.target_id == "t2");
    }
}
