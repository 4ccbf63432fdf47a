//! The Control UI: a page of plain ES modules, in `assets/`, that is an ordinary client of the gateway's WebSocket.
//!
//! This crate holds what the gateway needs to serve it: each [`file`] under a strict policy, the frame of the
//! [`canvas`] under another, and the [`Codes`] that sign a browser in.

mod assets;
mod code;

pub use crate::assets::{canvas, file};
pub use crate::code::{CODE_LIFETIME, Codes};
