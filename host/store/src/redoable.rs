//! Writes that a restart would make again from something that is on disk already, and so need not wait for it.

use rusqlite::Connection;

use crate::{Database, StoreError};

impl Database {
    /// Like [`Self::transact`]. If `is_redoable`, the write outlasts the process at once, but a loss of power only
    /// after the next ordinary one.
    pub async fn transact_redoable<T: Send + 'static>(
        &self,
        is_redoable: bool,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        if !is_redoable {
            return self.transact(work).await;
        }
        let unsynced = |db: &mut Connection| {
            db.execute_batch("PRAGMA synchronous = NORMAL")?;
            let result = db.transaction().and_then(|transaction| {
                let result = work(&transaction)?;
                transaction.commit().map(|()| result)
            });
            db.execute_batch("PRAGMA synchronous = FULL").and(result)
        };
        self.run(unsynced).await
    }
}
