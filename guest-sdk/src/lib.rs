//! Write an openclaw plugin in Rust.
