//! `openclaw plugins new` and `openclaw tools create`: a project that builds, tests and installs as it is.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use openclaw_api::text::shell_word;
use openclaw_policy::tools::{builtin, canonical_name};

/// Each path begins with the part of a project that it belongs to. See `build/kit.rs`.
static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/kit.rs"));
/// Leaves room for what is added to make the name of a tool.
const LONGEST_NAME: usize = 48;

#[derive(clap::Args)]
pub struct NewArgs {
    /// The folder to make. Its name is the plugin's id
    name: PathBuf,
    #[arg(long, value_enum, default_value = "rust")]
    lang: Language,
}

#[derive(clap::Args)]
pub struct CreateArgs {
    /// The folder to make. Its name is the tool's, with _ for -
    name: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    /// Needs Rust and its wasm32-wasip2 target
    Rust,
    /// Needs nothing
    #[value(alias = "typescript")]
    Ts,
    /// Needs componentize-py
    Python,
}

pub fn plugin(NewArgs { name, lang }: NewArgs) -> Result<()> {
    let parts = match lang {
        Language::Rust => ["common", "component", "rust"],
        Language::Ts => ["common", "script", "ts"],
        Language::Python => ["common", "component", "python"],
    };
    create(&name, parts, "_greet")
}

pub fn tool(CreateArgs { name }: CreateArgs) -> Result<()> {
    create(&name, ["common", "script", "tool"], "")
}

fn create(folder: &Path, parts: [&str; 3], tool_ending: &str) -> Result<()> {
    let id = id_of(folder)?;
    let tool = id.replace('-', "_") + tool_ending;
    ensure!(builtin(&canonical_name(&tool)).is_none(), "{tool} is the name of a built-in tool; choose another");
    let is_free = fs::read_dir(folder).map_or_else(|_| !folder.exists(), |mut entries| entries.next().is_none());
    ensure!(is_free, "{} already exists and is not an empty folder; choose another name", folder.display());

    let files = FILES.iter().filter_map(|(path, text)| Some((path.split_once('/')?, text)));
    for ((_, name), text) in files.filter(|((part, _), _)| parts.contains(part)) {
        let (file, text) = (folder.join(name), fill(name, text, id, &tool));
        let written = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&file, text));
        written.with_context(|| format!("cannot write {}", file.display()))?;
    }
    let place = folder.to_string_lossy();
    say!("Created {place}, with the tool {tool}");
    note!("Next:\n  cd {}\n  openclaw plugins test", shell_word(&place));
    note!("  openclaw plugins install .      # or `openclaw plugins dev`, to reload on every save");
    note!("  openclaw tools call {tool} '{{\"name\": \"Ada\"}}'");
    Ok(())
}

fn fill(name: &str, text: &str, id: &str, tool: &str) -> String {
    if name.starts_with("sdk/") { text.into() } else { text.replace("my_tool", tool).replace("my-name", id) }
}

/// It also names a crate, an npm package and a Python function, so it is stricter than an id has to be.
fn id_of(folder: &Path) -> Result<&str> {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'));
    ensure!(
        is_plain && name.len() <= LONGEST_NAME && name.starts_with(char::is_alphabetic),
        "{name:?} cannot be an id; use up to {LONGEST_NAME} of a-z, 0-9, - and _, beginning with a letter"
    );
    Ok(name)
}
