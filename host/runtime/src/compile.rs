//! Compiles a component once, in a process of its own, and keeps the result by content.
//!
//! A separate process means that the compiler's memory goes back to the system, and that a component which crashes
//! or swamps the compiler takes nothing else with it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{env, fs};

use openclaw_api::{Code, Digest};
use rustix::process::{Resource, Rlimit, setrlimit};
use tokio::io::AsyncWriteExt;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use wasmtime::component::Component;
use wasmtime::error::Context;
use wasmtime::{Result, bail, ensure};

use crate::engine::Engine;
use crate::layout::Layout;

const POOLED: &str = "--compile-pooled";
const COMPACT: &str = "--compile-compact";
const TIME_LIMIT: Duration = Duration::from_secs(600);
const MEMORY_LIMIT: u64 = 4 << 30;
const KEEP_FOR: Duration = Duration::from_secs(90 * 24 * 60 * 60);

static COMPILERS: Semaphore = Semaphore::const_new(2);

/// Call this first in `main`. In a process that was started to compile, it does that and exits.
pub fn compile_if_asked() {
    let layout = match env::args_os().nth(1) {
        Some(flag) if flag == POOLED => Layout::Pooled,
        Some(flag) if flag == COMPACT => Layout::Compact,
        _ => return,
    };
    // This fails only where the limit is lower already.
    let _ = setrlimit(Resource::Data, Rlimit { current: Some(MEMORY_LIMIT), maximum: Some(MEMORY_LIMIT) });
    // A host that exits or is killed does not get to end its compiler.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
    let compile = || -> Result<()> {
        let mut wasm = Vec::new();
        io::stdin().read_to_end(&mut wasm)?;
        io::stdout().write_all(&wasmtime::Engine::new(&layout.config())?.precompile_component(&wasm)?)?;
        Ok(io::stdout().flush()?)
    };
    std::process::exit(compile().inspect_err(|error| eprint!("{error:#}")).is_err().into())
}

pub async fn component(engine: &Engine, cache: &Path, code: &Code, digest: Digest) -> Result<Component> {
    let entry = Entry::new(&engine.wasm, cache, digest);
    let (cached, code) = (entry.clone(), code.clone());
    if let Ok(component) = spawn_blocking(move || cached.open()).await? {
        return Ok(component);
    }
    let _claim = entry.claim().await;
    let cached = entry.clone();
    if let Ok(component) = spawn_blocking(move || cached.open()).await? {
        return Ok(component);
    }
    let _turn = COMPILERS.acquire().await?;
    let wasm = spawn_blocking(move || -> Result<_> {
        let wasm = code.read().with_context(|| format!("cannot read {code:?}"))?;
        ensure!(Digest::of(&wasm) == digest, "{code:?} changed after it was checked; run `openclaw plugins reload`");
        Ok(wasm)
    });
    let compiled = run_compiler(engine.layout, &wasm.await??).await?;
    spawn_blocking(move || entry.keep(&compiled)).await?
}

async fn run_compiler(layout: Layout, wasm: &[u8]) -> Result<Vec<u8>> {
    let mut command = tokio::process::Command::new(openclaw_api::own_executable()?);
    command.arg(if layout == Layout::Pooled { POOLED } else { COMPACT }).env_clear().kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().context("cannot start the compiler")?;
    child.stdin.take().context("the compiler has no input")?.write_all(wasm).await?;
    let output = tokio::time::timeout(TIME_LIMIT, child.wait_with_output()).await;
    let output = output.with_context(|| format!("it takes more than {TIME_LIMIT:?} to compile"))??;
    if !output.status.success() {
        bail!("it does not compile ({}): {}", output.status, String::from_utf8_lossy(&output.stderr));
    }
    Ok(output.stdout)
}

/// A file of compiled code, beside a file with its checksum.
#[derive(Clone)]
struct Entry {
    engine: wasmtime::Engine,
    folder: PathBuf,
    code: PathBuf,
}

impl Entry {
    fn new(engine: &wasmtime::Engine, cache: &Path, digest: Digest) -> Self {
        let mut settings = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut settings);
        let folder = cache.join("code");
        let code = folder.join(format!("{}-{:016x}.cwasm", digest.hex(), settings.finish()));
        Self { engine: engine.clone(), folder, code }
    }

    /// Waits for any other process that is compiling this code. Where nothing can be locked, each compiles for itself.
    async fn claim(&self) -> Option<fs::File> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.folder).ok()?;
        let file = fs::File::create(self.code.with_extension("lock")).ok()?;
        while let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Some(file)
    }

    #[expect(unsafe_code)]
    fn open(&self) -> Result<Component> {
        let checksum = fs::read(self.code.with_extension("sum"))?;
        ensure!(Digest::of_file(&self.code)?.0 == *checksum, "the cached code is damaged");
        // SAFETY: `keep` wrote this file from the compiler's output, in a folder that is closed to other users, to
        // plugins and to tools. It is only ever replaced by renaming, and its checksum has just been verified.
        unsafe { Component::deserialize_file(&self.engine, &self.code) }
    }

    #[expect(unsafe_code)]
    fn keep(&self, compiled: &[u8]) -> Result<Component> {
        self.save(compiled).and_then(|()| self.open()).or_else(|error| {
            tracing::warn!("cannot keep compiled code in {}: {error:#}", self.folder.display());
            // SAFETY: these bytes came straight from this executable's own compiler.
            unsafe { Component::deserialize(&self.engine, compiled) }
        })
    }

    fn save(&self, compiled: &[u8]) -> Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        for old in fs::read_dir(&self.folder)?.flatten() {
            if old
                .metadata()
                .and_then(|file| file.modified())
                .is_ok_and(|at| at.elapsed().is_ok_and(|age| age > KEEP_FOR))
            {
                let _ = fs::remove_file(old.path());
            }
        }
        for (path, bytes) in [(self.code.clone(), compiled), (self.code.with_extension("sum"), &Digest::of(compiled).0)]
        {
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(bytes)?;
            file.persist(path)?;
        }
        Ok(())
    }
}
