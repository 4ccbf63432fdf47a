//! `gateway`, `ask_user` and `secrets`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::home_with;
use crate::support::*;

const SECRET: &str = "tok-9f2 \"a$b'77c1";

/// Calls a tool while an operator gives `response` to its request. Returns the request and the tool's answer.
fn attended(gateway: &Gateway, tool: &str, args: Value, mut response: Value) -> (Value, Value) {
    let mut operator = gateway.connect(&["exec-approvals"]);
    let call = operator.send("tools.invoke", json!({"name": tool, "args": args}));
    let asked = operator.event("plugin.approval.requested");
    response["id"] = asked["id"].clone();
    operator.call("plugin.approval.resolve", response).unwrap();
    (asked["request"].clone(), operator.response(&call).unwrap())
}

fn files_holding(folder: &Path, text: &str) -> Vec<String> {
    let holding = |entry: fs::DirEntry| match fs::read(entry.path()) {
        Ok(bytes) if String::from_utf8_lossy(&bytes).contains(text) => vec![entry.file_name().into_string().unwrap()],
        _ => files_holding(&entry.path(), text),
    };
    fs::read_dir(folder).into_iter().flatten().flatten().flat_map(holding).collect()
}

#[test]
fn the_config_is_read_with_its_secrets_hidden() {
    let provider =
        json!({"baseUrl": "http://me:hush1@127.0.0.1:9/v1", "apiKey": "hush2", "headers": {"X-Team": "hush3"}});
    let home = Home::with(
        json!({"models": {"providers": {"mine": provider}}, "env": {"PLAIN": "hush4"}, "tools": {"deny": ["exec"]}}),
    );
    let get = |path: &str| home.call("gateway", json!({"action": "config.get", "path": path})).unwrap();
    for path in ["", "models", "models.providers.mine.apiKey", "models.providers.mine.headers.X-Team", "env.PLAIN"] {
        let shown = get(path);
        assert!(shown.contains("[redacted]") && !shown.contains("hush") && !shown.contains("test-gateway"), "{shown}");
    }
    assert_eq!(get("tools.deny"), r#"["exec"]"#);
}

#[test]
fn only_a_harmless_setting_changes_without_the_operator() {
    let home = Home::with(json!({"tools": {"deny": ["ls"]}}));
    let gateway = home.gateway();
    let set = |path: &str, value: &str| {
        gateway.call("gateway", json!({"action": "config.set", "path": path, "value": value}))
    };
    set("agents.defaults.userTimezone", "Asia/Shanghai").unwrap();
    assert_has(set("agents.defaults.compaction.reserveTokens", "lots").unwrap_err(), "nothing was changed");
    let before = home.read(".openclaw/openclaw.json");
    assert_has(&before, "Asia/Shanghai");
    for (path, value) in [
        ("tools.deny", "[]"),
        ("agents.defaults", "{userTimezone: 'UTC'}"),
        ("agents.defaults.userTimezone", "${HOME}"),
        ("agents.defaults.userTimezone", "{$include: './other.json'}"),
        ("agents.defaults.model", "other/model"),
        ("some.future.setting", "true"),
    ] {
        assert_has(set(path, value).unwrap_err(), "needs approval");
    }
    let unset = json!({"action": "config.unset", "path": "tools.deny"});
    assert_eq!(attended(&gateway, "gateway", unset.clone(), json!({"decision": "deny"})).1["ok"], false);
    assert_eq!(home.read(".openclaw/openclaw.json"), before);
    gateway.call("ls", json!({})).unwrap_err();

    assert_has(gateway.call("gateway", json!({"action": "restart"})).unwrap(), "Reloaded");

    let (request, _) = attended(&gateway, "gateway", unset, json!({"decision": "allow-once"}));
    assert_has(&request["title"], "tools.deny");
    gateway.call("ls", json!({})).unwrap();
}

#[test]
fn a_question_is_answered_in_words_or_fails_at_once() {
    let home = Home::new();
    let (gateway, question) = (home.gateway(), json!({"question": "Which city?", "options": ["Paris", "北京"]}));
    assert_has(gateway.call("ask_user", question.clone()).unwrap_err(), "nobody is there");
    let (request, answer) =
        attended(&gateway, "ask_user", question.clone(), json!({"decision": "allow-once", "text": "Oslo"}));
    assert_eq!(
        (&request["question"]["options"][1], &answer["output"]["content"][0]["text"]),
        (&json!("北京"), &json!("Oslo"))
    );
    assert_has(attended(&gateway, "ask_user", question.clone(), json!({"decision": "deny"})).1, "declined");

    let mut terminal = Terminal::start(&home, &["tools", "call", "ask_user", &question.to_string()]);
    assert_has(terminal.expect("declines): "), "2. 北京");
    terminal.press("2\n");
    terminal.expect("北京");
    assert_eq!(terminal.exit_code(), Some(0));
}

#[test]
fn a_secret_goes_from_the_keyboard_to_one_private_file_and_nowhere_else() {
    let request = Says::call("secrets", json!({"action": "request", "name": "ACME_TOKEN", "reason": "To reach Acme."}));
    let model = Model::script([request, Says::Results, Says::call("read", json!({"path": "copy.txt"}))]);
    let home = home_with(&model, json!({}));
    let dotenv = home.write(".openclaw/.env", "# mine\nREGION=eu");
    let gateway = home.gateway();

    let mut terminal = Terminal::start(&home, &["agent", "--message", "set up Acme"]);
    assert_has(terminal.expect("declines): "), "To reach Acme.");
    terminal.press(&format!("{SECRET}\n"));
    assert!(!terminal.expect("Saved.").contains("77c1"));
    assert_eq!(terminal.exit_code(), Some(0));
    assert!(home.read(&dotenv).starts_with("# mine\nREGION=eu\nACME_TOKEN="));
    assert_eq!(dotenv.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(files_holding(&home.dir, "77c1"), [".env"]);

    home.write(home.workspace.join("copy.txt"), SECRET);
    assert_has(home.ok(&["agent", "--message", "read it"]), "[redacted]");
    assert!(!json!(model.requests()).to_string().contains("77c1"));

    assert_eq!(gateway.call("secrets", json!({"action": "list"})).unwrap(), "ACME_TOKEN");
    let delete = json!({"action": "delete", "name": "ACME_TOKEN"});
    assert_has(gateway.call("secrets", delete.clone()).unwrap_err(), "needs approval");
    attended(&gateway, "secrets", delete, json!({"decision": "allow-once"}));
    assert_eq!(home.read(&dotenv), "# mine\nREGION=eu\n");
}

#[test]
fn a_secret_cannot_set_any_other_variable() {
    let home = Home::new();
    let (gateway, request) = (home.gateway(), |name: &str| json!({"action": "request", "name": name}));
    for name in ["PATH", "HTTPS_PROXY", "OPENCLAW_GATEWAY_TOKEN", "A=1\nB_TOKEN"] {
        assert_has(gateway.call("secrets", request(name)).unwrap_err(), "the name must");
    }
    let two_lines = json!({"decision": "allow-once", "text": "abc\nPATH=/nowhere"});
    assert_has(attended(&gateway, "secrets", request("A_TOKEN"), two_lines).1, "one line");
    assert!(!home.state.join(".env").exists());
}
