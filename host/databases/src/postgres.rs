//! PostgreSQL, through the egress. Parameters and results travel as text, so that every type works.

use std::error::Error;
use std::sync::Arc;

use bytes::BytesMut;
use openclaw_api::{Capability, NamedDatabase, PostgresLogin};
use openclaw_net::{Egress, NetError, Scope, Tcp};
use serde_json::Value;
use tokio::io::AsyncReadExt;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{Format, IsNull, Kind, ToSql, Type, to_sql_checked};
use tokio_postgres::{Client, NoTls, SimpleQueryMessage, Statement, Transaction};
use tokio_util::task::AbortOnDropHandle;

use crate::{QueryError, Table};

/// The driver holds each row whole, so what it may read is bounded below it.
const MAX_RECEIVED_BYTES: u64 = 64 << 20;
/// Asks the server to go over to TLS. It answers with one byte.
const TLS_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

pub async fn query(
    egress: &Egress,
    login: &PostgresLogin,
    database: &NamedDatabase,
    sql: &str,
    params: &[Value],
) -> Result<Table, QueryError> {
    let (mut client, _connection) = connect(egress, login).await?;
    let explain = |error| explain(error, database);
    let mut begin = client.build_transaction();
    if database.read_only {
        begin = begin.read_only(true);
    }
    let transaction = begin.start().await.map_err(explain)?;
    // The server must stop too: it does not notice that its client has gone.
    let limit = format!("SET LOCAL statement_timeout = {}", database.timeout.as_millis().min(i32::MAX as u128));
    transaction.batch_execute(&limit).await.map_err(explain)?;

    let statement = transaction.prepare(sql).await.map_err(explain)?;
    if statement.params().len() != params.len() {
        let (wanted, given) = (statement.params().len(), params.len());
        return Err(QueryError::Statement(format!("the statement takes {wanted} parameters, and was given {given}")));
    }
    let params: Vec<Text<'_>> = params.iter().map(Text).collect();
    let table = match statement.columns() {
        // A read-only transaction would still let a superuser's COPY write a file or start a program.
        [] if database.read_only => {
            return Err(QueryError::ReadOnly("a read-only database runs only statements that return rows".into()));
        }
        [] => transaction.execute_raw(&statement, params).await.map(|n| Table { changed: Some(n), ..Table::default() }),
        _ => fetch(&transaction, &statement, params, database.max_rows).await,
    };
    let table = table.map_err(explain)?;
    if !database.read_only {
        transaction.commit().await.map_err(explain)?;
    }
    Ok(table)
}

/// The client, and the task that carries its messages.
async fn connect(egress: &Egress, login: &PostgresLogin) -> Result<(Client, impl Send + use<>), QueryError> {
    let tcp = dial(egress, login).await.map_err(|error| QueryError::Connect(error.to_string()))?;
    let (reader, writer) = tokio::io::split(tcp.into_stream());
    let mut config = tokio_postgres::Config::new();
    config.user(&login.user).dbname(&login.database).application_name("openclaw").ssl_mode(SslMode::Disable);
    if let Some(password) = &login.password {
        config.password(password.expose());
    }
    let connected = config.connect_raw(tokio::io::join(reader.take(MAX_RECEIVED_BYTES), writer), NoTls).await;
    let (client, connection) = connected.map_err(|error| QueryError::Connect(in_words(&error)))?;
    Ok((client, AbortOnDropHandle::new(tokio::spawn(connection))))
}

async fn dial(egress: &Egress, login: &PostgresLogin) -> Result<Tcp, Box<NetError>> {
    let scope = Arc::new(Scope::new(vec![Capability::PrivateNet(login.server.clone())], Vec::new(), None));
    let host = login.server.host.to_string();
    let mut tcp = egress.tcp(&scope, &host, login.server.port, false).await?;
    if !login.tls {
        return Ok(tcp);
    }
    tcp.write(&TLS_REQUEST).await?;
    if tcp.read(1).await? != b"S" {
        let problem = format!("{host} does not offer TLS; to go without, add ?sslmode=disable to its url");
        return Err(NetError::Other(problem).into());
    }
    Ok(egress.start_tls(tcp).await?)
}

/// The driver asks for binary results. A FETCH from the same portal gets the server's own text for each type.
async fn fetch(
    transaction: &Transaction<'_>,
    statement: &Statement,
    params: Vec<Text<'_>>,
    max_rows: usize,
) -> Result<Table, tokio_postgres::Error> {
    let _portal = transaction.bind_raw(statement, params).await?;
    let named =
        transaction.query_one("SELECT quote_ident(name) FROM pg_catalog.pg_cursors WHERE name <> ''", &[]).await?;
    let fetch = format!("FETCH {} FROM {}", (max_rows + 1).min(i32::MAX as usize), named.try_get::<_, &str>(0)?);
    let mut table = Table::new(statement.columns().iter().map(|column| column.name()));
    for message in transaction.simple_query(&fetch).await? {
        if let SimpleQueryMessage::Row(row) = message {
            let columns = statement.columns().iter().enumerate();
            let values = columns.map(|(at, column)| Ok(to_json(row.try_get(at)?, column.type_())));
            table.push(values.collect::<Result<_, tokio_postgres::Error>>()?, max_rows);
        }
    }
    Ok(table)
}

/// `numeric` stays text, so that none of its digits is lost.
fn to_json(text: Option<&str>, kind: &Type) -> Value {
    let Some(text) = text else { return Value::Null };
    match *kind {
        Type::BOOL => (text == "t").into(),
        Type::INT2 | Type::INT4 | Type::INT8 | Type::FLOAT4 | Type::FLOAT8 | Type::JSON | Type::JSONB => {
            serde_json::from_str(text).unwrap_or_else(|_| text.into())
        }
        _ => text.into(),
    }
}

fn explain(error: tokio_postgres::Error, database: &NamedDatabase) -> QueryError {
    match error.code() {
        Some(&SqlState::READ_ONLY_SQL_TRANSACTION) if database.read_only => QueryError::ReadOnly(in_words(&error)),
        Some(&SqlState::QUERY_CANCELED) => QueryError::TimedOut(database.timeout),
        None if error.is_closed() => {
            QueryError::Statement(format!("the server hung up, or sent more than {} MiB", MAX_RECEIVED_BYTES >> 20))
        }
        _ => QueryError::Statement(in_words(&error)),
    }
}

fn in_words(error: &tokio_postgres::Error) -> String {
    error.source().map_or_else(|| error.to_string(), ToString::to_string)
}

/// A parameter as text, which the server reads as whatever type the statement needs.
#[derive(Debug)]
struct Text<'a>(&'a Value);

impl ToSql for Text<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        let text = match (self.0, kind.kind()) {
            (Value::Null, _) => return Ok(IsNull::Yes),
            (Value::Array(_), Kind::Array(_)) => array_element(self.0),
            (value, _) => plain(value),
        };
        out.extend_from_slice(text.as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn array_element(value: &Value) -> String {
    match value {
        Value::Null => "NULL".into(),
        Value::Array(items) => format!("{{{}}}", items.iter().map(array_element).collect::<Vec<_>>().join(",")),
        other => format!("\"{}\"", plain(other).replace('\\', "\\\\").replace('"', "\\\"")),
    }
}
