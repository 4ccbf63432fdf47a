//! The plugins that the guides to OpenClaw print, installed with no change.

use crate::support::*;

#[test]
fn the_server_monitor_reads_a_config_that_was_written_before_it_was_installed() {
    let home = Home::new();
    home.write(".openclaw/openclaw.json", include_str!("printed/monitor-config.json5"));
    let folder = home.workspace.join("my-server-monitor");
    home.write(folder.join("package.json"), include_str!("printed/monitor-package.json"));
    home.write(folder.join("openclaw.plugin.json"), include_str!("printed/monitor-manifest.json"));
    home.write(folder.join("index.ts"), include_str!("printed/monitor.txt"));
    home.ok(&["plugins", "install", "./my-server-monitor", "--yes"]);
    assert_has(home.ok(&["plugins", "list"]), "server-monitor");

    let gateway = home.gateway();
    let status = |args| gateway.call("server_status", args).unwrap();
    assert_eq!(status(json!({})), "服务器 web-1 (192.168.1.10:80) 状态正常");
    assert_eq!(status(json!({"serverName": "db-1"})), "服务器 db-1 (192.168.1.20:5432) 状态正常");
    assert_eq!(gateway.call("server_restart", json!({"serverName": "db-1"})).unwrap(), "已发送重启请求到 db-1");
    assert_has(gateway.call("server_restart", json!({})).unwrap_err(), "serverName");
}

#[test]
fn each_form_of_entry_and_of_tool_runs_from_a_single_file() {
    let home = Home::new();
    home.write(".openclaw/openclaw.json", include_str!("printed/workflow-config.json5"));
    // What the guides leave to the reader.
    let imports =
        "import { definePluginEntry } from 'openclaw/plugin-sdk/plugin-entry';\nimport { Type } from 'typebox';";
    let weather = "async function mockWeatherApi(city: string) { return { condition: 'sunny', temp: city.length }; }";
    let crm = "async function queryCRM(id) { return { id, name: '张三' }; }";
    for (file, printed, more) in [
        ("my-plugin.ts", include_str!("printed/my-plugin.txt"), imports),
        ("weather.ts", include_str!("printed/weather.txt"), weather),
        ("my-automation-plugin.ts", include_str!("printed/workflow.txt"), ""),
        ("crm.js", include_str!("printed/crm.txt"), crm),
    ] {
        home.install(&home.write(file, format!("{printed}{more}")));
    }

    let gateway = home.gateway();
    assert_eq!(gateway.call("my_tool", json!({"input": "it"})).unwrap(), "Got: it");
    let forecast = gateway.call("fetch_weather", json!({"city": "Beijing", "unit": "celsius"}));
    assert_eq!(forecast.unwrap(), "🌤️ Beijing current weather: sunny, 7°celsius");
    assert_has(gateway.call("fetch_weather", json!({"city": "Beijing", "unit": "kelvin"})).unwrap_err(), "unit");
    let customer: Value = gateway.call("crm_query", json!({"customerId": "7"})).unwrap().parse().unwrap();
    assert_eq!(customer, json!({"success": true, "data": {"id": "7", "name": "张三"}}));

    let run_as = |agent: &str| {
        let args = json!({"pipeline": "nightly", "dryRun": true});
        gateway.post("/tools/invoke", json!({"tool": "execute_workflow", "args": args, "agentId": agent}))
    };
    assert_has(run_as("admin-agent").1, "[Simulated] Would run pipeline: nightly");
    assert_eq!(run_as("readonly-agent").0, 404);
    assert_has(home.ok(&["audit", "--plugin", "my-plugin"]), "hook before_tool_call");
}
