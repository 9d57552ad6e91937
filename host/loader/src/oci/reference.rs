//! `registry/repository:tag`, checked so that each part is safe in a URL.

use anyhow::{Context, ensure};
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// A host, and perhaps a port.
    pub registry: String,
    pub repository: String,
    /// A tag, or the digest of a manifest.
    pub version: String,
}

pub fn is_digest(text: &str) -> bool {
    text.strip_prefix("sha256:").is_some_and(|hex| hex.len() == 64 && hex.bytes().all(|b| b.is_ascii_hexdigit()))
}

fn made_of(text: &str, punctuation: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

impl FromStr for Reference {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Reference> {
        let form = "it must have the form registry.example/team/name:tag";
        let (registry, rest) = text.split_once('/').context(form)?;
        ensure!(made_of(registry, ".-:[]") && (registry.contains(['.', ':']) || registry == "localhost"), form);
        let (rest, digest) = rest.split_once('@').map_or((rest, None), |(rest, digest)| (rest, Some(digest)));
        let (repository, tag) = rest.split_once(':').unwrap_or((rest, "latest"));
        let name = |part: &str| made_of(part, "._-") && !part.starts_with(['.', '-']);
        ensure!(repository.split('/').all(name) && name(tag) && digest.is_none_or(is_digest), form);
        ensure!(!repository.contains(char::is_uppercase), "its repository must be in lower case");
        let (registry, version) = (registry.to_ascii_lowercase(), digest.unwrap_or(tag).into());
        Ok(Reference { registry, repository: repository.into(), version })
    }
}
