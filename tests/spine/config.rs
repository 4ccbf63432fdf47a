//! Reading and editing `openclaw.json`.

use std::os::unix::fs::PermissionsExt;

use super::*;

const FILE: &str = ".openclaw/openclaw.json";

fn written(text: &str) -> Home {
    let home = Home::new();
    home.write(FILE, text);
    home
}

#[test]
fn errors_name_the_file_the_line_and_the_key() {
    let faults = [
        ("{\n\n  tools: a == b }", "openclaw.json:3: is not valid JSON5"),
        ("{\n tools: {\n  denny: [] } }", "openclaw.json:3: tools.denny: is not a setting; did you mean tools.deny?"),
        ("{\n tool: { deny: [] } }", "openclaw.json:2: tool: is not a setting"),
        ("{ tools: {\n profile: 'codign' } }", "openclaw.json:2: tools.profile"),
        ("{ gateway: {\n port: 'high' } }", "openclaw.json:2: gateway.port: must be a whole number"),
        ("{ tools: { deny: 'exec' } }", "tools.deny: must be a list, not \"exec\""),
        ("{\n tools: { deny: ['exec'] },\n tools: {} }", "openclaw.json:2: tools: has no effect, because the same key"),
        (
            "{ agents: { list: [\n{ id: 'a' },\n{ id: 'b', tools: { alow: [] } }] } }",
            "openclaw.json:3: agents.list[1].tools.alow",
        ),
        ("{ plugins: { deny: ['${NOT_SET}'] } }", "plugins.deny[0]: ${NOT_SET} is not set"),
        ("[]", "must hold an object"),
        (&"[".repeat(100_000), "nests more than 64 deep"),
    ];
    for (text, error) in faults {
        assert_has(written(text).fails(&["config", "validate"]), error);
    }
}

#[test]
fn a_key_that_has_no_effect_is_kept_and_reported() {
    let home = written("{\n talk: { voice: 'x' },\n gateway: { prot: 1 } }");
    let warnings = home.json(&["config", "validate", "--json"])["warnings"].to_string();
    assert_has(&warnings, "openclaw.json:2: talk: is kept, but has no effect");
    assert_has(&warnings, "did you mean gateway.port?");
}

#[test]
fn a_repeated_key_and_a_stray_line_in_dotenv_are_reported() {
    let home = written("{ gateway: {\n port: 1,\n port: 2 }, tools: { deny: ['${A}'], deny: ['${A}'] } }");
    home.write(".openclaw/.env", "A=pa$$ word\nsk-pasted-alone\n");
    let warnings = home.json(&["config", "validate", "--json"])["warnings"].to_string();
    assert_has(&warnings, "openclaw.json:2: gateway.port: has no effect, because the same key");
    assert_has(&warnings, ".env:2: has no effect");
    assert!(!warnings.contains("sk-pasted") && warnings.matches("the same key").count() == 1, "{warnings}");
    assert_eq!(home.ok(&["config", "get", "tools.deny[0]"]), "pa$$ word\n");
}

#[test]
fn openclaws_own_keys_are_not_taken_for_misspellings() {
    let home = written(
        "{ session: { scope: 'per-sender' }, agents: { defaults: { compaction: { mode: 'safeguard' } } },
           messages: { tts: { edge: { voice: 'x' } } }, channels: { chat: { groups: { g: { allowBots: true } } } } }",
    );
    let warnings = home.json(&["config", "validate", "--json"])["warnings"].to_string();
    assert_has(&warnings, "session.scope: is kept");
    assert!(!warnings.contains("did you mean") && !warnings.contains("edge"), "{warnings}");
}

#[test]
fn edits_keep_comments_order_line_ends_and_mode() {
    let before = "\u{feff}// 我的配置\r\n{\r\n  zebra: 1, // unknown\r\n  tools: {\r\n    deny: ['exec'], /* why */\r\n  },\r\n}\r\n";
    let home = written(before);
    std::fs::set_permissions(home.dir.join(FILE), PermissionsExt::from_mode(0o640)).unwrap();
    home.ok(&["config", "set", "tools.profile", "coding"]);
    assert_eq!(home.read(FILE), before.replace("*/\r\n", "*/\r\n    \"profile\": \"coding\",\r\n"));
    assert_eq!(home.ok(&["config", "get", "tools.profile"]), "coding\n");
    assert_has(home.fails(&["config", "set", "tools.profile", "codign"]), "nothing was changed");
    home.ok(&["config", "unset", "tools.profile"]);
    assert_eq!(
        (home.read(FILE), home.dir.join(FILE).metadata().unwrap().permissions().mode() & 0o777),
        (before.into(), 0o640)
    );
    assert_has(home.fails(&["config", "get", "tools.profile"]), "is not set");
}

#[test]
fn a_value_is_json5_unless_the_setting_takes_text_and_secrets_are_not_printed() {
    let home = Home::new();
    for (key, value) in
        [("gateway.port", "8080"), ("gateway.auth.token", "123456"), ("tools.deny[0]", "exec"), ("tools.deny[1]", "ls")]
    {
        home.ok(&["config", "set", key, value]);
    }
    let file: Value = serde_json::from_str(&home.read(FILE)).unwrap();
    assert_eq!(
        file,
        json!({"gateway": {"port": 8080, "auth": {"token": "123456"}}, "tools": {"deny": ["exec", "ls"]}})
    );
    assert_eq!(home.json(&["config", "get", "gateway.auth"]), json!({"token": "[redacted]"}));
    assert_has(home.fails(&["config", "set", "tools.deny", "[exec"]), "not valid JSON5");
}

#[test]
fn edits_at_the_same_time_all_count() {
    let home = Home::new();
    std::thread::scope(|scope| {
        for n in 0..6 {
            let home = &home;
            scope.spawn(move || home.ok(&["config", "set", &format!("env.V{n}"), "x"]));
        }
    });
    assert_eq!(home.json(&["config", "get", "env"]).as_object().unwrap().len(), 6);
}

#[test]
fn includes_merge_and_errors_and_edits_go_to_the_file_that_has_the_key() {
    let home = written("{ tools: { $include: ['parts/a.json5', 'parts/b.json5'], profile: 'coding' } }");
    home.write(".openclaw/parts/a.json5", "{ deny: ['exec'], profile: 'full' }");
    home.write(".openclaw/parts/b.json5", "{\n deny: ['ls'],\n exec: { $include: 'c.json5' } }");
    home.write(".openclaw/parts/c.json5", "{\n\n ask: 'sometimes' }");
    assert_has(home.fails(&["config", "validate"]), "c.json5:3: tools.exec.ask");
    home.ok(&["config", "set", "tools.exec.ask", "always"]);
    assert_has(home.read(".openclaw/parts/c.json5"), "always");
    assert_eq!(
        home.json(&["config", "get", "tools"]),
        json!({"deny": ["exec", "ls"], "profile": "coding", "exec": {"ask": "always"}})
    );

    home.write("outside.json5", "{}");
    for (name, error) in [
        ("openclaw.json", "include itself"),
        ("../outside.json5", "outside the config's folder"),
        ("none", "cannot read"),
    ] {
        home.write(FILE, format!("{{ $include: '{name}' }}"));
        assert_has(home.fails(&["config", "validate"]), error);
    }
}

#[test]
fn variables_come_from_the_process_then_dotenv_then_the_config_and_an_unset_one_disables_only_its_user() {
    let mut home = written(
        "{ env: { A: 'config', B: 'config', C: 'config' }, note: '${A} ${B} ${C} $${A}',
           models: { providers: { p: { baseUrl: 'http://127.0.0.1:9', apiKey: '${MISSING_KEY}', models: [{ id: 'm' }] } } } }",
    );
    home.write(".openclaw/.env", "\u{feff}# keys\r\nA=dotenv\r\nexport B=\"dotenv\"\r\n");
    home.env.insert("A".into(), "process".into());
    assert_eq!(home.ok(&["config", "get", "note"]), "process dotenv config ${A}\n");
    assert!(home.call("ls", json!({})).is_ok());
    assert_has(home.fails(&["agent", "--message", "hi"]), "models.providers.p.apiKey: ${MISSING_KEY} is not set");
}

#[test]
fn both_spellings_of_the_agent_list_are_one_setting() {
    let home = written("{ agents: { list: [{ id: 'docs', workspace: '~/docs' }] } }");
    home.ok(&["config", "set", "agents.entries.docs.name", "Doc"]);
    assert_eq!(home.ok(&["config", "get", "agents.list[0].name"]), "Doc\n");
    assert!(!home.read(FILE).contains("entries"));
}

#[test]
fn the_schema_describes_each_crates_settings() {
    let schema = Home::new().json(&["config", "schema"]);
    for key in ["gateway/properties/port", "tools/properties/deny", "tools/properties/exec", "plugins/properties/allow"]
    {
        assert!(schema.pointer(&format!("/properties/{key}")).is_some(), "{key}");
    }
}
