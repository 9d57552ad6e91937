//! Embeds the components in `built-ins/`.

use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=built-ins");
    let mut entries = Vec::new();
    for file in fs::read_dir("built-ins")? {
        if let Some(name) = file?.file_name().to_string_lossy().strip_suffix(".wasm") {
            let path = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/built-ins/{name}.wasm\")");
            entries.push(format!("({name:?}, include_bytes!({path})),"));
        }
    }
    entries.sort();
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("built_ins.rs"), format!("&[{}]", entries.concat()))?;
    Ok(())
}
