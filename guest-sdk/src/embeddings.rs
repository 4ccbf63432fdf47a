//! Embedders: what turns texts into vectors for memory search. See `wit/embeddings.wit`.

pub use crate::bindings::embeddings::exports::openclaw::plugin::embeddings::Request;

/// Exports a `fn(&Request) -> Result<Vec<Vec<f32>>>` that serves the manifest's `embeddings`.
#[macro_export]
macro_rules! embeddings {
    ($embed:path) => {
        $crate::export!(embeddings, impl embeddings {
            fn embed(request: $crate::embeddings::Request) -> ::core::result::Result<Vec<Vec<f32>>, $crate::bindings::HostError> {
                Ok($embed(&request)?)
            }
        });
    };
}
