//! The APIs and databases that the operator named in the plugin's config. See `wit/connections.wit`.
//!
//! The manifest must set `capabilities.connections`. These work only inside the real host.

use serde_json::Value;

use crate::bindings::openclaw::plugin::connections;
use crate::{Error, Result};

/// Confines the rest of this call's [`http`](crate::http) to one endpoint, with its credential. Returns its URL.
pub fn select_endpoint(name: &str) -> Result<String> {
    connections::select_endpoint(name).map_err(Error::from_host)
}

/// Runs one statement, and returns `{columns, rows, truncated, changed?}` as JSON text.
pub fn query(database: &str, sql: &str, params: &[Value]) -> Result<String> {
    connections::query(database, sql, &serde_json::to_string(params)?).map_err(Error::from_host)
}
