//! Downloads and unpacks plugins and skills.
//!
//! A [`Downloader`] makes each [`Request`] through the egress, [`ClawHub`] speaks that registry's transport on top of
//! it, and [`archive`] unpacks what they bring.

pub mod archive;
mod clawhub;
mod download;
mod error;

pub use crate::clawhub::{ClawHub, Query};
pub use crate::download::{Downloader, MAX_JSON, OnProgress, Progress, Reply, Request};
pub use crate::error::SourceError;
