//! Our own server, on standard streams and at `/mcp`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};

use super::*;

/// A client of `mcp serve`, for which any line that is not the protocol is a failure.
struct Editor {
    process: Child,
    lines: Receiver<String>,
}

impl Editor {
    fn start(home: &Home) -> Self {
        Self::greeting(home, hello())
    }

    fn greeting(home: &Home, hello: Value) -> Self {
        let mut process = home.command(&["mcp", "serve"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (heard, lines)) = (BufReader::new(process.stdout.take().unwrap()), channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| heard.send(line)));
        let mut editor = Self { process, lines };
        assert_eq!(editor.ask("initialize", hello)["result"]["serverInfo"]["name"], "openclaw");
        editor.send(json!({"method": "notifications/initialized"}));
        editor
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.process.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn next(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        let lines = std::iter::repeat_with(|| self.lines.recv_timeout(PATIENCE).unwrap());
        lines.map(|line| serde_json::from_str::<Value>(&line).unwrap()).find(wanted).unwrap()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": 1, "method": method, "params": params}));
        self.next(|message| message["id"] == 1)
    }

    fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": name, "arguments": arguments}))
    }

    fn tools(&mut self) -> Vec<Value> {
        let list = self.ask("tools/list", json!({}));
        list["result"]["tools"].as_array().unwrap().iter().map(|tool| tool["name"].clone()).collect()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn hello() -> Value {
    json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}})
}

/// With any skills, there would also be a `read` for their files.
fn only(tools: &[&str]) -> Value {
    json!({"tools": {"allow": tools}, "agents": {"defaults": {"skills": []}}})
}

#[test]
fn an_editor_gets_what_policy_allows_with_no_model_and_no_gateway() {
    let home = Home::with(only(&["echo", "ls"]));
    let mut editor = Editor::start(home.install(plugins::echo()));
    assert_eq!(editor.tools(), ["echo", "ls"]);
    assert_eq!(
        editor.call("echo", json!({"text": "hi"}))["result"]["content"],
        json!([{"type": "text", "text": "hi"}])
    );
    assert_eq!(editor.call("echo", json!({"text": 1}))["result"]["isError"], true);
    assert_has(&editor.call("write", json!({"path": "a", "content": ""}))["error"]["message"], "not allowed");

    drop(editor.process.stdin.take());
    assert!(editor.process.wait().unwrap().success());
    assert_has(home.ok(&["audit"]), "echo");
}

#[test]
fn an_editors_user_is_asked_for_approval_and_only_a_yes_runs_the_tool() {
    let home = Home::with(json!({"tools": {"ask": ["write"]}}));
    let write = json!({"name": "write", "arguments": {"path": "note", "content": "hi"}});
    assert_has(Editor::start(&home).ask("tools/call", write.clone()), "nobody is there");

    let mut able = hello();
    able["capabilities"]["elicitation"] = json!({});
    let mut editor = Editor::greeting(&home, able);
    for (action, answer) in [("decline", true), ("accept", false), ("accept", true)] {
        assert!(!home.dir.join(".openclaw/workspace/note").exists());
        editor.send(json!({"id": "call", "method": "tools/call", "params": write}));
        let question = editor.next(|message| message["method"] == "elicitation/create");
        assert_has(&question["params"]["message"], "note");
        editor.send(json!({"id": question["id"], "result": {"action": action, "content": {"answer": answer}}}));
        editor.next(|message| message["id"] == "call");
    }
    assert_eq!(home.read(".openclaw/workspace/note"), "hi");
}

#[test]
fn an_editor_is_told_when_the_config_changes_its_tools() {
    let mut home = Home::with(only(&["ls"]));
    let mut editor = Editor::start(&home);
    assert_eq!(editor.tools(), ["ls"]);
    home.configure(only(&["write"]));
    editor.next(|message| message["method"] == "notifications/tools/list_changed");
    assert_eq!(editor.tools(), ["write"]);
}

#[test]
fn an_editors_cancellation_reaches_the_tool() {
    let home = Home::with(json!({"tools": {"exec": {"host": "gateway", "security": "full", "ask": "off"}}}));
    let (mut editor, slow) = (Editor::start(&home), home.write("slow.sh", "sleep 600; :").display().to_string());
    let arguments = json!({"command": format!("sh {slow}"), "yieldMs": 120_000});
    editor.send(json!({"id": 7, "method": "tools/call", "params": {"name": "exec", "arguments": arguments}}));
    eventually("the command", || is_running(&slow).then_some(()));
    editor.send(json!({"method": "notifications/cancelled", "params": {"requestId": 7}}));
    eventually("the command to end", || (!is_running(&slow)).then_some(()));
}

#[test]
fn a_config_that_names_our_own_server_starts_it_only_once() {
    let mut home = Home::new();
    set_server(&mut home, "own", json!({"command": executable(), "args": ["mcp", "serve"]}));
    let tools = status(&home, "own")["tools"].to_string();
    assert!(tools.contains("own__read") && !tools.contains("own__own"), "{tools}");
    home.write(".openclaw/workspace/note", "through the server");
    assert_has(home.call("own__read", json!({"path": "note"})).unwrap(), "through the server");
}

fn post(gateway: &Gateway, headers: &[(&str, &str)], method: &str, params: Value) -> ureq::http::Response<String> {
    let usual = [("content-type", "application/json"), ("accept", "application/json, text/event-stream")];
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    gateway.send("/mcp", &[&usual[..], headers].concat(), Some(&request.to_string()))
}

#[test]
fn the_gateways_endpoint_needs_the_token_and_our_own_origin_and_refuses_denied_tools() {
    let home = Home::with(json!({"gateway": {"tools": {"deny": ["write"]}}}));
    let gateway = home.gateway();
    let bearer = format!("Bearer {}", gateway.token);
    let token = ("authorization", bearer.as_str());
    assert_eq!(post(&gateway, &[], "initialize", hello()).status(), 401);
    assert_eq!(post(&gateway, &[token, ("origin", "https://other.test")], "initialize", hello()).status(), 403);

    let greeted = post(&gateway, &[token], "initialize", hello());
    let session = ("mcp-session-id", greeted.headers()["mcp-session-id"].to_str().unwrap());
    let call = |name: &str| post(&gateway, &[token, session], "tools/call", json!({"name": name})).into_body();
    assert_has(call("WRITE"), "gateway.tools.deny");
    assert_has(call("ls"), r#""isError":false"#);
}

#[test]
fn the_gateways_endpoint_lists_no_denied_tool_and_announces_reloads() {
    let mut theirs = Home::with(only(&["ls", "write"]));
    let gateway = theirs.configure(json!({"gateway": {"tools": {"deny": ["write"]}}})).gateway();
    let (mut ours, headers) = (Home::new(), json!({"Authorization": format!("Bearer {}", gateway.token)}));
    let entry = json!({"url": format!("http://{}/mcp", gateway.address), "headers": headers});
    let client = set_server(&mut ours, "far", entry).gateway();
    assert_eq!(status(&ours, "far")["tools"], json!(["far__ls"]));

    let write = || client.call("far__write", json!({"path": "a", "content": "b"}));
    theirs.configure(json!({"gateway": {"tools": {"deny": []}}})).ok(&["gateway", "call", "plugins.reload"]);
    eventually("the new list", || write().ok());
    assert_eq!(theirs.read(".openclaw/workspace/a"), "b");
}
