//! Builds the files in `assets/` into the program, each with a tag that changes when it does.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let assets = Path::new(&std::env::var("CARGO_MANIFEST_DIR")?).join("assets");
    println!("cargo::rerun-if-changed={}", assets.display());
    let mut list = String::from("&[");
    for entry in walkdir::WalkDir::new(&assets).sort_by_file_name() {
        let file = entry?.into_path();
        let mime_type = match file.extension().and_then(|extension| extension.to_str()) {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => continue,
        };
        let mut hasher = DefaultHasher::new();
        std::fs::read(&file)?.hash(&mut hasher);
        let (name, tag) = (file.strip_prefix(&assets)?, format!("\"{:x}\"", hasher.finish()));
        list += &format!(
            "Asset {{ name: {name:?}, mime_type: {mime_type:?}, tag: {tag:?}, text: include_str!({file:?}) }},"
        );
    }
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("assets.rs"), list + "]")?)
}
