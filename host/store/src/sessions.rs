//! Conversations. A session key names a conversation, and a reset gives that key a new session id.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use openclaw_api::{Digest, Message, now_ms};
use rusqlite::types::Type;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Serialize;

use crate::StoreError;
use crate::database::Database;

const MIGRATIONS: &[&str] = &["
    CREATE TABLE sessions (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL,
        key TEXT NOT NULL,
        ended INTEGER NOT NULL DEFAULT 0,
        created_at INTEGER NOT NULL,
        updated_at INTEGER NOT NULL,
        input_tokens INTEGER NOT NULL DEFAULT 0,
        output_tokens INTEGER NOT NULL DEFAULT 0,
        provider TEXT,
        model TEXT
    );
    CREATE UNIQUE INDEX sessions_by_key ON sessions (key) WHERE NOT ended;
    CREATE TABLE messages (number INTEGER PRIMARY KEY, session INTEGER NOT NULL, json TEXT NOT NULL);
    CREATE INDEX messages_by_session ON messages (session);
    -- Messages that were acknowledged while their session was busy.
    CREATE TABLE queued (number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, json TEXT NOT NULL);
"];

const COLUMNS: &str = "number, id, key, created_at, updated_at, input_tokens, output_tokens, provider, model";

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    #[serde(skip)]
    number: i64,
    pub session_id: String,
    pub key: String,
    pub created_at: i64,
    pub updated_at: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub model_provider: Option<String>,
    pub model: Option<String>,
}

/// Keeps other processes out of one session until it is dropped.
pub struct SessionLock {
    _file: File,
}

pub struct Store {
    database: Database,
    locks: PathBuf,
}

impl Store {
    pub fn new(folder: &Path) -> Self {
        Self { database: Database::new(folder.join("sessions.sqlite"), MIGRATIONS), locks: folder.join("locks") }
    }

    /// Starts a turn, and the session if it is new. Returns the session, all its messages, and how many of them
    /// were there before.
    ///
    /// `prepare` sees the old messages and takes the queued ones up to `queued`, and returns what to append.
    pub async fn begin_turn(
        &self,
        key: &str,
        queued: Option<i64>,
        prepare: impl FnOnce(&[Message], Vec<Message>) -> Vec<Message> + Send + 'static,
    ) -> Result<(Session, Vec<Message>, usize), StoreError> {
        let key = key.to_owned();
        let begin = move |db: &mut Connection| {
            let transaction = db.transaction()?;
            let session = find(&transaction, &key)?.map_or_else(|| create(&transaction, &key), Ok)?;
            let mut messages = history(&transaction, &session, None)?;
            let waiting = waiting(&transaction, &key, queued.unwrap_or(i64::MAX))?;
            if !waiting.is_empty() {
                let sql = "DELETE FROM queued WHERE key = ? AND number <= ?";
                transaction.execute(sql, params![key, queued.unwrap_or(i64::MAX)])?;
            }
            let (before, added) = (messages.len(), prepare(&messages, waiting));
            insert(&transaction, session.number, &added)?;
            transaction.commit()?;
            messages.extend(added);
            Ok((session, messages, before))
        };
        self.database.run(begin).await
    }

    /// Keeps a message until its turn comes. Returns its place in the queue.
    pub async fn enqueue(&self, key: &str, message: &Message) -> Result<i64, StoreError> {
        let values = (key.to_owned(), to_json(message));
        self.database
            .run(move |db| db.prepare_cached("INSERT INTO queued (key, json) VALUES (?, ?)")?.insert(values))
            .await
    }

    pub async fn append(&self, session: &Session, messages: Vec<Message>) -> Result<(), StoreError> {
        let number = session.number;
        let append = move |db: &mut Connection| {
            let transaction = db.transaction()?;
            insert(&transaction, number, &messages)?;
            transaction.commit()
        };
        self.database.run(append).await
    }

    /// The session, if there is one, with its last `limit` messages and then any that are queued.
    pub async fn history(&self, key: &str, limit: Option<u32>) -> Result<(Option<Session>, Vec<Message>), StoreError> {
        let key = key.to_owned();
        let read = move |db: &mut Connection| {
            let session = find(db, &key)?;
            let mut messages = session.as_ref().map_or(Ok(Vec::new()), |session| history(db, session, limit))?;
            messages.extend(waiting(db, &key, i64::MAX)?);
            Ok((session, messages))
        };
        self.database.run(read).await
    }

    /// A page of the sessions whose keys begin with `prefix`, latest first, and how many of them there are.
    pub async fn list(&self, prefix: &str, limit: u32, offset: u32) -> Result<(Vec<Session>, u32), StoreError> {
        let (prefix, from) = (prefix.to_owned(), "FROM sessions WHERE NOT ended AND instr(key, ?) = 1");
        let list = move |db: &mut Connection| {
            let mut page = db.prepare(&format!("SELECT {COLUMNS} {from} ORDER BY updated_at DESC LIMIT ? OFFSET ?"))?;
            let sessions = page.query_map(params![prefix, limit, offset], read_session)?.collect::<Result<_, _>>()?;
            Ok((sessions, db.query_row(&format!("SELECT count(*) {from}"), [&prefix], |row| row.get(0))?))
        };
        self.database.run(list).await
    }

    /// Ends the session, so that the next turn on its key starts a new one. Its messages are kept.
    pub async fn end(&self, key: &str) -> Result<Option<Session>, StoreError> {
        let (key, sql) =
            (key.to_owned(), format!("UPDATE sessions SET ended = 1 WHERE key = ? AND NOT ended RETURNING {COLUMNS}"));
        self.database.run(move |db| db.query_row(&sql, [key], read_session).optional()).await
    }

    /// `None` while another process has the session. The lock ends with the process, however that ends.
    pub fn try_lock(&self, key: &str) -> Result<Option<SessionLock>, StoreError> {
        let path = self.locks.join(Digest::of(key.as_bytes()).hex());
        let open = || File::options().create(true).append(true).open(&path);
        let make_folder = |_| {
            std::os::unix::fs::DirBuilderExt::mode(fs::DirBuilder::new().recursive(true), 0o700).create(&self.locks)?;
            open()
        };
        let file = open().or_else(make_folder).map_err(|error| StoreError::new(&path, error))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(SessionLock { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(StoreError::new(&path, error)),
        }
    }
}

fn find(db: &Connection, key: &str) -> rusqlite::Result<Option<Session>> {
    let sql = format!("SELECT {COLUMNS} FROM sessions WHERE key = ? AND NOT ended");
    db.prepare_cached(&sql)?.query_row([key], read_session).optional()
}

fn create(db: &Connection, key: &str) -> rusqlite::Result<Session> {
    let sql =
        format!("INSERT INTO sessions (id, key, created_at, updated_at) VALUES (?, ?, ?3, ?3) RETURNING {COLUMNS}");
    db.prepare_cached(&sql)?.query_row(params![uuid::Uuid::new_v4().to_string(), key, now_ms() as i64], read_session)
}

fn history(db: &Connection, session: &Session, limit: Option<u32>) -> rusqlite::Result<Vec<Message>> {
    let mut latest = db.prepare_cached("SELECT json FROM messages WHERE session = ? ORDER BY number DESC LIMIT ?")?;
    let latest = latest.query_map([session.number, limit.map_or(-1, i64::from)], read_message)?;
    let mut messages = latest.collect::<Result<Vec<_>, _>>()?;
    messages.reverse();
    Ok(messages)
}

fn waiting(db: &Connection, key: &str, up_to: i64) -> rusqlite::Result<Vec<Message>> {
    let mut queued = db.prepare_cached("SELECT json FROM queued WHERE key = ? AND number <= ? ORDER BY number")?;
    queued.query_map(params![key, up_to], read_message)?.collect()
}

fn insert(db: &Connection, session: i64, messages: &[Message]) -> rusqlite::Result<()> {
    let mut insert = db.prepare_cached("INSERT INTO messages (session, json) VALUES (?, ?)")?;
    let mut update = db.prepare_cached(
        "UPDATE sessions SET updated_at = ?, input_tokens = input_tokens + ?, output_tokens = output_tokens + ?,
         provider = coalesce(?, provider), model = coalesce(?, model) WHERE number = ?",
    )?;
    for message in messages {
        insert.execute(params![session, to_json(message)])?;
        let reply = if let Message::Assistant(reply) = message { Some(reply) } else { None };
        let usage = reply.map(|reply| reply.usage).unwrap_or_default();
        let (provider, model) = reply.map(|reply| (&reply.provider, &reply.model)).unzip();
        update.execute(params![
            now_ms() as i64,
            usage.prompt() as i64,
            usage.output as i64,
            provider,
            model,
            session
        ])?;
    }
    Ok(())
}

fn to_json(message: &Message) -> String {
    serde_json::to_string(message).expect("a message is always JSON")
}

fn read_message(row: &Row<'_>) -> rusqlite::Result<Message> {
    serde_json::from_str(row.get_ref(0)?.as_str()?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into()))
}

fn read_session(row: &Row<'_>) -> rusqlite::Result<Session> {
    let (number, session_id, key, created_at, updated_at, input_tokens, output_tokens, model_provider, model) =
        row.try_into()?;
    Ok(Session { number, session_id, key, created_at, updated_at, input_tokens, output_tokens, model_provider, model })
}
