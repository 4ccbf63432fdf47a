//! The host's schema validator, lent to guests.

use openclaw_policy::schema::Checker;

use super::Answer;
use super::agent::parse;
use crate::bindings::host::json_schema;
use crate::bindings::host::types::Error;
use crate::instance::State;

/// Checking cannot be interrupted, so its input is bounded instead.
const MAX_BYTES: usize = 1 << 20;

impl json_schema::Host for State {
    async fn check(&mut self, schema: String, value: String) -> Answer<Option<String>> {
        let check = move || {
            if schema.len().max(value.len()) > MAX_BYTES {
                return Err(Error::Invalid("a schema, and a value to check, can each be at most 1 MiB".into()));
            }
            let unusable = |problem| Error::Invalid(format!("the schema is not valid: {problem}"));
            Ok(Checker::new(&parse(&schema)?).map_err(unusable)?.check(&parse(&value)?).err())
        };
        Ok(tokio::task::spawn_blocking(check).await?)
    }
}
