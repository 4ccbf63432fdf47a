//! Runs plugins as WebAssembly components.
