//! Each function sets up one feature at the size that it is given, and times what people do with it.

use std::time::Duration;

use crate::Timing;
use crate::shared::{SENTENCE, article, fetching, install_copies, write_history, write_skills};
use crate::support::*;
use crate::user::Interface::{self, Chat, Cli, Http, Mcp, WebSocket};
use crate::user::User;

const SLOW_MODEL: Duration = Duration::from_millis(200);
const LINES_PER_CHANGE: usize = 100;

pub fn result(kilobytes: usize) -> Vec<Timing> {
    let (home, text) = (Home::with(json!({})), SENTENCE.repeat(kilobytes * 1000 / SENTENCE.len()));
    home.install(plugins::echo());
    let (mut user, args) = (User::new(home), json!({"text": text}));
    user.time("`echo`", &Interface::WITH_TOOLS, |user, through| {
        assert!(user.call(through, "echo", &args).starts_with(&text))
    });
    user.timings
}

pub fn tools(count: usize) -> Vec<Timing> {
    let parameters = json!({"type": "object", "properties": {"text": {"type": "string", "description": SENTENCE}}});
    let tool =
        |n| json!({"name": format!("job_{n}"), "description": format!("Does job {n}."), "parameters": parameters});
    let home = Home::with(json!({}));
    home.install_rogue("many", json!({"tools": Value::from_iter((0..count).map(tool))}));
    let (mut user, query) = (User::new(home), json!({"query": "job_42"}));
    user.time("List them", &[Cli, WebSocket, Mcp], |user, through| match through {
        Cli => user.home.json(&["tools", "list", "--json"]),
        Mcp => user.mcp("tools/list", json!({})),
        _ => user.method("tools.catalog", json!({})),
    });
    user.time("Search them", &[Http], |user, through| assert_has(user.call(through, "tool_search", &query), "job 42"));
    with_turns(user)
}

/// The benchmark `plugins` has listing and starting.
pub fn plugins(count: usize) -> Vec<Timing> {
    let home = Home::with(json!({}));
    install_copies(&home.dir, count);
    let mut user = User::new(home);
    user.time("`ls`", &Interface::WITH_TOOLS, |user, through| user.call(through, "ls", &json!({})));
    with_turns(user)
}

pub fn skills(count: usize) -> Vec<Timing> {
    let home = Home::new();
    write_skills(&home, count);
    let mut user = User::new(home);
    user.time("List them", &[Cli], |user, _| user.home.ok(&["skills", "list", "--json"]));
    user.time("List their commands", &[WebSocket], |user, _| user.method("commands.list", json!({})));
    with_turns(user)
}

/// All are in one session, which the first turn compacts.
pub fn messages(count: usize) -> Vec<Timing> {
    let (home, key) = (Home::with(json!({"session": {"dmScope": "main"}})), "agent:main:main");
    write_history(&home, key, count);
    let mut user = User::new(home);
    user.time("Read the latest", &Interface::WITH_TOOLS, |user, through| match through {
        Cli => user.home.ok(&["sessions", "history", key]),
        WebSocket => user.method("chat.history", json!({"sessionKey": key})).to_string(),
        _ => user.call(through, "sessions_history", &json!({"sessionKey": key})),
    });
    with_turns(user)
}

pub fn stream(tokens: usize) -> Vec<Timing> {
    let text = String::from_iter(SENTENCE.split_inclusive(' ').cycle().take(tokens)) + "ok";
    let mut user = User::with_model(Home::new(), Says::Text(text));
    user.time("A streamed reply", &Interface::WITH_TURNS, |user, through| user.turn(through, &new_session()));
    user.timings
}

pub fn sessions(count: usize) -> Vec<Timing> {
    let chunk = json!({"choices": [{"index": 0, "delta": {"content": "ok"}, "finish_reason": "stop"}]});
    let chunks = vec![": thinking\n\n".into(), format!("data: {chunk}\n\ndata: [DONE]\n\n").into()];
    let slow = Answer { status: 200, chunks, pause: SLOW_MODEL, ..Answer::default() };
    let mut user = User::with_model(Home::new(), Says::Raw(slow.header("content-type", "text/event-stream")));
    user.time("A turn in each at once; the model takes 200 ms", &[Http, WebSocket, Chat], |user, through| {
        let sessions = Vec::from_iter((0..count).map(|_| new_session()));
        match through {
            WebSocket => user.turns_on_one_socket(&sessions),
            Chat => user.turns_in_chats(&sessions),
            _ => std::thread::scope(|scope| {
                for session in &sessions {
                    scope.spawn(move || user.turn(through, session));
                }
            }),
        }
    });
    user.time("List them", &[Cli, WebSocket], |user, through| match through {
        Cli => user.home.json(&["sessions", "list", "--json"]),
        _ => user.method("sessions.list", json!({})),
    });
    user.timings
}

/// The changes grow with the file. Each time includes writing the file as it was.
pub fn patch(lines: usize) -> Vec<Timing> {
    let line = |n| format!("let value_{n} = compute({n}, &settings);");
    let file = String::from_iter((0..lines).map(|n| format!("    {}\n", line(n))));
    let changed = || (0..lines).step_by(LINES_PER_CHANGE);
    let patch = |indent: &str| {
        let hunk = |n| format!("@@\n {indent}{}\n-{indent}{}\n+    skip({n});\n", line(n), line(n + 1));
        let hunks = String::from_iter(changed().map(hunk));
        json!({"input": format!("*** Begin Patch\n*** Update File: code.rs\n{hunks}*** End Patch")})
    };
    let edits = Value::from_iter(changed().map(|n| json!({"oldText": line(n), "newText": "skip();"})));
    let mut user = User::new(Home::new());
    let mut time = |what, interfaces: &[Interface], tool, args: Value| {
        user.time(what, interfaces, |user, through| {
            user.home.write(user.home.workspace.join("code.rs"), &file);
            user.call(through, tool, &args)
        });
    };
    time("`apply_patch` to one in 100", &Interface::WITH_TOOLS, "apply_patch", patch("    "));
    time("The same, wrongly indented", &[Http], "apply_patch", patch("  "));
    time("`edit` of one in 100", &[Http], "edit", json!({"path": "code.rs", "edits": edits}));
    user.timings
}

pub fn page(kilobytes: usize) -> Vec<Timing> {
    let page = Answer::new(200, article(kilobytes)).header("content-type", "text/html");
    let server = Server::start(move |_| page.clone());
    let (mut user, args) = (User::new(Home::with(fetching())), json!({"url": server.url()}));
    let last = format!("run --part {}", kilobytes - 1);
    user.time("`web_fetch`", &Interface::WITH_TOOLS, |user, through| {
        assert_has(user.call(through, "web_fetch", &args), &last)
    });
    user.timings
}

fn with_turns(mut user: User) -> Vec<Timing> {
    user.time("A turn", &Interface::WITH_TURNS, |user, through| user.turn(through, "main"));
    user.timings
}

fn new_session() -> String {
    uuid::Uuid::new_v4().to_string()
}
