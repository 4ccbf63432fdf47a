//! Vectors for memory search, from OpenAI's embeddings API and the many servers that copy it.

use openclaw_sdk::embeddings::Request;
use openclaw_sdk::{Result, http, json};
use serde::Deserialize;

#[derive(Deserialize)]
struct Answer {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    /// Which of the texts this is for.
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

fn embed(request: &Request) -> Result<Vec<Vec<f32>>> {
    let base = request.base_url.trim_end_matches('/');
    let (url, usual_model) = match request.api.as_str() {
        // Ollama's own API is at the root of its server, and its copy of this one below that.
        "ollama" => (format!("{}/v1/embeddings", base.trim_end_matches("/v1")), "nomic-embed-text"),
        _ => (format!("{base}/embeddings"), "text-embedding-3-small"),
    };
    let body = json!({"model": request.model.as_deref().unwrap_or(usual_model), "input": request.texts});
    let Answer { mut data } = http::post(url).json(&body)?.send()?.ok()?.json()?;
    data.sort_by_key(|embedding| embedding.index);
    Ok(data.into_iter().map(|it| it.embedding).collect())
}

openclaw_sdk::manifest!();
openclaw_sdk::embeddings!(embed);
