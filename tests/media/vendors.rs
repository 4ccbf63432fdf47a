//! Stand-ins for the vendors' servers, after their SDKs.

use std::sync::{Arc, Mutex};

use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::IntoResponse;
use openclaw_api::{Digest, now_ms};

use crate::support::*;

pub const KEY: &str = "key-of-the-vendor";
pub const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";
pub const PNG_BASE64: &str = "iVBORw0KGgo=";

/// Whether the object has every field in `required`, no null, and no field that is in neither list.
fn fits(body: &Value, required: &[&str], optional: &[&str]) -> bool {
    let is_known = |name: &str| required.contains(&name) || optional.contains(&name);
    required.iter().all(|name| body.get(name).is_some())
        && body.as_object().unwrap().iter().all(|(name, value)| is_known(name) && !value.is_null())
}

/// Each field's text, and for a file its name and then its bytes as text.
pub fn form(seen: &Seen) -> Value {
    let boundary = seen.header("content-type").unwrap().strip_prefix("multipart/form-data; boundary=").unwrap();
    let body = String::from_utf8_lossy(&seen.body);
    let parts = body.strip_suffix(&format!("--{boundary}--\r\n")).unwrap().to_owned();
    let field = |part: &str| {
        let (head, content) = part.strip_suffix("\r\n").unwrap().split_once("\r\n\r\n").unwrap();
        let quoted: Vec<&str> = head.split('"').collect();
        (quoted[1].to_owned(), quoted.get(3).map_or(json!(content), |file| json!([file, content])))
    };
    parts.split(&format!("--{boundary}\r\n")).skip(1).map(field).collect()
}

fn refuse(status: u16, message: &str) -> Answer {
    Answer::json(status, json!({"error": {"message": message}}))
}

/// Its audio is `ID3` and then the words.
pub fn openai() -> Server {
    Server::start(|seen| {
        let image_options = ["model", "n", "size", "quality", "background"];
        let images =
            |count: u64| Answer::json(200, json!({"data": vec![json!({"b64_json": PNG_BASE64}); count as usize]}));
        match &*seen.path {
            _ if seen.header("authorization") != Some(&format!("Bearer {KEY}")) => refuse(401, "Incorrect API key"),
            "/v1/audio/speech"
                if fits(&seen.json(), &["model", "input", "voice"], &["response_format", "speed", "instructions"]) =>
            {
                Answer::new(200, format!("ID3{}", seen.json()["input"].as_str().unwrap()))
            }
            "/v1/audio/transcriptions" if fits(&form(seen), &["file", "model"], &["languages[]", "prompt"]) => {
                Answer::json(200, json!({"text": "what time is it"}))
            }
            "/v1/images/generations" if fits(&seen.json(), &["prompt"], &image_options) => {
                images(seen.json()["n"].as_u64().unwrap())
            }
            "/v1/images/edits" if fits(&form(seen), &["prompt", "image"], &image_options) => images(1),
            "/v1/chat/completions" if seen.json()["model"] == "gpt-5-mini" => refuse(404, "That model is shut down"),
            "/v1/chat/completions" if fits(&seen.json(), &["model", "messages", "modalities", "audio"], &[]) => {
                let audio = json!({"id": "audio_1", "data": "SUQzc3Bva2Vu", "transcript": "spoken"});
                Answer::json(200, json!({"choices": [{"message": {"content": null, "audio": audio}}]}))
            }
            "/v1/chat/completions" if fits(&seen.json(), &["model", "messages"], &[]) => {
                Answer::json(200, json!({"choices": [{"message": {"role": "assistant", "content": "a cat"}}]}))
            }
            _ => refuse(400, "Unknown URL or parameter"),
        }
    })
}

pub fn elevenlabs() -> Server {
    Server::start(|seen| {
        let (body, optional) =
            (seen.json(), ["model_id", "voice_settings", "language_code", "seed", "apply_text_normalization"]);
        let settings = ["stability", "similarity_boost", "style", "use_speaker_boost", "speed"];
        let is_valid =
            fits(&body, &["text"], &optional) && body.get("voice_settings").is_none_or(|it| fits(it, &[], &settings));
        match seen.header("xi-api-key") {
            Some(KEY) if is_valid && seen.path.starts_with("/v1/text-to-speech/") => Answer::new(200, "ID3eleven"),
            Some(KEY) => Answer::json(422, json!({"detail": [{"msg": "invalid body"}]})),
            _ => Answer::json(401, json!({"detail": {"status": "invalid_api_key", "message": "Invalid API key"}})),
        }
    })
}

pub fn gemini() -> Server {
    Server::start(|seen| {
        let body = seen.json();
        let is_valid = seen.path.starts_with("/v1beta/models/gemini-")
            && seen.path.ends_with(":generateContent")
            && fits(&body, &["contents"], &["generationConfig"])
            && fits(&body["generationConfig"], &[], &["responseModalities", "imageConfig"]);
        let part = match body["generationConfig"]["responseModalities"].is_array() {
            true => json!({"inlineData": {"mimeType": "image/png", "data": PNG_BASE64}}),
            false => json!({"text": "a dog"}),
        };
        let parts = json!([{"text": "hmm", "thought": true}, part]);
        match seen.header("x-goog-api-key") {
            Some(KEY) if body.to_string().contains("forbidden") => {
                Answer::json(200, json!({"promptFeedback": {"blockReason": "SAFETY"}}))
            }
            Some(KEY) if is_valid => Answer::json(200, json!({"candidates": [{"content": {"parts": parts}}]})),
            _ => refuse(400, "Invalid key or payload"),
        }
    })
}

/// With the SSML that it was sent.
pub fn edge() -> (Server, Arc<Mutex<Vec<String>>>) {
    const TOKEN: &str = "6A5AA1D4EAFF4E9FB37E23D68491D6F4";
    let heard = Arc::<Mutex<Vec<String>>>::default();
    let record = heard.clone();
    let accept = async move |uri: Uri, headers: HeaderMap, upgrade: WebSocketUpgrade| {
        let period = (now_ms() / 1000 + 11_644_473_600) / 300;
        let proof =
            |period: u64| Digest::of(format!("{}{TOKEN}", period * 3_000_000_000).as_bytes()).hex().to_uppercase();
        let has_proof = |period| uri.query().unwrap().contains(&format!("Token={TOKEN}&Sec-MS-GEC={}&", proof(period)));
        match (has_proof(period) || has_proof(period - 1)) && headers.contains_key("origin") {
            true => upgrade.on_upgrade(move |socket| read_aloud(socket, record)),
            false => StatusCode::FORBIDDEN.into_response(),
        }
    };
    let router = axum::Router::new().route("/consumer/speech/synthesize/readaloud/edge/v1", axum::routing::get(accept));
    (Server::serve(router), heard)
}

async fn read_aloud(mut socket: WebSocket, heard: Arc<Mutex<Vec<String>>>) {
    for path in ["speech.config", "ssml"] {
        let message = socket.recv().await.unwrap().unwrap().into_text().unwrap();
        let (_, body) = message.split_once(&format!("Path:{path}\r\n\r\n")).unwrap();
        heard.lock().unwrap().extend((path == "ssml").then(|| body.into()));
    }
    let head = "Content-Type:audio/mpeg\r\nPath:audio\r\n";
    let audio = |data: &str| Message::binary([&[0, head.len() as u8], head.as_bytes(), data.as_bytes()].concat());
    for message in [
        Message::text("Path:turn.start\r\n\r\n{}"),
        audio("ID3"),
        audio("edge"),
        Message::text("Path:turn.end\r\n\r\n{}"),
    ] {
        socket.send(message).await.unwrap();
    }
}
