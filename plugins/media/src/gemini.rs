//! Gemini, whose one method both reads media and makes images.

use openclaw_sdk::media::Request;
use openclaw_sdk::{Error, Media, Result, Value, http, json};

use crate::wire::{self, malformed};

const ASPECT_RATIOS: [(u8, u8); 8] = [(1, 1), (2, 3), (3, 2), (3, 4), (4, 3), (9, 16), (16, 9), (21, 9)];

pub fn understand(request: &Request, is_recording: bool) -> Result<String> {
    let mut question = request.text.clone();
    if is_recording {
        let language = request.options::<Value>()?["language"].as_str().map(|it| format!(" The language is {it}."));
        let language = language.unwrap_or_default();
        question = format!("Write down the words of this recording, and nothing else.{language} {question}");
    }
    Ok(words(&ask(request, request.model_or("gemini-flash-latest"), question.trim_end(), json!({}))?))
}

pub fn generate(request: &Request) -> Result<Vec<Media>> {
    let options: Value = request.options()?;
    let mut config = json!({"responseModalities": ["TEXT", "IMAGE"]});
    if let Some(ratio) = options["aspectRatio"].as_str().map(String::from).or_else(|| nearest_ratio(&options["size"])) {
        config["imageConfig"] = json!({"aspectRatio": ratio});
    }
    // It makes one image for each request.
    let one = |_| {
        let parts = ask(request, request.model_or("gemini-3.1-flash-image"), &request.text, config.clone())?;
        let image = parts.iter().find_map(|part| part["inlineData"]["data"].as_str());
        wire::image_from_base64(image.ok_or_else(|| Error::failed(format!("it made no image. {}", words(&parts))))?)
    };
    (0..options["count"].as_u64().unwrap_or(1)).map(one).collect()
}

/// The parts of the answer, without the model's thoughts.
fn ask(request: &Request, model: &str, text: &str, config: Value) -> Result<Vec<Value>> {
    let inline = |file: &Media| json!({"inlineData": {"mimeType": wire::plain_type(file), "data": wire::base64(file)}});
    let parts = Value::from_iter(request.inputs.iter().map(inline).chain([json!({"text": text})]));
    let body = json!({"contents": [{"role": "user", "parts": parts}], "generationConfig": config});
    let version = if request.base_url.contains("/v1") { "" } else { "v1beta/" };
    let mut answer =
        wire::json(http::post(request.url(&format!("{version}models/{model}:generateContent"))).json(&body)?)?;
    if let Some(Value::Array(mut parts)) = answer.pointer_mut("/candidates/0/content/parts").map(Value::take) {
        parts.retain(|part| part["thought"] != true);
        return Ok(parts);
    }
    match answer["promptFeedback"]["blockReason"].as_str().or(answer["candidates"][0]["finishReason"].as_str()) {
        Some(reason) => Err(Error::failed(format!("it gave no answer, for the reason {reason}"))),
        None => Err(malformed("it has no candidates")),
    }
}

fn words(parts: &[Value]) -> String {
    parts.iter().filter_map(|part| part["text"].as_str()).collect()
}

fn nearest_ratio(size: &Value) -> Option<String> {
    let (width, height) = size.as_str()?.split_once('x')?;
    let wanted = width.parse::<f32>().ok()? / height.parse::<f32>().ok()?;
    let distance = |(width, height): &(u8, u8)| (f32::from(*width) / f32::from(*height) - wanted).abs();
    let (width, height) = ASPECT_RATIOS.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    Some(format!("{width}:{height}"))
}
