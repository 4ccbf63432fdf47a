//! `openclaw backup`.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[test]
fn a_backup_of_a_running_gateway_restores_whole_in_another_home() {
    let (model, mut home) = (Model::start(|_| Says::Text("noted".into())), Home::new());
    let (state, disk) = (home.dir.join(".openclaw"), home.dir.join("disk"));
    home.use_model(&model);
    std::fs::rename(&state, &disk).unwrap();
    std::os::unix::fs::symlink(&disk, state).unwrap();
    let _gateway = home.install(plugins::echo()).gateway();
    home.ok(&["agent", "--message", "记住 this"]);
    home.write(".openclaw/workspace/notes/a.md", "a note");
    home.write(".openclaw/state/openclaw.sqlite", "OpenClaw's own");
    std::os::unix::fs::symlink("/etc/hostname", home.workspace.join("link")).unwrap();
    let file = home.dir.join("saved.tar.gz");
    let archive = file.to_str().unwrap();
    home.ok(&["backup", "create", "--output", archive]);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
    assert_has(home.fails(&["backup", "create", "--output", archive]), "exists");
    assert_has(home.fails(&["backup", "create", "--output", home.workspace.to_str().unwrap()]), "is in a workspace");
    assert_has(home.fails(&["backup", "restore", archive]), "is not empty");

    let other = Home::new();
    let _ = std::fs::remove_dir_all(other.dir.join(".openclaw"));
    let restored = Ran::from(other.command(&["backup", "restore", archive]).current_dir(&other.dir).output().unwrap());
    assert_eq!(restored.code, Some(0), "{}", restored.stderr);
    std::fs::rename(disk, home.dir.join("gone")).unwrap();
    assert_eq!(other.read(".openclaw/workspace/notes/a.md"), "a note");
    assert!(other.workspace.join("link").is_symlink() && !other.dir.join(".openclaw/state").exists());
    assert_eq!(other.call("echo", json!({"text": "still here"})).unwrap().trim(), "still here");
    other.ok(&["agent", "--message", "again"]);
    assert_has(&model.requests()[1]["messages"], "记住 this");
}

#[test]
fn a_damaged_or_foreign_archive_leaves_nothing_and_an_outside_workspace_is_kept_apart() {
    let home = Home::with(json!({"agents": {"defaults": {"workspace": "~/work"}}}));
    home.write("work/a.md", "a note");
    let made = home.json(&["backup", "create", "--json", "--output", home.dir.join("new").to_str().unwrap()]);
    assert_has(made["archivePath"].as_str().unwrap(), "/new/openclaw-20");
    let bytes = std::fs::read(made["archivePath"].as_str().unwrap()).unwrap();
    let target = home.dir.join("restored");
    let restore = |bytes: &[u8]| {
        let file = home.write("archive", bytes);
        home.run(&["backup", "restore", file.to_str().unwrap(), "--target", target.to_str().unwrap()])
    };
    let mut wrong_checksum = bytes.clone();
    wrong_checksum[bytes.len() - 6] ^= 1;
    for bad in [&bytes[..bytes.len() / 2], &wrong_checksum, b"no archive"] {
        assert_has(restore(bad).stderr, "cannot restore");
        assert!(!target.exists());
    }
    assert_has(restore(&bytes).stdout, "move it back");
    assert_eq!(home.read(format!("restored/elsewhere{}/work/a.md", home.dir.display())), "a note");
}

#[test]
fn the_database_of_a_chat_account_is_saved_as_a_snapshot_and_checked_by_the_doctor() {
    let home = Home::with(json!({}));
    let (folder, name) = ("host/storage/matrix", "matrix.37a8eec1ce19687d.sqlite");
    let own = home.write(format!(".openclaw/{folder}/own.sqlite"), "a plugin's own file");
    let open = rusqlite::Connection::open(own.with_file_name(name)).unwrap();
    open.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE cursor AS SELECT 7 AS at").unwrap();
    let link = "other.0123456789abcdef.sqlite";
    std::os::unix::fs::symlink(name, own.with_file_name(link)).unwrap();
    let made = home.json(&["backup", "create", "--json", "--output", home.dir.to_str().unwrap()]);
    let target = home.dir.join("restored");
    home.ok(&["backup", "restore", made["archivePath"].as_str().unwrap(), "--target", target.to_str().unwrap()]);

    assert_eq!(target.join(folder).read_dir().unwrap().count(), 3, "no journal is copied");
    assert!(target.join(folder).join(link).is_symlink());
    assert_eq!(home.read(format!("restored/{folder}/own.sqlite")), "a plugin's own file");
    let restored = rusqlite::Connection::open(target.join(folder).join(name)).unwrap();
    assert_eq!(restored.query_row("SELECT at FROM cursor", [], |row| row.get(0)), Ok(7));

    assert!(!home.run(&["doctor"]).stdout.contains(".sqlite"));
    drop(open);
    home.write(format!(".openclaw/{folder}/{name}"), "no database ".repeat(100));
    assert_has(home.run(&["doctor"]).stdout, name);
}
