//! `plugins dev`.

use crate::support::*;

#[test]
fn saves_are_reloaded_with_their_logs_and_refusals_and_more_needs_consent() {
    let (home, server) = (Home::new(), Server::start(|_| Answer::new(200, "reached")));
    let folder = home.dir.join("draft");
    home.ok(&["plugins", "new", folder.to_str().unwrap(), "--lang", "ts"]);
    let (source, greet) = (home.read("draft/index.ts"), || home.call("draft_greet", json!({"name": "Ada"})));
    let mut dev = Terminal::start(&home, &["plugins", "dev", folder.to_str().unwrap(), "--port", "0"]);
    dev.expect("Link it?");
    dev.press("y\n");
    dev.expect("Loaded draft");
    dev.expect("listening on http");
    assert_eq!(greet().unwrap(), "Hello, Ada!");
    dev.expect("[draft] greeting Ada");

    home.write("draft/index.ts", source.replace("register(api) {", "register(api) {{{"));
    assert_has(dev.expect("Waiting for a change."), "index.ts");
    assert_eq!(greet().unwrap(), "Hello, Ada!");

    let fetches = format!("await fetch({:?}).then((answer) => answer.text(), () => 'refused')", server.url());
    home.write("draft/index.ts", source.replace("execute(", "async execute(").replace("`Hello, ${name}!`", &fetches));
    assert!(!dev.expect("Loaded draft").contains("Link it?"));
    assert_eq!(greet().unwrap(), "refused");
    dev.expect("Refused: draft may not reach");
    assert!(server.seen().is_empty());

    let manifest = json!({"id": "draft", "capabilities": {"privateNet": [server.url()]}});
    home.write("draft/openclaw.plugin.json", manifest.to_string());
    assert_has(dev.expect("Link it?"), "asks for more");
    dev.press("y\n");
    dev.expect("Loaded draft");
    assert_eq!(greet().unwrap(), "reached");

    dev.press("\x03");
    assert_eq!(dev.exit_code(), Some(0));
    assert_has(home.fails(&["gateway", "call", "health"]), "no gateway is running");
}
