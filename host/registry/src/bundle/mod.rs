//! Bundles: folders of skills, commands and MCP servers that were made for other agents, and are used as they are.

mod commands;
mod servers;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use openclaw_api::text::without_bom;
use openclaw_api::{Capability, Manifest};
use serde_json::{Value, json};

pub use self::commands::Command;
pub use self::servers::{BundleServer, Server};

/// Where each format keeps its manifest. The first that exists decides.
const FORMATS: [(&str, &str); 4] = [
    ("codex", ".codex-plugin/plugin.json"),
    ("cursor", ".cursor-plugin/plugin.json"),
    ("claude", ".claude-plugin/plugin.json"),
    ("agent", "plugin.json"),
];

/// What has no counterpart here: its name, its key in a manifest, and its usual places.
const UNMAPPED: [(&str, &str, &[&str]); 8] = [
    ("agents", "agents", &["agents", ".cursor/agents"]),
    ("hooks", "hooks", &["hooks", "hooks.json", ".cursor/hooks.json"]),
    ("rules", "rules", &["rules", ".cursor/rules"]),
    ("output styles", "outputStyles", &["output-styles"]),
    ("language servers", "lspServers", &[".lsp.json"]),
    ("settings", "settings", &["settings.json"]),
    ("apps", "apps", &[".app.json"]),
    ("options", "userConfig", &[]),
];

const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Debug)]
pub struct Bundle {
    pub format: &'static str,
    /// Has no symlinks in it, and holds every other path here.
    pub root: PathBuf,
    /// Only its id, name, version and description are set.
    pub manifest: Manifest,
    pub skill_folders: Vec<PathBuf>,
    pub commands: Vec<Command>,
    pub servers: Vec<Server>,
    /// Each part that is not used, with why if that is not plain.
    pub unmapped: Vec<String>,
}

impl Bundle {
    /// A folder that is also a plugin of ours is taken as that.
    pub fn is_in(folder: &Path) -> bool {
        format_of(folder).is_some() && !folder.join("openclaw.plugin.json").exists()
    }

    /// The error finishes the sentence "FOLDER cannot be used: …". A flaw in one part costs only that part.
    pub fn read(folder: &Path) -> Result<Self, String> {
        let root = folder.canonicalize().map_err(|error| error.to_string())?;
        let (format, file) = format_of(&root).ok_or("it is not a bundle")?;
        let declared = read_json(&root.join(file)).map_err(|problem| format!("its {file} {problem}"))?;
        let manifest = manifest(&declared).map_err(|problem| format!("its {file} {problem}"))?;
        let has =
            |key: &str, places: &[&str]| !declared[key].is_null() || places.iter().any(|it| root.join(it).exists());
        let unmapped = UNMAPPED.iter().filter(|(_, key, places)| has(key, places)).map(|&(name, ..)| name.into());
        let (unmapped, (skill_folders, commands, servers)) = (unmapped.collect(), Default::default());

        let mut bundle = Self { format, root, manifest, skill_folders, commands, servers, unmapped };
        bundle.skill_folders = bundle.places(&declared["skills"], &["skills"]);
        bundle.read_commands(&declared["commands"]);
        bundle.read_servers(&declared["mcpServers"]);
        Ok(bundle)
    }

    /// All that its servers need.
    pub fn requests(&self) -> BTreeSet<Capability> {
        self.servers.iter().flat_map(Server::requests).collect()
    }

    /// The files and folders in which a change alters what it offers.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = PathBuf> {
        let manifests = FORMATS.iter().map(|(_, file)| self.root.join(file));
        manifests.chain(self.commands.iter().filter_map(|command| Some(command.file.parent()?.into())))
    }

    /// The real paths of the `usual` places that exist, and of those that the manifest adds.
    fn places(&mut self, declared: &Value, usual: &[&str]) -> Vec<PathBuf> {
        let usual: Vec<&str> = usual.iter().copied().filter(|name| self.root.join(name).exists()).collect();
        let mut places = Vec::new();
        for name in usual.into_iter().chain(one_or_many(declared).iter().filter_map(Value::as_str)) {
            match self.root.join(name).canonicalize() {
                Ok(path) if places.contains(&path) => {}
                Ok(path) if path.starts_with(&self.root) => places.push(path),
                Ok(_) => self.unmapped.push(format!("{name} (it leads out of the bundle)")),
                Err(_) => self.unmapped.push(format!("{name} (it does not exist)")),
            }
        }
        places
    }

    fn leave_out(&mut self, file: &Path, problem: &str) {
        self.unmapped.push(format!("{} (it {problem})", file.strip_prefix(&self.root).unwrap_or(file).display()));
    }
}

fn format_of(folder: &Path) -> Option<(&'static str, &'static str)> {
    FORMATS.into_iter().find(|(_, file)| folder.join(file).is_file())
}

fn manifest(declared: &Value) -> Result<Manifest, String> {
    let text = |key: &str| declared[key].as_str().unwrap_or_default().trim();
    let named = json!({
        "id": slug(text("name")), "name": text("name"), "version": text("version"), "description": text("description"),
    });
    let unnamed = |_| "needs a `name` that has 1 to 64 Latin letters, digits, - and _".to_owned();
    Manifest::parse(named.to_string().as_bytes()).map_err(unnamed)
}

/// `My Tools!` becomes `my-tools`.
pub(crate) fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

pub(crate) fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn read_text(file: &Path) -> Result<String, String> {
    let cannot_read = |error| format!("cannot be read: {error}");
    match file.metadata().map_err(cannot_read)? {
        found if !found.is_file() => Err("is not a file".into()),
        found if found.len() > MAX_FILE_BYTES => Err(format!("is larger than {} MiB", MAX_FILE_BYTES >> 20)),
        _ => Ok(without_bom(&fs::read_to_string(file).map_err(cannot_read)?).into()),
    }
}

pub(crate) fn read_json(file: &Path) -> Result<Value, String> {
    Some(openclaw_config::parse_json5(&read_text(file)?)?).filter(Value::is_object).ok_or("is not an object".into())
}
