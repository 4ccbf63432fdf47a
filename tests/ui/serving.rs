//! The page's files, where they are served, and the links that sign a browser in.

use crate::support::*;

fn code_of(link: &Value) -> &str {
    link["browserUrl"].as_str().unwrap().split_once("#code=").unwrap().1
}

#[test]
fn the_page_needs_no_token_and_comes_under_a_strict_policy() {
    let home = Home::new();
    let gateway = home.gateway();
    let page = gateway.send("/", &[], None);
    assert_has(page.body(), r#"src="ui/main.js""#);
    let policy = page.headers()["content-security-policy"].to_str().unwrap();
    for rule in ["default-src 'none'", "script-src 'self';", "frame-ancestors 'none'", "trusted-types 'none'"] {
        assert_has(policy, rule);
    }
    let canvas = gateway.send("/ui/canvas", &[], None);
    assert_has(
        canvas.headers()["content-security-policy"].to_str().unwrap(),
        "sandbox allow-scripts allow-forms; default-src 'none'",
    );

    let script = gateway.send("/ui/chat/view.js", &[], None);
    assert_eq!(script.headers()["content-type"], "text/javascript; charset=utf-8");
    let kept = [("if-none-match", script.headers()["etag"].to_str().unwrap())];
    assert_eq!(gateway.send("/ui/chat/view.js", &kept, None).status(), 304);
    assert_eq!(gateway.send("/ui/main.js", &kept, None).status(), 200);
    assert_eq!(gateway.send("/ui/missing.js", &[], None).status(), 401);
    assert_eq!(gateway.send("/", &[("host", "rebound.example")], None).status(), 403);

    assert_has(gateway.log(), &format!("the Control UI is at http://{}/", gateway.address));
    assert!(!gateway.log().contains(&gateway.token));
}

#[test]
fn a_link_signs_in_once_and_never_holds_the_token() {
    let home = Home::new();
    assert_has(home.fails(&["dashboard"]), "openclaw gateway start");
    let gateway = home.gateway();
    let link = home.json(&["dashboard", "--json"]);
    assert!(!link.to_string().contains(&gateway.token));
    let (code, own) = (("x-openclaw-sign-in", code_of(&link)), format!("http://{}", gateway.address));
    let sign_in = |headers: &[(&str, &str)]| gateway.send("/ui/sign-in", headers, Some(""));

    assert_eq!(sign_in(&[]).status(), 401);
    assert_eq!(sign_in(&[code, ("origin", "https://other.example")]).status(), 403);
    assert_has(sign_in(&[code, ("origin", &own)]).body(), &gateway.token);
    assert_has(sign_in(&[code]).body(), "has been used");
}

#[test]
fn a_base_path_moves_the_page_and_opens_no_other_endpoint() {
    let mut home = Home::with(json!({"gateway": {"controlUi": {"basePath": "v1/models/"}}}));
    let gateway = home.gateway();
    for path in ["/", "/v1/models", "/v1/models/"] {
        assert_has(gateway.send(path, &[], None).body(), "<title>openclaw</title>");
    }
    assert_eq!(gateway.send("/v1/models/ui/main.js", &[], None).status(), 200);
    assert_eq!(gateway.send("/ui/main.js", &[], None).status(), 401);
    let link = home.json(&["dashboard", "--json"]);
    home.ok(&["gateway", "call", "health", "--url", link["wsUrl"].as_str().unwrap(), "--token", &gateway.token]);

    home.configure(json!({"gateway": {"controlUi": {"enabled": false}}})).ok(&["plugins", "reload"]);
    assert_eq!(gateway.send("/v1/models/", &[], None).status(), 401);
    assert!(!gateway.send("/", &[], None).body().contains("<title>"));
    assert_has(home.fails(&["dashboard"]), "the Control UI is off");
    home.configure(json!({"gateway": {"controlUi": {"basePath": "/a?b"}}}));
    assert_has(home.fails(&["dashboard"]), "must be a plain path");
}
