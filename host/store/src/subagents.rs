//! The record of each subagent, by its session's key, from its start until it is archived.

use openclaw_api::now_ms;
use rusqlite::{Connection, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::database::{from_json, to_json};
use crate::{Post, Store, StoreError, posts};

impl Store {
    /// Records a subagent as running, whether it is new or was set to work again.
    pub async fn start_subagent<T>(&self, key: &str, parent: &str, record: T) -> Result<(), StoreError>
    where
        T: Serialize + Send + 'static,
    {
        let sql = "INSERT INTO subagents (key, parent, json) VALUES (?, ?, ?)
                   ON CONFLICT (key) DO UPDATE SET json = excluded.json, archive_at = NULL";
        let (key, parent) = (key.to_owned(), parent.to_owned());
        self.database.run(move |db| db.execute(sql, [key, parent, to_json(&record)?]).map(drop)).await
    }

    /// Records how a subagent ended and posts its announcement, both or neither. False if it had ended already.
    pub async fn end_subagent<T: Serialize + Send + 'static>(
        &self,
        key: &str,
        record: T,
        archive_at: u64,
        announcement: Option<(Post, String)>,
    ) -> Result<bool, StoreError> {
        let (key, archive_at) = (key.to_owned(), i64::try_from(archive_at).unwrap_or(i64::MAX));
        let end = move |db: &Connection| {
            let sql = "UPDATE subagents SET json = ?, archive_at = ? WHERE key = ? AND archive_at IS NULL";
            let was_running = db.execute(sql, params![to_json(&record)?, archive_at, key])? == 1;
            if let Some((post, text)) = announcement.filter(|_| was_running) {
                posts::add(db, &post, text)?;
            }
            Ok(was_running)
        };
        self.database.transact(end).await
    }

    pub async fn subagent<T: DeserializeOwned + Send + 'static>(&self, key: &str) -> Result<Option<T>, StoreError> {
        Ok(self.select_subagents("key = ?", Some(key)).await?.pop())
    }

    /// Oldest first.
    pub async fn subagents<T: DeserializeOwned + Send + 'static>(&self, parent: &str) -> Result<Vec<T>, StoreError> {
        self.select_subagents("parent = ?", Some(parent)).await
    }

    pub async fn running_subagents<T: DeserializeOwned + Send + 'static>(&self) -> Result<Vec<T>, StoreError> {
        self.select_subagents("archive_at IS NULL", None).await
    }

    async fn select_subagents<T>(&self, condition: &str, value: Option<&str>) -> Result<Vec<T>, StoreError>
    where
        T: DeserializeOwned + Send + 'static,
    {
        let sql = format!("SELECT json FROM subagents WHERE {condition} ORDER BY number");
        let value = rusqlite::params_from_iter(value.map(String::from));
        let select = move |db: &mut Connection| {
            archive_due(db)?;
            db.prepare_cached(&sql)?.query_map(value, |row| from_json(row, 0))?.collect()
        };
        self.database.run(select).await
    }
}

/// Ends the sessions of subagents whose time has come. Whatever could show them does this first, so no timer is needed.
pub fn archive_due(db: &mut Connection) -> rusqlite::Result<()> {
    let (due, now) = ("FROM subagents WHERE archive_at <= ?", [now_ms() as i64]);
    if !db.prepare_cached(&format!("SELECT 1 {due}"))?.exists(now)? {
        return Ok(());
    }
    let savepoint = db.savepoint()?;
    savepoint.execute(&format!("UPDATE sessions SET ended = 1 WHERE NOT ended AND key IN (SELECT key {due})"), now)?;
    savepoint.execute(&format!("DELETE {due}"), now)?;
    savepoint.commit()
}
