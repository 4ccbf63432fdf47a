//! Lists the files that `plugins new` writes: the templates, and the SDK, since no registry has it.

use std::error::Error;
use std::fs;
use std::path::Path;

/// An expression of type `&[(&str, &str)]`: each file's path below the folder of its part, and its text.
pub fn files(root: &Path) -> Result<String, Box<dyn Error>> {
    let (_, wasi) = crate::boa::sources(root, &["wasmtime-wasi-http"])?.pop().ok_or("the WIT of WASI is missing")?;
    let mut list = format!("(\"rust/sdk/rust/Cargo.toml\", {:?}),\n", sdk_manifest(root)?);
    add(&mut list, &root.join("guest-sdk/src"), "rust/sdk/rust/src/")?;
    add(&mut list, &root.join("wit"), "component/sdk/wit/")?;
    add(&mut list, &wasi.join("wit/deps"), "python/sdk/wit/deps/")?;
    add(&mut list, &root.join("host/cli/templates"), "")?;
    Ok(format!("&[{list}]"))
}

/// A template ends in `.in` where a tool of this repository would otherwise act on it.
fn add(list: &mut String, folder: &Path, prefix: &str) -> std::io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (path, name) = (entry.path(), format!("{prefix}{}", entry.file_name().display()));
        let is_source =
            ["in", "json", "json5", "py", "rs", "ts", "wit"].iter().any(|it| name.ends_with(&format!(".{it}")));
        // That is the JavaScript engine's own contract, which is not for plugins.
        if path.is_dir() && !path.ends_with("wit/script") {
            add(list, &path, &format!("{name}/"))?;
        } else if is_source {
            *list += &format!("({:?}, include_str!({path:?})),\n", name.trim_end_matches(".in"));
        }
    }
    Ok(())
}

/// The SDK's `Cargo.toml`, with what it inherits from the workspace written out.
fn sdk_manifest(root: &Path) -> Result<String, Box<dyn Error>> {
    let workspace = fs::read_to_string(root.join("Cargo.toml"))?;
    let own = fs::read_to_string(root.join("guest-sdk/Cargo.toml"))?;
    let mut manifest = String::new();
    for line in own.replace("[lints]\nworkspace = true\n\n", "").lines() {
        let inherited = |name| workspace.lines().find(|line| line.starts_with(&format!("{name} = ")));
        let line = line.strip_suffix(".workspace = true").map_or(Some(line), inherited);
        manifest.extend([line.ok_or("the SDK inherits something that the workspace lacks")?, "\n"]);
    }
    Ok(manifest)
}
