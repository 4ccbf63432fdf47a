use std::sync::atomic::{AtomicUsize, Ordering};

use openclaw_api::Digest;
use openclaw_sources::{ClawHub, Fetched, SourceError};
use serde_json::{Value, json};

use crate::fake_hub::{FakeHub, Release};
use crate::support::{Home, Server, answer, header, read, tgz, zip};

fn release(version: &str) -> Release {
    Release::npm_pack("@acme/weather", version, tgz(&[("package/version", version)]))
}

fn client(home: &Home) -> ClawHub {
    ClawHub::new(&home.config(), home.downloader()).unwrap()
}

/// The outcome, and whether the hub was asked for the download.
async fn fetch(mut release: Release, change: impl FnOnce(&mut Release)) -> (Result<Fetched, SourceError>, bool) {
    change(&mut release);
    let hub = FakeHub::start(vec![release]).await;
    let outcome = Home::new().with("CLAWHUB_URL", &hub.url).fetch("clawhub:@acme/weather").await;
    (outcome, hub.paths().iter().any(|path| path.ends_with("/download")))
}

#[tokio::test]
async fn a_plugin_is_resolved_judged_downloaded_and_pinned() {
    let mut newest = release("2.0.0");
    newest.package["tags"]["old"] = "1.0.0".into();
    let hub = FakeHub::start(vec![release("1.0.0"), newest]).await;
    let home = Home::new().with("OPENCLAW_CLAWHUB_URL", &format!("{}/", hub.url));
    let fetched = home.fetch("clawhub:@acme/weather").await.unwrap();
    let steps = ["", "/versions/2.0.0/artifact", "/versions/2.0.0/security", "/versions/2.0.0/artifact/download"];
    assert_eq!(hub.paths(), steps.map(|step| format!("/api/v1/packages/%40acme%2Fweather{step}")));
    assert!(
        fetched.warnings.is_empty() && fetched.resolved.to_string().starts_with("clawhub:@acme/weather@2.0.0#sha256=")
    );
    for (source, version) in [(fetched.resolved.to_string(), "2.0.0"), ("clawhub:@acme/weather@old".into(), "1.0.0")] {
        assert_eq!(read(&home.fetch(source).await.unwrap().path, "version"), version);
    }
    assert!(home.refusal("clawhub:@acme/weather@3.0.0").await.contains("has no @acme/weather@3.0.0"));
    assert!(home.refusal("clawhub:other").await.contains("plugins search"));
}

#[tokio::test]
async fn what_the_hub_blocks_or_cannot_vouch_for_is_never_downloaded() {
    let changes: [fn(&mut Release); 10] = [
        |r| r.security["trust"]["blockedFromDownload"] = true.into(),
        |r| r.security["trust"]["scanStatus"] = "Malicious".into(),
        |r| r.security["trust"]["moderationState"] = "quarantined".into(),
        |r| r.security["trust"]["reasons"] = json!(["static:malicious"]),
        |r| r.security["release"]["version"] = "0.9.0".into(),
        |r| r.security["trust"] = json!({}),
        |r| (r.package["isOfficial"], r.security["trust"]) = (true.into(), Value::Null),
        |r| r.package["channel"] = "private".into(),
        |r| r.package["family"] = "skill".into(),
        |r| r.artifact["sha256"] = Value::Null,
    ];
    for (number, change) in changes.into_iter().enumerate() {
        assert!(matches!(fetch(release("1.0.0"), change).await, (Err(_), false)), "{number}");
    }
}

#[tokio::test]
async fn a_release_that_is_not_yet_clean_comes_with_a_warning() {
    let (fetched, _) = fetch(release("1.0.0"), |r| r.security["trust"]["pending"] = true.into()).await;
    assert!(fetched.unwrap().warnings[0].contains("https://hub.test/audit"));
}

#[tokio::test]
async fn a_verdict_needs_only_the_fields_that_the_hub_documents() {
    let with_scan = |status: &'static str| {
        fetch(release("1.0.0"), move |r| {
            r.security.as_object_mut().unwrap().retain(|name, _| ["package", "release", "trust"].contains(&&**name));
            r.security["trust"]["scanStatus"] = status.into();
        })
    };
    assert!(with_scan("clean").await.0.unwrap().warnings.is_empty());
    assert!(with_scan("suspicious").await.0.unwrap().warnings[0].ends_with("review it first: suspicious."));
    assert!(matches!(with_scan("malicious").await, (Err(_), false)));
}

#[tokio::test]
async fn every_digest_that_the_hub_gives_must_match() {
    let changes: [fn(&mut Release); 5] = [
        |r| r.bytes = tgz(&[("package/version", "other")]),
        |r| r.headers.clear(),
        |r| r.artifact["sha256"] = "0".repeat(64).into(),
        |r| r.artifact["npmIntegrity"] = format!("sha512-{}==", "A".repeat(86)).into(),
        |r| r.headers.push(("X-ClawHub-Npm-Shasum", "0".repeat(40))),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        assert!(matches!(fetch(release("1.0.0"), change).await, (Err(_), true)), "{number}");
    }
}

#[tokio::test]
async fn a_legacy_zip_is_checked_whole_or_file_by_file() {
    let legacy = |files: &[(&str, &str)]| Release::legacy_zip("@acme/weather", "1.0.0", zip(files));
    assert_eq!(read(&fetch(legacy(&[("a", "1")]), |_| ()).await.0.unwrap().path, "a"), "1");
    assert!(fetch(legacy(&[("a", "1")]), |r| r.bytes = zip(&[("a", "2")])).await.0.is_err());

    let listed = |r: &mut Release| r.detail = json!({"files": [{"path": "src/a", "sha256": Digest::of(b"1").hex()}]});
    let fetched = fetch(legacy(&[("src/a", "1"), ("_meta.json", "{}")]), listed).await.0.unwrap();
    assert_eq!(fetched.resolved.to_string(), "clawhub:@acme/weather@1.0.0");
    for files in [&[("src/a", "2")][..], &[("src/a", "1"), ("b", "")], &[("_meta.json", "")]] {
        assert!(fetch(legacy(files), listed).await.0.is_err(), "{files:?}");
    }
}

#[tokio::test]
async fn search_finds_both_families_of_plugin_best_first() {
    let named = |name, family: &str| {
        let mut release = Release::npm_pack(name, "1.0.0", Vec::new());
        release.package["family"] = family.into();
        release
    };
    let hub = FakeHub::start(vec![
        named("rain-radar", "code-plugin"),
        named("rain", "bundle-plugin"),
        named("rainy", "skill"),
    ])
    .await;
    let found = client(&Home::new().with("CLAWHUB_URL", &hub.url)).search_packages("rain", 5).await.unwrap();
    assert_eq!(found.iter().map(|package| package.name.as_str()).collect::<Vec<_>>(), ["rain", "rain-radar"]);
}

#[tokio::test]
async fn a_get_is_retried_as_the_hub_asks_and_a_post_is_not() {
    let asked = AtomicUsize::new(0);
    let hub = Server::start(move |seen| match seen.uri().path() {
        "/api/v1/flaky" if asked.fetch_add(1, Ordering::SeqCst) == 2 => answer(200, &[], "7"),
        "/api/v1/away" => answer(503, &[("retry-after", "3600")], ""),
        "/api/v1/gone" => answer(410, &[], r#"{"reason": "removed", "message": "It is gone"}"#),
        "/api/v1/flaky" => answer(429, &[("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT")], ""),
        _ => answer(502, &[("retry-after", "0")], ""),
    })
    .await;
    let client = client(&Home::new().with("CLAWHUB_URL", &hub.url));
    assert_eq!(client.get::<u8>(&["flaky"], &[]).await.unwrap(), 7);
    for (path, requests) in [("down", 4), ("away", 1), ("gone", 1)] {
        let before = hub.seen().len();
        let Err(SourceError::Status { body, .. }) = client.get::<u8>(&[path], &[]).await else { panic!("{path}") };
        assert_eq!((hub.seen().len() - before, body["reason"] == "removed"), (requests, path == "gone"));
    }
    assert_eq!(client.post::<u8>(&["down"], &json!({})).await.unwrap_err().status(), Some(502));
    assert_eq!(hub.seen().len(), 10);
}

#[tokio::test]
async fn the_token_goes_to_the_hub_alone() {
    let (hub, storage) = (Server::start(|_| answer(200, &[], "")).await, Server::start(|_| answer(200, &[], "")).await);
    let home = Home::new().with("CLAWHUB_URL", &hub.url);
    home.write(".config/clawhub/config.json", "\u{feff}{\"token\": \"saved\"}");
    for url in ["/files/a.zip", &storage.url] {
        client(&home).download_url(url, &|_| ()).await.unwrap();
    }
    client(&home.with("CLAWHUB_TOKEN", "given"))
        .download(&["download"], &[("slug", "a b"), ("tag", "")], &|_| ())
        .await
        .unwrap();
    let seen = [hub.seen(), storage.seen()].concat();
    assert_eq!(
        seen.iter().map(|seen| header(seen, "authorization")).collect::<Vec<_>>(),
        ["Bearer saved", "Bearer given", ""]
    );
    assert_eq!(seen[1].uri(), "/api/v1/download?slug=a+b");
}
