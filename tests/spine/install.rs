//! Building, packing and installing, and the files that are refused.

use super::*;

#[test]
fn an_installed_plugin_answers_with_no_config_model_or_gateway() {
    let home = Home::new();
    home.install(plugins::echo());
    assert_eq!(home.call("echo", json!({"text": "你好\n🦀"})).unwrap(), "你好\n🦀");
    assert_has(home.call("echo", json!({"text": 5})).unwrap_err(), "`text` is not of type \"string\"");
    assert_has(home.call("ecko", json!({})).unwrap_err(), "did you mean echo?");
    assert_has(home.ok(&["plugins", "list"]), "echo");
    assert!(!home.state.join("openclaw.json").exists());
}

#[test]
fn a_file_that_is_not_a_sound_plugin_is_refused_by_name_and_nothing_changes() {
    let home = Home::new();
    let component = |body: &str, manifest: &str| {
        wat::parse_str(format!(r#"(component {body} (@custom "openclaw.manifest" {manifest:?}))"#)).unwrap()
    };
    let echo = std::fs::read(plugins::echo()).unwrap();
    let with = |changes| {
        std::fs::read(home.pack(plugins::echo(), &plugins::manifest("plugins/echo", changes), "p.wasm")).unwrap()
    };
    let bad_schema = json!({"tools": [{"name": "t", "description": "", "parameters": {"type": "nonsense"}}]});
    let files = [
        (b"#!/bin/sh".to_vec(), "not a WebAssembly component"),
        (Vec::new(), "not a WebAssembly component"),
        (wat::parse_str("(module)").unwrap(), "core WebAssembly module"),
        (echo[..echo.len() / 2].to_vec(), "damaged"),
        (wat::parse_str("(component)").unwrap(), "has no manifest"),
        (component("", &format!(r#"{{"id": "p", "description": "{}"}}"#, "x".repeat(1 << 20))), "the limit is 1048576"),
        (component("", "{"), "manifest is not valid"),
        (with(json!({"hooks": [{"event": "llm_input"}]})), "does not export openclaw:plugin/hooks"),
        (with(json!({"tools": []})), "lists no `tools`"),
        (with(bad_schema), "schema of its tool t is not valid"),
        (
            component(r#"(import "openclaw:plugin/log@2.0.0" (instance))"#, r#"{"id": "p"}"#),
            "openclaw:plugin/log@2.0.0",
        ),
        (
            component(r#"(import "acme:magic/wand" (instance (export "wave" (func))))"#, r#"{"id": "p"}"#),
            "acme:magic/wand",
        ),
    ];
    for (bytes, reason) in files {
        let error = home.fails(&["plugins", "install", home.write("suspect.wasm", bytes).to_str().unwrap(), "--yes"]);
        assert_has(&error, "suspect.wasm");
        assert_has(&error, reason);
    }
    assert!(!home.state.join("host/plugins").exists() && !home.state.join("host/plugins.lock.json").exists());
}

#[test]
fn every_plugins_checked_in_tools_are_what_its_code_says() {
    for folder in std::fs::read_dir(plugins::repository().join("plugins")).unwrap().flatten() {
        let manifest = std::fs::read_to_string(folder.path().join("openclaw.plugin.json")).unwrap_or_default();
        // The JavaScript engine's one tool is the host's, so its code says nothing of it.
        if manifest.contains(r#""parameters""#) && !["echo", "javascript"].iter().any(|it| folder.file_name() == *it) {
            assert!(plugins::build(&format!("plugins/{}", folder.file_name().display())).exists());
        }
    }
    assert!(plugins::echo().exists());
}

#[test]
fn code_is_compiled_once_and_again_if_the_cache_is_damaged() {
    let mut home = Home::new();
    let cache = home.dir.join("cache");
    home.env.insert("XDG_CACHE_HOME".into(), cache.display().to_string());
    home.install(plugins::echo());
    let files = std::fs::read_dir(cache.join("openclaw-host/code")).unwrap().map(|file| file.unwrap().path());
    let compiled = files.into_iter().find(|file| file.extension().unwrap() == "cwasm").unwrap();
    let (good, written) = (std::fs::read(&compiled).unwrap(), compiled.metadata().unwrap().modified().unwrap());
    assert_eq!(home.call("echo", json!({"text": "a"})).unwrap(), "a");
    assert_eq!(compiled.metadata().unwrap().modified().unwrap(), written);

    let mut damaged = good.clone();
    damaged[good.len() / 4..good.len() / 2].fill(0);
    std::fs::write(&compiled, damaged).unwrap();
    assert_eq!(home.call("echo", json!({"text": "b"})).unwrap(), "b");
    assert!(std::fs::read(&compiled).unwrap() == good);
}

#[test]
fn a_plugin_is_not_loaded_until_it_is_called() {
    let home = Home::with(json!({}));
    let gateway = home.install(plugins::echo()).gateway();
    let compiled = || home.json(&["plugins", "inspect", "echo", "--json"])["runtime"]["compiled"].take();
    assert_eq!(compiled(), false);
    gateway.call("echo", json!({"text": "hi"})).unwrap();
    assert_eq!(compiled(), true);
}

#[test]
fn plugins_run_where_address_space_is_limited() {
    let home = Home::new();
    home.install(plugins::echo());
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", r#"ulimit -v 2000000; exec "$0" tools call echo '{"text":"small"}'"#, &executable()]);
    let ran = Ran::from(shell.env_clear().envs(&home.env).output().unwrap());
    assert_eq!(ran.stdout, "small\n", "{}", ran.stderr);
}
