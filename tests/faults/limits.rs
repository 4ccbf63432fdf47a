//! The limit on each kind of input, tried just under and far over.

use std::io::Write;
use std::net::TcpStream;

use tokio_tungstenite::tungstenite::{self, Message};

use super::*;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// Gives the product an input of some size, and returns why it was refused.
type Attempt<'a> = &'a dyn Fn(usize) -> Result<(), String>;

#[test]
#[ignore = "slow"]
fn each_input_is_taken_just_under_its_limit_and_refused_far_over_it() {
    let model = Model::start(obey);
    let home = home_with(&model, json!({}));
    let gateway = home.install_rogue("rogue", json!({"capabilities": {"tools": ["rogue"]}})).gateway();
    let mut silent = gateway.open();
    let table: &[(&str, Attempt, usize, usize, &str)] = &[
        ("config size", &|size| config(&padded("{}", size)), 4 * MIB, 16 * MIB, "larger than 4 MiB"),
        ("config nesting", &|depth| config(&format!("{{a: {}}}", nested(depth - 1))), 64, 100_000, "64"),
        ("includes", &includes, 9, 100, "10 levels"),
        ("included files", &included_files, 250, 1000, "256 files"),
        ("manifest", &manifest, MIB - KIB, 8 * MIB, "the limit is 1048576"),
        (
            "manifest nesting",
            &|depth| dropped_in("", &format!(r#", "configSchema": {}"#, nested(depth - 1))),
            127,
            100_000,
            "recursion limit",
        ),
        ("presets", &presets, 64, 5000, "more than 64"),
        ("key variables", &key_variables, 64, 50_000, "more than 64"),
        ("component size", &component_size, 128 * MIB - KIB, 1024 * MIB, "128 MiB"),
        (
            "component nesting",
            &|depth| dropped_in(&("(component".repeat(depth) + &")".repeat(depth)), ""),
            16,
            90,
            "16 deep",
        ),
        ("skill", &|size| skill(&padded(SKILL, size)), 256_000, 8 * MIB, "maxSkillFileBytes"),
        ("skill nesting", &|depth| skill_metadata(&"- ".repeat(depth)), 60, 100_000, "Depth"),
        ("skill values", &|count| skill_metadata(&format!("[{}]", "a,".repeat(count))), 9900, 100_000, "max_nodes"),
        ("archive size", &|size| claimed(0, 0, size), 256 * MIB, 1024 * MIB, "256 MiB"),
        ("archive entries", &|count| claimed(count - 1, 0, 0), 50_000, 200_000, "50000 entries"),
        ("unpacked size", &|size| claimed(0, size, 6 * MIB), 512 * MIB, 4096 * MIB, "512 MiB"),
        ("unpacked ratio", &|size| claimed(0, size, MIB), 100 * MIB, 500 * MIB, "100 MiB"),
        ("unpacked zeros", &|size| archive("zeros", size), 32 * MIB - KIB, 64 * MIB, "32 MiB"),
        ("archive depth", &|depth| archive(&["d"].repeat(depth).join("/"), 0), 64, 1000, "deep"),
        ("connect frame", &|size| frames(&gateway, size, KIB), 64 * KIB, MIB, "closed"),
        ("frame", &|size| frames(&gateway, KIB, size), 25 * MIB, 50 * MIB, "closed"),
        ("request", &|size| request(&gateway, &padded(r#"{"tool": "ls"}"#, size)), 25 * MIB, 50 * MIB, "25 MiB"),
        ("request nesting", &|depth| request(&gateway, &nested_request(depth)), 127, 100_000, "recursion limit"),
        ("tool result", &|mib| tool_result(&gateway, mib), 15, 30, "bytes left out"),
        ("result for a model", &|size| shown_result(&gateway, size), 100_000, MIB, "bytes left out"),
        ("plugin's data", &|mib| gateway.call("rogue", json!({"do": "bulk", "mib": mib})).map(drop), 31, 60, "32 MiB"),
        ("patch", &|count| patch(&home, count), 1000, 200_000, "1000 `@@` lines"),
        ("nested calls", &|depth| nested_calls(&gateway, depth), 8, 40, "more than 8 deep"),
        ("failed logins", &|count| logins(&gateway, count), 9, 100, "429"),
    ];
    let mut wrong = Vec::new();
    for &(input, attempt, under, over, reason) in table {
        let (taken, refused) = (attempt(under), attempt(over));
        if taken.is_err() || !refused.as_ref().is_err_and(|error| error.contains(reason)) {
            wrong.push(format!("{input}: {under} gave {taken:?}, and {over} gave {refused:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(silent.close_code(), 1008, "a client that never says who it is");
    gateway.call("ls", json!({})).unwrap();
}

fn padded(text: &str, size: usize) -> String {
    text.to_owned() + &" ".repeat(size - text.len())
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

fn run(home: &Home, args: &[&str]) -> Result<(), String> {
    let ran = home.run(args);
    assert!(matches!(ran.code, Some(0 | 1)), "{args:?} crashed: {}", ran.stderr);
    if ran.code == Some(0) { Ok(()) } else { Err(ran.stdout + &ran.stderr) }
}

fn config(text: &str) -> Result<(), String> {
    let home = Home::new();
    home.write(".openclaw/openclaw.json", text);
    run(&home, &["config", "validate"])
}

fn includes(levels: usize) -> Result<(), String> {
    let home = Home::with(json!({"$include": "1.json"}));
    for level in 1..levels {
        home.write(format!(".openclaw/{level}.json"), format!("{{$include: '{}.json'}}", level + 1));
    }
    home.write(format!(".openclaw/{levels}.json"), "{}");
    run(&home, &["config", "validate"])
}

fn included_files(count: usize) -> Result<(), String> {
    let names = Vec::from_iter((0..count).map(|n| format!("{n}.json")));
    let home = Home::with(json!({"$include": names}));
    names.iter().for_each(|name| drop(home.write(home.state.join(name), "{}")));
    run(&home, &["config", "validate"])
}

fn manifest(size: usize) -> Result<(), String> {
    let home = Home::new();
    let file = home.write("manifest.json", padded(&plugins::manifest("plugins/echo", json!({})).to_string(), size));
    let [wasm, file] = [plugins::echo(), &file].map(|path| path.to_str().unwrap());
    run(&home, &["plugins", "pack", wasm, "--manifest", file, "-o", "packed.wasm"])
}

/// A component that holds `body`, with `fields` after the id in its manifest.
fn component(body: &str, fields: &str) -> Vec<u8> {
    let manifest = format!(r#"{{"id": "p"{fields}}}"#);
    wat::parse_str(format!(r#"(component {body} (@custom "openclaw.manifest" {manifest:?}))"#)).unwrap()
}

/// Lists a plugin whose file is filled up with zeros to `size`.
fn listed(wasm: &[u8], size: usize) -> Result<(), String> {
    let home = Home::new();
    extend(&home.write(".openclaw/extensions/p.wasm", wasm), size);
    let listing = home.json(&["plugins", "list", "--json"]);
    let plugin = listing["plugins"].as_array().unwrap().iter().find(|plugin| plugin["id"] == "p").unwrap();
    if plugin["status"] == "error" { Err(plugin["reason"].to_string()) } else { Ok(()) }
}

fn extend(file: &Path, size: usize) {
    let file = fs::File::options().write(true).open(file).unwrap();
    file.set_len(file.metadata().unwrap().len().max(size as u64)).unwrap();
}

fn dropped_in(body: &str, fields: &str) -> Result<(), String> {
    listed(&component(body, fields), 0)
}

/// Ends with a custom section of `size` zeros, whose length is in LEB128.
fn component_size(size: usize) -> Result<(), String> {
    let length = (0..5).map(|at| (size >> (7 * at)) as u8 & 0x7f | if at < 4 { 0x80 } else { 0 });
    let wasm = Vec::from_iter(component("", "").into_iter().chain([0]).chain(length));
    listed(&wasm, wasm.len() + size)
}

fn offering(interface: &str, list: &str, entry: Value) -> Result<(), String> {
    let body = format!(r#"(instance $it) (export "openclaw:plugin/{interface}@1.0.0" (instance $it))"#);
    dropped_in(&body, &format!(r#", "{list}": [{entry}]"#))
}

fn presets(count: usize) -> Result<(), String> {
    let preset = json!({"id": "a", "baseUrl": "https://a.example", "env": "A", "defaultModel": "m"});
    offering("provider", "providers", json!({"api": "a", "header": "x-key", "presets": vec![preset; count]}))
}

fn key_variables(count: usize) -> Result<(), String> {
    let key = json!({"header": "x-key", "env": vec!["A"; count]});
    offering("speech", "media", json!({"task": "speech", "id": "a", "baseUrl": "https://a.example", "key": key}))
}

const SKILL: &str = "---\nname: big\ndescription: Is large.\n---\nSteps.";

fn skill(text: &str) -> Result<(), String> {
    let home = Home::new();
    home.write(".openclaw/workspace/skills/big/SKILL.md", text);
    run(&home, &["skills", "check"])
}

fn skill_metadata(value: &str) -> Result<(), String> {
    skill(&format!("---\ndescription: d\nmetadata:\n  openclaw:\n    more:\n      {value}\n---\n"))
}

/// Installs a tar of `folders` entries and a file that claims `size` bytes, filled up with zeros to `length`.
///
/// To spare the disk, the file is not all there and the tar holds no plugin. To be told so is to have passed the limits.
fn claimed(folders: usize, size: usize, length: usize) -> Result<(), String> {
    let header = |name, kind, size: usize| {
        let mut header = tar::Header::new_gnu();
        header.set_path(name).unwrap();
        header.set_entry_type(kind);
        header.set_size(size as u64);
        header.set_cksum();
        header.as_bytes().to_vec()
    };
    let entries =
        [header("d", tar::EntryType::Directory, 0).repeat(folders), header("f", tar::EntryType::Regular, size)];
    let home = Home::new();
    let file = home.write("big.tar", entries.concat());
    extend(&file, length);
    let error = home.fails(&["plugins", "install", file.to_str().unwrap(), "--yes"]);
    if error.contains("size that it claims") || error.contains("holds no .wasm file") { Ok(()) } else { Err(error) }
}

/// Installs a bundle that also holds `size` zeros at `path`.
fn archive(path: &str, size: usize) -> Result<(), String> {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default()));
    let files = [
        (".claude-plugin/plugin.json", br#"{"name": "big"}"#.as_slice()),
        ("skills/big/SKILL.md", SKILL.as_bytes()),
        (path, &vec![0; size]),
    ];
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        tar.append_data(&mut header, path, bytes).unwrap();
    }
    let home = Home::new();
    let file = home.write("big.tgz", tar.into_inner().unwrap().finish().unwrap());
    run(&home, &["plugins", "install", file.to_str().unwrap(), "--yes"])
}

fn connection(gateway: &Gateway) -> TcpStream {
    let stream = TcpStream::connect(&gateway.address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

/// Sends `connect` and then `health`, in frames of these sizes.
fn frames(gateway: &Gateway, first: usize, second: usize) -> Result<(), String> {
    let (mut socket, _) = tungstenite::client(format!("ws://{}", gateway.address), connection(gateway)).unwrap();
    for (method, params, size) in [("connect", gateway.connect_params(&[]), first), ("health", json!({}), second)] {
        let frame = json!({"type": "req", "id": method, "method": method, "params": params});
        socket.send(Message::text(padded(&frame.to_string(), size))).map_err(|_| "closed")?;
        let answer = loop {
            let Ok(Message::Text(text)) = socket.read() else { return Err("closed".into()) };
            let frame: Value = serde_json::from_str(&text).unwrap();
            if frame["id"] == method {
                break frame;
            }
        };
        assert_eq!(answer["ok"], true, "{answer}");
    }
    Ok(())
}

fn nested_request(depth: usize) -> String {
    format!(r#"{{"tool": "rogue", "args": {{"do": "count-calls", "more": {}}}}}"#, nested(depth - 2))
}

/// Reads the answer even if the gateway stopped taking the body.
fn request(gateway: &Gateway, body: &str) -> Result<(), String> {
    let (mut stream, Gateway { address, token, .. }) = (connection(gateway), gateway);
    let head = format!("POST /tools/invoke HTTP/1.0\r\nhost: {address}\r\nauthorization: Bearer {token}\r\n");
    let _ = stream.write_all(format!("{head}content-length: {}\r\n\r\n{body}", body.len()).as_bytes());
    let mut answer = Vec::new();
    let _ = std::io::copy(&mut stream, &mut answer);
    let answer = String::from_utf8(answer).unwrap();
    if answer.starts_with("HTTP/1.0 200") { Ok(()) } else { Err(answer) }
}

fn tool_result(gateway: &Gateway, mib: usize) -> Result<(), String> {
    let result = gateway.call("rogue", json!({"do": "bulk", "mib": mib}))?;
    let notice = result.lines().find(|line| line.len() < KIB && !line.is_empty()).unwrap_or_default();
    if result.len() == mib * MIB { Ok(()) } else { Err(notice.into()) }
}

fn shown_result(gateway: &Gateway, size: usize) -> Result<(), String> {
    let text = "x".repeat(size);
    let reply = gateway.turn(&format!("call rogue {}", json!({"do": "say", "text": text}))).unwrap();
    if reply.contains(&text) { Ok(()) } else { Err(reply.replace('x', "")) }
}

fn patch(home: &Home, anchors: usize) -> Result<(), String> {
    home.write(home.workspace.join("f"), "a\n");
    let input = format!("*** Begin Patch\n*** Update File: f\n{}+b\n*** End Patch", "@@ a\n".repeat(anchors));
    let file = fs::File::open(home.write("patch.json", json!({"input": input}).to_string())).unwrap();
    let ran = Ran::from(home.command(&["tools", "call", "apply_patch", "-"]).stdin(file).output().unwrap());
    if ran.code == Some(0) { Ok(()) } else { Err(ran.stderr) }
}

fn nested_calls(gateway: &Gateway, depth: usize) -> Result<(), String> {
    let call = |args, _| json!({"do": "tool", "name": "rogue", "args": args});
    gateway.call("rogue", (1..depth).fold(json!({"do": "count-calls"}), call)).map(drop)
}

/// Gives the right token after `failures` wrong ones, as a proxy on this machine would pass them on.
fn logins(gateway: &Gateway, failures: usize) -> Result<(), String> {
    let from = format!("192.0.2.{failures}");
    let login = |token: &str| {
        let headers = [("x-forwarded-for", &*from), ("authorization", &format!("Bearer {token}"))];
        gateway.send("/v1/models", &headers, None).status()
    };
    (0..failures).for_each(|_| assert_ne!(login("wrong"), 200));
    let status = login(&gateway.token);
    if status == 200 { Ok(()) } else { Err(status.to_string()) }
}
