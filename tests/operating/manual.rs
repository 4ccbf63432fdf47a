//! The manual's config examples, and `--help`. The commands in both are parsed by the tests in `host/cli/src/help.rs`.

use super::*;

#[test]
fn every_config_in_the_manual_is_valid_and_each_of_its_keys_has_an_effect() {
    let mut home = Home::new();
    home.write("code/weather/index.ts", "export default () => {};");
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs")).unwrap();
    let manual: String = pages.filter_map(|page| std::fs::read_to_string(page.unwrap().path()).ok()).collect();
    let blocks = manual.split("```").filter_map(|block| block.strip_prefix("json5\n"));
    let configs: Vec<_> = blocks.filter(|block| !block.contains("cases: [")).collect();
    assert!(configs.len() > 20);
    for config in configs {
        let variables = config.split("${").skip(1).filter_map(|rest| rest.split_once('}'));
        home.env.extend(variables.map(|(name, _)| (name.into(), "its-value".into())));
        home.write(".openclaw/openclaw.json", config);
        let ran = home.run(&["config", "validate"]);
        assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""), "{config}");
    }
}

#[test]
fn help_has_examples_and_the_commands_of_plugins_and_needs_no_usable_config() {
    let home = Home::new();
    assert_has(home.ok(&["config", "unset", "--help"]), "Examples:\n  openclaw config unset tools.deny");
    assert_has(home.fails(&["plugin", "list"]), "did you mean `openclaw plugins`?");

    let code = "export default (api) => api.registerCli(
        ({ program }) => program.command('tides').description('Tide tables').action(() => {}), { commands: ['tides'] });";
    home.install(&home.write("tides.js", code));
    assert_has(home.ok(&["--help"]), "Commands from plugins:\n  tides");
    home.write(".openclaw/openclaw.json", "{ broken");
    assert_has(home.ok(&["--help"]), "openclaw onboard");
}
