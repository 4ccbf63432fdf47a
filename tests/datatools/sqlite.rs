use super::{home_with, query};
use crate::support::*;

const NUMBERS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";

/// One file, as `shop` with the defaults and as `admin`, which can change it.
fn shop() -> Home {
    let home = home_with(
        "db-tools",
        json!({"databases": {
            "shop": {"path": "~/shop.db"},
            "admin": {"path": "~/shop.db", "readOnly": false},
            "hasty": {"path": "~/shop.db", "timeoutMs": 200},
        }}),
    );
    home.write("shop.db", "");
    query(&home, "admin", "CREATE TABLE items (name TEXT, price REAL, photo BLOB)", json!([])).unwrap();
    home
}

#[test]
fn parameters_stay_values_and_rows_come_back_typed() {
    let (home, name) = (shop(), "茶'); DROP TABLE items; --");
    let added = query(&home, "admin", "INSERT INTO items VALUES (?, ?, x'00ff')", json!([name, 1.5]));
    assert_eq!(added.unwrap()["changed"], 1);
    assert_eq!(
        query(&home, "shop", "SELECT *, NULL AS note FROM items WHERE name = ?", json!([name])).unwrap(),
        json!({"columns": ["name", "price", "photo", "note"], "rows": [[name, 1.5, "\\x00ff", null]], "truncated": false})
    );
    assert_eq!(query(&home, "shop", "PRAGMA table_info(items)", json!([])).unwrap()["rows"][0][1], "name");
    assert_has(query(&home, "shop", "SELECT * FROM absent", json!([])).unwrap_err(), "no such table");
    assert_has(home.call("db_query", json!({})).unwrap(), r#""engine":"SQLite","readOnly":true"#);
}

#[test]
fn the_database_itself_refuses_writes_by_default() {
    let home = shop();
    for sql in ["WITH x AS (SELECT 1) INSERT INTO items (name) SELECT * FROM x RETURNING name", "DROP TABLE items"] {
        assert_has(query(&home, "shop", sql, json!([])).unwrap_err(), "attempt to write a readonly database");
        query(&home, "admin", sql, json!([])).unwrap();
    }
    assert_has(query(&home, "admin", "SELECT 1; SELECT 2", json!([])).unwrap_err(), "Multiple statements");
}

#[test]
fn no_statement_reaches_another_file() {
    let home = shop();
    let other = home.dir.join("other.db");
    for (database, sql) in [("shop", "VACUUM INTO ?"), ("admin", "VACUUM INTO ?"), ("admin", "ATTACH ? AS other")] {
        query(&home, database, sql, json!([other])).unwrap_err();
    }
    assert!(!other.exists());
    assert_has(query(&home, "admin", "PRAGMA hard_heap_limit = 1", json!([])).unwrap_err(), "refused");
}

#[test]
fn rows_and_time_are_limited() {
    let home = shop();
    let table = query(&home, "shop", &format!("{NUMBERS} SELECT i FROM n"), json!([])).unwrap();
    assert_eq!((table["rows"].as_array().unwrap().len(), &table["truncated"]), (200, &json!(true)));
    assert_has(
        query(&home, "hasty", &format!("{NUMBERS} SELECT count(*) FROM n"), json!([])).unwrap_err(),
        "after 200ms",
    );
}

#[test]
fn the_hosts_own_databases_stay_closed_even_through_a_link() {
    let databases =
        json!({"own": {"path": "host/own.db"}, "link": {"path": "~/link.db"}, "absent": {"path": "~/no.db"}});
    let home = home_with("db-tools", json!({"databases": databases}));
    std::os::unix::fs::symlink(home.write(".openclaw/host/own.db", ""), home.dir.join("link.db")).unwrap();
    for name in ["own", "link"] {
        assert_has(query(&home, name, "SELECT 1", json!([])).unwrap_err(), "must stay private");
    }
    assert_has(query(&home, "absent", "SELECT 1", json!([])).unwrap_err(), "no.db");
    home.write("no.db", "");
    assert_eq!(query(&home, "absent", "SELECT 1", json!([])).unwrap()["rows"], json!([[1]]));
}
