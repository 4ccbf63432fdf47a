//! The tools that the MCP conformance suite asks a server for, as far as a plugin can give them.

use openclaw_sdk::{Error, Media, Result, Tool};

/// The suite does not decode the image, so its signature will do.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Nothing {}

fn text(_: Nothing) -> Result<&'static str> {
    Ok("This is a simple text response for testing.")
}

fn image(_: Nothing) -> Result<Media> {
    Ok(Media { mime_type: "image/png".into(), data: PNG.into() })
}

fn error(_: Nothing) -> Result<String> {
    Err(Error::failed("This tool intentionally returns an error for testing"))
}

openclaw_sdk::manifest!();
openclaw_sdk::tools![
    Tool::new("test_simple_text", "Return text.", text),
    Tool::new("test_image_content", "Return an image.", image),
    Tool::new("test_error_handling", "Fail.", error),
];
