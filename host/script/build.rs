//! Lists the modules in `lib/`, to embed them.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=lib");
    let mut modules = Vec::new();
    list(&Path::new("lib").canonicalize()?, "", &mut modules)?;
    modules.sort();
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("library.rs"), format!("&[{}]", modules.concat()))
}

fn list(folder: &Path, prefix: &str, modules: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = format!("{prefix}{}", path.file_name().unwrap_or_default().display());
        if path.is_dir() {
            list(&path, &format!("{name}/"), modules)?;
        } else if let Some(id) = name.strip_suffix(".ts").filter(|id| !id.ends_with(".d")) {
            modules.push(format!("({id:?}, include_str!({path:?})),"));
        }
    }
    Ok(())
}
