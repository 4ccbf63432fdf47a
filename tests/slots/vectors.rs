//! Memory search with an embeddings server.

use super::{found, write_note};
use crate::providers::llama::Llama;
use crate::support::*;

const KEY: &str = "sk-test-embedding-key";

/// The embeddings API, with one dimension for each of three topics. It answers out of order, as it may.
fn server() -> Server {
    Server::start(|request| {
        let refuse = |status, message: &str| Answer::json(status, json!({"error": {"message": message}}));
        let body = request.json();
        let texts: Vec<&str> = body["input"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
        if request.header("authorization") != Some(&format!("Bearer {KEY}")) {
            return refuse(401, "Incorrect API key provided");
        }
        if request.path != "/v1/embeddings" || !body["model"].is_string() || texts.contains(&"") {
            return refuse(400, "bad request");
        }
        let topics = [["puppy", "dog"], ["espresso", "coffee"], ["sedan", "car"]];
        let vector =
            |text: &str| topics.map(|words| if words.iter().any(|word| text.contains(word)) { 1.0 } else { -0.1 });
        let data = texts.iter().enumerate().rev().map(|(at, text)| json!({"index": at, "embedding": vector(text)}));
        Answer::json(200, json!({"object": "list", "data": data.collect::<Vec<_>>()}))
    })
}

fn home(server: &Server, search: Value) -> Home {
    let provider = json!({"baseUrl": format!("{}/v1", server.url()), "apiKey": KEY, "api": "openai-completions"});
    let home = Home::with(
        json!({"models": {"providers": {"mine": provider}}, "agents": {"defaults": {"memorySearch": search}}}),
    );
    write_note(&home, "memory/a.md", "Walk the puppy.");
    write_note(&home, "memory/b.md", "Buy espresso.");
    home
}

fn texts_sent(server: &Server) -> Vec<Value> {
    server.seen().iter().flat_map(|request| request.json()["input"].as_array().unwrap().clone()).collect()
}

#[test]
fn notes_are_found_by_meaning_and_each_is_sent_once_for_each_model() {
    let server = server();
    let home = home(&server, json!({"provider": "mine", "model": "small"}));
    home.ok(&["config", "set", "plugins.allow", "[\"other\"]"]);
    let gateway = home.gateway();
    assert_eq!(found(&gateway, "dog"), ["memory/a.md"]);
    write_note(&home, "memory/c.md", "Wash the sedan.");
    assert_eq!(found(&gateway, "car"), ["memory/c.md"]);
    assert_eq!(texts_sent(&server).len(), 2 + 3);

    home.ok(&["config", "set", "agents.defaults.memorySearch.model", "large"]);
    assert_eq!(found(&gateway, "coffee"), ["memory/b.md"]);
    assert_eq!(texts_sent(&server).len(), 5 + 1 + 3);
    assert_eq!(server.seen().pop().unwrap().json()["model"], "large");
}

#[test]
fn no_note_leaves_the_machine_unless_a_provider_is_set() {
    let server = server();
    assert_eq!(found(&home(&server, json!({})).gateway(), "puppy dog"), ["memory/a.md"]);
    assert!(server.seen().is_empty());
}

#[test]
fn a_remote_server_gets_only_its_own_key_and_its_failure_leaves_the_words() {
    let (usual, remote) = (server(), server());
    let mut home = home(&usual, json!({"provider": "mine", "remote": {"baseUrl": format!("{}/v1", remote.url())}}));
    let result = home.call("memory_search", json!({"query": "puppy"})).unwrap();
    assert!(result.contains("memory/a.md") && result.contains("by words alone") && result.contains("401"), "{result}");
    assert_eq!(remote.seen()[0].header("authorization"), None);

    home.configure(json!({"agents": {"defaults": {"memorySearch": {"remote": {"apiKey": KEY}}}}}));
    assert_eq!(found(&home.gateway(), "dog"), ["memory/a.md"]);
    assert!(usual.seen().is_empty());
}

#[test]
#[ignore = "needs llama-server"]
fn a_real_server_makes_the_vectors() {
    let mut home = Home::new();
    let llama = Llama::start_with(&home, &["--embeddings", "--pooling", "mean"]);
    let remote = json!({"baseUrl": format!("{}/v1", llama.url), "apiKey": Model::KEY});
    home.configure(json!({"memory": {"search": {"remote": remote}}}));
    write_note(&home, "memory/a.md", "My dog loves long walks.");
    write_note(&home, "memory/b.md", "Quarterly tax filing: form 1040, schedule C.");
    // No word of this is in either note.
    assert_eq!(found(&home.gateway(), "Our puppy enjoys running outside.")[0], "memory/a.md");
}
