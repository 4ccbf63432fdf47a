//! Opens, migrates, copies and checks a database file.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::types::Type;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// How long to wait for another process that is writing.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{}: {problem}", file.display())]
pub struct StoreError {
    file: PathBuf,
    problem: String,
}

impl StoreError {
    pub(crate) fn new(file: &Path, problem: impl ToString) -> Self {
        Self { file: file.into(), problem: problem.to_string() }
    }

    pub(crate) fn sqlite(file: &Path, error: rusqlite::Error) -> Self {
        let advice = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                "; restore it, or move it away to start afresh"
            }
            Some(ErrorCode::DiskFull) => "; free some space and try again",
            Some(ErrorCode::SystemIoFailure | ErrorCode::CannotOpen | ErrorCode::ReadOnly) => {
                "; check that its folder can be written to and has free space"
            }
            _ => "",
        };
        Self::new(file, format!("{error}{advice}"))
    }
}

/// `migrations[n]` takes the file from version `n` to the next. A released one is never edited.
pub fn open(file: &Path, migrations: &[&str]) -> Result<Connection, StoreError> {
    let folder = file.parent().unwrap_or(file);
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(|error| StoreError::new(folder, error))?;
    let started = Instant::now();
    loop {
        match connect(file, migrations) {
            Ok((connection, version)) if version <= migrations.len() => return Ok(connection),
            Ok(_) => return Err(StoreError::new(file, "was written by a newer openclaw; upgrade to read it")),
            // SQLite does not wait by itself when two processes turn on WAL in a new file at once.
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && started.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(5));
            }
            Err(error) => return Err(StoreError::sqlite(file, error)),
        }
    }
}

fn connect(file: &Path, migrations: &[&str]) -> rusqlite::Result<(Connection, usize)> {
    let version = |db: &Connection| db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0));
    let mut connection = Connection::open(file)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -512; PRAGMA temp_store = MEMORY",
    )?;
    if (version(&connection)? as usize) < migrations.len() {
        let transaction = connection.transaction()?;
        for (done, migration) in migrations.iter().enumerate().skip(version(&transaction)? as usize) {
            transaction.execute_batch(migration)?;
            transaction.pragma_update(None, "user_version", done as u32 + 1)?;
        }
        transaction.commit()?;
    }
    let found = version(&connection)? as usize;
    Ok((connection, found))
}

/// Copies a database as it is at one moment, even while it is being written. `to` must be new or empty.
pub fn snapshot(file: &Path, to: &Path) -> Result<(), StoreError> {
    let copy = || {
        let connection = Connection::open(file)?;
        connection.busy_timeout(PATIENCE)?;
        connection.execute("VACUUM INTO ?", [to.to_string_lossy()])
    };
    copy().map(drop).map_err(|error| StoreError::sqlite(file, error))
}

/// Reads a whole database, without changing it, and fails if it is damaged.
pub fn verify(file: &Path) -> Result<(), StoreError> {
    let check = || {
        let connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.busy_timeout(PATIENCE)?;
        match connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))?.as_str() {
            "ok" => Ok(()),
            _ => Err(rusqlite::Error::SqliteFailure(
                rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT),
                Some("it is damaged".into()),
            )),
        }
    };
    check().map_err(|error| StoreError::sqlite(file, error))
}

pub fn to_json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

pub fn from_json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()))
}
