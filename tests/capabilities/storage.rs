//! Each plugin's own database.

use super::*;

#[test]
fn stored_data_lasts_and_no_other_plugin_can_read_it() {
    let arena = Arena::new(json!({}), json!({}));
    arena.home.install_rogue("neighbour", json!({}));
    for key in ["a/1", "a/好", "b"] {
        arena.gateway.call("neighbour", json!({"do": "set", "key": key, "value": "theirs"})).unwrap();
    }
    assert_eq!(arena.allowed(json!({"do": "get", "key": "b"})), "nothing");
    let theirs = arena.home.state.join("host/storage/neighbour.sqlite");
    assert!(theirs.exists());
    arena.stopped(sql(&format!("ATTACH '{}' AS theirs", theirs.display())), "cannot attach");
    arena.stopped(json!({"do": "raw-read", "path": theirs}), "os error");

    let Arena { home, gateway } = arena;
    drop(gateway);
    assert_eq!(home.call("neighbour", json!({"do": "keys", "prefix": "a/"})).unwrap(), "a/1,a/好");
}

#[test]
fn sql_cannot_write_other_files_lift_its_limits_or_run_for_ever() {
    let arena = Arena::new(json!({"limits": {"timeoutSeconds": 600}}), json!({}));
    let copy = arena.home.dir.join("copy.sqlite");
    for statement in
        [&format!("VACUUM INTO '{}'", copy.display()), "PRAGMA max_page_count = 999999", "CREATE TEMP TABLE t (a)"]
    {
        arena.stopped(sql(statement), "cannot attach");
    }
    assert!(!copy.exists());
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
    arena.stopped(sql(&format!("{endless} SELECT count(*) FROM n")), "ran too long");
    arena.stopped(sql(&format!("{endless} SELECT zeroblob(1000000) FROM n")), "add a LIMIT");
    arena.stopped(sql("SELECT zeroblob(1000000000)"), "too big");
}

#[test]
fn storage_has_a_quota_that_the_config_can_raise() {
    let arena = Arena::new(json!({"limits": {"storageMb": 1}}), json!({}));
    let fill = sql("CREATE TABLE big AS SELECT zeroblob(2000000)");
    arena.stopped(fill.clone(), "filled its 1 MiB of storage");
    arena.home.ok(&["config", "set", "plugins.entries.rogue.limits.storageMb", "8"]);
    arena.allowed(fill);
}

#[test]
fn a_transaction_that_a_crash_leaves_open_is_rolled_back() {
    let arena = Arena::new(json!({}), json!({}));
    arena.allowed(sql("CREATE TABLE t (a)"));
    arena.stopped(
        json!({"do": "steps", "steps": [sql("BEGIN"), sql("INSERT INTO t VALUES (1)"), act("trap")]}),
        "crashed",
    );
    arena.allowed(sql("INSERT INTO t VALUES (2)"));
    assert_eq!(arena.allowed(sql("SELECT a FROM t")), "[2]");
}
