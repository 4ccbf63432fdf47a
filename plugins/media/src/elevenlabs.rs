//! ElevenLabs' text-to-speech API.

use openclaw_sdk::media::Request;
use openclaw_sdk::{Error, Media, Result, Value, http, json};

use crate::wire::{self, without_nulls};

const VOICE_SETTINGS: [(&str, &str); 5] = [
    ("stability", "stability"),
    ("similarityBoost", "similarity_boost"),
    ("style", "style"),
    ("useSpeakerBoost", "use_speaker_boost"),
    ("speed", "speed"),
];

pub fn speak(request: &Request) -> Result<Media> {
    let options: Value = request.options()?;
    let voice = options["voice"].as_str().unwrap_or("pMsXgVXv3BLzUgSXRplE");
    // A model can choose the voice, and it goes into the path.
    if voice.is_empty() || !voice.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Err(Error::invalid(format!("{voice:?} is not a voice's id")));
    }
    let settings = VOICE_SETTINGS.iter().filter_map(|(ours, theirs)| {
        Some((*theirs, options.get(ours).or(options["voiceSettings"].get(ours))?.clone()))
    });
    let body = without_nulls(json!({
        "text": request.text,
        "model_id": request.model_or("eleven_multilingual_v2"),
        "voice_settings": Some(Value::from_iter(settings)).filter(|settings| *settings != json!({})),
        "language_code": options["languageCode"],
        "apply_text_normalization": options["applyTextNormalization"],
        "seed": options["seed"],
    }));
    let post = http::post(request.url(&format!("v1/text-to-speech/{voice}")));
    let post = post.query("output_format", options["outputFormat"].as_str().unwrap_or("mp3_44100_128"));
    wire::audio(wire::bytes(post.json(&body)?)?)
}
