use openclaw_api::Digest;
use openclaw_sources::{Fetcher, Request};
use serde_json::{Value, json};

use crate::support::{Daemon, Home, Server, WASM, answer, header};

const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";

/// `me:secret`, as Docker's config and a Basic header have it.
const AUTH: &str = "bWU6c2VjcmV0";

/// A registry that hands out tokens as the public ones do, and keeps its blob elsewhere. Only `open` is public.
async fn registry(layer_type: &str, storage: &Server) -> (Server, String) {
    let descriptor = |kind: &str| json!({"mediaType": kind, "digest": Digest::of(WASM), "size": WASM.len()});
    let config = descriptor("application/vnd.wasm.config.v0+json");
    let manifest = json!({"schemaVersion": 2, "config": config, "layers": [descriptor(layer_type)]});
    let storage = storage.url.clone();
    let server = Server::start(move |seen| {
        let challenge = format!(r#"Bearer realm="http://{}/token",service="a, b""#, header(seen, "host"));
        let fields = format!("{}{}", seen.uri().query().unwrap_or(""), String::from_utf8_lossy(seen.body()));
        let known =
            header(seen, "authorization") == format!("Basic {AUTH}") || fields.ends_with("&refresh_token=r3fresh");
        match seen.uri().path() {
            "/token" if !fields.contains("%3Apull&service=a%2C+b") => answer(400, &[], ""),
            "/token" if known || fields.contains("%3Aopen%3A") => answer(200, &[], r#"{"access_token": "t0ken"}"#),
            _ if header(seen, "authorization") != "Bearer t0ken" => {
                answer(401, &[("www-authenticate", &challenge)], "")
            }
            path if path.contains("/manifests/") && header(seen, "accept") == MANIFEST_TYPE => {
                answer(200, &[], manifest.to_string())
            }
            path if path.ends_with(&format!("/blobs/{}", Digest::of(WASM))) => {
                answer(307, &[("location", &storage)], "")
            }
            _ => answer(404, &[], ""),
        }
    })
    .await;
    let address = server.url["http://".len()..].to_owned();
    (server, address)
}

#[tokio::test]
async fn a_public_artifact_is_pulled_with_an_anonymous_token_that_its_storage_never_sees() {
    let storage = Server::start(|_| answer(200, &[], WASM)).await;
    let ((_server, address), home) = (registry("application/wasm", &storage).await, Home::new());
    let fetched = home.fetch(format!("oci:{address}/open:1")).await.unwrap();
    assert_eq!(std::fs::read(&fetched.path).unwrap(), WASM);
    assert_eq!(header(&storage.seen()[0], "authorization"), "");
    assert!(fetched.resolved.to_string().starts_with(&format!("oci:{address}/open:1@sha256:")));
    home.fetch(&fetched.resolved).await.unwrap();
    assert!(home.refusal(format!("oci:{address}/open@{}", Digest::of(b"other"))).await.contains("the manifest has"));
}

#[tokio::test]
async fn a_changed_blob_and_an_ordinary_image_are_refused() {
    let storage = Server::start(|_| answer(200, &[], [WASM, b"more"].concat())).await;
    for (layer_type, problem) in
        [("application/wasm", "changed or damaged"), ("application/vnd.oci.image.layer.v1.tar", "not a Wasm")]
    {
        let (_server, address) = registry(layer_type, &storage).await;
        assert!(Home::new().refusal(format!("oci:{address}/open")).await.contains(problem));
    }
}

#[tokio::test]
async fn each_kind_of_docker_login_opens_its_own_registry_only() {
    let storage = Server::start(|_| answer(200, &[], WASM)).await;
    let ((_server, address), home) = (registry("application/wasm", &storage).await, Home::new());
    let source = format!("oci:{address}/closed");
    home.script(
        "bin/docker-credential-test",
        &format!(r#"[ "$1 $(cat)" = "get {address}" ] && echo '{{"Username":"me","Secret":"secret"}}'"#),
    );
    home.write(".docker/config.json", json!({"auths": {"other.test": {"auth": AUTH}}}).to_string());
    assert!(home.refusal(&source).await.contains(&format!("docker login {address}")));
    for config in [
        json!({"auths": {format!("https://{address}/v1/"): {"auth": AUTH}}}),
        json!({"auths": {&address: {"identitytoken": "r3fresh"}}}),
        json!({"auths": {&address: {}}, "credsStore": "test"}),
        json!({"credHelpers": {&address: "test"}}),
    ] {
        home.write(".docker/config.json", config.to_string());
        home.fetch(&source).await.unwrap();
    }
}

#[tokio::test]
#[ignore = "needs docker-registry"]
async fn what_is_published_to_docker_registry_is_pulled_back_in_the_standard_layout() {
    let (home, address) = (Home::new(), Daemon::free_address());
    home.write("users", "me:$2a$04$noh5YmC/0volw8dJi90.FeRTdUptSsnX1zXWLbqMIJKgOqecOVFHG");
    home.write(
        "registry.yml",
        format!(
            "version: 0.1\nstorage: {{filesystem: {{rootdirectory: '{}'}}}}\nhttp: {{addr: '{address}'}}\n\
             auth: {{htpasswd: {{realm: test, path: users}}}}\n",
            home.path("storage").display()
        ),
    );
    let _registry = Daemon::start(home.command("docker-registry").args(["serve", "registry.yml"]), &address);
    let component = wat::parse_str(
        r#"(component (component (import "inner" (func))) (import "log" (func)) (export "run" (func 0)))"#,
    )
    .unwrap();
    let (config, to) = (home.config(), format!("oci:{address}/acme/echo:1.0.0").parse().unwrap());

    let me = Fetcher::new(&config, home.downloader());
    assert!(me.publish(component.clone(), &to, &[], &|_| ()).await.unwrap_err().to_string().contains("docker login"));
    home.write(".docker/config.json", json!({"auths": {&address: {"auth": AUTH}}}).to_string());
    assert!(
        me.publish(b"\0asm\x01\0\0\0".into(), &to, &[], &|_| ()).await.unwrap_err().to_string().contains("component")
    );
    let pinned =
        me.publish(component.clone(), &to, &[("org.opencontainers.image.title", "echo")], &|_| ()).await.unwrap();

    assert_eq!(home.fetch(&to).await.unwrap().resolved, pinned);
    let get = async |path: &str| {
        let request = Request::get(format!("http://me:secret@{address}/v2/acme/echo/{path}").parse().unwrap());
        home.downloader().json::<Value>(request.header(http::header::ACCEPT, MANIFEST_TYPE)).await.unwrap()
    };
    let manifest = get("manifests/1.0.0").await;
    assert_eq!(
        [&manifest["config"]["mediaType"], &manifest["layers"][0]["mediaType"]],
        ["application/vnd.wasm.config.v0+json", "application/wasm"]
    );
    let described = get(&format!("blobs/{}", manifest["config"]["digest"].as_str().unwrap())).await;
    assert_eq!(described["component"], json!({"imports": ["log"], "exports": ["run"]}));

    me.publish(WASM.into(), &to, &[], &|_| ()).await.unwrap();
    assert_eq!(std::fs::read(&home.fetch(&pinned).await.unwrap().path).unwrap(), component);
    assert!(home.refusal(format!("oci:{address}/acme/echo:9")).await.contains("manifest unknown"));
}
