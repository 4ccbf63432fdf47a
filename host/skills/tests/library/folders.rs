//! Which folders a turn may read.

use super::*;

#[test]
fn only_the_folders_of_usable_skills_are_opened() {
    let home = Home::new();
    let open =
        [".openclaw/skills/a", ".openclaw/agents/main/agent/workshop-skills/b", ".openclaw/extensions/p/skills/c"];
    open.iter().for_each(|folder| home.skill(folder, ""));
    home.skill(".openclaw/skills/off", "");
    home.skill(".openclaw/agents/other/agent/workshop-skills/theirs", "");
    let agent = home.agent("{ skills: { entries: { off: { enabled: false } } } }");
    assert_eq!(agent.turn().folders, open.map(|folder| home.at(folder)));
}

#[test]
fn a_workspace_symlink_leads_out_only_where_the_config_allows() {
    for (link, target) in [("ws/skills/a", "code/a"), ("ws/skills", "code"), ("ws/.agents", "project")] {
        let home = Home::new();
        home.skill("code/a", "");
        home.skill("project/skills/a", "");
        home.link(link, target);
        let refused = home.agent("{}");
        assert!(refused.turn().folders.is_empty(), "{link}");
        assert_has(&refused.problems(), "skills.load.allowSymlinkTargets");

        let allowed = home.agent("{ skills: { load: { allowSymlinkTargets: ['~/code', '~/project'] } } }");
        assert_eq!(allowed.usable(), ["a"], "{link}");
    }
}

#[test]
fn no_symlink_or_setting_makes_a_private_folder_a_skill() {
    for target in ["", ".openclaw", ".openclaw/host", ".openclaw/credentials/x"] {
        let home = Home::new();
        home.skill(&format!("./{target}"), "");
        home.link(".openclaw/skills/a", target);
        let linked = home.agent("{}");
        assert!(linked.turn().folders.is_empty() && !linked.problems().is_empty(), "{target}");

        fs::remove_file(home.at(".openclaw/skills/a")).unwrap();
        let named = home.agent(&format!("{{ skills: {{ load: {{ extraDirs: ['~/{target}'] }} }} }}"));
        assert!(named.turn().folders.is_empty() && !named.problems().is_empty(), "{target}");
    }
    let home = Home::new();
    home.skill("code/a", "");
    assert_eq!(home.agent("{ skills: { load: { extraDirs: ['~'] } } }").turn().folders, [home.at("code/a")]);
}

#[test]
fn a_skill_file_may_be_a_symlink_only_within_its_folder() {
    let home = Home::new();
    home.skill("private", "");
    home.link("ws/skills/a/SKILL.md", "private/SKILL.md");
    home.skill("ws/skills/b/docs", "");
    home.link("ws/skills/b/SKILL.md", "ws/skills/b/docs/SKILL.md");
    let agent = home.agent("{}");
    assert_eq!(agent.usable(), ["b"]);
    assert_has(&agent.problems(), "a/SKILL.md is a symlink out of its folder");
}

#[test]
fn symlink_loops_and_pipes_do_not_hold_up_the_search() {
    let home = Home::new();
    home.skill("ws/skills/a", "");
    home.link("ws/skills/group/up", "ws/skills");
    home.link("ws/skills/itself", "ws/skills/itself");
    let pipe = home.at("ws/skills/pipe/SKILL.md");
    assert!(std::process::Command::new("mkfifo").arg(with_parent(&pipe)).status().unwrap().success());
    let agent = home.agent("{}");
    (0..4).for_each(|_| assert_eq!(agent.usable(), ["a"]));
    assert_has(&agent.problems(), "is not a plain file");
}

#[test]
fn what_a_limit_or_a_stray_file_hides_is_reported() {
    let home = Home::new();
    ["a", "b", "1/2/3/4/5/six", "1/2/3/4/5/6/seven"].iter().for_each(|it| home.skill(&format!("ws/skills/{it}"), ""));
    assert_eq!(home.agent("{}").usable(), ["a", "b", "six"]);
    assert_has(&home.agent("{}").problems(), "seven/SKILL.md is more than 6 folders deep");
    for key in ["maxCandidatesPerRoot", "maxSkillsLoadedPerSource", "maxSkillFileBytes"] {
        let agent = home.agent(&format!("{{ skills: {{ limits: {{ {key}: 2 }} }} }}"));
        assert!(agent.usable().len() < 3);
        assert_has(&agent.problems(), &format!("skills.limits.{key} (2)"));
    }
    home.skill("ws/skills", "name: stray");
    assert_eq!(home.agent("{}").usable(), ["stray"]);
    assert_has(&home.agent("{}").problems(), "a/SKILL.md is hidden by");
}
