//! Tests of tool policy, through its public API.

mod cases;
mod properties;
mod rules;

use openclaw_api::Caller;
use openclaw_config::{Config, ConfigError, Env, Schema};

use super::*;

fn config(text: &str) -> Config {
    Config::from_text(&Env::from_iter([("HOME", "/nonexistent"), ("SET", "exec")]), text).unwrap()
}

fn declared(tools: &[(&str, &str, bool)]) -> Vec<DeclaredTool> {
    let declare = |&(plugin, name, optional): &(&str, &str, bool)| DeclaredTool {
        name: name.into(),
        plugin: plugin.into(),
        optional,
    };
    tools.iter().map(declare).collect()
}

const PLUGIN_TOOLS: &[(&str, &str, bool)] = &[
    ("alpha", "alpha_read", false),
    ("alpha", "alpha_write", true),
    ("beta", "beta_query", false),
    ("gamma-pack", "gamma_one", true),
    ("gamma-pack", "gamma_two", true),
];

fn load(text: &str) -> Result<ToolPolicy, ConfigError> {
    let (config, mut schema) = (config(text), Schema::default());
    describe(&mut schema);
    schema.check(&config)?;
    ToolPolicy::load(&config, &declared(PLUGIN_TOOLS))
}

fn owner() -> Caller {
    Caller { agent: "main".into(), model: "mock/mock-1".parse().ok(), owner: true, ..Caller::default() }
}

fn verdict(policy: &ToolPolicy, caller: &Caller, tool: &str) -> Verdict {
    policy.decide(caller, &WorkspaceRules::default(), tool).verdict()
}
