//! What the host asks of the plugins behind its slots: shorter conversations, and vectors for memory search.

use async_trait::async_trait;
use serde::Serialize;

use crate::{Call, Message, ModelServer, ProviderSpec};

/// A conversation that has grown too long. Token counts are estimates.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CompactionRequest<'a> {
    /// What stands for the messages before these, from the last compaction.
    pub summary: Option<&'a str>,
    pub messages: &'a [Message],
    /// The size of each of `messages`.
    pub tokens: Vec<usize>,
    /// How much of the end to leave as it is.
    pub keep_tokens: usize,
    /// The context window of the model that the engine can ask.
    pub window_tokens: usize,
    /// What the user wants the summary to dwell on.
    pub instructions: Option<&'a str>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Compaction {
    /// Takes the place of the last summary too.
    pub summary: String,
    /// How many of the request's messages it stands for, from the first.
    pub replaced: usize,
}

/// The holder of the `contextEngine` slot.
#[async_trait]
pub trait ContextEngine: Send + Sync {
    async fn compact(&self, call: &Call, request: &CompactionRequest<'_>) -> Result<Compaction, String>;
}

/// Turns texts into vectors, on the servers that speak one API.
#[async_trait]
pub trait Embedder: Send + Sync {
    fn spec(&self) -> &ProviderSpec;

    /// One vector for each text, in order. With no `model`, the plugin picks the usual one for its API.
    async fn embed(
        &self,
        call: &Call,
        server: &ModelServer,
        model: Option<&str>,
        texts: Vec<String>,
    ) -> Result<Vec<Vec<f32>>, String>;
}
