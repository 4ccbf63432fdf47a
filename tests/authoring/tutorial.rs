//! Runs the commands of `docs/tutorial.md` as they are printed.

use std::process::Command;

use crate::support::*;

/// Runs the `sh` blocks of the sections that are `wanted`, in one shell. Returns how often the site was asked.
fn follow(wanted: impl Fn(&str) -> bool) -> usize {
    let sections = include_str!("../../docs/tutorial.md").split("\n## ").filter(|section| wanted(section));
    let blocks = sections.flat_map(|section| section.split("```").skip(1).step_by(2));
    let (mut script, mut expected) = (String::new(), Vec::new());
    for (language, text) in blocks.map(|block| block.split_once('\n').unwrap()) {
        match language {
            "sh" => script += text,
            "text" => expected.extend(text.lines()),
            _ => {}
        }
    }
    assert!(!expected.is_empty(), "the tutorial has no such section");

    let (home, site) = (Home::new(), Server::start(|_| Answer::new(200, "<title>Example Domain</title>")));
    let script = format!("openclaw() {{ \"$0\" \"$@\"; }}\n{script}");
    let mut shell = Command::new("/bin/sh");
    shell.args(["-euc", &script, &executable()]).env_clear().envs(&home.env).env("SITE", site.url());
    let ran = Ran::from(plugins::with_cargo(&mut shell).current_dir(&home.dir).output().unwrap());
    assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
    let mut lines = ran.stdout.lines();
    for line in expected {
        assert!(lines.any(|said| said == line), "expected {line:?} next in:\n{}", ran.stdout);
    }
    site.seen().len()
}

#[test]
fn the_typescript_sections_work_and_the_replay_reaches_no_server() {
    assert_eq!(follow(|section| !section.starts_with("Rust") && !section.starts_with("Python")), 2);
}

#[test]
fn a_rust_project_builds_outside_the_repository() {
    follow(|section| section.starts_with("Rust"));
}

#[test]
#[ignore = "needs componentize-py"]
fn a_python_project_builds_and_has_config_storage_and_http() {
    assert_eq!(follow(|section| section.starts_with("Python")), 2);
}
