//! The gateway as a process.

use std::os::unix::fs::PermissionsExt;

use super::*;

/// Stops a background gateway even if the test fails.
struct Background<'a>(&'a Home);

impl Drop for Background<'_> {
    fn drop(&mut self) {
        self.0.run(&["gateway", "stop"]);
    }
}

#[test]
fn a_first_start_makes_a_private_token_keeps_it_and_says_what_to_do_next() {
    let home = Home::new();
    let first = home.gateway();
    eventually("the advice", || first.log().contains("OPENAI_API_KEY").then_some(()));
    assert_eq!(first.turn("hi").unwrap_err().0, 503);
    let file = home.state.join("host/token");
    assert_eq!((first.token.len(), file.metadata().unwrap().permissions().mode() & 0o777), (48, 0o600));
    assert!(!first.log().contains(&first.token) && !home.state.join("openclaw.json").exists());
    let token = first.token.clone();
    drop(first);
    assert_eq!(home.gateway().token, token);
}

#[test]
fn a_token_is_required_even_if_the_config_asks_for_none() {
    let home = Home::new();
    home.write(".openclaw/openclaw.json", "{gateway: {auth: {mode: 'none', token: '${UNSET}'}}}");
    let gateway = home.gateway();
    assert_eq!(gateway.send("/v1/models", &[("authorization", "Bearer ${UNSET}")], None).status(), 401);
    assert_eq!(gateway.request("/v1/models", None).status(), 200);
}

#[test]
fn a_second_gateway_on_the_same_state_or_port_is_refused_clearly() {
    let (home, other) = (Home::new(), Home::new());
    let gateway = home.gateway();
    assert_has(
        home.fails(&["gateway", "--port", "0"]),
        &format!("already running on {} (pid {})", home.state.display(), gateway.process.id()),
    );
    assert_has(
        other.fails(&["gateway", "start", "--port", gateway.address.rsplit(':').next().unwrap()]),
        "another program is using",
    );
}

#[test]
fn it_starts_restarts_and_stops_in_the_background() {
    let home = Home::new();
    let _background = Background(&home);
    let pid = || home.json(&["gateway", "status", "--json"])["gateway"]["pid"].as_u64();
    assert_has(home.fails(&["gateway", "call", "health"]), "no gateway is running");
    home.ok(&["gateway", "start", "--port", "0"]);
    let first = pid().unwrap();
    assert_has(home.ok(&["gateway", "start"]), "already running");

    home.write(".openclaw/openclaw.json", "{tools: {profile: 'codign'}}");
    assert_has(home.fails(&["gateway", "restart", "--port", "0"]), "codign");
    home.write(".openclaw/openclaw.json", "{}");
    assert_eq!(pid(), Some(first));
    home.ok(&["gateway", "restart", "--port", "0"]);
    assert!(pid().is_some_and(|second| second != first));
    home.ok(&["gateway", "stop"]);
    assert_eq!(pid(), None);
    home.fails(&["gateway", "status", "--require-rpc"]);
}

#[test]
fn a_damaged_database_is_reported_and_left_as_it_is() {
    let (home, _model) = scripted([]);
    let garbage = "this is no database ".repeat(100);
    home.write(".openclaw/host/sessions.sqlite", &garbage);
    assert_has(home.fails(&["agent", "--message", "hi"]), "sessions.sqlite: file is not a database; restore it");
    assert_eq!(home.read(".openclaw/host/sessions.sqlite"), garbage);
}
