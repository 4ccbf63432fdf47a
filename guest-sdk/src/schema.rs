//! JSON Schema, checked by the host. This works only inside the real host.

use serde_json::Value;

use crate::bindings::openclaw::plugin::json_schema;
use crate::{Error, Result};

/// `None` if `value` fits, or else the places where it does not. Fails if the schema itself cannot be used.
pub fn faults(schema: &Value, value: &Value) -> Result<Option<String>> {
    json_schema::check(&schema.to_string(), &value.to_string()).map_err(Error::from_host)
}
