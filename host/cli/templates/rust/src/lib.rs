//! `cargo doc -p openclaw-sdk --open` shows what else a plugin can do.

use openclaw_sdk::{Result, Tool, log};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Args {
    /// Who to greet.
    name: String,
}

fn greet(args: Args) -> Result<String> {
    log::info(&format!("greeting {}", args.name));
    Ok(format!("Hello, {}!", args.name))
}

openclaw_sdk::manifest!();
openclaw_sdk::tools![Tool::new("my_tool", "Greets somebody by name.", greet)];
