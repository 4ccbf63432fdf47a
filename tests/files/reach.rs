//! Which paths the file tools reach.

use std::os::unix::fs::symlink;

use super::*;

fn unconfined() -> Value {
    json!({"tools": {"fs": {"workspaceOnly": false}}})
}

#[test]
fn no_spelling_of_a_path_leaves_the_workspace_until_the_folder_is_granted() {
    let mut home = Home::new();
    let file = home.write("project/a", "outside");
    symlink(&file, home.workspace.join("file-link")).unwrap();
    symlink("../../project", home.workspace.join("folder-link")).unwrap();
    let paths = ["../../project/a", "new/../../../project/a", "~/project/a", "file-link", "folder-link/a"];
    let paths = [&paths[..], &[file.to_str().unwrap()]].concat();
    for &path in &paths {
        let update = format!("*** Update File: {path}\n+x");
        for result in
            [read(&home, path), write(&home, path, "x"), edit(&home, path, &[("o", "x")]), patch(&home, &update)]
        {
            assert_has(result.unwrap_err(), "openclaw sandbox allow");
        }
    }
    assert_has(home.call("ls", json!({"path": "folder-link"})).unwrap_err(), "outside the workspace");

    home.configure(json!({"tools": {"fs": {"folders": ["~/project"]}}}));
    for path in paths {
        assert_eq!(read(&home, path).unwrap(), "outside");
    }
    write(&home, "folder-link/a", "changed").unwrap();
    assert_eq!(home.read(file), "changed");
    assert!(read(&home, home.write("project-two/a", "")).is_err());
}

#[test]
fn a_broken_link_is_not_written_through() {
    let home = Home::new();
    symlink(home.dir.join("made"), home.workspace.join("link")).unwrap();
    assert_has(write(&home, "link", "x").unwrap_err(), "broken link");
    assert_has(write(&home, "link/a", "x").unwrap_err(), "broken link");
    assert!(!home.dir.join("made").exists());
}

#[test]
fn a_read_only_grant_holds_inside_a_writable_one() {
    let home = Home::with(json!({"tools": {"fs": {"folders": [{"path": "~/app/vendor", "write": false}, "~/app"]}}}));
    home.write("app/vendor/lib", "theirs");
    assert_eq!(read(&home, "~/app/vendor/lib").unwrap(), "theirs");
    assert_has(write(&home, "~/app/vendor/lib", "x").unwrap_err(), "only be read");
    assert_has(patch(&home, "*** Delete File: ~/app/vendor/lib").unwrap_err(), "only be read");
    write(&home, "~/app/main", "ours").unwrap();
}

#[test]
fn a_grant_that_would_expose_the_state_folder_is_refused() {
    for folder in ["~", "~/.openclaw/credentials"] {
        let home = Home::with(json!({"tools": {"fs": {"folders": [folder]}}}));
        assert_has(home.fails(&["config", "validate"]), "tools.fs.folders[0]");
    }
}

#[test]
fn the_hosts_own_files_stay_closed_when_all_else_is_open() {
    let mut home = Home::with(unconfined());
    let config = home.write("etc/claw.json", unconfined().to_string());
    home.env.insert("OPENCLAW_CONFIG_PATH".into(), config.to_str().unwrap().into());
    home.env.remove("XDG_CACHE_HOME");
    home.write("disk/key", "secret");
    symlink(home.dir.join("disk"), home.state.join("credentials")).unwrap();
    let closed = ["~/.openclaw/openclaw.json", "~/.openclaw/host/new", "../.env", "~/etc/claw.json", "~/disk/key"];
    for path in closed.into_iter().chain(["~/.cache/openclaw-host/code"]) {
        assert_has(read(&home, path).unwrap_err(), "openclaw's own data");
        assert_has(write(&home, path, "x").unwrap_err(), "openclaw's own data");
    }
    assert_has(read(&home, "/proc/self/environ").unwrap_err(), "openclaw's own data");
    for path in ["~/etc/other", "in-workspace"] {
        write(&home, path, "open").unwrap();
        assert_eq!(read(&home, path).unwrap(), "open");
    }
}

#[test]
fn apply_patch_leaves_the_workspace_only_under_its_own_setting_too() {
    let mut home = Home::with(unconfined());
    assert_has(patch(&home, "*** Add File: ~/a\n+a").unwrap_err(), "outside the workspace");
    home.configure(json!({"tools": {"exec": {"applyPatch": {"workspaceOnly": false}}}}));
    patch(&home, "*** Add File: ~/a\n+a").unwrap();
}

#[test]
fn a_skill_can_still_be_read_when_policy_has_removed_read() {
    let home = Home::with(json!({"tools": {"deny": ["read"]}}));
    let skill = home.write(".openclaw/skills/tidy/SKILL.md", "---\ndescription: Tidy up\n---\nBe tidy.");
    assert_has(read(&home, skill).unwrap(), "Be tidy.");
    assert_has(read(&home, put(&home, "notes", "private")).unwrap_err(), "not a skill's file");
}
