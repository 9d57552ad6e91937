//! What a component may import and must export, judged by names alone.

use crate::limits::{COMPONENT_BYTES, MIB};
use crate::v0_1;
use anyhow::{bail, ensure};
use rollcage_api::contract::Interface;
use rollcage_api::text;

const PACKAGE: &str = "rollcage:rollout/";

/// The versions of the contract that this host speaks.
pub const VERSIONS: [&str; 1] = [v0_1::VERSION];

/// Refuses what is too large, or plainly no component, before any work is spent on it.
pub fn check_header(bytes: &[u8]) -> anyhow::Result<()> {
    ensure!(bytes.len() <= COMPONENT_BYTES, "it is larger than the limit of {} MiB", COMPONENT_BYTES / MIB);
    match bytes {
        [0, b'a', b's', b'm', _, _, 1, 0, ..] => Ok(()),
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => {
            bail!("it is a core WebAssembly module, not a component: build it with `rollcage plugin build`")
        }
        _ => bail!("it is not a WebAssembly component"),
    }
}

/// The interface and version of a name such as `rollcage:rollout/strategy@0.1.0`.
pub fn contract_name(name: &str) -> Option<(&str, &str)> {
    let name = name.strip_prefix(PACKAGE)?;
    Some(name.split_once('@').unwrap_or((name, "")))
}

pub(crate) fn full_name(interface: &str, version: &str) -> String {
    format!("{PACKAGE}{interface}@{version}")
}

/// The interface of a name such as `wasi:io/streams@0.2.3`.
pub(crate) fn wasi_name(name: &str) -> Option<&str> {
    let (interface, version) = name.strip_prefix("wasi:")?.split_once('@')?;
    version.starts_with("0.2.").then_some(interface)
}

/// The plugin interfaces among a component's exports, if the host can run it.
pub fn check(imports: &[&str], exports: &[&str]) -> anyhow::Result<Vec<Interface>> {
    let ours =
        |names: &[&str], interface| names.iter().any(|name| contract_name(name).is_some_and(|n| n.0 == interface));
    for (_, version) in exports.iter().chain(imports).filter_map(|name| contract_name(name)) {
        ensure!(
            VERSIONS.contains(&version),
            "it was built for WIT version {:?}, and this host supports {}",
            text::line(version, 40),
            VERSIONS.join(", ")
        );
    }
    for name in imports {
        ensure!(
            matches!(contract_name(name), Some(("types" | "console", _))) || wasi_name(name).is_some(),
            "it imports {}, which the host does not provide: only the console and WASI 0.2 may be imported",
            text::line(name, 100)
        );
    }
    let interfaces: Vec<_> = Interface::ALL.into_iter().filter(|interface| ours(exports, interface.name())).collect();
    ensure!(!interfaces.is_empty(), "it exports none of {PACKAGE}strategy, acceptance and hook-policy");
    Ok(interfaces)
}
