//! MCP, as client and as server.

mod bundles;
mod http;
mod official;
mod serving;
mod stdio;

use crate::support::*;

const SCRIPT: &str = include_str!("server.sh");

/// The entry for a server whose tool `run` evaluates a shell script.
fn shell_server(home: &Home) -> Value {
    json!({"command": "sh", "args": [home.write("server.sh", SCRIPT)], "env": {"STARTS": home.dir.join("starts")}})
}

fn script(text: &str) -> Value {
    json!({"script": text})
}

fn set_server<'a>(home: &'a mut Home, name: &str, entry: Value) -> &'a mut Home {
    home.configure(json!({"mcp": {"servers": {name: entry}}}))
}

/// What `mcp list` says of one server.
fn status(home: &Home, name: &str) -> Value {
    let list = home.json(&["mcp", "list", "--json"]);
    list["servers"].as_array().unwrap().iter().find(|server| server["name"] == name).unwrap().clone()
}

/// Whether a process has this word on its command line.
fn is_running(word: &str) -> bool {
    let lines =
        std::fs::read_dir("/proc").unwrap().filter_map(|entry| std::fs::read(entry.ok()?.path().join("cmdline")).ok());
    lines.into_iter().any(|line| String::from_utf8_lossy(&line).contains(word))
}
