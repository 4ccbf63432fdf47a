//! Servers that are reached over HTTP, and what becomes of their lists and results.

use super::*;

const KEY: &str = "a-long-bearer-token";

/// Answers as the protocol says, and leaves `tools/list` and `tools/call` to `answer`, which is given their params.
fn server(answer: impl Fn(&Value) -> Option<Value> + Send + Sync + 'static) -> Server {
    Server::start(move |seen| {
        if seen.header("authorization") != Some(&format!("Bearer {KEY}")) {
            return Answer::new(401, "");
        } else if seen.method != "POST" {
            return Answer::new(405, "");
        }
        let request = seen.json();
        let result = match request["method"].as_str().unwrap() {
            "initialize" => {
                let info = json!({"name": "mock", "version": "1"});
                Some(json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}))
            }
            _ if seen.header("mcp-session-id") != Some("one") => return Answer::new(400, ""),
            _ if request["id"].is_null() => return Answer::new(202, ""),
            "ping" => Some(json!({})),
            _ => answer(&request["params"]),
        };
        match result {
            Some(result) => Answer::json(200, json!({"jsonrpc": "2.0", "id": request["id"], "result": result}))
                .header("mcp-session-id", "one"),
            None => Answer { hangs: true, ..Answer::new(200, ":\n\n").header("content-type", "text/event-stream") },
        }
    })
}

fn page(names: &[&str], next: Option<&str>) -> Option<Value> {
    let tools: Value = names.iter().map(|name| json!({"name": name, "inputSchema": {"type": "object"}})).collect();
    Some(json!({"tools": tools, "nextCursor": next}))
}

/// Its tool `give` returns the argument `result`, or never answers if there is none.
fn mirror() -> Server {
    server(
        |params| {
            if params["name"].is_null() { page(&["give"], None) } else { params["arguments"].get("result").cloned() }
        },
    )
}

fn home(server: &Server) -> Home {
    let mut home = Home::new();
    home.env.insert("REMOTE".into(), KEY.into());
    set_server(&mut home, "web", json!({"url": server.url(), "headers": {"Authorization": "Bearer ${REMOTE}"}}));
    home
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

#[test]
fn a_header_secret_is_sent_and_never_shown() {
    let server = mirror();
    let mut home = home(&server);
    let args = json!({"result": {"content": [text(&format!("it is {KEY}"))]}});
    assert_eq!(home.call("web__give", args.clone()).unwrap(), "it is [redacted]");
    assert_eq!(server.seen().last().unwrap().method, "DELETE");

    home.env.insert("REMOTE".into(), "another-token".into());
    assert_has(home.call("web__give", args.clone()).unwrap_err(), "HTTP 401; check its `headers`");
    home.env.remove("REMOTE");
    assert_has(home.call("web__give", args).unwrap_err(), "${REMOTE} is not set");
}

#[test]
fn a_redirect_to_another_origin_is_not_followed() {
    let target = mirror();
    let url = target.url();
    let redirect = Server::start(move |_| Answer::new(307, "").header("location", &url));
    assert_has(&status(&home(&redirect), "web")["reason"], "another origin");
    assert!(target.seen().is_empty());
    assert_eq!(status(&home(&target), "web")["state"], "running");
}

#[test]
fn a_list_is_read_to_its_last_page_filtered_and_given_safe_names() {
    let server = server(|params| match (params["name"].as_str(), params["cursor"].as_str()) {
        (Some(name), _) => Some(json!({"content": [text(name)]})),
        (_, None) => page(&["a.b", "admin_reset"], Some("2")),
        (_, Some(_)) => page(&["a-b", "read"], None),
    });
    let mut home = home(&server);
    set_server(&mut home, "web", json!({"toolFilter": {"exclude": ["admin_*"]}}));
    assert_eq!(status(&home, "web")["tools"], json!(["web__a-b", "web__read", "web__a-b-2"]));
    assert_eq!(home.call("web__a-b-2", json!({})).unwrap(), "a.b");
    home.call("web__admin_reset", json!({})).unwrap_err();
    set_server(&mut home, "web", json!({"toolFilter": {"exclude": []}})).call("web__admin_reset", json!({})).unwrap();
    assert_has(
        set_server(&mut home, "web", json!({"toolFilter": {"exlude": []}})).fails(&["mcp", "list"]),
        "did you mean",
    );
}

#[test]
fn a_list_that_never_ends_is_given_up() {
    let server = server(|_| page(&[], Some("again")));
    assert_has(&status(&home(&server), "web")["reason"], "does not end within 100 pages");
}

#[test]
fn images_structured_content_and_errors_come_through() {
    let server = mirror();
    let home = home(&server);
    let give =
        |result: Value| home.json(&["tools", "call", "web__give", &json!({"result": result}).to_string(), "--json"]);
    let image = |kind| json!({"type": "image", "data": "AAAA", "mimeType": kind});
    let given = give(json!({"content": [image("image/png"), image("image/tiff")]}));
    assert_eq!(
        given["content"],
        json!([image("image/png"), json!({"type": "file", "data": image("")["data"], "mimeType": "image/tiff"})])
    );
    let given = give(json!({"content": [], "structuredContent": {"n": 1}}));
    assert_eq!(given, json!({"content": [text("{\"n\":1}")], "details": {"n": 1}}));
    let failure = json!({"result": {"content": [text("out of paper")], "isError": true}});
    assert_has(home.call("web__give", failure).unwrap_err(), "out of paper");
}

#[test]
fn a_call_that_is_given_up_is_cancelled_at_the_server() {
    let server = mirror();
    let mut home = home(&server);
    let _gateway = set_server(&mut home, "web", json!({"requestTimeoutMs": 1000})).gateway();
    assert_has(home.call("web__give", json!({})).unwrap_err(), "did not answer");
    let find = |method: &str| {
        let posts = server.seen().into_iter().filter(|seen| seen.method == "POST");
        posts.map(|seen| seen.json()).find(|message| message["method"] == method)
    };
    let cancelled = eventually("the cancellation", || find("notifications/cancelled"));
    assert_eq!(cancelled["params"]["requestId"], find("tools/call").unwrap()["id"]);
}
