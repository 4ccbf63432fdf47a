//! Slash commands, and hooks that add to each message and log what they are told of subagents.

use openclaw_sdk::{Error, Hook, Result, Value, json, log};

fn run(name: &str, args: &str) -> Result<String> {
    match args {
        "" => Err(Error::failed("there is nothing to shout")),
        _ => Ok(format!("{name}: {}", args.to_uppercase())),
    }
}

fn logged(event: &'static str) -> Hook {
    Hook::on(event, move |payload: Value| {
        log::warn(&format!("{event} {payload}"));
        Ok(())
    })
}

openclaw_sdk::manifest!();
openclaw_sdk::commands!(run);
openclaw_sdk::hooks![
    logged("subagent_spawned"),
    logged("subagent_ended"),
    Hook::on("before_prompt_build", |_: Value| Ok(json!({"prependContext": "Recalled: tea."}))),
];
