//! A memory that only lists files, a context engine that does as its config says, and hooks that log compactions.

use openclaw_sdk::context::{Compaction, Request};
use openclaw_sdk::{Hook, Result, Tool, Value, log, memory};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Anything {}

fn list(_: Anything) -> Result<String> {
    let paths: Vec<String> = memory::changes("")?.files.into_iter().map(|file| file.path).collect();
    Ok(format!("stand-in sees {}", paths.join(", ")))
}

/// Leaves `keep` messages, whatever they are. With no such setting, it crashes.
fn compact(request: Request) -> Result<Compaction> {
    let keep = openclaw_sdk::config::<Value>()?["keep"].as_u64().expect("the engine is broken") as usize;
    let replaced = request.messages.len().saturating_sub(keep) as u32;
    Ok(Compaction { summary: "the stand-in's summary".into(), replaced })
}

fn logged(event: &'static str) -> Hook {
    Hook::on(event, move |payload: Value| {
        log::info(&format!("{event} {payload}"));
        Ok(())
    })
}

openclaw_sdk::manifest!();
openclaw_sdk::tools![Tool::new("memory_search", "Lists the notes.", list)];
openclaw_sdk::context_engine!(compact);
openclaw_sdk::hooks![logged("before_compaction"), logged("after_compaction")];
