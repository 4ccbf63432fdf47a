//! Secrets go where they are bound, and never come back.

use bytes::Bytes;
use openclaw_api::Redactor;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::servers::*;
use super::*;
use crate::echo::EchoFilter;

fn every_placement(endpoint: &str) -> Vec<(Capability, BoundSecret)> {
    let placements = [
        Placement::Header("X-Key".into()),
        Placement::Query("key".into()),
        Placement::PathPrefix("/bot".into()),
        Placement::Json("/auth/token".into()),
    ];
    placements.map(|placement| secret(endpoint, placement)).into()
}

fn holding(server: &Server<Seen>) -> Arc<Scope> {
    Arc::new(Scope::new(grants(&[&server.grant()]), every_placement(&server.url()), None))
}

fn everything_in(seen: &Seen) -> String {
    format!("{} {:?} {:?}", seen.uri(), seen.headers(), seen.body())
}

#[tokio::test]
async fn each_secret_takes_its_position_and_its_echo_is_redacted() {
    let server = web(|seen| with(200, &[("x-echo", KEY)], everything_in(seen))).await;
    let log = Arc::new(Log::default());
    let scope = Arc::new(Scope::new(grants(&[&server.grant()]), every_placement(&server.url()), Some(log.clone())));
    let url = format!("{}/send?k%65y=guess&a=b%20c", server.url());
    let response =
        egress().http(&scope, request("POST", &url, &[("x-key", "guess")], full(r#"{"n":1}"#))).await.unwrap();

    let seen = &server.seen()[0];
    assert_eq!(seen.uri().to_string(), format!("/bot{KEY}/send?a=b%20c&key={}", KEY.replace(':', "%3A")));
    assert_eq!(seen.headers().get_all("x-key").iter().collect::<Vec<_>>(), [KEY]);
    assert_eq!(seen.body(), &format!(r#"{{"n":1,"auth":{{"token":"{KEY}"}}}}"#));

    assert_eq!(response.headers()["x-echo"], Redactor::MARK);
    assert!(!response.headers().contains_key("content-length"));
    let body = text(response).await.unwrap();
    assert!(body.matches(Redactor::MARK).count() == 4 && !body.contains("Qz7"), "{body}");
    assert_eq!(log.0.lock().len(), 5);
    assert!(log.0.lock().iter().all(|line| line.ends_with(&format!(" POST {}/send", server.url()))));
}

#[tokio::test]
async fn a_secret_goes_only_to_the_methods_and_paths_that_it_is_bound_to() {
    let server = web(|_| ok("")).await;
    let secrets = every_placement(&format!("POST {}/file", server.url()));
    let scope = Arc::new(Scope::new(grants(&[&server.grant()]), secrets, None));
    for (method, path) in [("PUT", "/file/a"), ("POST", "/other"), ("POST", "/file/a")] {
        egress().http(&scope, request(method, &format!("{}{path}", server.url()), &[], full("{}"))).await.unwrap();
    }
    let seen = server.seen();
    assert_eq!(seen.iter().map(|seen| everything_in(seen).contains("Qz7")).collect::<Vec<_>>(), [false, false, true]);
    assert_eq!(seen[2].uri().path(), format!("/file/bot{KEY}/a"));
}

#[tokio::test]
async fn a_redirect_carries_no_secret_to_another_origin() {
    let other = web(|_| ok("")).await;
    let away = other.url();
    let server = web(move |seen| match seen.uri().path().ends_with("/start") {
        true => redirect(307, &seen.uri().to_string().replace("/start", "/moved")),
        false => redirect(307, &format!("{away}{}&copy={KEY}", seen.uri())),
    })
    .await;
    let scope = Arc::new(Scope::new(grants(&[&server.grant(), &other.grant()]), every_placement(&server.url()), None));
    let response = egress().http(&scope, request("POST", &format!("{}/start", server.url()), &[], full("{}"))).await;
    assert_eq!(everything_in(&server.seen()[1]), everything_in(&server.seen()[0]).replace("/start", "/moved"));
    assert_eq!(other.seen()[0].body(), "{}");
    assert!(!format!("{} {:?}", everything_in(&other.seen()[0]), response.unwrap().headers()).contains("Qz7"));
}

#[tokio::test]
async fn a_redirect_that_wraps_a_secret_in_another_encoding_is_not_followed() {
    let server = web(|_| redirect(302, &format!("/login?next=%3Fkey%3D{}", KEY.replace(':', "%253a")))).await;
    assert!(matches!(get(&egress(), &holding(&server), &server.url()).await, Err(NetError::Redirect { .. })));
    assert_eq!(server.seen().len(), 1);
}

#[test]
fn a_header_that_is_named_after_a_secret_is_dropped() {
    let mut headers = with(200, &[("x-Token-ABCdef123", "1"), ("x-other", "2")], "").into_parts().0.headers;
    EchoFilter::new(vec![Secret::new("Token-ABCdef123")]).headers(&mut headers);
    assert_eq!(headers.keys().collect::<Vec<_>>(), ["x-other"]);
}

#[tokio::test]
async fn compression_and_ranges_cannot_hide_an_echo() {
    let server = web(|seen| match seen.uri().path().rsplit('/').next() {
        Some("gzip") => with(200, &[("content-encoding", "gzip")], "packed"),
        Some("part") => with(206, &[], &KEY[..6]),
        _ => ok(""),
    })
    .await;
    let (with_secrets, without) = (holding(&server), scope(&[&server.grant()]));
    for scope in [&with_secrets, &without] {
        let headers = [("accept-encoding", "gzip"), ("range", "bytes=0-5")];
        egress().http(scope, request("GET", &server.url(), &headers, full(""))).await.unwrap();
    }
    let asked = |seen: &Seen| (seen.headers()["accept-encoding"] == "gzip", seen.headers().contains_key("range"));
    assert_eq!(server.seen().iter().map(asked).collect::<Vec<_>>(), [(false, false), (true, true)]);
    for url in ["gzip", "part"].map(|path| format!("{}/{path}", server.url())) {
        assert!(matches!(get(&egress(), &with_secrets, &url).await, Err(NetError::Unreadable { .. })));
        assert!(get(&egress(), &without, &url).await.is_ok());
    }
}

#[tokio::test]
async fn events_pass_at_once_while_half_a_secret_waits() {
    let (feed, body) = pipe();
    let body = Mutex::new(Some(body));
    let server = web(move |_| Response::new(body.lock().take().unwrap())).await;
    let mut body =
        egress().http(&holding(&server), request("GET", &server.url(), &[], full(""))).await.unwrap().into_body();
    let mut pass = async |chunk: String| {
        feed.send(Ok(chunk)).unwrap();
        body.frame().await.unwrap().map(|frame| frame.into_data().unwrap())
    };
    assert_eq!(pass(format!("data: 1\n\ndata: {}", &KEY[..9])).await.unwrap(), "data: 1\n\ndata: ");
    assert_eq!(pass(format!("{}\n\n{}", &KEY[9..], &KEY[..20])).await.unwrap(), "[redacted]\n\n");
    feed.send(Err(NetError::Other("cut".into()))).unwrap();
    assert!(body.frame().await.unwrap().is_err() && body.frame().await.is_none());
}

#[tokio::test]
async fn an_error_names_the_place_and_no_secret() {
    let server = Server::<()>::start(None, |stream, _| async { drop(stream) }).await;
    let scope = Arc::new(Scope::new(grants(&[&server.grant()]), every_placement(&server.url()), None));
    let error = get(&egress(), &scope, &server.url()).await.unwrap_err();
    assert!(error.to_string().contains(&server.url()) && !format!("{error} {error:?}").contains("sk-"), "{error}");
}

#[test]
fn where_a_chunk_is_cut_does_not_depend_on_the_secret() {
    let filter = EchoFilter::new(vec![Secret::new(KEY)]);
    let passed = |guess: &str| filter.stream(&mut Bytes::new(), format!("echo: {guess}").into());
    assert_eq!(passed("sk-l"), passed("sk-x"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_stream_is_redacted_alike_however_it_is_cut(text in "([sk \n}-]{0,70}(KEY)?){0,4}", size in 1..90usize) {
        let key = "sk with\nspace}s";
        let (text, filter) = (text.replace("KEY", key), EchoFilter::new(vec![Secret::new(key)]));
        let (mut held, mut passed) = (Bytes::new(), Vec::new());
        for chunk in text.as_bytes().chunks(size) {
            passed.extend(filter.stream(&mut held, chunk.to_vec().into()));
        }
        passed.extend(held);
        prop_assert_eq!(String::from_utf8(passed).unwrap(), text.replace(key, Redactor::MARK));
    }
}
