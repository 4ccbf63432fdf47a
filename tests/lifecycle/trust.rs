//! Signatures.

use std::os::unix::fs::PermissionsExt;

use super::*;

/// Signs with the key of `author`, and returns its public half.
fn sign(author: &Home, file: &str) -> String {
    author.ok(&["plugins", "sign", file]).rsplit_once("Signed by ").unwrap().1.trim().into()
}

#[test]
fn a_signature_covers_the_whole_file() {
    let home = Home::new();
    let file = put(&home, FILE, json!({}));
    assert_has(refused(&home, &["verify", &file]), "not signed");
    let signer = sign(&home, &file);
    assert_eq!(home.state.join("host/signing.key").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_has(run(&home, &["verify", &file, "--signer", &signer]), "is intact");
    assert_has(refused(&home, &["verify", &file, "--signer", "ed25519:00"]), "not by the key that you gave");
    assert_has(refused(&home, &["install", &file, "--yes", "--signer", "ed25519:00"]), "so it is not installed");

    let mut wasm = fs::read(&file).unwrap();
    let at = wasm.windows(11).rposition(|bytes| bytes == b"Returns the").unwrap();
    wasm[at] = b'r';
    let changed = text(&home.write("changed.wasm", wasm));
    assert_has(refused(&home, &["verify", &changed]), "changed after it was signed");
    assert_has(refused(&home, &["install", &changed, "--yes"]), "changed after it was signed");
    run(&home, &["install", &file, "--yes", "--signer", &signer]);
    assert_echoes(&home);
}

#[test]
fn an_update_from_another_signer_or_from_none_waits_for_consent() {
    let (home, author, stranger) = (Home::new(), Home::new(), Home::new());
    let file = put(&home, FILE, json!({}));
    let signer = sign(&author, &file);
    install(&home, &file);
    put(&home, FILE, second());
    assert_has(
        refused(&home, &["update", "echo"]),
        &format!("ANOTHER SIGNER: the version that you have is signed by {signer}"),
    );
    let other = sign(&stranger, &file);
    assert_has(refused(&home, &["update", "echo"]), &other);
    assert_eq!(listed(&home, "echo")["version"], "1.0.0");
    sign(&author, &file);
    run(&home, &["update", "echo"]);
    assert_eq!(listed(&home, "echo")["signer"], signer);
}

#[test]
fn verify_finds_an_installed_copy_that_was_changed() {
    let home = Home::new();
    home.install(plugins::echo());
    assert_has(run(&home, &["verify", "echo"]), "is intact, and not signed");
    fs::copy(put(&home, FILE, second()), &kept(&home)[0]).unwrap();
    assert_has(refused(&home, &["verify", "echo"]), "is not the code that you accepted");
}
