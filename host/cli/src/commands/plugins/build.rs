//! `openclaw plugins build` and `pack`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use openclaw_api::text::without_bom;
use openclaw_api::{Code, Digest, Manifest, PluginSetup};
use openclaw_config::{Config, Env, write_atomically};
use openclaw_registry::{component, signature};
use serde_json::Value;

use crate::app::App;
use crate::link::block_on;

const TARGET: &str = "wasm32-wasip2";
const PYTHON_APP: &str = "app";
const MANIFEST_FILE: &str = "openclaw.plugin.json";

#[derive(clap::Args)]
pub struct BuildArgs {
    /// The plugin's folder, which has openclaw.plugin.json, and Cargo.toml or app.py
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Where to write it; ID.wasm in that folder by default
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// Fail if the manifest's tools are not the code's, instead of updating them
    #[arg(long)]
    check: bool,
}

#[derive(clap::Args)]
pub struct PackArgs {
    /// A .wasm file, built from any language
    component: PathBuf,
    /// The openclaw.plugin.json to put into it
    #[arg(long)]
    manifest: PathBuf,
    #[arg(short, long)]
    output: PathBuf,
}

pub fn build(BuildArgs { folder, output, check }: BuildArgs) -> Result<()> {
    anyhow::ensure!(folder.is_dir(), "there is no folder {}; `openclaw plugins new NAME` makes one", folder.display());
    let built = build_component(&folder, output, check)?;
    built.map(drop).with_context(|| {
        format!(
            "{} has no Cargo.toml or {PYTHON_APP}.py. TypeScript needs no build: install it as it is",
            folder.display()
        )
    })
}

/// What to install of a project: the component that is built of it now, or else `path` itself.
pub fn runnable(path: &Path) -> Result<PathBuf> {
    Ok(build_component(path, None, false)?.unwrap_or_else(|| path.into()))
}

/// Returns the file that it wrote, or `None` if the folder has nothing to compile.
fn build_component(folder: &Path, output: Option<PathBuf>, check: bool) -> Result<Option<PathBuf>> {
    let is_rust = folder.join("Cargo.toml").exists();
    if !is_rust && !folder.join(PYTHON_APP).with_extension("py").exists() {
        return Ok(None);
    }
    let manifest_file = folder.join(MANIFEST_FILE);
    let mut json = read_manifest(&manifest_file)?;
    let id = Manifest::parse(json.as_bytes()).with_context(|| format!("{} cannot be built", folder.display()))?.id;
    // Asking Python for its tools would mean compiling all of its interpreter once more.
    let (wasm, tools) = if is_rust {
        let built = compile_rust(folder)?;
        let wasm = component::read(&built)?;
        let tools = describe_tools(&id, built, &wasm)?;
        (wasm, tools)
    } else {
        (compile_python(folder)?, None)
    };

    let mut manifest: Value = serde_json::from_str(&json)?;
    if let Some(tools) = tools.filter(|tools| *tools != manifest["tools"]) {
        ensure!(
            !check,
            "the tools in {} are stale; run `openclaw plugins build` and commit it",
            manifest_file.display()
        );
        manifest["tools"] = tools;
        json = serde_json::to_string_pretty(&manifest)? + "\n";
        write_atomically(&manifest_file, json.as_bytes())?;
        note!("Updated the tools in {}", manifest_file.display());
    }
    let packed = component::with_manifest(&wasm, json.as_bytes())?;
    component::inspect(&packed).with_context(|| format!("{id} was built, but cannot be used"))?;
    let output = output.unwrap_or_else(|| folder.join(format!("{id}.wasm")));
    write(&output, &packed).map(|()| Some(output))
}

pub fn pack(PackArgs { component, manifest, output }: PackArgs) -> Result<()> {
    let json = read_manifest(&manifest)?;
    let unsigned = component::read(&component).and_then(|wasm| signature::strip(&wasm));
    let packed = unsigned.and_then(|wasm| component::with_manifest(&wasm, json.as_bytes()));
    write(&output, &packed.with_context(|| format!("{} cannot be packed", component.display()))?)
}

fn read_manifest(file: &Path) -> Result<String> {
    Ok(without_bom(&fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?).into())
}

pub fn write(file: &Path, wasm: &[u8]) -> Result<()> {
    let written = write_atomically(file, wasm).and_then(|()| fs::set_permissions(file, Permissions::from_mode(0o644)));
    written.with_context(|| format!("cannot write {}", file.display()))?;
    say!("Wrote {} ({} KiB)", file.display(), wasm.len().div_ceil(1024));
    Ok(())
}

/// Runs Cargo, with a profile for small code that the crate need not define, and returns the component.
fn compile_rust(folder: &Path) -> Result<PathBuf> {
    let profile = ["inherits='release'", "opt-level='s'", "lto=true", "codegen-units=1", "strip=true"];
    let mut cargo = Command::new("cargo");
    cargo.current_dir(folder).args(["build", "--lib", "--profile", "plugin", "--target", TARGET]);
    cargo
        .args(profile.map(|setting| format!("--config=profile.plugin.{setting}")))
        .arg("--message-format=json-render-diagnostics");
    let built =
        cargo.stderr(Stdio::inherit()).output().context("cannot run cargo; install Rust from https://rustup.rs")?;
    ensure!(built.status.success(), "cargo failed. If it lacks the target, run: rustup target add {TARGET}");

    let messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<Value>().flatten();
    let files = messages.flat_map(|mut message| {
        serde_json::from_value::<Vec<PathBuf>>(message["filenames"].take()).unwrap_or_default()
    });
    let component = files.filter(|file| file.extension().is_some_and(|extension| extension == "wasm")).last();
    component.context("cargo made no .wasm file; Cargo.toml needs crate-type = [\"cdylib\"] under [lib]")
}

/// Runs componentize-py on a folder that is laid out as `plugins new` does it.
fn compile_python(folder: &Path) -> Result<Vec<u8>> {
    let scratch = tempfile::tempdir()?;
    let (built, mut command) = (scratch.path().join("app.wasm"), Command::new("componentize-py"));
    command.current_dir(folder).args(["--quiet", "-d", "sdk/wit", "-d", "world.wit", "-w", "local:plugin/plugin"]);
    command.args(["componentize", "-p", ".", "-p", "sdk", PYTHON_APP, "-o"]).arg(&built);
    let status =
        command.status().context("cannot run componentize-py; install it with `pip install componentize-py`")?;
    ensure!(status.success(), "componentize-py failed");
    Ok(component::read(&built)?)
}

/// Asks the code itself, in the sandbox and with no grants. The user's config plays no part.
fn describe_tools(id: &str, file: PathBuf, wasm: &[u8]) -> Result<Option<Value>> {
    let scratch = tempfile::tempdir()?;
    let env = Env::from_iter([("HOME", scratch.path().to_string_lossy())]);
    let config = Arc::new(Config::load(&env)?);
    let (app, manifest) = (App::new(&config), Manifest { id: id.into(), ..Manifest::default() });
    block_on(async {
        let wiring = app.wire(&config)?;
        let plugin =
            app.runtime.trial(PluginSetup::bare(manifest.into(), Code::File(file), Digest::of(wasm)), &wiring.egress);
        let tools = plugin
            .describe_tools(&wiring.dispatcher.background_context("build").map_err(|problem| anyhow!(problem))?)
            .await;
        app.close().await;
        Ok(tools?)
    })
}
