//! The tables of one workspace, and keeping them in step with its files.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use openclaw_sdk::memory::{self, File, Listing};
use openclaw_sdk::storage::{self, Sql};
use openclaw_sdk::{Result, Value, json};

use crate::{passages, words};

/// In SQL here, `@` stands for the start of the workspace's table names. Tables of its own keep one workspace's
/// notes out of another's results, and out of the word counts that rank them.
const TABLES: [&str; 7] = [
    "CREATE TABLE IF NOT EXISTS @files (path TEXT PRIMARY KEY, stamp INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS @passages (id INTEGER PRIMARY KEY, path, start_line, end_line, hash, text)",
    "CREATE INDEX IF NOT EXISTS @by_path ON @passages (path)",
    "CREATE INDEX IF NOT EXISTS @by_hash ON @passages (hash)",
    "CREATE VIRTUAL TABLE IF NOT EXISTS @words
         USING fts5(text, title, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2')",
    "CREATE TABLE IF NOT EXISTS @signs (hash INTEGER PRIMARY KEY, signs BLOB NOT NULL)",
    "CREATE TABLE IF NOT EXISTS @vectors (hash INTEGER PRIMARY KEY, vector BLOB NOT NULL)",
];
/// Begins each table's name. Raise it when the tables or the way of indexing change.
const VERSION: &str = "v1";
const BATCH_BYTES: u64 = 1 << 20;
const BATCH_ROWS: usize = 500;

pub struct Index {
    prefix: String,
}

impl Index {
    /// The index of the caller's workspace, with every change to its files taken in.
    pub fn up_to_date() -> Result<Self> {
        let index = Self { prefix: format!("{VERSION}_{}_", memory::workspace()) };
        let cursor = index.setting("cursor")?;
        if cursor.is_none() {
            index.transaction(|| TABLES.iter().try_for_each(|table| index.query(table, &[]).map(drop)))?;
        }
        let listing = memory::changes(cursor.as_deref().unwrap_or_default())?;
        let (changed, removed) = index.compare(&listing)?;
        if !removed.is_empty() {
            index.transaction(|| index.remove(&removed))?;
        }
        for batch in batches(changed) {
            // Read under the lock, so that of two processes the later one writes the later text.
            index.transaction(|| index.replace(&batch))?;
        }
        if cursor.as_ref() != Some(&listing.cursor) {
            index.set("cursor", &listing.cursor)?;
        }
        Ok(index)
    }

    pub fn query(&self, sql: &str, params: &[Sql]) -> Result<Vec<Vec<Sql>>> {
        Ok(storage::query(&sql.replace('@', &self.prefix), params)?.rows)
    }

    pub fn setting(&self, name: &str) -> Result<Option<String>> {
        storage::get(&format!("{}{name}", self.prefix))
    }

    pub fn set(&self, name: &str, value: &str) -> Result<()> {
        storage::set(&format!("{}{name}", self.prefix), &value)
    }

    pub fn transaction(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.query("BEGIN IMMEDIATE", &[])?;
        work().and_then(|()| self.query("COMMIT", &[]).map(drop)).inspect_err(|_| _ = self.query("ROLLBACK", &[]))
    }

    /// The files to index again, and the paths to forget.
    fn compare<'a>(&self, listing: &'a Listing) -> Result<(Vec<&'a File>, Vec<String>)> {
        let rows = if listing.complete {
            self.query("SELECT path, stamp FROM @files", &[])?
        } else {
            let paths = listing.files.iter().map(|file| &file.path).chain(&listing.removed);
            let sql = "SELECT path, stamp FROM @files WHERE path IN (SELECT value FROM json_each(?))";
            self.query(sql, &[list(paths.map(String::as_str))])?
        };
        let mut known: HashMap<&str, i64> = rows.iter().map(|row| (text(&row[0]), integer(&row[1]))).collect();
        let changed = listing.files.iter().filter(|file| known.remove(file.path.as_str()) != Some(file.stamp as i64));
        Ok((changed.collect(), known.into_keys().map(String::from).collect()))
    }

    fn remove(&self, paths: &[String]) -> Result<()> {
        let (paths, listed) = ([list(paths.iter().map(String::as_str))], "path IN (SELECT value FROM json_each(?))");
        self.query(&format!("DELETE FROM @words WHERE rowid IN (SELECT id FROM @passages WHERE {listed})"), &paths)?;
        self.query(&format!("DELETE FROM @passages WHERE {listed}"), &paths)?;
        self.query(&format!("DELETE FROM @files WHERE {listed}"), &paths).map(drop)
    }

    fn replace(&self, files: &[&File]) -> Result<()> {
        let paths: Vec<String> = files.iter().map(|file| file.path.clone()).collect();
        self.remove(&paths)?;
        let mut id = integer(&self.query("SELECT max(id) FROM @passages", &[])?[0][0]);
        let (mut rows, texts) = (Vec::new(), memory::read_many(&paths)?);
        for (path, text) in paths.iter().zip(texts) {
            let name = path.strip_prefix("memory/").and_then(|name| name.get(..name.len() - ".md".len()));
            for passage in passages::split(&text.unwrap_or_default()) {
                id += 1;
                let title = words::spaced(&format!("{} {}", name.unwrap_or_default(), passage.heading));
                let (hash, spaced) = (hash(&passage.text), words::spaced(&passage.text));
                rows.push(json!([id, path, passage.start_line, passage.end_line, hash, passage.text, spaced, title]));
                if rows.len() == BATCH_ROWS {
                    self.insert(std::mem::take(&mut rows))?;
                }
            }
        }
        self.insert(rows)?;
        let stamps = list(files.iter().map(|file| json!([file.path, file.stamp as i64])));
        self.query("INSERT INTO @files SELECT value ->> 0, value ->> 1 FROM json_each(?)", &[stamps]).map(drop)
    }

    fn insert(&self, rows: Vec<Value>) -> Result<()> {
        let rows = [list(rows)];
        self.query(
            "INSERT INTO @passages
             SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5 FROM json_each(?)",
            &rows,
        )?;
        let sql =
            "INSERT INTO @words (rowid, text, title) SELECT value ->> 0, value ->> 6, value ->> 7 FROM json_each(?)";
        self.query(sql, &rows).map(drop)
    }
}

fn batches(files: Vec<&File>) -> Vec<Vec<&File>> {
    let (mut batches, mut bytes) = (Vec::<Vec<&File>>::new(), 0);
    for file in files {
        match batches.last_mut() {
            Some(batch) if batch.len() < BATCH_ROWS && bytes + file.size < BATCH_BYTES => batch.push(file),
            _ => {
                batches.push(vec![file]);
                bytes = 0;
            }
        }
        bytes += file.size;
    }
    batches
}

/// Names a passage by its text, so that its vector outlasts edits to the rest of its file.
fn hash(text: &str) -> i64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish() as i64
}

/// Many values as one parameter, for `json_each`. Each statement is a round trip to the host.
pub fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Sql {
    Sql::Text(Value::from_iter(items).to_string())
}

pub fn integer(value: &Sql) -> i64 {
    if let Sql::Integer(number) = value { *number } else { 0 }
}

pub fn text(value: &Sql) -> &str {
    if let Sql::Text(text) = value { text } else { "" }
}
