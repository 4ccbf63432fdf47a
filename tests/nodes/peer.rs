//! OpenClaw's own CLI, as a client of this gateway.

use std::process::Stdio;

use super::*;

#[test]
#[ignore = "needs root, ip and OpenClaw"]
fn the_cli_of_openclaw_itself_works_against_this_gateway() {
    // It calls home, so it gets nothing but loopback.
    in_isolation(|| {
        let (model, mut home) = (
            Model::script([Says::text("Hello from the model.")]),
            Home::with(json!({"agents": {"defaults": {"heartbeat": {"every": "30m"}}}})),
        );
        home.write(
            home.workspace.join("skills/greet/SKILL.md"),
            "---\nname: greet\ndescription: Says hello.\n---\nHi.",
        );
        let gateway = home.use_model(&model).gateway();
        let (url, token) = (format!("ws://{}", gateway.address), &gateway.token);
        let start = |args: &str| {
            let logging = json!({"file": home.dir.join("peer.log")});
            let theirs = Home::with(
                json!({"gateway": {"mode": "remote", "remote": {"url": url, "token": token}}, "logging": logging}),
            );
            let mut command = Command::new(installed("peer/node/bin/node"));
            command.arg(installed("peer/oc/node_modules/openclaw/openclaw.mjs")).args(args.split(' '));
            command.env_clear().env("HOME", &theirs.dir).env("TMPDIR", &theirs.dir).env("PATH", "/usr/bin:/bin");
            command.current_dir(&theirs.dir).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
            (command.spawn().unwrap(), theirs)
        };
        let finish = |(process, _home): (Child, Home)| {
            let ran = Ran::from(process.wait_with_output().unwrap());
            assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
            ran.stdout
        };
        let status = format!("gateway status --json --url {url} --token {token}");
        let [reply, status] = ["agent --agent main --message hi", &status].map(start).map(finish);
        let [health, history] =
            ["health", r#"gateway call chat.history --json --params {"sessionKey":"main"}"#].map(start).map(finish);
        assert_eq!(reply.trim(), "Hello from the model.");
        assert_eq!(serde_json::from_str::<Value>(&status).unwrap()["rpc"]["ok"], true);
        assert_has(&health, "Heartbeat interval: 30m (main)");
        assert_has(health, "- agent:main:main (");
        assert_has(history, "Hello from the model.");
        assert_has(finish(start("skills list")), "Says hello.");
    });
}
