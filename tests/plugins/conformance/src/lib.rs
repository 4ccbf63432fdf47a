//! The tools that the MCP conformance suite asks a server for.

use std::time::Duration;

use openclaw_sdk::{Content, Error, Media, Output, Result, Tool, agent, json, log};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Nothing {}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Words {
    #[serde(default)]
    prompt: String,
    #[serde(default)]
    message: String,
}

/// The suite decodes nothing, so any bytes will do.
fn media(mime_type: &str) -> Media {
    Media { mime_type: mime_type.into(), data: b"data".into() }
}

fn mixed(_: Nothing) -> Result<Output> {
    let content = vec![Content::Text("Three parts.".into()), Content::Media(media("image/png"))];
    Ok(Output { content: [content, vec![Content::Media(media("application/json"))]].concat(), details: None })
}

fn in_steps(step: impl Fn(u8)) -> Result<&'static str> {
    for done in 0..3 {
        step(done);
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok("Done.")
}

fn ask_user(Words { message, .. }: Words) -> Result<Output> {
    agent::call_tool("ask_user", &json!({"question": message}))
}

openclaw_sdk::manifest!();
openclaw_sdk::tools![
    Tool::new("test_simple_text", "Return text.", |_: Nothing| Ok("This is a simple text response for testing.")),
    Tool::new("test_image_content", "Return an image.", |_: Nothing| Ok(media("image/png"))),
    Tool::new("test_audio_content", "Return a recording.", |_: Nothing| Ok(media("audio/wav"))),
    Tool::new("test_embedded_resource", "Return a file.", |_: Nothing| Ok(media("text/plain"))),
    Tool::new("test_multiple_content_types", "Return several parts.", mixed),
    Tool::new("test_error_handling", "Fail.", |_: Nothing| Err::<String, _>(Error::failed("It failed, as asked."))),
    Tool::new("test_tool_with_logging", "Log.", |_: Nothing| in_steps(|done| log::info(&format!("step {done}")))),
    Tool::new("test_tool_with_progress", "Report progress.", |_: Nothing| {
        in_steps(|done| openclaw_sdk::progress(done.into(), Some(2.0)))
    }),
    Tool::new("test_sampling", "Ask a model.", |words: Words| agent::ask_model("", &words.prompt)),
    Tool::new("test_elicitation", "Ask the user.", ask_user),
];
