//! Context engines: what shortens a conversation that nears the model's limit. See `wit/context-engine.wit`.

use serde::Deserialize;
use serde_json::Value;

pub use crate::bindings::context_engine::exports::openclaw::plugin::context_engine::Compaction;

/// Exports a `fn(Request) -> Result<Compaction>`. The manifest's `kind` must be `context-engine`.
#[macro_export]
macro_rules! context_engine {
    ($compact:path) => {
        $crate::export!(context_engine, impl context_engine {
            fn compact(request: String) -> ::core::result::Result<$crate::context::Compaction, $crate::bindings::HostError> {
                Ok($compact($crate::serde_json::from_str(&request).map_err($crate::Error::from)?)?)
            }
        });
    };
}

/// Token counts are estimates.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    /// What stands for the messages before these, from the last compaction.
    pub summary: Option<String>,
    /// In the form that `wit/provider.wit` describes, except that images have no data.
    pub messages: Vec<Value>,
    /// The size of each of `messages`.
    pub tokens: Vec<usize>,
    /// How much of the end to leave as it is.
    pub keep_tokens: usize,
    /// The context window of the model behind [`ask_model`](crate::agent::ask_model).
    pub window_tokens: usize,
    /// What the user wants the summary to dwell on.
    pub instructions: Option<String>,
}
