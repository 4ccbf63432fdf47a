//! Builds the files in `skills/` into the program, as a list of paths and contents.

use std::path::{Path, PathBuf};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let skills = Path::new(&std::env::var("CARGO_MANIFEST_DIR")?).join("../../skills").canonicalize()?;
    println!("cargo::rerun-if-changed={}", skills.display());
    let mut files = Vec::new();
    collect(&skills, &mut files)?;
    files.sort();
    let mut list = String::from("&[");
    for file in files {
        list += &format!("({:?}, include_bytes!({file:?})),", file.strip_prefix(&skills)?);
    }
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("bundled.rs"), list + "]")?)
}

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.is_dir() { collect(&path, files)? } else { files.push(path) }
    }
    Ok(())
}
