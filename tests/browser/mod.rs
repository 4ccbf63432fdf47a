//! The browser, in real Chromium on local pages.

mod actions;
mod lifetime;
mod network;
mod profiles;

use std::ops::Deref;
use std::path::Path;
use std::time::Duration;

use crate::support::*;

/// A site, and a home whose browser may reach it. The browser is stopped when this is dropped.
struct Desk {
    home: Home,
    site: Server,
}

impl Desk {
    fn new(browser: Value) -> Self {
        let mut home = Home::with(json!({"browser": {"ssrfPolicy": {"allowedHostnames": ["127.0.0.1", "localhost"]}}}));
        home.configure(json!({"browser": browser}));
        Self { home, site: Server::start(answer) }
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.site.url())
    }

    fn attempt(&self, words: &[&str]) -> Ran {
        let patience: &[&str] = if words.contains(&"--timeout-ms") { &[] } else { &["--timeout-ms", "90000"] };
        self.home.run(&[&["browser"], words, patience].concat())
    }

    #[track_caller]
    fn does(&self, words: &[&str]) -> String {
        let ran = self.attempt(words);
        assert_eq!(ran.code, Some(0), "{words:?} failed: {}", ran.stderr);
        ran.stdout.trim_end().into()
    }

    #[track_caller]
    fn refuses(&self, words: &[&str]) -> String {
        let ran = self.attempt(words);
        assert_eq!(ran.code, Some(1), "{words:?} gave: {}", ran.stdout);
        ran.stderr
    }

    /// Goes to a page, and gives its snapshot.
    #[track_caller]
    fn visit(&self, path: &str) -> Snapshot {
        self.does(&["navigate", &self.url(path)]);
        self.snapshot()
    }

    #[track_caller]
    fn snapshot(&self) -> Snapshot {
        Snapshot(self.does(&["snapshot"]))
    }

    #[track_caller]
    fn shows(&self, text: &str) {
        self.does(&["wait", "--text", text]);
    }

    fn status(&self) -> Value {
        self.home.json(&["browser", "status", "--json"])
    }

    /// The ids of the live processes that use this home's browser data.
    fn chromiums(&self) -> Vec<String> {
        let data = self.home.state.join("host/browser").to_string_lossy().into_owned();
        let processes = std::fs::read_dir("/proc").unwrap().flatten();
        let ours = processes
            .filter(|it| std::fs::read_to_string(it.path().join("cmdline")).is_ok_and(|it| it.contains(&data)));
        ours.map(|it| it.file_name().to_string_lossy().into()).collect()
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        for profile in ["openclaw", "user", "remote"] {
            self.attempt(&["stop", "--browser-profile", profile]);
        }
    }
}

struct Snapshot(String);

impl Snapshot {
    /// The ref of the line that goes on with `words`.
    #[track_caller]
    fn of(&self, words: &str) -> &str {
        let found = self.0.lines().find_map(|line| Some(line.split_once(&format!("] {words}"))?.0));
        found.unwrap_or_else(|| panic!("no {words} in:\n{}", self.0)).trim_start_matches([' ', '['])
    }
}

impl Deref for Snapshot {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

fn answer(seen: &Seen) -> Answer {
    let html = |body: String| Answer::new(200, body).header("content-type", "text/html; charset=utf-8");
    let (path, query) = seen.path.split_once('?').unwrap_or((&seen.path, ""));
    match path {
        "/session" => {
            Answer::new(303, "").header("location", "/dashboard").header("set-cookie", "who=ada; Max-Age=999")
        }
        "/dashboard" => html(format!("<title>Dashboard</title>Hello {}", seen.header("cookie").unwrap_or("nobody"))),
        "/redirect" => Answer::new(302, "").header("location", query),
        "/report" => Answer::new(200, "a,b\n").header("content-disposition", "attachment; filename=\"report.csv\""),
        "/never" => {
            std::thread::sleep(PATIENCE + Duration::from_secs(60));
            Answer::new(200, "")
        }
        _ => {
            let pages = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/browser/pages");
            std::fs::read_to_string(pages.join(&path[1..])).map_or(Answer::new(404, "missing"), html)
        }
    }
}
