//! The Control UI.
