//! Slash commands, which answer a person in a chat with no model in between.

/// Exports a `fn(name: &str, args: &str) -> Result<String>` that serves the manifest's `commands`.
#[macro_export]
macro_rules! commands {
    ($handler:path) => {
        $crate::export!(commands, impl commands {
            fn run(name: String, args: String) -> ::core::result::Result<String, $crate::bindings::HostError> {
                Ok($handler(&name, &args)?)
            }
        });
    };
}
