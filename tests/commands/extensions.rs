//! The commands of plugins and skills.

use super::*;

fn menu(home: &Home) -> (Vec<Value>, Vec<Value>) {
    let menu = home.gateway().connect(&[]).call("commands.list", json!({})).unwrap();
    (menu["commands"].as_array().unwrap().clone(), menu["leftOut"].as_array().unwrap().clone())
}

#[test]
fn a_plugin_answers_its_command_with_no_model_and_takes_no_built_in_name() {
    let home = Home::new();
    home.install(slash_plugin());
    assert_eq!(say(&home, "/shout go home"), "shout: GO HOME");
    assert_has(refused(&home, "/shout"), "nothing to shout");
    assert_has(say(&home, "/status now"), "Session: agent:main:main");
    assert_has(say(&home, "/help"), "/shout: Say it louder");
}

#[test]
fn the_model_keeps_seeing_what_a_skill_or_a_hook_added_and_the_transcript_keeps_what_was_typed() {
    let model = Model::start(|_| Says::text("ok"));
    let home = home_with(&model, json!({}));
    home.install(slash_plugin());
    write_skill(&home, ".openclaw/workspace/skills", "notes", "Take notes.");
    say(&home, "use $notes here");
    say(&home, "/notes again");
    let [first, second] = &model.requests()[..] else { panic!("expected two requests") };
    assert_has(last_text(first), "Recalled: tea.");
    [first, second].iter().for_each(|request| assert_has(last_text(request), "notes/SKILL.md"));
    assert_eq!(first["messages"][1], second["messages"][1]);
    assert_eq!(
        home.ok(&["sessions", "history"]),
        "user: use $notes here\nassistant: ok\nuser: /notes again\nassistant: ok\n"
    );
}

#[test]
fn a_skill_in_the_workspace_and_in_the_bundle_is_one_command_from_the_workspace() {
    let mut home = Home::new();
    home.env.insert("OPENCLAW_BUNDLED_SKILLS_DIR".into(), home.dir.join("bundle").display().to_string());
    write_skill(&home, "bundle", "review", "The bundled one.");
    write_skill(&home, ".openclaw/workspace/skills", "review", "My own.");
    let reviews: Vec<_> =
        menu(&home).0.into_iter().filter(|it| it["name"].as_str().unwrap().starts_with("review")).collect();
    assert_eq!(reviews, [json!({"name": "review", "description": "My own."})]);
}

#[test]
fn a_menu_holds_a_hundred_commands_and_bundled_skills_go_first_with_a_warning() {
    let mut home = Home::with(json!({"skills": {"load": {"extraDirs": ["~/extra"]}}}));
    home.env.insert("OPENCLAW_BUNDLED_SKILLS_DIR".into(), home.dir.join("bundle").display().to_string());
    for number in 0..60 {
        write_skill(&home, "bundle", &format!("bundled{number}"), "Bundled.");
        write_skill(&home, "extra", &format!("own{number}"), "Mine.");
    }
    let (commands, left_out) = menu(&home);
    assert_eq!(commands.len(), 100);
    assert_eq!(commands.iter().filter(|it| it["description"] == "Mine.").count(), 60);
    assert!(left_out.iter().all(|name| name.as_str().unwrap().starts_with("bundled")));
    assert_has(home.read("gateway.log"), "these must be typed: bundled");

    home.configure(json!({"commands": {"nativeSkills": false}}));
    assert!(menu(&home).0.iter().all(|it| it["description"] != "Mine."));
    home.configure(json!({"commands": {"native": false}}));
    assert_eq!(menu(&home), (vec![], vec![]));
}
