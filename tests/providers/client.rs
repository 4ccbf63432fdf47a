//! OpenAI's own client, pointed at the gateway.

use std::process::Command;

use crate::support::*;

fn ask(gateway: &Gateway, token: &str, message: &str) -> Value {
    let script = plugins::repository().join("tests/providers/openai_client.py");
    let mut command = Command::new("python-with-openai");
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.arg(script).args([&format!("http://{}/v1", gateway.address), token, message]);
    let ran = Ran::from(command.output().expect("run .ci/setup/openai.sh first"));
    serde_json::from_str(&ran.stdout).expect(&ran.stderr)
}

#[test]
#[ignore = "needs the openai package"]
fn the_official_openai_client_streams_a_turn_that_uses_a_plugin() {
    let model = Model::script([Says::call("echo", json!({"text": "你好"}))]);
    let mut home = Home::new();
    home.use_model(&model).install(plugins::echo());
    let gateway = home.gateway();

    assert_eq!(ask(&gateway, "wrong", "hi")["error"], "AuthenticationError");
    assert!(model.requests().is_empty());

    let got = ask(&gateway, &gateway.token, "hi");
    assert_eq!(got["pieces"], json!(["done: ", "你好"]), "{got}");
    let choice = &got["completion"]["choices"][0];
    assert_eq!((&choice["message"]["content"], &choice["finish_reason"]), (&json!("done: 你好"), &json!("stop")));
    assert_eq!(got["completion"]["usage"]["total_tokens"], 30);
    assert_has(&got["models"], "openclaw");
}
