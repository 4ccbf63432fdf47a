//! Running it as a service.

mod backup;
mod logs;
mod manual;
mod packages;
mod service;

use std::process::Stdio;

use crate::support::*;

#[test]
fn metrics_need_the_token_and_count_calls_and_tokens() {
    let (model, mut home) = (Model::start(|_| Says::Text("hello".into())), Home::new());
    let gateway = home.use_model(&model).install(plugins::echo()).gateway();
    assert_eq!(gateway.send("/metrics", &[], None).status(), 401);
    gateway.call("echo", json!({"text": "one"})).unwrap();
    gateway.call("echo", json!({"text": 2})).unwrap_err();
    gateway.turn("hi").unwrap();

    let text = gateway.request("/metrics", None).into_body();
    let figure = |name: &str| {
        let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        value.unwrap_or_else(|| panic!("no {name} in {text}")).parse::<f64>().unwrap()
    };
    assert_eq!(figure(r#"openclaw_plugin_calls_total{plugin="echo"}"#), 2.0);
    assert_eq!(figure(r#"openclaw_plugin_errors_total{plugin="echo"}"#), 1.0);
    assert_eq!(figure("openclaw_sessions_total"), 1.0);
    assert!(figure("openclaw_output_tokens_total") > 0.0 && figure("process_resident_memory_bytes") > 1e6);
    assert!(text.ends_with("# EOF\n"));
}

#[test]
fn completions_and_the_manual_know_every_level_of_command() {
    let home = Home::new();
    for shell in ["bash", "zsh", "fish"] {
        assert_has(home.ok(&["completion", shell]), "no-include-workspace");
    }
    assert_has(home.ok(&["man"]), ".TH openclaw 1");
    home.ok(&["man", "--dir", home.dir.join("man").to_str().unwrap()]);
    assert_has(home.read("man/openclaw-plugins-install.1"), r"\-\-yes");
}

#[test]
fn a_closed_pipe_is_no_error_and_no_color_means_no_escapes() {
    let mut home = Home::new();
    for args in [&["tools", "list"][..], &["completion", "bash"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::from(home.command(args).stdout(writer).stderr(Stdio::piped()).output().unwrap());
        assert!(ran.code == Some(0) && !ran.stderr.contains("error"), "{args:?}: {}", ran.stderr);
    }
    home.env.extend([("NO_COLOR", "1"), ("CLICOLOR_FORCE", "1")].map(|(name, value)| (name.into(), value.into())));
    assert!(!home.ok(&["--help"]).contains('\x1b'));
}
