//! What must hold for every config and every caller.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

const TOOLS: &[&str] = &[
    "read",
    "write",
    "exec",
    "terminal",
    "browser",
    "cron",
    "message",
    "session_status",
    "sessions_spawn",
    "memory_get",
    "alpha_read",
    "alpha_write",
    "gamma_one",
    "mail__send",
];
const OTHER_ENTRIES: &[&str] =
    &["*", "alpha", "gamma_*", "*e*", "group:fs", "group:ui", "group:plugins", "group:openclaw", "BASH", "nope"];

/// Every place that holds lists. Each applies to [`everywhere`]. The first four may have a profile.
const SCOPES: &[&str] = &[
    "tools",
    "tools.byProvider.mock",
    "agents.entries.main.tools",
    "agents.entries.main.tools.byProvider.mock",
    "tools.sandbox.tools",
    "agents.entries.main.tools.sandbox.tools",
    "tools.subagents.tools",
    "channels.chat.tools",
    "channels.chat.groups.team.tools",
    "tools.toolsBySender.someone",
];

fn everywhere() -> Caller {
    let sender = Some(openclaw_api::Person { id: "someone".into(), ..Default::default() });
    Caller { sender, channel: Some("chat".into()), group: Some("team".into()), depth: 1, sandboxed: true, ..owner() }
}

fn entry() -> impl Strategy<Value = &'static str> {
    select([TOOLS, OTHER_ENTRIES].concat())
}

fn push(config: &mut Value, scope: &str, list: &str, entry: &str) {
    let key = Key::from(scope).join(list);
    let mut entries = key.get(config).and_then(Value::as_array).cloned().unwrap_or_default();
    entries.push(entry.into());
    key.put(config, entries.into()).unwrap();
}

fn configs() -> impl Strategy<Value = Value> {
    let lists = select(&["allow", "alsoAllow", "alsoAllow", "ask", "deny"][..]);
    let entries = prop::collection::vec((select(SCOPES), lists, entry()), 0..6);
    let profiles = prop::collection::vec((select(&SCOPES[..4]), select(&Profile::ALL[..])), 0..3);
    (entries, profiles).prop_map(|(entries, profiles)| {
        let mut config = json!({});
        entries.into_iter().for_each(|(scope, list, entry)| push(&mut config, scope, list, entry));
        for (scope, profile) in profiles {
            Key::from(scope).join("profile").put(&mut config, profile.name().into()).unwrap();
        }
        config
    })
}

fn callers() -> impl Strategy<Value = Caller> {
    (any::<[bool; 3]>(), 0..3u8).prop_map(|([owner, sandboxed, in_chat], depth)| Caller {
        owner,
        sandboxed,
        depth,
        ..if in_chat { everywhere() } else { super::owner() }
    })
}

/// None if the config is refused as ambiguous.
fn policy(json: &Value) -> Option<ToolPolicy> {
    ToolPolicy::load(&config(&json.to_string()), &declared(PLUGIN_TOOLS)).ok()
}

fn verdicts(policy: &ToolPolicy, caller: &Caller, rules: &WorkspaceRules) -> Vec<Verdict> {
    TOOLS.iter().map(|tool| policy.decide(caller, rules, tool).verdict()).collect()
}

fn is_no_looser(after: &[Verdict], before: &[Verdict]) -> bool {
    after.iter().zip(before).all(|(after, before)| after >= before)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn deny_wins_wherever_it_is_written(mut config in configs(), scope in select(SCOPES), tool in select(TOOLS)) {
        push(&mut config, scope, "deny", tool);
        push(&mut config, "agents.entries.main.tools", "alsoAllow", tool);
        let Some(policy) = policy(&config) else { return Ok(()) };
        prop_assert_eq!(verdict(&policy, &everywhere(), tool), Verdict::Deny);
    }

    #[test]
    fn a_further_restriction_never_loosens(
        mut config in configs(), caller in callers(),
        scope in select(SCOPES), list in select(&["ask", "deny"][..]), entry in entry(),
    ) {
        let Some(before) = policy(&config) else { return Ok(()) };
        push(&mut config, scope, list, entry);
        let (after, rules) = (policy(&config).unwrap(), WorkspaceRules::default());
        prop_assert!(is_no_looser(&verdicts(&after, &caller, &rules), &verdicts(&before, &caller, &rules)));
    }

    #[test]
    fn agents_md_never_loosens(
        config in configs(), caller in callers(), noise in r"[a-z:：\[\]{},#*\- \n]{0,40}",
        lines in prop::collection::vec((entry(), select(&["allow", "ask", "deny"][..])), 0..5),
    ) {
        let Some(policy) = policy(&config) else { return Ok(()) };
        let block: String = lines.iter().map(|(entry, verdict)| format!("  {entry}: {verdict}\n")).collect();
        let rules = WorkspaceRules::parse(&format!("tools:\n{block}{noise}"));
        let after = verdicts(&policy, &caller, &rules);
        prop_assert!(is_no_looser(&after, &verdicts(&policy, &caller, &WorkspaceRules::default())));
        for (tool, verdict) in TOOLS.iter().zip(after) {
            prop_assert!(verdict == Verdict::Deny || !lines.contains(&(tool, "deny")));
        }
    }

    #[test]
    fn a_typo_in_an_allow_list_opens_nothing(
        config in configs(), caller in callers(),
        scope in select(SCOPES), list in select(&["allow", "alsoAllow"][..]), entry in entry(),
    ) {
        let (mut meant, mut typed) = (config.clone(), config);
        push(&mut meant, scope, list, entry);
        push(&mut typed, scope, list, &format!("{entry}zq"));
        let (Some(meant), Some(typed)) = (policy(&meant), policy(&typed)) else { return Ok(()) };
        let rules = WorkspaceRules::default();
        prop_assert!(is_no_looser(&verdicts(&typed, &caller, &rules), &verdicts(&meant, &caller, &rules)));
    }

    #[test]
    fn no_config_lifts_the_fixed_rules(config in configs(), caller in callers()) {
        let Some(policy) = policy(&config) else { return Ok(()) };
        let verdict = |tool| verdict(&policy, &caller, tool);
        prop_assert!(caller.owner || ["cron", "gateway", "nodes"].map(verdict) == [Verdict::Deny; 3]);
        prop_assert!(caller.depth == 0 || ["cron", "gateway", "message"].map(verdict) == [Verdict::Deny; 3]);
        prop_assert!(verdict("terminal") >= verdict("exec"));
    }

    #[test]
    fn a_non_owner_never_has_more_than_the_owner(config in configs(), caller in callers()) {
        let Some(policy) = policy(&config) else { return Ok(()) };
        let of = |owner| verdicts(&policy, &Caller { owner, ..caller.clone() }, &WorkspaceRules::default());
        prop_assert!(is_no_looser(&of(false), &of(true)));
    }

    #[test]
    fn adding_a_tool_where_the_remedy_says_gets_past_that_rule(
        mut config in configs(), caller in callers(), tool in select(TOOLS),
    ) {
        let remedy = |config: &Value| policy(config)?.decide(&caller, &WorkspaceRules::default(), tool).remedy();
        let Some(before) = remedy(&config) else { return Ok(()) };
        let Some(key) = before.strip_prefix(&format!("add {tool:?} to ")) else { return Ok(()) };
        let (scope, list) = key.split(',').next().unwrap().rsplit_once('.').unwrap();
        push(&mut config, scope, list, tool);
        prop_assert_ne!(remedy(&config), Some(before));
    }

    #[test]
    fn the_key_that_decided_is_in_the_config(config in configs(), caller in callers(), tool in select(TOOLS)) {
        let Some(policy) = policy(&config) else { return Ok(()) };
        let key = policy.decide(&caller, &WorkspaceRules::default(), tool).key();
        prop_assert!(key.is_none_or(|key| key.get(&config).is_some()));
    }
}
