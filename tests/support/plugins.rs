//! The plugins that tests install, built from source on first use.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::{Home, Value};

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// `plugins/echo`, with the tool `echo {text}`.
pub fn echo() -> &'static Path {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| build("plugins/echo"));
    &BUILT
}

/// Builds a plugin of this repository with `plugins build`, which fails if its manifest is stale.
pub fn build(folder: &str) -> PathBuf {
    let output = Path::new(env!("CARGO_TARGET_TMPDIR")).join(folder.replace('/', "-")).with_extension("wasm");
    let home = Home::new();
    let mut command = home.command(&[
        "plugins",
        "build",
        "--check",
        repository().join(folder).to_str().unwrap(),
        "-o",
        output.to_str().unwrap(),
    ]);
    let built = with_cargo(&mut command).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    output
}

/// Lets a command in a scratch home find the toolchain, and the plugins that were compiled for the executable.
pub fn with_cargo(command: &mut Command) -> &mut Command {
    let home = std::env::home_dir().unwrap();
    command.env("CARGO_HOME", home.join(".cargo")).env("RUSTUP_HOME", home.join(".rustup"));
    let of_toolchain =
        |name: &str| ["CARGO_HOME", "PATH"].contains(&name) || name.starts_with("RUSTUP_") || name.starts_with("RUSTC");
    command.envs(std::env::vars().filter(|(name, _)| of_toolchain(name)));
    command.env("CARGO_TARGET_DIR", env!("OPENCLAW_PLUGIN_TARGET_DIR")).env("CARGO_NET_OFFLINE", "true")
}

/// The checked-in manifest of a plugin, with `changes` merged over it.
pub fn manifest(folder: &str, changes: Value) -> Value {
    let mut manifest =
        serde_json::from_slice(&std::fs::read(repository().join(folder).join("openclaw.plugin.json")).unwrap())
            .unwrap();
    super::home::merge(&mut manifest, changes);
    manifest
}
