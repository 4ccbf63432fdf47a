//! Finds plugins, in order of precedence: `plugins.load.paths`, the workspace, the user's own, then the bundled.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use openclaw_api::{Code, Digest};
use openclaw_config::Config;
use openclaw_policy::plugins::{Candidate, Origin, PluginPolicy};

use crate::{Bundled, Lock, component};

/// A file or folder that should be a plugin.
pub struct Found {
    /// For one that cannot be read, the best guess.
    pub id: String,
    pub origin: Origin,
    pub location: String,
    pub plugin: Result<(Candidate, Code), String>,
}

pub fn all(config: &Config, policy: &PluginPolicy, lock: &Lock, bundled: &[Bundled]) -> Vec<Found> {
    let (paths, mut places) = (config.paths(), Vec::new());
    for path in policy.load_paths().iter().map(|path| paths.resolve(path)) {
        let inside = if path.is_dir() && !is_package(&path) { children(&path) } else { vec![path] };
        places.extend(inside.into_iter().map(|path| (Origin::Config, path)));
    }
    let workspaces: Vec<PathBuf> =
        config.agent_ids().into_iter().filter_map(|agent| config.workspace(agent).ok()).collect();
    if let Ok(workspace) = config.workspace(config.default_agent()) {
        places.extend(
            children(&workspace.join(".openclaw/extensions")).into_iter().map(|path| (Origin::Workspace, path)),
        );
    }
    let installed = lock
        .plugins
        .values()
        .filter(|record| record.installed.is_some())
        .map(|record| record.pin.location.clone().into());
    places.extend(installed.chain(children(&paths.state().join("extensions"))).map(|path| (Origin::Global, path)));

    let mut seen = std::collections::HashSet::new();
    let files = places.into_iter().filter_map(|(origin, path)| {
        let path = path.canonicalize().unwrap_or(path);
        // The agent can write to a workspace, however the config came to point there.
        let origin =
            if workspaces.iter().any(|workspace| path.starts_with(workspace)) { Origin::Workspace } else { origin };
        seen.insert(path.clone()).then(|| on_disk(origin, &path, lock))
    });
    files.chain(bundled.iter().map(embedded)).collect()
}

/// The component that a file is, or that a plugin's folder holds.
pub fn component_in(path: &Path) -> Result<PathBuf, String> {
    if !path.is_dir() {
        return Ok(path.into());
    }
    let mut components = children(path).into_iter().chain(children(&path.join("dist"))).filter(|path| is_wasm(path));
    match (components.next(), components.next()) {
        (Some(component), None) => Ok(component),
        (Some(_), Some(_)) => Err("it holds more than one .wasm file; name the one that is the plugin".into()),
        (None, _) if path.join("Cargo.toml").exists() => {
            Err("it is not built; run `openclaw plugins build` on it".into())
        }
        (None, _) if path.join("package.json").exists() => {
            Err("it is a JavaScript plugin, which this version cannot run".into())
        }
        (None, _) => Err("it holds no .wasm file".into()),
    }
}

fn is_wasm(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wasm"))
}

fn is_package(folder: &Path) -> bool {
    ["openclaw.plugin.json", "package.json"].iter().any(|name| folder.join(name).exists())
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let visible = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let is_plugin = |path: &PathBuf| is_wasm(path) || (path.is_dir() && !path.ends_with("node_modules"));
    let mut paths: Vec<PathBuf> = visible.map(|entry| entry.path()).filter(is_plugin).collect();
    paths.sort_unstable();
    paths
}

fn on_disk(origin: Origin, path: &Path, lock: &Lock) -> Found {
    let location = path.to_string_lossy().into_owned();
    let plugin = component_in(path).and_then(|file| {
        let wasm = component::read(&file).map_err(|error| error.to_string())?;
        Ok((candidate(&wasm, Digest::of(&wasm), origin, &location)?, Code::File(file)))
    });
    let guess = |_: &String| {
        let recorded =
            lock.plugins.iter().find(|(_, record)| record.pin.location == location).map(|(id, _)| id.clone());
        recorded.unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase())
    };
    Found { id: plugin.as_ref().map_or_else(guess, |(plugin, _)| plugin.manifest.id.clone()), origin, location, plugin }
}

fn embedded(bundled: &Bundled) -> Found {
    let (origin, location) = (Origin::Bundled, "bundled".to_owned());
    let plugin =
        candidate(bundled.wasm, bundled.digest, origin, &location).map(|plugin| (plugin, Code::Embedded(bundled.wasm)));
    Found { id: plugin.as_ref().map_or("bundled", |(plugin, _)| &plugin.manifest.id).into(), origin, location, plugin }
}

pub fn candidate(wasm: &[u8], digest: Digest, origin: Origin, location: &str) -> Result<Candidate, String> {
    let manifest = Arc::new(component::inspect(wasm).map_err(|error| error.to_string())?);
    let candidate = Candidate { manifest, origin, location: location.into(), digest, signer: None, shadows: false };
    candidate.check_tool_names().map(|()| candidate)
}
