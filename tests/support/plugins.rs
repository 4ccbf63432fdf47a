//! The plugins that tests install, built from source on first use.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::{Home, Value, executable, json};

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

/// `tests/plugins/rogue`, which does whatever it is told.
pub fn rogue() -> &'static Path {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| build("tests/plugins/rogue"));
    &BUILT
}

impl Home {
    /// Writes the rogue to `path`, as the plugin `id` with one tool of that name, and with `more` in its manifest.
    #[track_caller]
    pub fn put_rogue(&self, path: &str, id: &str, more: Value) -> PathBuf {
        let mut manifest =
            json!({"id": id, "tools": [{"name": id, "description": "Misbehaves.", "parameters": {"type": "object"}}]});
        super::home::merge(&mut manifest, more);
        self.pack(rogue(), &manifest, path)
    }

    #[track_caller]
    pub fn install_rogue(&self, id: &str, more: Value) -> &Self {
        self.install(&self.put_rogue("rogue.wasm", id, more))
    }

    /// Runs the `openclaw …` command that an error ends with, as a user would paste it.
    #[track_caller]
    pub fn follow_advice(&self, error: &str) {
        let (_, words) = error.trim().rsplit_once("run: openclaw ").unwrap_or_else(|| panic!("no command in: {error}"));
        let mut shell = Command::new("/bin/sh");
        let ran =
            shell.args(["-c", &format!("\"$0\" {words}"), &executable()]).env_clear().envs(&self.env).output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    }
}
