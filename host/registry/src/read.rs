//! Reads one plugin, whether a component or a bundle, into what policy needs to know of it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use openclaw_api::{Code, Digest};
use openclaw_policy::plugins::{Candidate, Origin};

use crate::index::{Index, Stamp, Summary};
use crate::tree::Tree;
use crate::{Bundle, component, signature};

/// What a plugin is made of.
#[derive(Debug, Clone)]
pub enum Content {
    Component(Code),
    Bundle(Arc<Bundle>),
}

/// The error finishes the sentence "PATH cannot be used: …".
pub fn plugin(path: &Path, origin: Origin, index: &mut Index) -> Result<(Candidate, Content), String> {
    let found = path.metadata().map_err(|error| error.to_string())?;
    let location = path.to_string_lossy();
    if found.is_dir() && Bundle::is_in(path) {
        let tree = Tree::list(path)?;
        let bundle = Bundle::read(path)?;
        let manifest = Arc::new(bundle.manifest.clone());
        let read = || Ok(Summary { manifest, digest: tree.digest()?, signer: None });
        let plain = candidate(index.summary(path, tree.stamp(), read)?, origin, &location)?;
        return Ok((Candidate { also_requests: bundle.requests(), ..plain }, Content::Bundle(bundle.into())));
    }
    let (file, found) = match found.is_dir() {
        true => {
            component_in(path).and_then(|file| Ok((file.clone(), file.metadata().map_err(|it| it.to_string())?)))?
        }
        false => (path.into(), found),
    };
    let read = || {
        let wasm = component::read(&file).map_err(|error| error.to_string())?;
        let manifest = component::inspect(&wasm).map_err(|error| error.to_string())?.into();
        Ok(Summary { manifest, digest: Digest::of(&wasm), signer: signature::signer(&wasm)? })
    };
    let summary = index.summary(&file, Stamp::of([found]), read)?;
    Ok((candidate(summary, origin, &location)?, Content::Component(Code::File(file))))
}

pub fn candidate(
    Summary { manifest, digest, signer }: Summary,
    origin: Origin,
    location: &str,
) -> Result<Candidate, String> {
    let (location, also_requests) = (location.into(), BTreeSet::new());
    let candidate = Candidate { manifest, also_requests, origin, location, digest, signer, shadows: false };
    candidate.check_tool_names().map(|()| candidate)
}

/// The component that a plugin's folder holds.
fn component_in(folder: &Path) -> Result<PathBuf, String> {
    let mut components =
        children(folder).into_iter().chain(children(&folder.join("dist"))).filter(|path| is_wasm(path));
    let has = |name| folder.join(name).exists();
    Err(match (components.next(), components.next()) {
        (Some(component), None) => return Ok(component),
        (Some(_), Some(_)) => "it holds more than one .wasm file; name the one that is the plugin",
        (None, _) if has("Cargo.toml") => "it is not built; run `openclaw plugins build` on it",
        (None, _) if has(".claude-plugin/marketplace.json") => {
            "it is a marketplace, which lists plugins; clone it, and install the folder of the one that you want"
        }
        (None, _) if has("package.json") => "it is a JavaScript plugin, which this version cannot run",
        (None, _) => "it holds no .wasm file, and is not a bundle",
    }
    .into())
}

/// The files and folders in `folder` that may be plugins, in order.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let is_plugin = |path: &PathBuf| is_wasm(path) || (path.is_dir() && !path.ends_with("node_modules"));
    let mut paths: Vec<PathBuf> = visible.map(|entry| entry.path()).filter(is_plugin).collect();
    paths.sort_unstable();
    paths
}

fn is_wasm(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wasm"))
}
