//! The smallest plugin: one tool, and no grants.

use openclaw_sdk::{Result, Tool};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Args {
    /// The text to return.
    text: String,
}

fn echo(args: Args) -> Result<String> {
    Ok(args.text)
}

openclaw_sdk::manifest!();
openclaw_sdk::tools![Tool::new("echo", "Return the text.", echo)];
