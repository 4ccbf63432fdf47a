//! The plugin's own database: JSON values by key, and SQL.

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use crate::bindings::openclaw::plugin::storage::{Rows, Value as Sql};
use crate::{Error, Result, host};

pub fn get<T: DeserializeOwned>(key: &str) -> Result<Option<T>> {
    let bytes = host::storage::get(key).map_err(Error::from_host)?;
    Ok(bytes.as_deref().map(serde_json::from_slice).transpose()?)
}

pub fn set(key: &str, value: &impl Serialize) -> Result<()> {
    host::storage::set(key, &serde_json::to_vec(value)?).map_err(Error::from_host)
}

pub fn delete(key: &str) -> Result<()> {
    host::storage::delete(key).map_err(Error::from_host)
}

/// The keys that begin with `prefix`, in order.
pub fn keys(prefix: &str) -> Result<Vec<String>> {
    host::storage::keys(prefix).map_err(Error::from_host)
}

/// Runs one SQLite statement, with a `?` for each of `params`.
pub fn query(sql: &str, params: &[Sql]) -> Result<Rows> {
    host::storage::query(sql, params).map_err(Error::from_host)
}

impl From<i64> for Sql {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<f64> for Sql {
    fn from(number: f64) -> Self {
        Self::Real(number)
    }
}

impl From<&str> for Sql {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}
