//! SQLite: the one file, and no way from it to another.

use std::path::{Path, PathBuf};

use openclaw_api::NamedDatabase;
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::{Value as Sql, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, params_from_iter};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{QueryError, Table};

const MAX_VALUE_BYTES: i32 = 16 << 20;
/// These only describe. Some of the others act on every connection in the process.
const PRAGMAS: [&str; 7] =
    ["table_list", "table_info", "table_xinfo", "index_list", "index_info", "foreign_key_list", "data_version"];

pub async fn query(
    file: PathBuf,
    database: NamedDatabase,
    sql: String,
    params: Vec<Value>,
) -> Result<Table, QueryError> {
    let stop = CancellationToken::new();
    let _stop_on_drop = stop.clone().drop_guard();
    let work = tokio::task::spawn_blocking(move || {
        let cannot_open = |error| QueryError::Connect(format!("{}: {error}", file.display()));
        let connection = open(&file, &database, stop).map_err(cannot_open)?;
        run(&connection, &sql, params, database.max_rows).map_err(explain)
    });
    work.await.map_err(|error| QueryError::Statement(error.to_string()))?
}

fn open(file: &Path, database: &NamedDatabase, stop: CancellationToken) -> rusqlite::Result<Connection> {
    let mode = if database.read_only { OpenFlags::SQLITE_OPEN_READ_ONLY } else { OpenFlags::SQLITE_OPEN_READ_WRITE };
    // The path was judged with its links resolved, so a link that is there now was put there since.
    let mut connection = Connection::open_with_flags(file, mode | OpenFlags::SQLITE_OPEN_NOFOLLOW)?;
    connection.busy_timeout(database.timeout.min(std::time::Duration::from_secs(60)))?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 500)?;
    connection.progress_handler(1000, Some(move || stop.is_cancelled()))?;
    connection.authorizer(Some(authorize))?;
    Ok(connection)
}

fn authorize(context: AuthContext<'_>) -> Authorization {
    match context.action {
        AuthAction::Pragma { pragma_name, .. } if PRAGMAS.contains(&&*pragma_name.to_lowercase()) => {
            Authorization::Allow
        }
        AuthAction::Pragma { .. }
        | AuthAction::Attach { .. }
        | AuthAction::Function { function_name: "load_extension" | "fts3_tokenizer" } => Authorization::Deny,
        _ => Authorization::Allow,
    }
}

fn run(connection: &Connection, sql: &str, params: Vec<Value>, max_rows: usize) -> rusqlite::Result<Table> {
    let mut statement = connection.prepare(sql)?;
    let (mut table, writes) = (Table::new(statement.column_names()), !statement.readonly());
    let mut rows = statement.query(params_from_iter(params.into_iter().map(to_sql)))?;
    // A write is committed, or refused, only once its last row has been read.
    while (writes || !table.truncated)
        && let Some(row) = rows.next()?
    {
        let values = (0..table.columns.len()).map(|column| row.get_ref(column).map(to_json));
        table.push(values.collect::<Result<_, _>>()?, max_rows);
    }
    table.changed = writes.then(|| connection.total_changes());
    Ok(table)
}

fn explain(error: rusqlite::Error) -> QueryError {
    match error.sqlite_error_code() {
        Some(ErrorCode::ReadOnly) => QueryError::ReadOnly(error.to_string()),
        Some(ErrorCode::AuthorizationForStatementDenied) => QueryError::Statement(
            "ATTACH and VACUUM are refused, as is any PRAGMA that does not describe tables".into(),
        ),
        _ => QueryError::Statement(error.to_string()),
    }
}

fn to_sql(value: Value) -> Sql {
    match value {
        Value::Null => Sql::Null,
        Value::Bool(truth) => Sql::Integer(truth.into()),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Sql::Integer),
        Value::String(text) => Sql::Text(text),
        nested => Sql::Text(nested.to_string()),
    }
}

fn to_json(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) if number.is_finite() => number.into(),
        ValueRef::Real(number) => number.to_string().into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => format!("\\x{}", hex::encode(bytes)).into(),
    }
}
