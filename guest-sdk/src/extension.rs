//! Gateway methods, CLI subcommands and background services. Each is one function that matches on a name.

pub use crate::bindings::cli::exports::openclaw::plugin::cli::Output as CliOutput;

/// Exports a `fn(name: &str, params: Value) -> Result<Value>` that serves the manifest's `methods`.
#[macro_export]
macro_rules! methods {
    ($handler:path) => {
        $crate::export!(methods, impl methods {
            fn call(name: String, params: String) -> ::core::result::Result<String, $crate::bindings::HostError> {
                let params = $crate::serde_json::from_str(&params).map_err($crate::Error::from)?;
                let answer: $crate::Value = $handler(&name, params)?;
                Ok(answer.to_string())
            }
        });
    };
}

/// Exports a `fn(name: &str, args: &[String]) -> Result<CliOutput>` that serves the manifest's `cli`.
#[macro_export]
macro_rules! cli {
    ($handler:path) => {
        $crate::export!(cli, impl cli {
            fn run(name: String, args: Vec<String>) -> ::core::result::Result<$crate::CliOutput, $crate::bindings::HostError> {
                Ok($handler(&name, &args)?)
            }
        });
    };
}

/// Exports a `fn(name: &str) -> Result<()>` that runs one of the manifest's `services`.
#[macro_export]
macro_rules! services {
    ($handler:path) => {
        $crate::export!(services, impl services {
            fn run(name: String) -> ::core::result::Result<(), $crate::bindings::HostError> {
                Ok($handler(&name)?)
            }
        });
    };
}

/// Success, with this on standard output.
impl From<String> for CliOutput {
    fn from(stdout: String) -> Self {
        Self { stdout, stderr: String::new(), exit_code: 0 }
    }
}
