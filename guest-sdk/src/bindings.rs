//! Generated bindings: the imports once, and each export as a world of its own, so that a plugin has only its own.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks, clippy::too_many_arguments)]

pub use openclaw::plugin::types::{Error as HostError, ToolOutput};
pub use wasip2;

wit_bindgen::generate!({ path: "../wit", world: "host", additional_derives: [PartialEq] });

macro_rules! worlds {
    ($($module:ident: $world:tt { $($with:tt)* })*) => {$(
        pub mod $module {
            wit_bindgen::generate!({
                path: "../wit",
                world: $world,
                pub_export_macro: true,
                additional_derives: [PartialEq],
                with: { "openclaw:plugin/types@1.0.0": crate::bindings::openclaw::plugin::types, $($with)* },
            });
        }
    )*};
}

worlds! {
    tools: "tool-plugin" {}
    schemas: "self-describing-plugin" {}
    hooks: "hook-plugin" {}
    methods: "method-plugin" {}
    cli: "cli-plugin" {}
    commands: "command-plugin" {}
    services: "service-plugin" {}
    context_engine: "context-engine-plugin" {}
    embeddings: "embeddings-plugin" {}
    web_search: "web-search-plugin" {}
    web_reader: "web-reader-plugin" {}
    speech: "speech-plugin" {
        "openclaw:plugin/media-task@1.0.0": crate::bindings::openclaw::plugin::media_task,
    }
    media_understanding: "media-understanding-plugin" {
        "openclaw:plugin/media-task@1.0.0": crate::bindings::openclaw::plugin::media_task,
    }
    image_generation: "image-generation-plugin" {
        "openclaw:plugin/media-task@1.0.0": crate::bindings::openclaw::plugin::media_task,
    }
    channel: "channel-plugin" {
        "openclaw:plugin/inbox@1.0.0": crate::bindings::openclaw::plugin::inbox,
    }
    provider: "provider-plugin" {
        "openclaw:plugin/model-stream@1.0.0": crate::bindings::openclaw::plugin::model_stream,
    }
}
