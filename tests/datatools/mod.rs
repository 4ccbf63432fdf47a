//! `llm-task`, `api_call` and `db_query`.

mod api_call;
mod llm_task;
mod postgres;
mod sqlite;

use crate::support::*;

/// A home in which a bundled plugin is on with this config, and its tool is allowed.
fn home_with(plugin: &str, config: Value) -> Home {
    Home::with(
        json!({"plugins": {"entries": {plugin: {"enabled": true, "config": config}}}, "tools": {"alsoAllow": [plugin]}}),
    )
}

fn query(home: &Home, database: &str, sql: &str, params: Value) -> Result<Value, String> {
    let table = home.call("db_query", json!({"database": database, "sql": sql, "params": params}))?;
    Ok(serde_json::from_str(&table).unwrap())
}

#[test]
fn each_tool_needs_its_plugin_on_and_its_name_allowed() {
    for (plugin, tool) in [("llm-task", "llm-task"), ("http-tools", "api_call"), ("db-tools", "db_query")] {
        let is_allowed = |home: &Home| {
            let tools = home.json(&["tools", "list", "--json"]);
            tools["tools"].as_array().unwrap().iter().any(|it| it["name"] == tool && it["allowed"] == true)
        };
        assert!(!is_allowed(&Home::with(json!({"tools": {"alsoAllow": [tool]}}))));
        assert!(!is_allowed(&Home::with(json!({"plugins": {"entries": {plugin: {"enabled": true}}}}))));
        assert!(is_allowed(&home_with(plugin, json!({}))));
    }
}

#[test]
fn the_manifests_list_the_tools_that_the_code_has() {
    for folder in ["plugins/llm-task", "plugins/http-tools", "plugins/db-tools"] {
        assert!(plugins::build(folder).exists());
    }
}
