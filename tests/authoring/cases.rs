//! `plugins test`.

use crate::support::*;

const SOURCE: &str = r#"
export default (api) => {
  const { baseUrl, password } = api.pluginConfig;
  const tool = (name, handler) => api.registerTool({ name, description: name, parameters: { type: "object" }, handler });
  tool("balance", async ({ account }) => {
    const login = await fetch(`${baseUrl}/login`, { method: "POST", body: JSON.stringify({ password }) });
    const { access_token } = await login.json();
    return await (await fetch(`${baseUrl}/balance/${account}?session=${access_token}`)).text();
  });
  tool("bytes", async () => [...new Uint8Array(await (await fetch(`${baseUrl}/bytes`)).arrayBuffer())]);
  tool("careless", () => fetch(`${baseUrl}/bytes`).then(() => "done", () => "done"));
  tool("add", ({ a, b }) => ({ sum: a + b }));
  api.on("before_tool_call", (event) => (event.toolName === "exec" ? { block: true } : undefined));
};
"#;

fn project(home: &Home, capabilities: Value) -> String {
    let schema = json!({"type": "object", "properties": {"password": {"type": "string"}}});
    let manifest = json!({"id": "bank", "configSchema": schema, "capabilities": capabilities});
    home.write("bank/openclaw.plugin.json", manifest.to_string());
    home.write("bank/index.js", SOURCE).with_file_name("").to_str().unwrap().into()
}

#[test]
fn a_recording_holds_no_secret_and_plays_with_no_key_or_server() {
    let (sent, held, issued) = ("key-that-the-host-sends", "pass that/the plugin holds", "token-from-the-server");
    let server = Server::start(move |seen| match &*seen.path {
        _ if seen.header("x-key") != Some(sent) => Answer::new(401, "no key"),
        "/login" if seen.json()["password"] == held => {
            Answer::json(200, json!({"access_token": issued, "echo": [sent, held]})).header("set-cookie", "id=crumbs")
        }
        "/bytes" => Answer::new(200, vec![0xff, 0, 0xfe]),
        path if path.ends_with(issued) => Answer::new(200, "42 kr"),
        _ => Answer::new(403, "no"),
    });
    let mut home = Home::with(json!({"plugins": {"entries": {"bank": {"config": {"password": held}}}}}));
    home.env.insert("BANK_PASS".into(), sent.into());
    let secret = json!({"env": "BANK_PASS", "origin": server.url(), "header": "X-Key"});
    let folder = project(&home, json!({"privateNet": [server.url()], "secrets": [secret]}));
    let write_cases = |home: &Home, account: u32| {
        let cases = json!([
            {"name": "balance", "tool": "balance", "args": {"account": account}, "result": "42 kr"},
            {"name": "bytes", "tool": "bytes", "result": [255, 0, 254]},
        ]);
        home.write("bank/cases.json5", json!({"config": {"baseUrl": server.url()}, "cases": cases}).to_string());
    };
    write_cases(&home, 1);

    let asked = home.fails(&["plugins", "test", &folder, "--record"]);
    assert_has(&asked, "send your BANK_PASS");
    assert_has(&asked, "needs your consent");
    assert!(server.seen().is_empty());
    home.ok(&["plugins", "test", &folder, "--record", "--yes"]);
    let recording = home.read("bank/cases.http.json");
    assert_has(&recording, "/balance/1?session=secret-left-out");
    for secret in [sent, held, issued, "crumbs"] {
        assert!(!recording.contains(secret), "{secret} is in {recording}");
    }

    home.env.remove("BANK_PASS");
    home.write(".openclaw/openclaw.json", "{}");
    assert_has(home.ok(&["plugins", "test", &folder]), "2 passed, 0 failed");
    write_cases(&home, 2);
    assert_has(home.run(&["plugins", "test", &folder]).stdout, "/balance/2?session=[redacted] is not recorded");
    assert_eq!(server.seen().len(), 3);
}

#[test]
fn each_unmet_expectation_fails_its_case_and_says_why() {
    let home = Home::new();
    let folder = project(&home, json!({"tools": ["exec"], "files": [{"path": "/srv", "write": true}]}));
    let add =
        |name: &str, key: &str, wanted| json!({"name": name, "tool": "add", "args": {"a": 1, "b": 2}, key: wanted});
    let cases = json!([
        add("equal", "result", json!({"sum": 3})),
        {"name": "hook", "hook": "before_tool_call", "args": {"toolName": "exec", "params": {}}, "contains": "\"block\":true"},
        add("differs", "result", json!({"sum": 4})),
        add("lacks", "contains", json!("total")),
        add("succeeds", "error", json!("overflow")),
        add("unplayed", "contains", json!("sum")),
        {"name": "swallowed", "tool": "careless", "result": "done"},
        {"name": "foreign", "tool": "exec", "error": "exec"},
    ]);
    home.write("bank/cases.json5", json!({"config": {"baseUrl": "https://bank.test"}, "cases": cases}).to_string());
    let exchange = json!({"method": "GET", "url": "https://bank.test/old", "status": 200, "body": ""});
    home.write("bank/cases.http.json", json!({"version": 1, "cases": {"unplayed": [exchange]}}).to_string());

    let ran = home.run(&["plugins", "test", &folder]);
    assert_eq!(ran.code, Some(1));
    for said in [
        "differs\n      expected {\"sum\":4}, and got",
        "lacks\n      expected text with \"total\"",
        "succeeds\n      expected an error with \"overflow\"",
        "unplayed\n      GET https://bank.test/old is recorded, but was not asked for",
        "swallowed\n      GET https://bank.test/bytes is not recorded",
        "foreign\n      bank has no tool exec",
        "2 passed, 6 failed",
    ] {
        assert_has(&ran.stdout, said);
    }
    assert_has(&ran.stderr, "a test does not get tool:exec");
    assert_has(&ran.stderr, "a test does not get write:/srv");
}

#[test]
fn a_case_file_that_would_check_less_than_it_seems_to_is_refused() {
    let home = Home::new();
    assert_has(home.fails(&["plugins", "test"]), "cannot read ./cases.json5");
    for (cases, problem) in [
        ("", "it has no cases"),
        ("{name: 'a', tool: 't', reslt: 'x'}", "unknown field `reslt`"),
        ("{name: 'a', tool: 't'}, {name: 'a', tool: 't'}", "two cases have the name"),
        ("{name: 'a', tool: 't', hook: 'h'}", "needs either"),
        ("{name: 'a', tool: 't', result: 1, error: 'x'}", "expects a result and an error"),
    ] {
        home.write(home.workspace.join("cases.json5"), format!("\u{feff}{{cases: [{cases}]}}\r\n"));
        assert_has(home.fails(&["plugins", "test"]), problem);
    }
}
