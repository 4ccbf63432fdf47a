//! `memory-core`, and a plugin in its place.

use std::fs;

use super::{found, install_stand_in, write_note};
use crate::support::*;

const NOTHING: [&str; 0] = [];

#[test]
fn a_stored_note_is_a_markdown_line_that_a_later_process_finds() {
    let home = Home::new();
    write_note(&home, "MEMORY.md", "\u{feff}# Me\r\nI live in Zürich");
    let note = json!({"text": "Allergic to peanuts", "path": "MEMORY.md"});
    home.call("memory_store", note.clone()).unwrap();
    assert_has(home.call("memory_store", note).unwrap(), "already");
    assert_eq!(
        home.read(home.workspace.join("MEMORY.md")),
        "\u{feff}# Me\r\nI live in Zürich\r\n- Allergic to peanuts\r\n"
    );
    assert_has(home.call("memory_search", json!({"query": "PEANUT"})).unwrap(), "MEMORY.md:1-3");
    assert_has(home.call("memory_search", json!({"query": "zurich"})).unwrap(), "MEMORY.md:1-3");
    assert_eq!(
        home.call("memory_get", json!({"path": "MEMORY.md", "from": 2, "lines": 1})).unwrap().trim(),
        "I live in Zürich"
    );

    assert_has(home.call("memory_store", json!({"text": "Booked the dentist"})).unwrap(), "Saved in memory/20");
    assert_has(home.call("memory_search", json!({"query": "booking"})).unwrap(), "- Booked the dentist");
}

#[test]
fn the_note_that_answers_the_question_comes_first() {
    let home = Home::new();
    for day in 1..=20 {
        write_note(&home, &format!("memory/2026-01-{day:02}.md"), "The team meeting was about the roadmap.");
    }
    write_note(&home, "memory/budget.md", "Priya approved the budget in a meeting.");
    write_note(&home, "memory/errors.md", "Deploys fail with ERR-4021 when the disk is full.");
    write_note(&home, "memory/other.md", "Room 4021 is to err on the safe side.");
    let gateway = home.gateway();
    assert_eq!(found(&gateway, "What did Priya say in the meeting?")[0], "memory/budget.md");
    assert_eq!(found(&gateway, "ERR-4021")[0], "memory/errors.md");
    assert_eq!(found(&gateway, "roadmap")[..2], ["memory/2026-01-20.md", "memory/2026-01-19.md"]);
    assert_eq!(found(&gateway, "roadmap").len(), 6);
    for odd in ["\"", "a AND (", "NEAR(x, *)", "title: -^", "'; DROP TABLE x; --", "😀"] {
        gateway.call("memory_search", json!({"query": odd})).unwrap();
    }
}

#[test]
fn chinese_is_found_by_one_character_by_two_and_by_a_question() {
    let home = Home::new();
    write_note(&home, "memory/pet.md", "家里的猫名字是咪咪。");
    write_note(&home, "memory/drink.md", "用户每天早上喝咖啡，用iPhone看新闻。");
    write_note(&home, "memory/trip.md", "下周去上海出差。");
    write_note(&home, "memory/sea.md", "海上有船。");
    let gateway = home.gateway();
    assert_eq!(found(&gateway, "猫"), ["memory/pet.md"]);
    assert_eq!(found(&gateway, "咖啡"), ["memory/drink.md"]);
    assert_eq!(found(&gateway, "iphone"), ["memory/drink.md"]);
    assert_eq!(found(&gateway, "上海")[0], "memory/trip.md");
    assert_eq!(found(&gateway, "我的猫叫什么名字？")[0], "memory/pet.md");
}

#[test]
fn the_next_search_sees_every_change_made_by_hand() {
    let home = Home::new();
    let (gateway, folder) = (home.gateway(), home.workspace.join("memory"));
    assert_eq!(found(&gateway, "apple"), NOTHING);
    for fruit in ["apple", "mango", "lemon", "peach"] {
        write_note(&home, "memory/a.md", fruit);
        write_note(&home, "MEMORY.md", fruit);
        assert_eq!(found(&gateway, fruit).len(), 2);
    }
    assert_eq!(found(&gateway, "apple"), NOTHING);
    fs::remove_file(home.workspace.join("MEMORY.md")).unwrap();
    fs::rename(folder.join("a.md"), folder.join("b.MD")).unwrap();
    assert_eq!(found(&gateway, "peach"), ["memory/b.MD"]);

    write_note(&home, "memory/deep/c.md", "grape");
    assert_eq!(found(&gateway, "grape"), ["memory/deep/c.md"]);
    fs::rename(folder.join("deep"), folder.join("moved")).unwrap();
    assert_eq!(found(&gateway, "grape"), ["memory/moved/c.md"]);
    write_note(&home, "memory/moved/c.md", "melon");
    assert_eq!(found(&gateway, "melon"), ["memory/moved/c.md"]);

    fs::remove_dir_all(&folder).unwrap();
    write_note(&home, "memory/new.md", "melon");
    assert_eq!(found(&gateway, "melon peach"), ["memory/new.md"]);
    drop(gateway);
    write_note(&home, "memory/new.md", "guava");
    assert_eq!(found(&home.gateway(), "guava"), ["memory/new.md"]);
}

#[test]
fn one_agent_never_finds_anothers_notes() {
    let home = Home::with(json!({"agents": {"list": [{"id": "main"}, {"id": "work", "workspace": "~/work"}]}}));
    write_note(&home, "MEMORY.md", "The code is heron.");
    home.write("work/MEMORY.md", "The code is otter.");
    let _gateway = home.gateway();
    for (agent, own, other) in [("main", "heron", "otter"), ("work", "otter", "heron"), ("main", "heron", "otter")] {
        let result = home.ok(&["tools", "call", "memory_search", r#"{"query": "code"}"#, "--agent", agent]);
        assert!(result.contains(own) && !result.contains(other), "{result}");
    }
}

#[test]
fn only_memory_files_are_reached() {
    let home = Home::with(json!({}));
    let outside = home.write("outside.md", "private words");
    write_note(&home, "AGENTS.md", "private words");
    write_note(&home, "memory/own.md", "own words");
    std::os::unix::fs::symlink(&outside, home.workspace.join("memory/link.md")).unwrap();
    let gateway = home.gateway();
    for path in ["AGENTS.md", "memory/../AGENTS.md", "memory/link.md", outside.to_str().unwrap()] {
        gateway.call("memory_get", json!({"path": path})).unwrap_err();
        gateway.call("memory_store", json!({"path": path, "text": "x"})).unwrap_err();
    }
    assert_has(gateway.call("memory_get", json!({"path": "memory/own.md"})).unwrap(), "own words");
    assert_eq!(found(&gateway, "words"), ["memory/own.md"]);
    assert_eq!(home.read(outside), "private words");
}

#[test]
fn the_search_settings_apply_in_either_spelling() {
    let mut home = Home::with(json!({"agents": {"defaults": {"memorySearch": {"query": {"maxResults": 2}}}}}));
    (0..4).for_each(|number| _ = write_note(&home, &format!("memory/{number}.md"), "tea"));
    assert_eq!(found(&home.gateway(), "tea").len(), 2);
    home.configure(json!({"agents": {"entries": {"main": {"memory": {"search": {"enabled": false}}}}}}));
    assert_has(home.call("memory_search", json!({"query": "tea"})).unwrap_err(), "memory.search.enabled");
}

#[test]
fn another_plugin_can_hold_the_memory_slot() {
    let home = Home::new();
    write_note(&home, "MEMORY.md", "tea");
    install_stand_in(&home, json!({}));
    let search = |holder| {
        home.ok(&["config", "set", "plugins.slots.memory", holder]);
        home.call("memory_search", json!({"query": "tea"}))
    };
    assert_eq!(search("stand-in").unwrap(), "stand-in sees MEMORY.md");
    assert_has(search("memory-core").unwrap(), "MEMORY.md:1-1");
    assert_has(search("none").unwrap_err(), "plugins.slots.memory");
}
