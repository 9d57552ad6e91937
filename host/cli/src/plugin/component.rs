//! A component's file.

use anyhow::Context;
use rollcage_api::contract::Interface;
use rollcage_sandbox::limits::{COMPONENT_BYTES, MIB};
use rollcage_sandbox::shape::Outline;
use std::io::Read;
use std::path::Path;

pub struct Component {
    pub bytes: Vec<u8>,
    pub sha256: String,
    pub outline: Outline,
}

impl Component {
    pub fn new(bytes: Vec<u8>) -> anyhow::Result<Component> {
        Ok(Component { outline: Outline::read(&bytes)?, sha256: rollcage_api::plugin::sha256(&bytes), bytes })
    }

    pub fn read(path: &Path) -> anyhow::Result<Component> {
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(COMPONENT_BYTES as u64 + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {}", path.display()))?;
        Component::new(bytes).with_context(|| path.display().to_string())
    }

    /// Also refuses one that no host could run.
    pub fn read_plugin(path: &Path) -> anyhow::Result<Component> {
        let component = Component::read(path)?;
        component.outline.check().with_context(|| path.display().to_string())?;
        Ok(component)
    }

    pub fn interfaces(&self) -> Vec<&'static str> {
        self.outline.interfaces().into_iter().map(Interface::name).collect()
    }

    pub fn size(&self) -> String {
        match self.bytes.len() {
            small @ ..MIB => format!("{} KiB", small.div_ceil(1024)),
            large => format!("{:.1} MiB", large as f64 / MIB as f64),
        }
    }
}
