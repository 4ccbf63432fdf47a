//! Deleting sessions for good. Which ones is the caller's choice.
//!
//! A row of a few bytes stays for each, with no id or key, so that [`Store::totals`] never falls.

use std::path::PathBuf;

use rusqlite::{Connection, params};

use crate::subagents::archive_due;
use crate::{Store, StoreError};

/// Few enough that turns do not wait long behind one transaction.
const BATCH: usize = 100;

/// A session that is stored, whether or not it has ended.
#[derive(Debug, Clone)]
pub struct Stored {
    number: i64,
    pub session_id: String,
    pub key: String,
    pub has_ended: bool,
    pub updated_at: i64,
}

impl Store {
    pub async fn select_stored(
        &self,
        wanted: impl Fn(&Stored) -> bool + Send + 'static,
    ) -> Result<Vec<Stored>, StoreError> {
        let select = move |db: &mut Connection| {
            archive_due(db)?;
            let mut all = db.prepare("SELECT number, id, key, ended, updated_at FROM sessions WHERE id != ''")?;
            let all = all.query_map([], |row| {
                let (number, session_id, key, has_ended, updated_at) = row.try_into()?;
                Ok(Stored { number, session_id, key, has_ended, updated_at })
            })?;
            all.filter(|stored| stored.as_ref().map_or(true, &wanted)).collect()
        };
        self.database.run(select).await
    }

    /// Deletes each with its messages, unless it has been used since it was selected. Returns those that are gone.
    pub async fn delete(&self, sessions: &[Stored]) -> Result<Vec<Stored>, StoreError> {
        let mut gone = Vec::new();
        for batch in sessions.chunks(BATCH).map(<[_]>::to_vec) {
            let delete = |db: &Connection| {
                let mut gone = Vec::new();
                for stored in batch {
                    let sql = "UPDATE sessions SET id = '', key = '', ended = 1, provider = NULL, model = NULL
                               WHERE number = ? AND id = ? AND updated_at = ?";
                    if db.execute(sql, params![stored.number, stored.session_id, stored.updated_at])? == 1 {
                        db.execute("DELETE FROM messages WHERE session = ?", [stored.number])?;
                        gone.push(stored);
                    }
                }
                Ok(gone)
            };
            gone.extend(self.database.transact(delete).await?);
        }
        Ok(gone)
    }

    /// Gives the room of what was deleted back to the file system. It cannot share a transaction, so it has a
    /// connection of its own.
    pub async fn compact(&self) -> Result<(), StoreError> {
        let file = self.database.run(|db| Ok(PathBuf::from(db.path().unwrap_or_default()))).await?;
        let opened = file.clone();
        let vacuum = move || Connection::open(opened)?.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
        let done = tokio::task::spawn_blocking(vacuum).await.map_err(|error| StoreError::new(&file, error))?;
        done.map_err(|error| StoreError::sqlite(&file, error))
    }
}
