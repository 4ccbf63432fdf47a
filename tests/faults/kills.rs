//! `kill -9` at 200 random moments: what was acknowledged is there afterwards, and nothing is half-written.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::*;

/// Seeded moments around the end of a job, however long that takes on this machine.
struct Moments {
    random: u64,
    usual: Duration,
}

impl Moments {
    fn new(seed: u64) -> Self {
        Self { random: seed, usual: Duration::from_millis(30) }
    }

    fn wait(&mut self) {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let fraction = (self.random >> 40) as f64 / f64::from(1 << 24);
        std::thread::sleep(self.usual.mul_f64(1.5 * fraction));
    }

    /// Settles where about one job in five ends before its kill.
    fn learn(&mut self, had_finished: bool) {
        self.usual = self.usual.mul_f64(if had_finished { 0.75 } else { 1.07 });
    }

    /// Starts a command and kills it. Returns whether it had succeeded by then.
    fn interrupt(&mut self, home: &Home, args: &[&str]) -> bool {
        let mut process = home.command(args).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        self.wait();
        process.kill().unwrap();
        let output = process.wait_with_output().unwrap();
        let had_finished = output.status.success();
        assert!(had_finished || output.status.signal() == Some(9), "{}", Ran::from(output).stderr);
        self.learn(had_finished);
        had_finished
    }
}

#[test]
fn a_killed_config_edit_is_saved_whole_or_not_at_all() {
    let (home, mut moments) = (Home::new(), Moments::new(1));
    let file = home.write(".openclaw/openclaw.json", "// Mine.\n{\"env\": {\"V\": \"first\"}}\n");
    let read = || {
        let text = fs::read_to_string(&file).unwrap();
        serde_json::from_str::<Value>(text.strip_prefix("// Mine.").unwrap()).unwrap()
    };
    let (mut kills, mut edits) = (0, 0);
    while kills < 100 {
        edits += 1;
        let (before, value) = (read(), format!("edit {edits}"));
        let had_finished = moments.interrupt(&home, &["config", "set", "env.V", &value]);
        let after = read();
        assert!(after == json!({"env": {"V": value}}) || (!had_finished && after == before), "{value}: {after}");
        kills += usize::from(!had_finished);
    }
    home.ok(&["config", "set", "env.V", "last"]);
    let files = home.state.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    assert_eq!(Vec::from_iter(files), [file], "what the kills left behind is cleared away");
}

#[test]
#[ignore = "slow"]
fn a_killed_install_leaves_the_old_version_or_the_new_one() {
    let (home, mut moments) = (Home::new(), Moments::new(2));
    let versions = ["1.0.0", "2.0.0"].map(|version| {
        let manifest = plugins::manifest("plugins/echo", json!({"version": version}));
        let file = home.pack(plugins::echo(), &manifest, &format!("{version}.wasm"));
        home.install(&file);
        (version, file)
    });
    let (mut kills, mut current) = (0, 1);
    while kills < 40 {
        let (version, file) = &versions[1 - current];
        let had_finished = moments.interrupt(&home, &["plugins", "install", file.to_str().unwrap(), "--yes"]);
        let listing = home.json(&["plugins", "list", "--json"]);
        let echo = listing["plugins"].as_array().unwrap().iter().find(|plugin| plugin["id"] == "echo").unwrap();
        if had_finished || echo["version"] == *version {
            current = 1 - current;
            assert_eq!(home.call("echo", json!({"text": "whole"})).unwrap(), "whole");
        }
        assert!(echo["version"] == versions[current].0 && echo["enabled"] == true, "{echo}");
        kills += usize::from(!had_finished);
    }
    assert_eq!(home.call("echo", json!({"text": "whole"})).unwrap(), "whole");
    home.install(&versions[1 - current].1);
    assert_eq!(files_in(&home.state.join("host/plugins")).len(), 1, "what the kills left behind is cleared away");
}

#[test]
#[ignore = "slow"]
fn a_killed_gateway_keeps_each_accepted_message_and_announces_each_subagent_once() {
    const ANNOUNCED: &str = "[Subagent ";
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = requests.clone();
    let model = Model::start(move |request| {
        counter.fetch_add(1, Ordering::SeqCst);
        obey(request)
    });
    let (home, mut moments) = (home_with(&model, json!({})), Moments::new(3));
    say(&home, "compile the provider");
    let (turn, spawn) = (r#"call write {"path": "note", "content": "text"}"#, "/subagents spawn main job");
    let sessions = || (0..60).map(|round| (format!("s{round}"), round % 2 == 0));

    for (session, is_turn) in sessions() {
        let gateway = home.gateway();
        let (mut socket, before) = (gateway.connect(&[]), requests.load(Ordering::SeqCst));
        if is_turn {
            begin(&mut socket, turn, in_session(&session)).unwrap();
        } else {
            ask_with(&mut socket, spawn, in_session(&session)).unwrap();
        }
        moments.wait();
        drop(gateway);
        // Each job takes two requests.
        moments.learn(requests.load(Ordering::SeqCst) >= before + 2);
    }

    let gateway = home.gateway();
    let mut socket = gateway.connect(&[]);
    for (session, is_turn) in sessions() {
        // The model refuses a conversation in which a call has no result.
        assert_has(ask_with(&mut socket, "still there?", in_session(&session)).unwrap(), "heard: ");
        let start = if is_turn { turn } else { ANNOUNCED };
        let count = eventually(&session, || {
            Some(history(&mut socket, &session).iter().filter(|text| text.starts_with(start)).count())
                .filter(|count| *count > 0)
        });
        assert_eq!(count, 1, "{session}");
    }
    assert_has(home.run(&["doctor"]).stdout, "state: ok");
}
