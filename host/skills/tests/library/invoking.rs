//! `$name` and `/name` in a user's message.

use super::*;

fn home() -> Home {
    let home = Home::new();
    home.skill("ws/skills/release-notes", "");
    home.skill("ws/skills/deploy", "disable-model-invocation: true");
    home.skill("ws/skills/background", "user-invocable: false");
    home.skill("ws/skills/home", "");
    home.skill("ws/skills/周报", "");
    home
}

/// The names of the skills that `message` invokes, and the request that the model gets after them.
fn invoked(agent: &Agent, message: &str) -> (Vec<String>, String) {
    let text = agent.expand(message).unwrap().unwrap_or_else(|| panic!("{message} invoked nothing"));
    let (list, request) = text.split_once("\n\n").unwrap_or((&text, ""));
    let names = list.lines().filter_map(|line| Some(line.strip_prefix("- ")?.split_once(": ")?.0.to_owned()));
    (names.collect(), request.into())
}

#[test]
fn references_and_commands_name_the_skills_and_keep_the_request() {
    let home = home();
    let agent = home.agent("{}");
    let cases: [(&str, &[&str], &str); 8] = [
        ("Use $release_notes, then $deploy.", &["release-notes", "deploy"], "Use $release_notes, then $deploy."),
        ("$release-notes and $Release_Notes", &["release-notes"], "$release-notes and $Release_Notes"),
        ("用$deploy发布，再写 $周报。", &["deploy", "周报"], "用$deploy发布，再写 $周报。"),
        ("/release_notes for v2\nbriefly", &["release-notes"], "for v2\nbriefly"),
        ("/deploy@my_bot: now $home", &["deploy", "home"], "now $home"),
        ("/deploy: now", &["deploy"], "now"),
        ("/skill release-notes v2", &["release-notes"], "v2"),
        ("  /deploy", &["deploy"], ""),
    ];
    for (message, names, request) in cases {
        assert_eq!(invoked(&agent, message), (names.iter().map(|name| name.to_string()).collect(), request.into()));
    }
    assert_has(&agent.expand("/deploy").unwrap().unwrap(), home.at("ws/skills/deploy/SKILL.md").to_str().unwrap());
}

#[test]
fn variables_prices_paths_and_code_stay_text() {
    let home = home();
    let agent = home.agent("{}");
    let messages =
        ["echo $HOME", "$HOME目录", "costs $5", r"\$deploy", "a$deploy", "/home/me", "/unknown", "```\n$deploy\n```"];
    for message in messages.into_iter().chain(["$background", "/background", "see /deploy", "$", "/"]) {
        assert_eq!(agent.expand(message), Ok(None), "{message}");
    }
    assert_has(&agent.expand("/skill background").unwrap_err(), "No skill called background");
}

#[test]
fn a_skill_kept_from_the_model_is_unlisted_but_readable_once_invoked() {
    let home = home();
    let set = home.agent("{}").turn();
    assert!(!set.prompt.contains("deploy") && set.prompt.contains("background"));
    assert!(set.folders.contains(&home.at("ws/skills/deploy")));
}

#[test]
fn invoking_a_skill_that_is_off_says_why() {
    let home = home();
    let refusal = home.agent("{ agents: { defaults: { skills: ['home'] } } }").expand("run $deploy").unwrap_err();
    assert_has(&refusal, "Not in agents.defaults.skills");
    assert!(home.agent("{ agents: { defaults: { skills: ['deploy'] } } }").expand("run $deploy").is_ok());
}

#[test]
fn a_message_takes_eight_skills_and_refuses_nine() {
    let home = Home::new();
    (1..=9).for_each(|n| home.skill(&format!("ws/skills/s{n}"), ""));
    let (agent, eight) = (home.agent("{}"), "$s1 $s2 $s3 $s4 $s5 $s6 $s7 $s8 $s1");
    assert_eq!(invoked(&agent, eight).0.len(), 8);
    assert_has(&agent.expand(&format!("{eight} $s9")).unwrap_err(), "8 skills at most");
}

#[test]
fn a_name_in_two_sources_is_one_command_and_bundled_commands_come_last() {
    let home = Home::new();
    let folders = ["bundled/a", "bundled/X.Y", "bundled/z", "ws/skills/z", "ws/skills/x_y", ".openclaw/skills/x-y"];
    folders.iter().for_each(|folder| home.skill(folder, ""));
    let agent = home.agent("{}");
    let catalog = agent.library.catalog("main", &agent.workspace);
    let commands: Vec<_> = catalog.commands().map(|(command, skill)| (command, skill.source.name())).collect();
    assert_eq!(commands, [("x_y", "workspace"), ("z", "workspace"), ("x_y_2", "managed"), ("a", "bundled")]);
    assert_eq!(invoked(&agent, "$x_y $x_y_2").0, ["x_y", "x-y"]);
}

#[test]
fn a_command_that_is_meant_for_a_tool_tells_the_model_its_arguments() {
    let home = Home::new();
    home.skill("ws/skills/roll", "command-dispatch: tool\ncommand-tool: dice");
    let text = home.agent("{}").expand("/roll 2d6").unwrap().unwrap();
    assert_has(&text, r#"Call the tool dice with {"command":"2d6","commandName":"roll","skillName":"roll"}"#);
}
