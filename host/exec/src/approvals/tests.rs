//! Decisions, checked against recorded cases and against what a real shell goes on to do.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use openclaw_config::Env;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner, contextualize_config};
use serde::Deserialize;
use serde_json::{Value, json};

use super::*;

/// A home whose `bin` holds stubs. Each logs its name and arguments, all in one write.
struct Home(tempfile::TempDir);

impl Home {
    fn new(stubs: &[&str]) -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        let stub = home.expand("#!/bin/sh\nIFS='\x1f'\nprintf '%s\x1f%s\x1e' \"${0##*/}\" \"$*\" >> $HOME/log\n");
        stubs.iter().for_each(|path| home.write(path, &stub));
        ["run.sh", "s.py", "a.txt"].iter().for_each(|name| home.write(&format!("$WORKSPACE/{name}"), "#!/bin/sh\n"));
        home
    }

    fn expand(&self, text: &str) -> String {
        text.replace("$WORKSPACE", "$HOME/work").replace("$HOME", self.0.path().to_str().unwrap())
    }

    fn write(&self, path: &str, text: &str) {
        let path = PathBuf::from(self.expand(path));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }

    fn env(&self) -> [(&str, String); 2] {
        [("HOME", self.expand("$HOME")), ("PATH", self.expand("$HOME/bin:/usr/bin:/bin"))]
    }

    fn gate(&self, exec: Value, approvals: Value) -> Gate {
        self.write("$HOME/.openclaw/exec-approvals.json", &self.expand(&approvals.to_string()));
        let config = self.expand(&json!({"tools": {"exec": exec}}).to_string());
        Gate::load(&Config::from_text(&Env::from_iter(self.env()), &config).unwrap(), "main").unwrap()
    }

    fn allowing(&self, patterns: &[&str]) -> Gate {
        let allowlist: Vec<Value> = patterns.iter().map(|pattern| json!({"pattern": pattern})).collect();
        let exec = json!({"security": "allowlist", "safeBins": ["grep", "head", "cut", "uniq"]});
        self.gate(exec, json!({"agents": {"main": {"allowlist": allowlist}}}))
    }

    fn decide(&self, gate: &Gate, command: &str) -> Verdict {
        gate.decide(Proposal::new(&self.expand(command), Path::new(&self.expand("$WORKSPACE")))).unwrap()
    }

    /// The stubs that the script started, each with its arguments. They are sorted, since a pipeline has no order.
    fn run(&self, script: &str) -> Vec<String> {
        self.write("$HOME/log", "");
        let mut shell = Command::new(environment::shell());
        shell.args(["-c", script]).env_clear().envs(self.env()).current_dir(self.expand("$WORKSPACE"));
        shell.stdin(Stdio::null()).output().unwrap();
        let log = fs::read_to_string(self.expand("$HOME/log")).unwrap();
        let mut started: Vec<String> = log.split_terminator('\x1e').map(String::from).collect();
        started.sort();
        started
    }
}

#[test]
fn decisions_match_the_recorded_cases() {
    let suite: Value = serde_json::from_str(include_str!("cases.json")).unwrap();
    let home = Home::new(&Vec::<&str>::deserialize(&suite["stubs"]).unwrap());
    symlink(home.expand("$HOME/bin/git"), home.expand("$HOME/bin/gitlink")).unwrap();
    for case in suite["cases"].as_array().unwrap() {
        let entry = |entry: &Value| if entry.is_object() { entry.clone() } else { json!({"pattern": entry}) };
        let allowlist: Vec<Value> = case["allowlist"].as_array().unwrap().iter().map(entry).collect();
        let defaults = case.get("approvalsDefaults").cloned().unwrap_or(json!({}));
        let gate = home.gate(case.clone(), json!({"defaults": defaults, "agents": {"main": {"allowlist": allowlist}}}));
        let verdict = home.decide(&gate, case["command"].as_str().unwrap());
        assert!(case["expected"].as_array().unwrap().contains(&json!(verdict.decision)), "{case}: {verdict:?}");
    }
}

#[test]
fn everyday_commands_run_and_their_risky_twins_ask() {
    let home =
        Home::new(&["$HOME/bin/git", "$HOME/bin/find", "$WORKSPACE/sub/ok", "$WORKSPACE/ok", "$WORKSPACE/timeout"]);
    symlink(home.expand("$HOME/bin/git"), home.expand("$WORKSPACE/link")).unwrap();
    let gate = home.allowing(&["~/bin/git", "find", "$WORKSPACE/sub/*"]);
    for (runs, asks) in [
        ("git show HEAD~1 stash@{0} ~/x", "git show ~root/x"),
        ("git add *.txt", "head *.txt"),
        ("git log | grep -in \"fix$\"", "git log | grep - a.txt"),
        ("git log | grep -e a -e b", "git log | grep -e a b"),
        ("git log | cut -d / -f 1 -", "git log | cut - -d /etc/passwd"),
        ("git log | uniq -c", "git log | uniq - out"),
        ("[ -f a.txt ] && git status", "test -v 'a[$(rm x)]'"),
        ("cd sub && ./ok", "cd sub | ./ok"),
        ("cd sub; ./ok", "git pull && cd sub; ./ok"),
        ("(cd sub && ./ok)", "(cd sub) && ./ok"),
        ("(cd sub && git status)", "./link status"),
        ("timeout -k 1 5 sh -c 'git status'", "./timeout 5 git status"),
        ("find . -name '*.rs'", "find . -exec rm {} +"),
        ("git log &>/dev/null", "git log >/dev/null/../../tmp/x"),
    ] {
        assert_eq!(home.decide(&gate, runs).decision, Decision::Run, "{runs}: {}", home.decide(&gate, runs).reason);
        assert_eq!(home.decide(&gate, asks).decision, Decision::Ask, "{asks}");
    }
}

#[test]
fn a_program_that_appears_earlier_on_the_path_after_the_decision_is_not_the_one_that_runs() {
    let home = Home::new(&["$HOME/stub"]);
    let verdict = home.decide(&home.allowing(&[]), "head -n 1");
    fs::create_dir(home.expand("$HOME/bin")).unwrap();
    fs::rename(home.expand("$HOME/stub"), home.expand("$HOME/bin/head")).unwrap();
    assert_eq!((verdict.decision, home.run(&verdict.script).len(), home.run("head -n 1").len()), (Decision::Run, 0, 1));
}

#[test]
fn allow_always_is_offered_the_inner_program_and_never_a_way_to_run_anything() {
    let home = Home::new(&["$HOME/bin/git", "$HOME/bin/python3", "$HOME/bin/sudo"]);
    let gate = home.allowing(&[]);
    let offered = |command| json!(home.decide(&gate, command).unlisted.into_iter().map(|it| it.1).collect::<Vec<_>>());
    let git = json!([{"pattern": home.expand("$HOME/bin/git")}]);
    for command in ["git status", "bash -lc 'git status'", "nice timeout 5 sh -c 'git log | head'"] {
        assert_eq!(offered(command), git, "{command}");
    }
    assert_eq!(
        offered("python3 s.py"),
        json!([{"pattern": home.expand("$HOME/bin/python3"), "argPattern": r"^s\.py$"}])
    );
    for command in ["bash", "sudo git status", "python3", "python3 -Ic 'print(1)'", "env A=1 git status"] {
        assert_eq!(offered(command), json!([]), "{command}");
    }
}

#[test]
fn strict_inline_eval_asks_about_inline_code_even_when_everything_is_allowed() {
    let home = Home::new(&["$HOME/bin/python3.11"]);
    let gate = home.gate(json!({"mode": "full", "strictInlineEval": true}), json!({}));
    assert_eq!(home.decide(&gate, "python3.11 s.py").decision, Decision::Run);
    for command in ["python3.11 -c 1", "echo 1 | python3.11", "sh -c 'python3.11 -c 1'", "$P -c 1"] {
        assert_eq!(home.decide(&gate, command).decision, Decision::Ask, "{command}");
    }
}

#[test]
fn huge_and_deeply_nested_commands_are_misses() {
    let home = Home::new(&["$HOME/bin/git"]);
    let gate = home.allowing(&["git"]);
    let nested = format!("{}git{}", "( ".repeat(4000), " )".repeat(4000));
    for command in [nested, "git && ".repeat(2000) + "git", "nice ".repeat(3000) + "git", "git ".repeat(9000)] {
        assert_eq!(home.decide(&gate, &command).decision, Decision::Ask);
    }
}

/// Well-formed commands around the allowed `ok` and the unlisted `bad`, some cut short or with stray syntax.
fn commands() -> impl Strategy<Value = String> {
    const PROGRAMS: &[&str] =
        &["ok", "ok", "ok", "ok", "ok", "'ok'", "o\\k", "~/bin/ok", "../bin/ok", "bad", "echo", "test"];
    const WRAPPERS: &[&str] = &["", "", "", "", "", "env ", "nice -n 1 ", "timeout 9 ", "command ", "time ", "! "];
    const ARGS: &[&str] = &[
        "bad",
        "x",
        "'a; bad'",
        "\"a && bad\"",
        "'$(bad)'",
        "\"\\$(bad)\"",
        "\\`bad\\`",
        "a\\;bad",
        "*.txt",
        "[a-s].*",
        "''",
        "~",
        "a#b",
        "\"a$\"",
        "{}",
        "-v",
        "好",
        "\\\nbad",
        "'a\nbad'",
        "\"a\\\"; bad\"",
        "2>&1",
        ">/dev/null",
    ];
    const JOINS: &[&str] = &[" && ", "||", " | ", "; ", "\n", " |& ", " # bad\n", " &&\n", ";\n\n"];
    const STRAYS: &[&str] = &[
        "'",
        "\"",
        "\\",
        "\\\n",
        "\n",
        "\r",
        "\r\n",
        " ",
        "\t",
        "\u{a0}",
        "\x0b",
        "\u{feff}",
        "\u{3000}",
        "{\u{10ffff}",
        "\\好",
        "2",
        "#",
        ";",
        "&",
        "|",
        "(",
        ")",
        "{",
        "}",
        "$",
        "`",
        "``",
        "=",
        "<",
        ">",
        "*",
        "~",
        "!",
        ",",
        "[",
        "]",
        "$(bad)",
        "`bad`",
        "<(bad)",
        "$'\\''",
        "${a:-bad}",
        "bad",
    ];
    let simple = (select(WRAPPERS), select(PROGRAMS), prop::collection::vec(select(ARGS), 0..3));
    let simple = simple.prop_map(|(wrapper, program, args)| format!("{wrapper}{program} {}", args.join(" ")));
    let script = simple.prop_recursive(3, 6, 2, |inner| {
        prop_oneof![
            4 => (inner.clone(), select(JOINS), inner.clone()).prop_map(|(a, join, b)| a + join + &b),
            1 => inner.clone().prop_map(|script| format!("( {script})")),
            1 => inner.clone().prop_map(|script| format!("{{ {script}; }}")),
            1 => inner.prop_map(|script| format!("bash -c {}", openclaw_api::text::shell_word(&script))),
        ]
    });
    let place = any::<prop::sample::Index>;
    (script, prop::collection::vec((place(), select(STRAYS)), 0..3), prop::option::weighted(0.1, place())).prop_map(
        |(mut script, strays, cut)| {
            script.truncate(script.floor_char_boundary(cut.map_or(script.len(), |at| at.index(script.len()))));
            for (at, stray) in strays {
                script.insert_str(script.floor_char_boundary(at.index(script.len() + 1)), stray);
            }
            script
        },
    )
}

#[test]
fn nothing_judged_run_starts_an_unlisted_program_or_means_something_else_to_a_real_shell() {
    let home = Home::new(&["$HOME/bin/ok", "$HOME/bin/bad"]);
    let (gate, ran) = (home.allowing(&["~/bin/ok"]), std::cell::Cell::new(0));
    let config =
        ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, failure_persistence: None, ..Default::default() };
    let outcome = TestRunner::new(contextualize_config(config)).run(&commands(), |command| {
        let verdict = home.decide(&gate, &command);
        if verdict.decision == Decision::Run {
            let started = home.run(&verdict.script);
            prop_assert!(started.iter().all(|line| line.starts_with("ok\x1f")), "{started:?}");
            // What writes to a pipe races with a reader that exits, so one difference proves nothing.
            let agrees =
                started == home.run(&command) || (0..20).any(|_| home.run(&verdict.script) == home.run(&command));
            prop_assert!(agrees, "{started:?} from {}", verdict.script);
            ran.set(ran.get() + started.len());
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(ran.get() > 200, "only {} programs ran, which proves little", ran.get());
    assert_eq!(home.run("bad x"), ["bad\x1fx"]);
}
