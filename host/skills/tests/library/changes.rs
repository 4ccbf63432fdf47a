//! The very next turn sees a change on disk, and a turn with none reuses the last snapshot.

use super::*;

/// An agent in a gateway that has been running for a while.
fn running(home: &Home, config: &str) -> Agent {
    let agent = home.agent(config);
    (0..4).for_each(|_| drop(agent.turn()));
    agent
}

#[test]
#[cfg(target_os = "linux")]
fn the_snapshot_is_kept_while_only_other_files_change() {
    let home = Home::new();
    home.skill("ws/skills/a", "");
    home.write("ws/skills/a/log.txt", "");
    let agent = running(&home, "{}");
    let before = agent.turn();
    home.write("ws/notes.md", "unrelated");
    home.write("ws/skills/a/log.txt", "a script's output");
    assert!(Arc::ptr_eq(&before, &agent.turn()));

    let unwatched = running(&home, "{ skills: { load: { watch: false } } }");
    assert!(!Arc::ptr_eq(&unwatched.turn(), &unwatched.turn()));
}

#[test]
fn skills_that_are_added_edited_moved_and_removed_are_seen_at_once() {
    for config in ["{}", "{ skills: { load: { watch: false } } }"] {
        let home = Home::new();
        let agent = running(&home, config);
        home.skill("ws/skills/group/a", "");
        assert_eq!(agent.usable(), ["a"], "in a workspace that did not exist");
        for name in ["b", "c", "d"] {
            home.skill("ws/skills/group/a", &format!("name: {name}"));
            assert_eq!(agent.usable(), [name], "an edit that keeps the size");
        }
        fs::rename(home.at("ws/skills/group"), home.at("ws/skills/.group")).unwrap();
        assert_eq!(agent.usable(), NONE);
        home.skill(".agents/skills/e", "");
        assert_eq!(agent.usable(), ["e"]);
        fs::rename(home.at(".agents"), home.at(".agents.old")).unwrap();
        assert_eq!(agent.usable(), NONE);
        home.skill(".agents/skills/f", "");
        assert_eq!(agent.usable(), ["f"]);
        fs::remove_file(home.at(".agents/skills/f/SKILL.md")).unwrap();
        assert_eq!(agent.usable(), NONE);
    }
}

#[test]
fn changes_behind_a_symlink_are_seen() {
    let home = Home::new();
    home.link(".openclaw/skills/a", "code/a");
    let agent = running(&home, "{}");
    assert_has(&agent.problems(), "leads nowhere");
    home.write("code/a/README.md", "---\nname: one\ndescription: d\n---\n");
    home.link("code/a/SKILL.md", "code/a/README.md");
    assert_eq!(agent.usable(), ["one"]);
    home.write("code/a/README.md", "---\nname: two\ndescription: d\n---\n");
    assert_eq!(agent.usable(), ["two"]);
}

#[test]
fn installing_or_removing_a_program_flips_its_gate() {
    let home = Home::new();
    home.skill("ws/skills/a", "metadata: {openclaw: {requires: {bins: ['tool']}}}");
    let agent = running(&home, "{}");
    home.write("bin/tool", "not executable yet");
    assert_eq!(agent.usable(), NONE);
    home.program("tool");
    assert_eq!(agent.turn().bins, [("tool".to_owned(), "a".to_owned())]);
    fs::rename(home.at("bin"), home.at("opt")).unwrap();
    assert_eq!(agent.usable(), NONE);
    assert_eq!(home.agent("{ tools: { exec: { pathPrepend: ['~/opt'] } } }").usable(), ["a"]);
}

#[test]
fn bundled_skills_are_written_for_a_turn_only_and_mended_when_spoilt() {
    let home = Home { env: Vec::new(), ..Home::new() };
    let file = home.at(".openclaw/bundled-skills/summarize/SKILL.md");
    assert_eq!(home.agent("{}").problems(), "");
    assert!(!home.at(".openclaw").exists());

    let agent = running(&home, "{}");
    assert!(agent.turn().folders.iter().any(|folder| Some(&**folder) == file.parent()));
    let original = fs::read(&file).unwrap();
    fs::remove_file(&file).unwrap();
    fs::write(&file, "from another version").unwrap();
    agent.turn();
    assert_eq!(fs::read(&file).unwrap(), original);
}
