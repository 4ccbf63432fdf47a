//! `read` and `ls`.

use std::os::unix::net::UnixListener;

use super::*;

#[test]
fn a_range_of_lines_says_where_to_go_on() {
    let home = Home::new();
    put(&home, "笔记.txt", "\u{feff}一\n二\n三\n四");
    assert_eq!(read(&home, "笔记.txt").unwrap(), "一\n二\n三\n四");
    let page = |offset, limit| home.call("read", json!({"path": "笔记.txt", "offset": offset, "limit": limit}));
    assert_eq!(page(2, 2).unwrap(), "二\n三\n\n[Lines 2-3 of a file of 18 bytes. Continue with offset=4.]");
    assert_eq!(page(4, 2).unwrap(), "四");
    assert_has(page(5, 1).unwrap_err(), "has 4 lines");
}

#[test]
fn a_missing_file_is_an_error_unless_it_is_optional() {
    let home = Home::new();
    assert_has(read(&home, "no/such").unwrap_err(), "no/such does not exist");
    assert_has(home.call("read", json!({"path": "no/such", "optional": true})).unwrap(), "does not exist");
    put(&home, "empty", "");
    assert_eq!(read(&home, "empty").unwrap(), "[The file is empty.]");
}

#[test]
fn an_image_comes_back_as_an_image_and_other_binaries_are_named() {
    let home = Home::new();
    put(&home, "shot", b"\x89PNG\r\n\x1a\n\0");
    let output = home.json(&["tools", "call", "read", r#"{"path": "shot"}"#, "--json"]);
    assert_eq!(output["content"][1], json!({"type": "image", "data": "iVBORw0KGgoA", "mimeType": "image/png"}));
    put(&home, "large", [&b"\x89PNG"[..], &vec![0; 4_000_000]].concat());
    assert_has(read(&home, "large").unwrap_err(), "over the limit");
    put(&home, "program.txt", b"\x7fELF\0\0");
    assert_has(read(&home, "program.txt").unwrap_err(), "binary file of 6 bytes");
    put(&home, "latin", b"caf\xe9");
    assert_has(read(&home, "latin").unwrap(), "not UTF-8");
}

#[test]
fn a_huge_file_gives_one_page_and_cannot_be_edited() {
    let home = Home::new();
    let file = put(&home, "log", "x".repeat(100_000));
    std::fs::File::options().write(true).open(file).unwrap().set_len(50_000_000_000).unwrap();
    let page = read(&home, "log").unwrap();
    assert!(page.len() < 50_000);
    assert_has(page, "offset=1, cursor=48000");
    assert_has(edit(&home, "log", &[("x", "y")]).unwrap_err(), "is 50.0 GB, over the limit of 32.0 MB");
}

#[test]
fn a_pipe_or_a_socket_is_refused_without_waiting() {
    let home = Home::new();
    assert!(std::process::Command::new("mkfifo").arg(home.workspace.join("pipe")).status().unwrap().success());
    let _listener = UnixListener::bind(home.workspace.join("socket")).unwrap();
    for path in ["pipe", "socket"] {
        let update = format!("*** Update File: {path}\n+a");
        for result in
            [read(&home, path), write(&home, path, "a"), edit(&home, path, &[("a", "b")]), patch(&home, &update)]
        {
            assert_has(result.unwrap_err(), "not a regular file");
        }
    }
    assert_has(home.call("ls", json!({"path": "pipe"})).unwrap_err(), "not a folder");
    assert_has(read(&home, "pipe/a").unwrap_err(), "not a folder");
}

#[test]
fn a_folder_is_listed_in_order_page_by_page() {
    let home = Home::new();
    for path in ["c", "a", "b/inner", "b.txt", "d\nfake"] {
        put(&home, path, "");
    }
    assert_eq!(home.call("ls", json!({})).unwrap(), "a\nb/\nb.txt\nc\nd\\nfake");
    assert_eq!(home.call("ls", json!({"limit": 2})).unwrap(), "a\nb/\n[3 more. Continue with after=\"b/\".]");
    assert_eq!(home.call("ls", json!({"after": "b/"})).unwrap(), "b.txt\nc\nd\\nfake");
    assert_eq!(home.call("ls", json!({"path": "b"})).unwrap(), "inner");
    assert_has(read(&home, "b").unwrap_err(), "is a folder");
}
