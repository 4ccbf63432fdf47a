//! Weighs the first request to a model, and times a turn on a long history: `cargo bench -p openclaw --bench turns`.
//!
//! The model's server answers without reading the request, so all but the loopback's time is ours.

#[path = "../../../tests/support/mod.rs"]
mod support;

use std::time::Instant;

use openclaw_api::{Block, Content, Message, Reply, StopReason, ToolCall};
use openclaw_store::{Opening, Store};

use crate::support::*;

const SKILLS: usize = 30;
const MESSAGES: usize = 2000;
const ROUNDS: usize = 40;
const SENTENCE: &str =
    "The quick brown fox looks over \"the report\",\nfinds two faults in it, and says so in plain words. ";

fn main() {
    let chunk = json!({"choices": [{"index": 0, "delta": {"content": "ok"}, "finish_reason": "stop"}]});
    let answer =
        Answer::new(200, format!("data: {chunk}\n\ndata: [DONE]\n\n")).header("content-type", "text/event-stream");
    let server = Server::start(move |_| answer.clone());
    // A window so large that nothing is compacted, and the whole history is sent each time.
    let provider = json!({"baseUrl": server.url(), "api": "openai-completions", "models": [{"id": "one", "contextWindow": 1_000_000}]});
    let home = Home::with(json!({"models": {"providers": {"mock": provider}}}));
    for number in 0..SKILLS {
        let about = "Does one job well, from start to finish. Use it when the user asks for that job by name.";
        let header = format!("---\nname: skill-{number}\ndescription: {about}\n---\n");
        home.write(format!(".openclaw/workspace/skills/skill-{number}/SKILL.md"), header);
    }
    write_history(&home, "agent:main:long");

    let gateway = home.gateway();
    let mut socket = gateway.connect(&[]);
    let mut turn = |session: &str| {
        let (started, id) = (Instant::now(), socket.send("agent", json!({"sessionKey": session, "message": "hello"})));
        socket.response(&id).and_then(|_accepted| socket.response(&id)).unwrap();
        started.elapsed()
    };
    let request_bytes = || server.seen().last().unwrap().body.len();
    turn("first");
    println!("first request, with {SKILLS} skills and the bundled ones: {} bytes", request_bytes());
    for (session, history) in [("short", "a new session".into()), ("long", format!("{MESSAGES} messages"))] {
        let mut times: Vec<_> = (0..ROUNDS).map(|_| turn(session)).collect();
        times.sort();
        let (median, best) = (times[ROUNDS / 2], times[0]);
        println!("a turn on {history}: median {median:.2?}, best {best:.2?}, sending {} bytes", request_bytes());
    }
}

/// Turns of four messages: a question, a call, its result and an answer.
fn write_history(home: &Home, key: &str) {
    let reply =
        |block, stop_reason| Message::Assistant(Reply { content: vec![block], stop_reason, ..Reply::default() });
    let turn = |number| {
        let arguments = json!({"path": format!("notes/{number}.md")});
        let call = ToolCall { id: format!("call_{number}"), name: "read".into(), arguments, signature: None };
        [
            Message::user(vec![Content::text(SENTENCE)]),
            reply(Block::ToolCall(call.clone()), StopReason::ToolUse),
            Message::tool_result(&call, vec![Content::text(SENTENCE.repeat(3))], false),
            reply(Block::Text { text: SENTENCE.repeat(2) }, StopReason::Stop),
        ]
    };
    let history = Opening::Messages((0..MESSAGES / 4).flat_map(turn).map(Into::into).collect());
    let (store, runtime) = (Store::new(&home.state.join("host")), tokio::runtime::Runtime::new().unwrap());
    runtime.block_on(store.begin_turn(key, history, |_| 0, |_| Vec::new())).unwrap();
}
