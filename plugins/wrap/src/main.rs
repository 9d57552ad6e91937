//! `wrap MODULE COMPONENT`: turns a module built with the SDK into a component.

use anyhow::{Context, Result, bail};
use std::path::PathBuf;

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [from, to] = &arguments[..] else { bail!("usage: wrap MODULE COMPONENT") };
    let module = std::fs::read(from).with_context(|| format!("cannot read {}", from.display()))?;
    let component = wit_component::ComponentEncoder::default().validate(true).module(&module)?.encode()?;
    std::fs::write(to, component).with_context(|| format!("cannot write {}", to.display()))
}
