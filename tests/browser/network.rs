//! `browser.ssrfPolicy`. The test's site is at 127.0.0.1, which is allowed, and at localhost, which at first is not.

use super::*;

/// Tries `origin` with a picture, a fetch and a WebSocket, and ends when all three have.
pub fn reach_out(origin: &str) -> String {
    format!(
        "Promise.allSettled([
            Object.assign(new Image(), {{src: 'http://{origin}/picture'}}).decode(),
            fetch('http://{origin}/fetched', {{mode: 'no-cors'}}),
            new Promise((end) => (new WebSocket('ws://{origin}/socket').onclose = end)),
        ]).then(() => 'ended')"
    )
}

pub fn paths(server: &Server) -> Vec<String> {
    let mut paths: Vec<_> = server.seen().into_iter().map(|seen| seen.path).filter(|it| it != "/favicon.ico").collect();
    paths.sort();
    paths.dedup();
    paths
}

#[test]
#[ignore = "needs chromium"]
fn pages_reach_only_what_the_policy_allows_and_chromium_itself_nothing() {
    let mut desk =
        Desk::new(json!({"ssrfPolicy": {"allowedHostnames": ["127.0.0.1"], "blockedHostnames": ["*.blocked.test"]}}));
    // Whatever is not for this machine goes to this proxy, which lets nothing through.
    let outside = Server::start(|_| Answer::new(403, ""));
    desk.home.configure(json!({"proxy": {"proxyUrl": outside.url()}}));
    let private = Server::start(|_| Answer::new(200, "inside"));
    let origin = format!("localhost:{}", private.address.port());
    let (direct, redirect) = (format!("http://{origin}/direct"), desk.url(&format!("/redirect?http://{origin}/led")));

    for url in [&direct, &redirect] {
        assert_has(desk.refuses(&["navigate", url]), "browser.ssrfPolicy.allowedHostnames");
    }
    assert_has(desk.refuses(&["open", "http://a.blocked.test/"]), "browser.ssrfPolicy.blockedHostnames");
    let file = format!("file://{}", desk.home.write("secret.txt", "private").display());
    for url in [&file, &format!("view-source:{file}"), "chrome://version", "javascript:alert(1)"] {
        assert_has(desk.refuses(&["open", url]), "URLs are refused");
    }
    assert_has(desk.refuses(&["navigate", &desk.url(&format!("/redirect?{file}"))]), "cannot load");
    desk.visit("/login.html");
    desk.does(&["evaluate", "--fn", &reach_out(&origin)]);
    assert_has(desk.does(&["requests", "--filter", "fetched"]), "failed: localhost is a private address");
    desk.does(&["type", "#password", "secret", "--submit"]);
    assert_eq!(paths(&private), [""; 0]);

    // Other settings start the browser again, with its cookies.
    let policy = json!({"allowedHostnames": ["127.0.0.1", "localhost"]});
    desk.home.configure(json!({"browser": {"ssrfPolicy": policy}}));
    assert_has(&*desk.visit("/dashboard"), "Hello who=ada");
    desk.does(&["evaluate", "--fn", &reach_out(&origin)]);
    desk.does(&["navigate", &direct]);
    desk.does(&["navigate", &redirect]);
    assert_eq!(paths(&private), ["/direct", "/fetched", "/led", "/picture", "/socket"]);

    assert_has(desk.refuses(&["navigate", "https://public.test/"]), "the proxy answered 403");
    assert_eq!(paths(&outside), ["public.test:443"]);
}
