//! `code_execution`, and Code Mode.

use super::run;
use crate::support::*;

#[test]
fn code_runs_afresh_each_time_and_reaches_nothing() {
    let server = Server::start(|_| Answer::new(200, ""));
    let home = Home::with(json!({"plugins": {"entries": {"code-sandbox": {"limits": {"timeoutSeconds": 5}}}}}));
    let secret = home.write(home.workspace.join("secret.txt"), "mine");
    assert_eq!(home.call("code_exec", json!({"code": "6 * 7"})).unwrap(), "42");

    let gateway = home.gateway();
    let code = |code: &str| run(&gateway, "code_execution", code);
    assert_eq!(
        code("globalThis.n = 2; console.log('n is %d', n); [n ** 70, '你好']").unwrap(),
        "n is 2\n[1.1805916207174113e+21,\"你好\"]"
    );
    assert_eq!(code("await new Promise((done) => setTimeout(done, 1));\nreturn typeof n").unwrap(), "undefined");
    assert_eq!(code("await (async () => 2n ** 64n)()").unwrap(), "18446744073709551616n");
    assert_eq!(code("void setTimeout(() => console.log('late'), 1)").unwrap(), "late");
    assert_has(code("console.log('so far');\nnull.x").unwrap_err(), "so far\nTypeError");
    assert_has(code("1;\nthrow new RangeError('no')").unwrap_err(), "RangeError: no (line 2)");
    assert_has(code("let let = 1").unwrap_err(), "SyntaxError");
    assert_has(code("console.log('x'.repeat(1e6))").unwrap(), "[the rest is left out]");
    assert_has(code("for (;;);").unwrap_err(), "timed out");

    assert_eq!(code("`${typeof fetch} ${typeof process} ${typeof read}`").unwrap(), "undefined undefined undefined");
    assert!(code(&format!("(await import('node:fs')).readFileSync({secret:?}, 'utf8')")).is_err());
    assert!(code(&format!("await fetch('{}')", server.url())).is_err());
    assert!(server.seen().is_empty());
}

#[test]
fn in_code_mode_one_script_calls_many_tools_and_only_those_that_policy_allows() {
    let script = "const names = ['a', 'b', 'c'];
        await Promise.all(names.map((name) => write({ path: name + '.txt', content: name.repeat(2) })));
        for (const name of names) console.log((await read({ path: name + '.txt' })).text);
        console.log(await tools.exec({ command: 'echo no' }).catch((error) => error.message));
        console.log(await read({}).catch((error) => error.message));
        return catalog.search('list a folder').map((tool) => [tool.name, 'path' in tool.parameters.properties])[0]";
    let model = Model::script([Says::call("code_execution", json!({"code": script}))]);
    let agents = json!({"entries": {"main": {"default": true}, "plain": {"tools": {"codeMode": false}}}});
    let mut home = Home::with(json!({"tools": {"codeMode": true, "deny": ["exec"]}, "agents": agents}));
    let gateway = home.use_model(&model).gateway();

    let reply = gateway.turn("go").unwrap();
    for wanted in ["aa\nbb\ncc\n", "exec is not allowed", "bad arguments for read", r#"["ls",true]"#] {
        assert_has(&reply, wanted);
    }
    assert_eq!((model.requests().len(), model.tools()), (2, vec!["code_execution".to_owned()]));
    let guide = model.requests()[0]["tools"][0]["function"]["description"].to_string();
    assert!(guide.contains("read({path: string") && !guide.contains("\\nexec("), "{guide}");

    home.ok(&["agent", "--agent", "plain", "--message", "hi"]);
    assert!(model.tools().contains(&"read".into()));
    let call = json!({"tool": "code_execution", "args": {"code": "typeof read"}, "agentId": "plain"});
    assert_eq!(gateway.post("/tools/invoke", call).1["result"]["content"][0]["text"], "undefined");
}

#[test]
fn a_plugin_that_may_run_code_does_not_get_every_tool_with_it() {
    let home = Home::with(json!({"tools": {"codeMode": true}}));
    home.install_rogue("rogue", json!({"capabilities": {"tools": ["code_execution"]}}));
    let args = json!({"code": "typeof read"});
    assert_eq!(home.call("code_execution", args.clone()).unwrap(), "function");
    assert_has(home.call("rogue", json!({"do": "tool", "name": "code_execution", "args": args})).unwrap(), "undefined");
}
