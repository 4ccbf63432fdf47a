use openclaw_sdk::http::Response;
use openclaw_sdk::provider::{Rejection, ToolCall, Usage};
use openclaw_sdk::{Value, json, serde_json, testing};

use super::*;

fn run(response: impl Fn() -> Response + 'static) -> (Result<StopReason, Failure>, Vec<Event>) {
    testing::on_http(move |_| response());
    let mut events = Vec::new();
    (complete(&Request::default(), &mut |event| events.push(event)), events)
}

fn stream(chunks: &[Value], end: &str) -> (Result<StopReason, Failure>, Vec<Event>) {
    let body = chunks.iter().map(|chunk| format!("data: {chunk}\n\n")).collect::<String>() + end;
    run(move || Response::new(200, body.clone()))
}

fn fragment(fragment: Value) -> Value {
    json!({"choices": [{"delta": {"content": null, "tool_calls": [fragment]}}]})
}

fn call(id: &str, name: &str, arguments: &str) -> Event {
    Event::ToolCall(ToolCall { id: id.into(), name: name.into(), arguments: arguments.into(), signature: None })
}

fn sent(request: Value) -> Value {
    let request: Request = serde_json::from_str(&request.to_string()).unwrap();
    serde_json::from_str(&serde_json::to_string(&request::body(&request)).unwrap()).unwrap()
}

#[test]
fn interleaved_fragments_join_into_parallel_calls() {
    let chunks = [
        fragment(json!({"index": 0, "id": "a", "function": {"name": "one", "arguments": "{\"x\""}})),
        fragment(json!({"index": 1, "id": "b", "function": {"name": "two", "arguments": ""}})),
        fragment(json!({"index": 0, "function": {"arguments": ":1}"}})),
        fragment(json!({"index": 1, "id": "", "function": {"name": null, "arguments": "{}"}})),
        json!({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}),
        json!({"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 4}}}),
    ];
    let usage = Event::Usage(Usage { input: 6, output: 5, cache_read: 4, cache_write: 0 });
    let events = vec![usage, call("a", "one", "{\"x\":1}"), call("b", "two", "{}")];
    assert_eq!(stream(&chunks, "data: [DONE]\n\n"), (Ok(StopReason::ToolUse), events));
}

#[test]
fn calls_that_share_an_index_or_lack_one_are_told_apart_by_id() {
    for index in [json!(0), Value::Null] {
        let whole = |id| fragment(json!({"index": index, "id": id, "function": {"name": "t", "arguments": "{}"}}));
        assert_eq!(
            stream(&[whole("a"), whole("b")], "data: [DONE]\n\n").1,
            [call("a", "t", "{}"), call("b", "t", "{}")]
        );
    }
}

#[test]
fn a_stream_that_stops_midway_is_broken_and_its_calls_are_not_made() {
    let (result, events) = stream(&[fragment(json!({"index": 0, "id": "a", "function": {"name": "t"}}))], "");
    assert!(matches!(result, Err(Failure::BrokenStream(_))) && events.is_empty());
}

#[test]
fn a_reply_that_the_server_gave_up_on_is_not_taken_for_a_whole_one() {
    let end = |reason| stream(&[json!({"choices": [{"delta": {"content": "Half"}, "finish_reason": reason}]})], "").0;
    assert!(matches!(end("insufficient_system_resource"), Err(Failure::BrokenStream(_))));
    assert_eq!(end("model_length"), Ok(StopReason::Length));
}

#[test]
fn content_may_be_a_list_of_parts() {
    let text = |text| json!({"type": "text", "text": text});
    let content = json!([{"type": "thinking", "thinking": [text("hm")]}, text("hi")]);
    let (_, events) = stream(&[json!({"choices": [{"delta": {"content": content}}]})], "data: [DONE]\n\n");
    assert_eq!(events, [Event::Thinking("hm".into()), Event::Text("hi".into())]);
}

#[test]
fn usage_is_found_where_each_server_puts_it() {
    let counts = json!({"prompt_tokens": 10, "cached_tokens": 4, "completion_tokens": 2, "total_tokens": 15});
    for chunk in [json!({"choices": [{"usage": counts}]}), json!({"x_groq": {"usage": counts}})] {
        let usage = Usage { input: 6, output: 5, cache_read: 4, cache_write: 0 };
        assert_eq!(stream(&[chunk], "data: [DONE]\n\n").1, [Event::Usage(usage)]);
    }
}

#[test]
fn errors_keep_their_status_and_words() {
    let expected =
        |retry_after_ms| Err(Failure::Rejected(Rejection { status: 429, message: "slow".into(), retry_after_ms }));
    let refused = run(|| Response::new(429, r#"{"error":{"message":"slow"}}"#).with_header("Retry-After", "2"));
    assert_eq!(refused.0, expected(Some(2000)));
    assert_eq!(stream(&[json!({"error": {"code": 429, "message": "slow"}})], "").0, expected(None));
}

#[test]
fn a_reply_that_was_not_streamed_is_read_too() {
    let body = json!({"choices": [{"message": {"content": "hi"}, "finish_reason": "length"}]}).to_string();
    let reply = run(move || Response::new(200, body.clone()).with_header("content-type", "application/json"));
    assert_eq!(reply, (Ok(StopReason::Length), vec![Event::Text("hi".into())]));
}

#[test]
fn images_from_tools_follow_the_last_result() {
    let call = |id| json!({"type": "toolCall", "id": id, "name": "shot", "arguments": "not json"});
    let image = json!({"type": "image", "mimeType": "image/png", "data": "AAAA"});
    let result = |id| json!({"role": "toolResult", "toolCallId": id, "content": [image]});
    let body =
        sent(json!({"messages": [{"role": "assistant", "content": [call("a"), call("b")]}, result("a"), result("b")]}));
    let roles: Vec<_> = body["messages"].as_array().unwrap().iter().map(|message| &message["role"]).collect();
    assert_eq!(roles, ["assistant", "tool", "tool", "user"]);
    assert_eq!(
        body["messages"][0]["tool_calls"][1],
        json!({"type": "function", "id": "b", "function": {"name": "shot", "arguments": "{}"}})
    );
    assert_eq!(body["messages"][3]["content"][2]["image_url"]["url"], "data:image/png;base64,AAAA");
}

#[test]
fn reasoning_goes_back_beside_the_calls_that_it_led_to() {
    let thinking = json!({"type": "thinking", "thinking": "hm", "signature": "reasoning_content"});
    let with = |part| sent(json!({"messages": [{"role": "assistant", "content": [thinking, part]}]}));
    assert_eq!(with(json!({"type": "toolCall", "id": "a", "name": "t"}))["messages"][0]["reasoning_content"], "hm");
    assert_eq!(with(json!({"type": "text", "text": "hi"}))["messages"][0].get("reasoning_content"), None);
}

#[test]
fn a_routers_signed_thinking_is_joined_and_sent_back() {
    let piece = |text, signature| json!({"type": "reasoning.text", "index": 0, "text": text, "signature": signature});
    let delta = |piece| json!({"choices": [{"delta": {"reasoning_details": [piece]}}]});
    let (_, events) = stream(&[delta(piece("h", None)), delta(piece("m", Some("sig")))], "data: [DONE]\n\n");
    let [Event::ThinkingSignature(signature)] = events.as_slice() else { panic!("{events:?}") };
    let body =
        sent(json!({"messages": [{"role": "assistant", "content": [{"type": "thinking", "signature": signature}]}]}));
    assert_eq!(body["messages"][0]["reasoning_details"], json!([piece("hm", Some("sig"))]));
}

#[test]
fn thinking_is_asked_for_in_the_servers_own_way() {
    for (format, level, pointer, value) in [
        ("openai", "xhigh", "/reasoning_effort", json!("high")),
        ("openrouter", "off", "/reasoning/effort", json!("none")),
        ("deepseek", "xhigh", "/reasoning_effort", json!("max")),
        ("deepseek", "low", "/reasoning_effort", json!("low")),
        ("zai", "off", "/thinking/type", json!("disabled")),
        ("qwen", "low", "/enable_thinking", json!(true)),
        ("qwen-chat-template", "off", "/chat_template_kwargs/enable_thinking", json!(false)),
        ("together", "adaptive", "/reasoning/enabled", json!(true)),
    ] {
        let body = sent(json!({"thinking": level, "compat": {"thinkingFormat": format}}));
        assert_eq!(body.pointer(pointer), Some(&value), "{format}");
    }
}

#[test]
fn fields_for_caching_go_only_to_servers_that_know_them() {
    let to = |url, model, format| {
        let messages = json!([{"role": "user", "content": [{"type": "text", "text": "hi"}]}]);
        let compat = json!({"thinkingFormat": format});
        sent(
            json!({"baseUrl": url, "model": model, "system": "s", "messages": messages, "cacheKey": "k", "compat": compat}),
        )
    };
    assert_eq!(to("https://api.openai.com/v1", "gpt-5", "")["prompt_cache_key"], "k");
    assert!(to("", "anthropic/claude", "openrouter")["messages"][1]["content"][0]["cache_control"].is_object());
    assert!(!to("http://localhost/v1", "anthropic/claude", "").to_string().contains("cache"));
}

#[test]
fn the_token_limit_has_the_name_that_the_server_knows() {
    assert_eq!(sent(json!({"baseUrl": "http://localhost/v1", "maxTokens": 9}))["max_tokens"], 9);
    assert_eq!(sent(json!({"baseUrl": "https://api.openai.com/v1", "maxTokens": 9}))["max_completion_tokens"], 9);
}
