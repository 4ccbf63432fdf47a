//! `openclaw plugins sign`, `verify`, `publish` and `search`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use openclaw_api::text::one_line;
use openclaw_config::{Env, Paths};
use openclaw_policy::plugins::Pin;
use openclaw_registry::signature::Key;
use openclaw_registry::{Bundled, Content, Package, component};
use openclaw_sources::{ClawHub, Downloader, Fetcher, Source};
use serde_json::json;

use super::review::signed_by;
use super::staged::with_progress;
use super::{build, find};
use crate::app::{load_catalog, load_config};
use crate::link::block_on;
use crate::output;

#[derive(clap::Args)]
pub struct SignArgs {
    file: PathBuf,
    /// The private key's file. By default one is made on first use, and kept in the state folder
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Where to write it, instead of over FILE
    #[arg(short, long)]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct VerifyArgs {
    /// A .wasm file, or the id of a plugin that you have
    plugin: String,
    /// Fail unless this key signed it
    #[arg(long, value_name = "KEY")]
    signer: Option<String>,
}

#[derive(clap::Args)]
#[command(after_help = "It logs in as `docker login` has.")]
pub struct PublishArgs {
    file: PathBuf,
    /// oci:REGISTRY/NAME:TAG
    to: Source,
}

#[derive(clap::Args)]
pub struct SearchArgs {
    #[arg(required = true)]
    words: Vec<String>,
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
    #[arg(long)]
    json: bool,
}

pub fn sign(SignArgs { file, key, output }: SignArgs) -> Result<()> {
    let wasm = component::read(&file).and_then(|wasm| component::inspect(&wasm).map(|_| wasm));
    let wasm = wasm.with_context(|| format!("{} cannot be signed", file.display()))?;
    let key = read_key(&key.map_or_else(own_key, Ok)?)?;
    build::write(output.as_ref().unwrap_or(&file), &key.sign(&wasm)?)?;
    say!("Signed by {}", key.signer());
    Ok(())
}

fn own_key() -> Result<PathBuf> {
    let file = Paths::new(&Env::of_process()).create_host()?.join("signing.key");
    match File::options().write(true).create_new(true).mode(0o600).open(&file) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
        created => {
            created?.write_all(Key::generate()?.to_text().as_bytes())?;
            note!("Made the key {}. Keep a copy: your users must consent again to any other.", file.display());
        }
    }
    Ok(file)
}

fn read_key(file: &Path) -> Result<Key> {
    let text = fs::read_to_string(file).with_context(|| format!("cannot read the key {}", file.display()))?;
    Key::from_text(&text).with_context(|| format!("{} is not a key that `openclaw plugins sign` made", file.display()))
}

/// A file must be signed. A plugin that you have must be what the lock says, signed or not.
pub fn verify(VerifyArgs { plugin, signer }: VerifyArgs) -> Result<()> {
    let (path, pin) = if Path::new(&plugin).is_file() { (plugin.clone(), None) } else { recorded(&plugin)? };
    let candidate = read(path.as_ref())?.candidate;
    let signed = signed_by(&candidate.signer);
    match pin {
        Some(pin) if !pin.covers(&candidate) => bail!("{path} is not the code that you accepted as {plugin}"),
        None if candidate.signer.is_none() => bail!("{plugin} is {signed}"),
        _ => ensure!(
            signer.is_none() || signer == candidate.signer,
            "{plugin} is {signed}, not by the key that you gave"
        ),
    }
    say!("{} {} is intact, and {signed}", candidate.manifest.id, candidate.digest);
    Ok(())
}

fn recorded(id: &str) -> Result<(String, Option<Pin>)> {
    let catalog = load_catalog(&*load_config()?)?;
    let entry = find(&catalog, id)?;
    ensure!(entry.location != Bundled::LOCATION, "{id} is part of this executable, and has no file to verify");
    Ok((entry.location.clone(), catalog.lock.plugins.get(&entry.id).map(|record| record.pin.clone())))
}

pub fn publish(PublishArgs { file, to }: PublishArgs) -> Result<()> {
    let (config, Package { candidate, content }) = (load_config()?, read(&file)?);
    let Content::Component(code) = content else {
        bail!("only a .wasm file can be published; a bundle goes in git or npm")
    };
    if candidate.signer.is_none() {
        note!("warning: it is not signed; `openclaw plugins sign` lets your users tell that updates are yours");
    }
    let annotations = [
        ("org.opencontainers.image.title", candidate.manifest.id.as_str()),
        ("org.opencontainers.image.version", &candidate.manifest.version),
        ("org.opencontainers.image.description", &candidate.manifest.description),
    ];
    let (fetcher, wasm) = (Fetcher::new(&config, Downloader::from_config(&config)?), code.read()?.into_owned());
    let pinned = with_progress(async |progress| Ok(fetcher.publish(wasm, &to, &annotations, progress).await?))?;
    say!("Published {pinned}");
    Ok(())
}

fn read(path: &Path) -> Result<Package> {
    Package::read(path).map_err(|problem| anyhow!("{} cannot be used: {problem}", path.display()))
}

pub fn search(SearchArgs { words, limit, json }: SearchArgs) -> Result<()> {
    let config = load_config()?;
    let hub = ClawHub::new(&config, Downloader::from_config(&config)?)?;
    let results = block_on(async { Ok(hub.search_packages(&words.join(" "), limit.into()).await?) })?;
    if json {
        return output::json(&json!({"results": results}));
    }
    if results.is_empty() {
        note!("Nothing was found.");
        return Ok(());
    }
    let rows = results.into_iter().map(|found| {
        let about = one_line(&found.summary.unwrap_or_default()).chars().take(100).collect();
        [format!("clawhub:{}", found.name), found.latest_version.unwrap_or_default(), found.family, about]
    });
    output::table(["INSTALL AS", "VERSION", "KIND", "ABOUT"], rows);
    Ok(())
}
