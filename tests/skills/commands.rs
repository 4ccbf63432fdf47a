//! `skills list`, `info`, `check`, `create`, and installs that need no hub.

use std::fs;
use std::process::Command;

use super::*;

#[test]
fn each_source_wins_over_all_those_below_it() {
    let home = home(json!({"skills": {"load": {"extraDirs": ["~/earlier", "~/later"]}}}));
    let sources = [
        ".openclaw/workspace/skills",
        ".openclaw/workspace/.agents/skills",
        ".agents/skills",
        ".openclaw/skills",
        ".openclaw/agents/main/agent/workshop-skills",
        "bundled",
        "later",
        "earlier",
    ];
    let files = sources.map(|source| home.write(format!("{source}/any/SKILL.md"), text("name: a")));
    for (at, file) in files.iter().enumerate() {
        let listed = home.json(&["skills", "list", "--json"]);
        assert_eq!(listed["skills"][0]["filePath"], json!(file));
        assert_eq!(listed["shadowed"].as_array().unwrap().len(), files.len() - at - 1);
        fs::remove_file(file).unwrap();
    }
}

#[test]
fn each_gate_keeps_a_skill_off_until_it_is_met() {
    type Meet = fn(&mut Home);
    let gates: [(&str, &str, Meet); 5] = [
        ("requires: {bins: ['sh', 'rare']}", "Needs rare on the PATH", |home| program(home, "rare")),
        ("requires: {anyBins: ['rare', 'rarer']}", "Needs rare or rarer", |home| program(home, "rarer")),
        ("requires: {env: ['K']}", "set skills.entries.a.env.K", |home| drop(home.env.insert("K".into(), "v".into()))),
        ("requires: {env: ['K']}, primaryEnv: 'K', skillKey: 'b'", "set skills.entries.b.apiKey", |home| {
            home.configure(json!({"skills": {"entries": {"b": {"apiKey": "v"}}}}));
        }),
        ("requires: {config: ['skills.entries.a.config.url']}", "set in the config", |home| {
            home.configure(json!({"skills": {"entries": {"a": {"config": {"url": "v"}}}}}));
        }),
    ];
    for (gate, reason, meet) in gates {
        let mut home = home(json!({}));
        skill(&home, "a", &format!("metadata: {{openclaw: {{{gate}}}}}"));
        skill(&home, "always", &format!("metadata: {{openclaw: {{{gate}, always: true}}}}"));
        assert_eq!(visible(&home, &[]), ["always"], "{gate}");
        assert_has(home.ok(&["skills", "check"]), reason);
        meet(&mut home);
        assert_eq!(visible(&home, &[]), ["a", "always"], "{gate}");
    }
}

#[test]
fn a_setting_that_is_on_by_default_meets_a_gate_until_it_is_turned_off() {
    let mut home = home(json!({}));
    skill(&home, "a", "metadata: {openclaw: {requires: {config: ['browser.enabled']}}}");
    assert_eq!(visible(&home, &[]), ["a"]);
    home.configure(json!({"browser": {"enabled": false}}));
    assert!(visible(&home, &[]).is_empty());
}

#[test]
fn always_does_not_waive_the_system() {
    let home = home(json!({}));
    skill(&home, "here", "metadata: {openclaw: {os: ['linux', 'macos']}}");
    skill(&home, "there", "metadata: {openclaw: {os: ['win32'], always: true}}");
    assert_eq!(visible(&home, &[]), ["here"]);
    assert_has(home.ok(&["skills", "info", "there"]), "Runs only on win32");
}

#[test]
fn an_agents_list_replaces_the_default_and_allow_bundled_limits_only_bundled_skills() {
    let agents = json!({"main": {}, "docs": {"skills": ["b", "typo"]}, "locked": {"skills": []}});
    let config = json!({"agents": {"defaults": {"skills": ["a", "c", "d"]}, "entries": agents}, "skills": {"allowBundled": ["c"]}});
    let home = home(config);
    for folder in [".openclaw/skills/a", ".openclaw/skills/b", "bundled/c", "bundled/d"] {
        home.write(format!("{folder}/SKILL.md"), text(""));
    }
    assert_eq!(visible(&home, &[]), ["a", "c"]);
    assert_eq!(visible(&home, &["--agent", "docs"]), ["b"]);
    assert_eq!(visible(&home, &["--agent", "locked"]), NONE);
    assert_has(home.ok(&["skills", "check", "--agent", "docs"]), "names typo, but no skill is called that");
    assert_has(home.fails(&["skills", "list", "--agent", "nobody"]), "the agents are main, docs, locked");
}

#[test]
fn a_command_is_about_the_agent_whose_workspace_it_runs_in() {
    let home = home(json!({"agents": {"entries": {"main": {}, "docs": {"workspace": "~/docs"}}}}));
    home.write("docs/drafts/notes.md", "");
    assert!(
        home.command(&["skills", "create", "a"])
            .current_dir(home.dir.join("docs/drafts"))
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(visible(&home, &["--agent", "docs"]), ["a"]);
    assert_eq!(visible(&home, &[]), NONE);
}

#[test]
fn a_misspelt_restriction_is_an_error() {
    assert_has(home(json!({"skills": {"allowBundeld": ["a"]}})).fails(&["skills", "list"]), "skills.allowBundled");
    assert_has(home(json!({"skills": {"entries": {"a": {"enable": false}}}})).fails(&["skills", "list"]), "enabled");
}

#[test]
fn check_accounts_for_every_skill_and_fails_only_on_a_broken_one() {
    let config = json!({"skills": {"entries": {"unwanted": {"enabled": false}}, "limits": {"maxSkillsInPrompt": 1}}});
    let home = home(config);
    let hint = "metadata: {openclaw: {requires: {bins: ['rare']}, install: [{kind: 'node', package: 'rare; x'}]}}";
    for (name, fields) in
        [("a", ""), ("b", ""), ("unwanted", ""), ("lacking", hint), ("manual", "disable-model-invocation: yes")]
    {
        skill(&home, name, fields);
    }
    home.write("bundled/a/SKILL.md", text(""));
    let report = home.ok(&["skills", "check"]);
    let expected = [
        "3 of 5 skills are ready",
        "tok) (1 skill)",
        "found by search:\n  b\n",
        "invokes them:\n  manual\n",
        "Turned off by skills.entries.unwanted.enabled",
        "Try `npm install -g 'rare; x'`",
        "a (bundled): Shadowed by",
    ];
    expected.iter().for_each(|part| assert_has(&report, part));
    assert_has(home.ok(&["skills", "list"]), "past budget");
    let json = home.json(&["skills", "check", "--json"]);
    assert_eq!((&json["summary"]["total"], &json["disabled"]), (&json!(5), &json!(["unwanted"])));
    assert_eq!(json["missingRequirements"][0]["missing"]["bins"], json!(["rare"]));

    let no_header = home.write(home.workspace.join("skills/bare/SKILL.md"), "# Title\n");
    skill(&home, "torn", "metadata: { \"openclaw\": { \"requires\":");
    let checked = home.run(&["skills", "check"]);
    assert_eq!(checked.code, Some(1));
    for report in [checked.stdout, home.ok(&["skills", "list"])] {
        assert_has(&report, &format!("{} has no header", no_header.display()));
        assert_has(&report, "has a gate that cannot be read");
    }
}

#[test]
fn a_skills_text_cannot_steer_the_terminal() {
    let home = home(json!({}));
    skill(
        &home,
        "a",
        "name: \"a\\e[2J\"\ndescription: \"b\\e[2J\"\nmetadata: {openclaw: {requires: {bins: [\"c\\u001b[2J\"]}}}",
    );
    for args in [&["skills"][..], &["skills", "check"], &["skills", "info", "a_2j"]] {
        let shown = home.ok(args);
        assert!(shown.contains(r"\u{1b}[2J") && !shown.contains('\x1b'), "{shown}");
    }
}

#[test]
fn a_created_skill_loads_and_is_never_overwritten_or_deleted_unasked() {
    let home = home(json!({}));
    let description = "Says: \"hi\" # always\n---";
    home.ok(&["skills", "create", "问候", "--description", description]);
    assert_eq!(home.json(&["skills", "info", "问候", "--json"])["description"], description);
    assert_has(home.fails(&["skills", "create", "问候"]), "already exists");
    assert_has(home.fails(&["skills", "create", "../out"]), "cannot name a skill's folder");
    assert_has(home.run(&["skills", "create", "问候", "--global"]).stderr, "Shadowed by");

    assert_has(home.fails(&["skills", "uninstall", "问候"]), "add --force");
    home.ok(&["skills", "uninstall", "问候", "--force"]);
    assert_eq!(home.json(&["skills", "info", "问候", "--json"])["source"], "openclaw-managed");
    assert_eq!(fs::read_dir(home.workspace.join("skills")).unwrap().count(), 0);
}

#[test]
fn a_folder_or_a_repository_is_copied_in_under_the_skills_name() {
    let home = home(json!({}));
    home.write("code/repo/SKILL.md", text("name: tidy"));
    home.write("code/repo/scripts/run.sh", "echo hi\n");
    let repo = home.dir.join("code/repo");
    for args in ["init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm first"] {
        assert!(
            Command::new("git")
                .args(args.split(' '))
                .current_dir(&repo)
                .env_clear()
                .envs(&home.env)
                .status()
                .unwrap()
                .success()
        );
    }
    for source in [repo.display().to_string(), format!("git:file://{}", repo.display())] {
        home.ok(&["skills", "install", &source, "--as", "other"]);
        assert_eq!(home.read(home.workspace.join("skills/other/scripts/run.sh")), "echo hi\n");
        assert!(!home.workspace.join("skills/other/.git").exists());
        home.ok(&["skills", "uninstall", "tidy", "--force"]);
        assert_has(home.ok(&["skills", "install", &source]), "skills/tidy");
        assert_has(home.fails(&["skills", "install", &source]), "add --force");
        home.ok(&["skills", "uninstall", "tidy", "--force"]);
    }
    assert_has(home.fails(&["skills", "install", "~/code"]), "has no SKILL.md");
}
