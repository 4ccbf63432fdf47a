use openclaw_api::Secret;
use openclaw_sources::{Progress, Request, SourceError};
use parking_lot::Mutex;

use crate::support::{Home, Server, WASM, answer, header};

async fn redirecting_to(server: &Server) -> Server {
    let url = server.url.clone();
    Server::start(move |_| answer(302, &[("location", &url)], "")).await
}

fn get(url: &str) -> Request {
    Request::get(url.parse().unwrap())
}

#[tokio::test]
async fn a_url_is_pinned_as_it_was_given() {
    let files = Server::start(|_| answer(200, &[], WASM)).await;
    let (front, home) = (redirecting_to(&files).await, Home::new());
    let fetched = home.fetch(format!("{}/latest", front.url)).await.unwrap();
    assert!(
        fetched.path.is_file() && fetched.resolved.to_string().starts_with(&format!("{}/latest#sha256=", front.url))
    );
    assert!(home.refusal(format!("{}/latest#sha256={}", front.url, "0".repeat(64))).await.contains("should have 0000"));
}

#[tokio::test]
async fn a_public_server_cannot_lead_to_a_private_one() {
    let private = Server::start(|_| answer(200, &[], "inside")).await;
    // As a proxy, this one stands for the public host.
    let front = redirecting_to(&private).await;
    let downloader = Home::new().with("HTTP_PROXY", &front.url).downloader();
    let public = "http://public.test/a";
    for request in [get(public), get(&private.url).named_by(&public.parse().unwrap())] {
        assert!(matches!(downloader.download(request, &|_| ()).await, Err(SourceError::Refused(_))));
    }
    assert!(private.seen().is_empty());
    assert_eq!(downloader.download(get(&front.url), &|_| ()).await.unwrap().body, "inside");
}

#[tokio::test]
async fn https_never_leads_to_http() {
    let (server, downloader) = (Server::start(|_| answer(200, &[], "1")).await, Home::new().downloader());
    let named_by = async |url: &str| downloader.json::<u8>(get(&server.url).named_by(&url.parse().unwrap())).await;
    assert!(named_by("https://localhost").await.unwrap_err().to_string().contains("not encrypted"));
    assert!(server.seen().is_empty());
    assert_eq!(named_by("http://localhost").await.unwrap(), 1);
}

#[tokio::test]
async fn a_token_reaches_neither_another_origin_nor_an_error() {
    let echo = Server::start(|seen| answer(403, &[], format!("\x1b[2Jbad {}", header(seen, "authorization")))).await;
    let front = redirecting_to(&echo).await;
    let mut errors = Vec::new();
    for url in [&front.url, &format!("{}/a?signature=1", echo.url)] {
        let request = get(url).authorization(Some(("Bearer", Secret::new("t0ken-t0ken"))));
        errors.push(Home::new().downloader().json::<u8>(request).await.unwrap_err().to_string());
    }
    assert_eq!(
        (header(&front.seen()[0], "authorization"), header(&echo.seen()[0], "authorization")),
        ("Bearer t0ken-t0ken", "")
    );
    assert_eq!(errors[1], format!("{}/a answered HTTP 403: \\u{{1b}}[2Jbad Bearer [redacted]", echo.url));
}

#[tokio::test]
async fn a_download_shows_progress_and_stops_at_its_limit() {
    let (server, downloader) = (Server::start(|_| answer(200, &[], vec![0; 5000])).await, Home::new().downloader());
    let last = Mutex::new(None);
    let remember = |progress: Progress<'_>| *last.lock() = Some(format!("{progress:?}"));
    assert!(matches!(
        downloader.download(get(&server.url).limit(4999), &remember).await,
        Err(SourceError::TooLarge { .. })
    ));
    assert_eq!(*last.lock(), None);
    downloader.download(get(&server.url).limit(5000), &remember).await.unwrap();
    assert_eq!(*last.lock(), Some(format!("{:?}", Progress::Bytes { done: 5000, total: Some(5000) })));
}

#[tokio::test]
async fn a_loop_of_redirects_ends() {
    let server = Server::start(|_| answer(307, &[("location", "/again")], "")).await;
    assert!(Home::new().refusal(&server.url).await.contains("keeps redirecting"));
}
