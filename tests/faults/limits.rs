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
    let home = Home::with(json!({}));
    let gateway = home.install_rogue("rogue", json!({"capabilities": {"tools": ["rogue"]}})).gateway();
    let table: [(&str, Attempt, usize, usize, &str); 14] = [
        ("config size", &|size| config(&padded("{}", size)), 4 * MIB, 16 * MIB, "larger than 4 MiB"),
        ("config nesting", &|depth| config(&format!("{{a: {}}}", nested(depth - 1))), 64, 100_000, "64"),
        ("includes", &includes, 9, 100, "10 levels"),
        ("manifest", &manifest, MIB - KIB, 8 * MIB, "the limit is 1048576"),
        ("skill", &skill, 256_000, 8 * MIB, "maxSkillFileBytes"),
        ("archive size", &|size| archive("zeros", size), 32 * MIB - KIB, 64 * MIB, "32 MiB"),
        ("archive depth", &|depth| archive(&["d"].repeat(depth).join("/"), 0), 64, 1000, "deep"),
        ("connect frame", &|size| frames(&gateway, size, KIB), 64 * KIB, MIB, "closed"),
        ("frame", &|size| frames(&gateway, KIB, size), 25 * MIB, 50 * MIB, "closed"),
        ("request", &|size| request(&gateway, &padded(r#"{"tool": "ls"}"#, size)), 25 * MIB, 50 * MIB, "25 MiB"),
        ("request nesting", &|depth| request(&gateway, &nested_request(depth)), 127, 100_000, "recursion limit"),
        ("tool result", &|mib| tool_result(&gateway, mib), 15, 30, "bytes left out"),
        ("nested calls", &|depth| nested_calls(&gateway, depth), 8, 40, "more than 8 deep"),
        ("failed logins", &|count| logins(&gateway, count), 9, 100, "429"),
    ];
    let mut wrong = Vec::new();
    for (input, attempt, under, over, reason) in table {
        let (taken, refused) = (attempt(under), attempt(over));
        if taken.is_err() || !refused.as_ref().is_err_and(|error| error.contains(reason)) {
            wrong.push(format!("{input}: {under} gave {taken:?}, and {over} gave {refused:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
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

fn manifest(size: usize) -> Result<(), String> {
    let home = Home::new();
    let file = home.write("manifest.json", padded(&plugins::manifest("plugins/echo", json!({})).to_string(), size));
    let [wasm, file] = [plugins::echo(), &file].map(|path| path.to_str().unwrap());
    run(&home, &["plugins", "pack", wasm, "--manifest", file, "-o", "packed.wasm"])
}

const SKILL: &str = "---\nname: big\ndescription: Is large.\n---\nSteps.";

fn skill(size: usize) -> Result<(), String> {
    let home = Home::new();
    home.write(".openclaw/workspace/skills/big/SKILL.md", padded(SKILL, size));
    run(&home, &["skills", "check"])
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
