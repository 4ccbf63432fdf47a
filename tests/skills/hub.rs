//! `skills search`, `install`, `update`, `uninstall` and `verify`, against a fake ClawHub.

use std::fs;

use super::fake_hub::{COMMIT, FakeHub, Release};
use super::*;

const LOCK: &str = ".openclaw/workspace/.clawhub/lock.json";
const FILE: &str = ".openclaw/workspace/skills/weather/SKILL.md";
const ORIGIN: &str = ".openclaw/workspace/skills/weather/.clawhub/origin.json";

fn record(home: &Home, path: &str) -> Value {
    serde_json::from_str(&home.read(path)).unwrap()
}

fn change(home: &Home, path: &str, how: impl FnOnce(&mut Value)) {
    let mut record = record(home, path);
    how(&mut record);
    home.write(path, record.to_string());
}

fn installed() -> (FakeHub, Home) {
    let hub = FakeHub::start([Release::new("weather", "1.0.0")]);
    let home = hub.home();
    home.ok(&["skills", "install", "weather"]);
    (hub, home)
}

fn assert_nothing_installed(home: &Home) {
    assert_eq!(fs::read_dir(home.workspace.join("skills")).map_or(0, Iterator::count), 0);
    assert!(!home.dir.join(LOCK).exists());
}

#[test]
fn search_shows_what_can_be_installed_as_plain_text() {
    let hub = FakeHub::start([Release::new("weather", "1.0.0"), Release::new("notes", "1.0.0")]);
    let home = hub.home();
    let shown = home.ok(&["skills", "search", "weather", "&", "rain"]);
    ["@ann/weather", r"Does\u{1b}[2J it", "skills-sh:bo/tools/x", "(not scanned)"]
        .iter()
        .for_each(|it| assert_has(&shown, it));
    assert!(!shown.contains("ownerless") && !shown.contains("notes"));
    let popular = home.json(&["skills", "search", "--limit", "1", "--json"]);
    assert_eq!((&popular["results"][0]["installRef"], &popular["results"][1]), (&json!("@ann/weather"), &Value::Null));
}

#[test]
fn an_install_is_vetted_first_and_recorded_as_clawhub_records_it() {
    let (hub, home) = installed();
    assert_eq!(hub.steps(), ["install", "security-verdicts", "download", "verify"]);
    assert_eq!(visible(&home, &[]), ["weather"]);
    let (origin, lock) = (record(&home, ORIGIN), record(&home, LOCK));
    let (entry, address) = (&lock["skills"]["weather"], json!(hub.server.url()));
    assert_eq!([&origin["version"], &lock["version"]], [1, 1]);
    assert_eq!([&origin["installedVersion"], &entry["version"]], ["1.0.0", "1.0.0"]);
    assert_eq!(
        [&origin["slug"], &origin["ownerHandle"], &origin["registry"]],
        [&json!("weather"), &json!("ann"), &address]
    );
    for key in ["registry", "ownerHandle", "installedAt", "artifact", "skillFile", "fileTreeSha256"] {
        assert!(!origin[key].is_null() && origin[key] == entry[key], "{key}");
    }
    assert_has(home.fails(&["skills", "install", "weather"]), "add --force");
    home.ok(&["skills", "uninstall", "@ann/weather"]);
    assert_eq!((visible(&home, &[]).len(), &record(&home, LOCK)["skills"]), (0, &json!({})));
}

#[test]
fn a_chosen_version_can_be_installed_for_all_agents() {
    let hub = FakeHub::start([Release::new("weather", "1.0.0"), Release::new("weather", "2.0.0")]);
    let home = hub.home();
    home.ok(&["skills", "install", "@ann/weather", "--version", "1.0.0", "--global"]);
    assert_eq!(hub.steps(), ["weather", "security-verdicts", "download", "verify"]);
    assert!(home.state.join("skills/weather/docs/1.0.0.md").exists());
    home.ok(&["skills", "update", "--all", "--global"]);
    assert_eq!(record(&home, ".openclaw/.clawhub/lock.json")["skills"]["weather"]["version"], "2.0.0");
    assert_has(home.fails(&["skills", "install", "weather", "--version", "9.9.9"]), "Version not found");
    assert_has(home.fails(&["skills", "install", "unknown"]), "openclaw skills search");
    assert_nothing_installed(&home);
}

#[test]
fn a_doubtful_release_needs_a_flag_and_a_malicious_one_is_never_downloaded() {
    let release = |slug, status| Release { status, ..Release::new(slug, "1.0.0") };
    let hub = FakeHub::start([release("bad", "malicious"), release("odd", "suspicious")]);
    let home = hub.home();
    assert_has(home.fails(&["skills", "install", "bad", "--force", "--force-install"]), "has blocked");
    assert_has(home.fails(&["skills", "install", "odd", "--force"]), "add --force-install");
    assert!(!hub.steps().contains(&"download".into()));
    assert_has(home.run(&["skills", "install", "odd", "--force-install"]).stderr, "warning: ClawHub has not cleared");
    assert_eq!(visible(&home, &[]), ["odd"]);
}

#[test]
fn a_verdict_on_something_else_counts_for_nothing() {
    let hub = FakeHub::start([Release::new("weather", "1.0.0")]);
    let home = hub.home();
    let swaps: [fn(&mut Value); 3] = [
        |items| items[0]["version"] = "0.9.0".into(),
        |items| items[0]["publisherHandle"] = "bo".into(),
        |items| *items = json!([]),
    ];
    for swap in swaps {
        hub.tamper("items", swap);
        assert_has(home.fails(&["skills", "install", "@ann/weather", "--force-install"]), "its verdict");
        assert_nothing_installed(&home);
    }
    hub.tamper("items", |_| ());
    home.ok(&["skills", "install", "@ann/weather"]);
}

#[test]
fn a_release_that_would_not_load_leaves_the_old_one_in_place() {
    let (hub, home) = installed();
    let releases = [
        ("README.md", text(""), "has no SKILL.md"),
        ("SKILL.md", "# Title".into(), "has no header"),
        ("../SKILL.md", text(""), "outside"),
    ];
    for (name, content, reason) in releases {
        hub.publish(Release { files: vec![(name.into(), content)], ..Release::new("weather", "2.0.0") });
        assert_has(home.fails(&["skills", "update", "weather"]), reason);
        assert_eq!(fs::read_dir(home.workspace.join("skills")).unwrap().count(), 1);
        home.ok(&["skills", "verify", "weather"]);
    }
    let files = vec![("weather/skills.md".into(), text("")), ("weather/.clawdhub/origin.json".into(), "{}".into())];
    hub.publish(Release { files, ..Release::new("weather", "2.0.0") });
    home.ok(&["skills", "update", "weather"]);
    assert_eq!(visible(&home, &[]), ["weather"]);
}

#[test]
fn an_update_keeps_local_edits_unless_forced_and_goes_on_to_the_others() {
    let (hub, home) = installed();
    hub.publish(Release::new("notes", "1.0.0"));
    home.ok(&["skills", "install", "notes"]);
    assert_has(home.ok(&["skills", "update", "--all"]), "weather is up to date");
    ["weather", "notes"].into_iter().for_each(|slug| hub.publish(Release::new(slug, "2.0.0")));
    home.write(FILE, text("license: mine"));

    assert_has(home.fails(&["skills", "update", "--all"]), "has been edited since it was installed");
    assert_has(home.fails(&["skills", "uninstall", "weather"]), "has been edited");
    assert_has(home.read(FILE), "mine");
    assert_eq!(record(&home, LOCK)["skills"]["notes"]["version"], "2.0.0");

    home.ok(&["skills", "update", "weather", "--force"]);
    assert_eq!(home.read(FILE), text(""));
    assert!(!home.workspace.join("skills/weather/docs/1.0.0.md").exists());
}

#[test]
fn an_update_stays_with_the_owner_on_record() {
    let (hub, home) = installed();
    hub.publish(Release { owner: "bo", ..Release::new("weather", "9.0.0") });
    assert_has(home.ok(&["skills", "update", "weather"]), "up to date (1.0.0)");
    for command in ["update", "uninstall", "verify"] {
        assert_has(home.fails(&["skills", command, "@bo/weather"]), "@ann/weather is installed");
    }
    assert_has(home.fails(&["skills", "install", "weather", "--force"]), "name its owner");
    assert_has(home.ok(&["skills", "install", "@bo/weather", "--force"]), "9.0.0");
}

#[test]
fn the_hub_on_record_is_asked_but_only_the_configured_one_gets_the_token() {
    let ((first, mut home), second) = (installed(), FakeHub::start([]));
    home.env.insert("CLAWHUB_TOKEN".into(), "hub-token-value".into());
    let token_sent = |home: &Home| {
        home.ok(&["skills", "verify", "weather"]);
        first.server.seen().pop().unwrap().header("authorization").map(String::from)
    };
    assert_eq!(token_sent(&home).as_deref(), Some("Bearer hub-token-value"));
    home.env.insert("CLAWHUB_URL".into(), second.server.url());
    assert_eq!(token_sent(&home), None);
    assert_eq!(second.steps(), NONE);
}

#[test]
fn verify_fails_on_each_kind_of_mismatch() {
    type Spoil = fn(&FakeHub, &Home);
    let cases: [(Spoil, &str); 5] = [
        (|_, home| drop(home.write(FILE, text("license: mine"))), "has been edited"),
        (|_, home| drop(home.write(home.workspace.join("skills/weather/extra.sh"), "")), "has been edited"),
        (|_, home| change(home, LOCK, |lock| lock["skills"]["weather"]["version"] = "0.1.0".into()), "disagree"),
        (|hub, _| hub.publish(Release { status: "malicious", ..Release::new("weather", "1.0.0") }), "does not vouch"),
        (|hub, _| hub.tamper("version", |version| *version = "2.0.0".into()), "answered for the version 2.0.0"),
    ];
    for (spoil, mismatch) in cases {
        let (hub, home) = installed();
        hub.publish(Release::new("weather", "2.0.0"));
        assert_eq!(home.json(&["skills", "verify", "weather"])["version"], "1.0.0");
        spoil(&hub, &home);
        assert_has(home.fails(&["skills", "verify", "weather"]), mismatch);
    }
}

#[test]
fn a_skill_on_github_is_taken_from_one_exact_commit() {
    let release =
        Release { github_path: Some("skills/weather"), status: "pending", ..Release::new("weather", "1.0.0") };
    let hub = FakeHub::start([release]);
    let mut home = hub.home();
    home.env.insert("CLAWHUB_TOKEN".into(), "hub-token-value".into());
    let install = ["skills", "install", "skills-sh:ann/tools/weather", "--force-install"];
    assert_has(home.fails(&install[..3]), "add --force-install");
    let loose: [fn(&mut Value); 2] = [|it| it["commit"] = "main".into(), |it| it["path"] = "../..".into()];
    for change in loose {
        hub.tamper("github", change);
        assert_has(home.fails(&install), "not one exact commit");
    }
    hub.tamper("github", |_| ());
    assert_has(home.run(&install).stderr, "has not scanned");
    let origin = record(&home, ORIGIN);
    assert_eq!([&origin["installedVersion"], &origin["trustState"]], [COMMIT, "not-scanned-by-clawhub"]);
    assert_eq!(visible(&home, &[]), ["weather"]);
}

#[test]
fn records_that_the_clawhub_program_wrote_are_honoured_and_kept() {
    let hub = FakeHub::start([Release::new("weather", "2.0.0"), Release::new("notes", "2.0.0")]);
    let home = hub.home();
    for slug in ["weather", "notes"] {
        let origin = json!({"version": 1, "registry": hub.server.url(), "slug": slug, "installedVersion": "1.0.0", "installedAt": 1});
        home.write(skill(&home, slug, "").with_file_name(".clawdhub/origin.json"), origin.to_string());
    }
    let pinned = json!({"version": "1.0.0", "installedAt": 1, "pinned": true, "pinReason": "works"});
    let lock = json!({"version": 1, "skills": {"weather": {"version": null, "installedAt": 1}, "notes": pinned}});
    home.write(home.workspace.join(".clawdhub/lock.json"), lock.to_string());

    assert_has(home.fails(&["skills", "update", "--all"]), "without a digest");
    assert_has(home.ok(&["skills", "update", "--all", "--force"]), "notes is pinned at 1.0.0");
    let skills = &record(&home, LOCK)["skills"];
    assert_eq!((&skills["weather"]["version"], &skills["notes"]), (&json!("2.0.0"), &pinned));
}

#[test]
fn a_damaged_lock_a_stray_link_or_an_install_policy_stops_an_install_before_any_request() {
    let hub = FakeHub::start([Release::new("weather", "1.0.0")]);
    let (mut home, install) = (hub.home(), ["skills", "install", "weather"]);
    home.write(LOCK, "{");
    assert_has(home.fails(&install), "lock.json is damaged");
    fs::remove_dir_all(home.workspace.join(".clawhub")).unwrap();

    for (name, reason) in [(".clawhub", "not a plain file in a plain folder"), ("skills", "allowSymlinkTargets")] {
        std::os::unix::fs::symlink(&home.dir, home.workspace.join(name)).unwrap();
        assert_has(home.fails(&install), reason);
        fs::remove_file(home.workspace.join(name)).unwrap();
    }
    home.configure(json!({"security": {"installPolicy": {"enabled": true}}}));
    assert_has(home.fails(&install), "security.installPolicy");
    assert_eq!(hub.steps(), NONE);

    home.configure(json!({"security": {"installPolicy": {"targets": ["plugin"]}}}));
    home.ok(&install);
}
