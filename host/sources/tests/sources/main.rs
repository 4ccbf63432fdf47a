//! Every kind of source, against real programs and loopback servers.

mod archives;
mod clawhub;
mod downloads;
mod fake_hub;
mod git;
mod local;
mod npm;
mod oci;
mod support;
