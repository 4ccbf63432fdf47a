//! Somebody with a running gateway, who can ask for one thing through each of its interfaces.

use std::fmt;
use std::fs::File;
use std::time::Duration;

use self::Interface::{Chat, Cli, Http, Mcp, WebSocket};
use crate::Timing;
use crate::homeserver::{Homeserver, direct};
use crate::shared::{median, time};
use crate::support::*;

const RUNS: usize = 5;
/// What takes longer than this is timed only once.
const LONG: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub enum Interface {
    Cli,
    Http,
    WebSocket,
    Mcp,
    Chat,
}

impl Interface {
    pub const WITH_TOOLS: [Self; 4] = [Cli, Http, WebSocket, Mcp];
    pub const WITH_TURNS: [Self; 4] = [Cli, Http, WebSocket, Chat];
}

impl fmt::Display for Interface {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Cli => "CLI",
            Http => "HTTP",
            WebSocket => "WebSocket",
            Mcp => "MCP",
            Chat => "Matrix",
        })
    }
}

pub struct User {
    pub gateway: Gateway,
    pub home: Home,
    pub timings: Vec<Timing>,
    mcp_session: Option<String>,
    chat: Homeserver,
    _model: Model,
}

impl User {
    pub fn new(home: Home) -> Self {
        Self::with_model(home, Says::text("ok"))
    }

    /// What the model says must end in "ok".
    pub fn with_model(mut home: Home, says: Says) -> Self {
        let model = Model::start(move |_| says.clone());
        let chat = Homeserver::start();
        let account = chat.account(json!({"dmPolicy": "open", "allowFrom": ["*"]}));
        home.configure(json!({"channels": {"matrix": account}, "commands": {"ownerAllowFrom": [sender("main")]}}));
        let gateway = home.use_model(&model).gateway();
        eventually("the account", || gateway.log().contains("is connected as").then_some(()));
        let mut user = Self { gateway, home, timings: Vec::new(), mcp_session: None, chat, _model: model };
        let client = json!({"name": "width", "version": "1"});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let greeted = user.post_mcp("initialize", hello);
        user.mcp_session = Some(greeted.headers()["mcp-session-id"].to_str().unwrap().into());
        user
    }

    /// Notes the median time of `work` through each interface, after a first run that warms whatever it needs.
    pub fn time<T>(&mut self, what: &'static str, interfaces: &[Interface], work: impl Fn(&Self, Interface) -> T) {
        work(self, interfaces[0]);
        for &through in interfaces {
            let run = || time(|| work(self, through));
            let taken = Some(run()).filter(|once| *once > LONG).unwrap_or_else(|| median(RUNS, run));
            self.timings.push((what, through, taken));
        }
    }

    /// The text of the tool's result.
    pub fn call(&self, through: Interface, tool: &str, args: &Value) -> String {
        let text = |result: &Value| result["content"][0]["text"].as_str().unwrap().to_owned();
        match through {
            Cli => {
                let input = File::open(self.home.write("arguments.json", args.to_string())).unwrap();
                let ran = Ran::from(self.home.command(&["tools", "call", tool, "-"]).stdin(input).output().unwrap());
                assert_eq!(ran.code, Some(0), "{}", ran.stderr);
                ran.stdout
            }
            Http => self.gateway.call(tool, args.clone()).unwrap(),
            WebSocket => text(&self.method("tools.invoke", json!({"name": tool, "args": args}))["output"]),
            Mcp => text(&self.mcp("tools/call", json!({"name": tool, "arguments": args}))),
            Chat => unreachable!("a chat has only turns"),
        }
    }

    /// One turn, streamed to its end.
    pub fn turn(&self, through: Interface, session: &str) {
        match through {
            Cli => drop(self.home.ok(&["agent", "--session", session, "--message", "hello"])),
            Http => {
                let bearer = format!("Bearer {}", self.gateway.token);
                let headers = [("authorization", bearer.as_str()), ("x-openclaw-session-key", session)];
                let request = json!({"stream": true, "messages": [{"role": "user", "content": "hello"}]});
                let response = self.gateway.send("/v1/chat/completions", &headers, Some(&request.to_string()));
                assert_has(response.body(), r#""finish_reason":"stop""#);
            }
            WebSocket => self.turns_on_one_socket(&[session.into()]),
            Chat => self.turns_in_chats(&[session.into()]),
            Mcp => unreachable!("MCP has no turns"),
        }
    }

    /// Writes as one sender for each session, and waits for the last piece of every reply.
    pub fn turns_in_chats(&self, sessions: &[String]) {
        let (mut read, mut ended) = (self.chat.state().sent.len(), 0);
        sessions.iter().map(|it| sender(it)).for_each(|sender| self.chat.write(&direct(&sender), &sender, "hello"));
        while ended < sessions.len() {
            self.chat.until_sent(read + 1);
            ended += usize::from(self.chat.state().sent[read].2["body"].as_str().unwrap().ends_with("ok"));
            read += 1;
        }
    }

    /// Starts a turn in each session, and waits for them all.
    pub fn turns_on_one_socket(&self, sessions: &[String]) {
        let mut socket = self.gateway.connect(&[]);
        for session in sessions {
            socket.send("chat.send", json!({"sessionKey": session, "message": "hello"}));
        }
        let frames = std::iter::repeat_with(|| socket.frame(|_| true));
        let frames = frames.inspect(|frame| assert!(frame["ok"] != false, "{frame}"));
        let endings = frames.filter(|frame| frame["event"] == "chat" && frame["payload"]["state"] != "delta");
        endings.take(sessions.len()).for_each(|frame| assert!(frame["payload"]["state"] == "final", "{frame}"));
    }

    /// On a connection of its own, since one that stayed would be sent the events of every other turn.
    pub fn method(&self, name: &str, params: Value) -> Value {
        let answer = self.gateway.connect(&[]).call(name, params).unwrap();
        assert!(answer["ok"] != false, "{answer}");
        answer
    }

    pub fn mcp(&self, method: &str, params: Value) -> Value {
        let events = self.post_mcp(method, params).into_body();
        let data = events.lines().rev().find_map(|line| line.strip_prefix("data:")).unwrap_or(&events);
        let mut answer: Value = serde_json::from_str(data).unwrap();
        assert!(answer["error"].is_null() && answer["result"]["isError"] != true, "{answer}");
        answer["result"].take()
    }

    fn post_mcp(&self, method: &str, params: Value) -> ureq::http::Response<String> {
        let bearer = format!("Bearer {}", self.gateway.token);
        let mut headers = vec![
            ("authorization", bearer.as_str()),
            ("content-type", "application/json"),
            ("accept", "application/json, text/event-stream"),
        ];
        headers.extend(self.mcp_session.as_deref().map(|session| ("mcp-session-id", session)));
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.gateway.send("/mcp", &headers, Some(&request.to_string()))
    }
}

fn sender(session: &str) -> String {
    format!("@{session}:test")
}
