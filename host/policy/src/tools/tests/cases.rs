//! Configs with the tools that each should give: recorded from OpenClaw, except where docs/tools.md says we differ.

use serde::Deserialize;
use serde_json::Value;

use super::*;

/// The tools that both products have, and that the cases speak of.
const COMPARED: &str = "alpha_read alpha_write apply_patch beta_query browser cron edit exec gamma_one gamma_two \
    gateway memory_get memory_search message nodes process read session_status sessions_history sessions_list \
    sessions_send sessions_spawn subagents tts web_fetch web_search write";

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
struct Case {
    config: Value,
    agent: Option<String>,
    model: Option<String>,
    depth: u8,
    sandboxed: bool,
    non_owner: bool,
    only: Option<String>,
    all_but: Option<String>,
}

#[test]
fn every_recorded_config_gives_its_recorded_tools() {
    for line in include_str!("cases.jsonl").lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let policy = load(&case.config.to_string()).unwrap_or_else(|error| panic!("{line}: {error}"));
        let caller = Caller {
            agent: case.agent.unwrap_or("main".into()),
            model: format!("mock/{}", case.model.as_deref().unwrap_or("mock-1")).parse().ok(),
            depth: case.depth,
            sandboxed: case.sandboxed,
            owner: !case.non_owner,
            ..Caller::default()
        };
        let (allowed, denied): (Vec<_>, Vec<_>) =
            COMPARED.split(' ').partition(|tool| verdict(&policy, &caller, tool) == Verdict::Allow);
        match case.only {
            Some(only) => assert_eq!(allowed.join(" "), only, "{line}"),
            None => assert_eq!(Some(denied.join(" ")), case.all_but, "{line}"),
        }
    }
}
