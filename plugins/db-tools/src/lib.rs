//! `db_query`: one statement on a database that the operator named. The host opens it, and enforces its limits.

use openclaw_sdk::{Error, Result, Tool, Value, connections};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Args {
    /// Its name. Needed if there are several.
    database: Option<String>,
    /// One statement. Leave out to list the databases.
    sql: Option<String>,
    /// Values for $1, $2, … in PostgreSQL, or for each ? in SQLite.
    params: Option<Vec<Value>>,
}

fn db_query(args: Args) -> Result<String> {
    let databases = openclaw_sdk::config::<Value>()?["databases"].take();
    let names: Vec<&str> = databases.as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect();
    let (name, sql) = match (args.database.as_deref(), names.as_slice(), args.sql) {
        (_, [], _) => {
            return Err(Error::failed("there are no databases; name one in plugins.entries.db-tools.config.databases"));
        }
        (_, _, None) => return Ok(databases.to_string()),
        (Some(name), _, Some(sql)) | (None, &[name], Some(sql)) => (name, sql),
        _ => return Err(Error::invalid(format!("say which `database`: {}", names.join(", ")))),
    };
    connections::query(name, &sql, &args.params.unwrap_or_default())
}

openclaw_sdk::manifest!();
openclaw_sdk::tools![Tool::new("db_query", "Run SQL on a database that the user has set up.", db_query).optional()];
