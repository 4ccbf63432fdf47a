use std::sync::atomic::{AtomicBool, Ordering};

use base64::Engine;
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use crate::support::{Daemon, Home, Server, answer, header, read, tgz};

fn tarball(version: &str) -> Vec<u8> {
    tgz(&[("package/version", version)])
}

/// A mirror below `/npm/` that wants a token, and lists `@acme/echo` with its tarballs at the public registry.
async fn mirror(change: fn(&mut Value)) -> (Server, Home) {
    let release = |version: &str| {
        let integrity =
            format!("sha512-{}", base64::engine::general_purpose::STANDARD.encode(Sha512::digest(tarball(version))));
        let url = format!("https://registry.npmjs.org/@acme/echo/-/echo-{version}.tgz");
        (version.to_owned(), json!({"dist": {"tarball": url, "integrity": integrity}}))
    };
    let versions =
        serde_json::Map::from_iter(["1.2.0", "1.9.0", "1.10.0", "2.0.0", "2.1.0", "3.0.0-rc.1"].map(release));
    let mut listing = json!({"dist-tags": {"latest": "2.0.0", "next": "3.0.0-rc.1"}, "versions": versions});
    change(&mut listing);
    let server = Server::start(move |seen| match seen.uri().path() {
        _ if header(seen, "authorization") != "Bearer t0ken" => answer(401, &[], r#"{"error": "log in"}"#),
        "/npm/@acme%2fecho" => answer(200, &[], listing.to_string()),
        path => match path.strip_prefix("/npm/@acme/echo/-/echo-").and_then(|rest| rest.strip_suffix(".tgz")) {
            Some(version) => answer(200, &[], tarball(version)),
            None => answer(404, &[], r#"{"error": "Not found"}"#),
        },
    })
    .await;
    // With the mirror as the proxy too, a request for any other host could not leave this machine.
    let home = Home::new().with("NPM_CONFIG_REGISTRY", &format!("{}/npm", server.url)).with("ALL_PROXY", &server.url);
    home.write(
        ".npmrc",
        format!("registry=https://unused.test\n{}/npm/:_authToken=${{TOKEN}}", &server.url["http:".len()..]),
    );
    (server, home.with("TOKEN", "t0ken"))
}

#[tokio::test]
async fn tags_and_ranges_choose_what_npm_would() {
    let (_server, home) = mirror(|_| ()).await;
    for (wanted, version) in [
        ("", "2.0.0"),
        ("@next", "3.0.0-rc.1"),
        ("@1.2.0", "1.2.0"),
        ("@^1", "1.10.0"),
        ("@2", "2.0.0"),
        ("@>2.0", "2.1.0"),
    ] {
        let fetched = home.fetch(format!("@acme/echo{wanted}")).await.unwrap();
        assert_eq!((read(&fetched.path, "version").as_str(), fetched.version.as_deref()), (version, Some(version)));
        assert!(fetched.resolved.to_string().starts_with(&format!("npm:@acme/echo@{version}#sha256=")));
    }
    assert!(home.refusal("@acme/echo@^4").await.contains("has no @acme/echo@^4"));
    assert!(home.refusal("npm:other").await.contains("has no package other"));
    assert!(home.with("TOKEN", "stale").refusal("@acme/echo").await.contains("npm login"));
}

#[tokio::test]
async fn a_busy_registry_is_asked_again() {
    let is_busy = AtomicBool::new(true);
    let listing = json!({"versions": {"1.0.0": {"dist": {"tarball": "echo.tgz"}}}}).to_string();
    let server = Server::start(move |seen| match (is_busy.fetch_not(Ordering::Relaxed), seen.uri().path()) {
        (true, _) => answer(429, &[("retry-after", "0")], ""),
        (false, "/echo") => answer(200, &[], listing.clone()),
        (false, _) => answer(200, &[], tarball("1.0.0")),
    })
    .await;
    let fetched = Home::new().with("NPM_CONFIG_REGISTRY", &server.url).fetch("npm:echo").await.unwrap();
    assert_eq!((read(&fetched.path, "version").as_str(), server.seen().len()), ("1.0.0", 4));
}

#[tokio::test]
async fn a_deprecated_version_is_the_last_choice_and_is_warned_of() {
    let (_server, home) = mirror(|listing| listing["versions"]["1.10.0"]["deprecated"] = "broken\x1b[2J".into()).await;
    assert_eq!(home.fetch("@acme/echo@1").await.unwrap().version.unwrap(), "1.9.0");
    assert_eq!(
        home.fetch("@acme/echo@1.10.0").await.unwrap().warnings,
        ["@acme/echo@1.10.0 is deprecated: broken\\u{1b}[2J"]
    );
}

#[tokio::test]
async fn a_tarball_must_match_the_registrys_digest_and_the_pin() {
    let (_server, home) =
        mirror(|listing| listing["versions"]["1.2.0"]["dist"]["tarball"] = "@acme/echo/-/echo-1.9.0.tgz".into()).await;
    assert!(home.refusal("@acme/echo@1.2.0").await.contains("changed or damaged"));
    let pinned = home.fetch("@acme/echo@1.9.0").await.unwrap().resolved.to_string();
    home.fetch(&pinned).await.unwrap();
    assert!(home.refusal(pinned.replace("1.9.0", "2.0.0")).await.contains("changed or damaged"));
}

#[tokio::test]
#[ignore = "needs verdaccio and npm"]
async fn what_npm_publishes_to_verdaccio_is_fetched_and_its_scripts_are_not_run() {
    let (home, address) = (Home::new(), Daemon::free_address());
    home.write(
        "verdaccio.yaml",
        format!(
            "storage: ./storage\nlisten: {address}\nuplinks: {{}}\nweb: {{enable: false}}\n\
             auth: {{htpasswd: {{file: ./users}}}}\n\
             packages: {{'**': {{access: $authenticated, publish: $authenticated}}}}\n"
        ),
    );
    let _verdaccio = Daemon::start(home.command("verdaccio").args(["-c", "verdaccio.yaml"]), &address);
    let sign_up = format!("http://{address}/-/user/org.couchdb.user:me").parse().unwrap();
    let sign_up = openclaw_sources::Request::new(http::Method::PUT, sign_up)
        .body("application/json", r#"{"name": "me", "password": "secret"}"#);
    let user: Value = home.downloader().json(sign_up).await.unwrap();

    let registries =
        format!("update-notifier=false\nregistry=http://{address}/none/\n@acme:registry=http://{address}/\n");
    home.write(".npmrc", format!("{registries}//{address}/:_authToken={}", user["token"].as_str().unwrap()));
    for (version, tag) in [("1.0.0", "latest"), ("2.0.0-beta.1", "beta")] {
        home.write(
            "echo/package.json",
            json!({"name": "@acme/echo", "version": version, "scripts": {"postinstall": "touch ~/ran"}}).to_string(),
        );
        home.sh(&format!("cd echo; npm publish --tag {tag}"));
    }
    let fetched = home.fetch("@acme/echo").await.unwrap();
    assert!(read(&home.fetch(&fetched.resolved).await.unwrap().path, "package.json").contains("1.0.0"));
    assert!(fetched.warnings[0].contains("postinstall") && !home.path("ran").exists());
    assert_eq!(home.fetch("npm:@acme/echo@beta").await.unwrap().version.unwrap(), "2.0.0-beta.1");
    assert!(home.refusal("@acme/other").await.contains("has no package"));
    home.write(".npmrc", registries);
    assert!(home.refusal("@acme/echo").await.contains("npm login"));
}
