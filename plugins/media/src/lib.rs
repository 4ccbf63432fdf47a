//! The bundled media providers, one module for each vendor. They are one component so that it is compiled once.
//!
//! The manifest says which vendor does which task, where, and in what order. The host adds the keys.

mod edge;
mod elevenlabs;
mod gemini;
mod openai;
mod wire;

use openclaw_sdk::media::Request;
use openclaw_sdk::{Media, Result};

fn speak(request: &Request) -> Result<Media> {
    match request.provider.as_str() {
        "elevenlabs" => elevenlabs::speak(request),
        "microsoft" => edge::speak(request),
        _ => openai::speak(request),
    }
}

fn understand(request: &Request) -> Result<String> {
    let recording = request.inputs.first().filter(|input| input.mime_type.starts_with("audio/"));
    match (request.provider.as_str(), recording) {
        ("google", _) => gemini::understand(request, recording.is_some()),
        (_, Some(recording)) => openai::transcribe(request, recording),
        (_, None) => openai::look(request),
    }
}

fn generate(request: &Request) -> Result<Vec<Media>> {
    match request.provider.as_str() {
        "google" => gemini::generate(request),
        _ => openai::generate(request),
    }
}

openclaw_sdk::manifest!();
openclaw_sdk::speech!(speak);
openclaw_sdk::media_understanding!(understand);
openclaw_sdk::image_generation!(generate);
