//! Providers of speech, of media understanding and of images. See `wit/media.wit`.

use serde::de::DeserializeOwned;

use crate::Error;
pub use crate::bindings::openclaw::plugin::media_task::Request;

impl Request {
    /// `path`, below the provider's server.
    pub fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.base_url.trim_end_matches('/'))
    }

    pub fn model_or<'a>(&'a self, usual: &'a str) -> &'a str {
        self.model.as_deref().unwrap_or(usual)
    }

    pub fn options<T: DeserializeOwned>(&self) -> crate::Result<T> {
        serde_json::from_str(&self.options).map_err(|error| Error::invalid(format!("bad settings: {error}")))
    }
}

/// Exports a `fn(&Request) -> Result<Media>` that serves the manifest's `media` for `speech`.
#[macro_export]
macro_rules! speech {
    ($speak:path) => {
        $crate::export!(speech, impl speech {
            fn speak(request: $crate::media::Request) -> ::core::result::Result<$crate::Media, $crate::bindings::HostError> {
                Ok($speak(&request)?)
            }
        });
    };
}

/// Exports a `fn(&Request) -> Result<String>` that serves the manifest's `media` for `vision` and `transcription`.
#[macro_export]
macro_rules! media_understanding {
    ($understand:path) => {
        $crate::export!(media_understanding, impl media_understanding {
            fn understand(request: $crate::media::Request) -> ::core::result::Result<String, $crate::bindings::HostError> {
                Ok($understand(&request)?)
            }
        });
    };
}

/// Exports a `fn(&Request) -> Result<Vec<Media>>` that serves the manifest's `media` for `imageGeneration`.
#[macro_export]
macro_rules! image_generation {
    ($generate:path) => {
        $crate::export!(image_generation, impl image_generation {
            fn generate(request: $crate::media::Request) -> ::core::result::Result<Vec<$crate::Media>, $crate::bindings::HostError> {
                Ok($generate(&request)?)
            }
        });
    };
}
