//! Credentials, and what a registry asks for when it wants them.

use super::access::api_host;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Clone, PartialEq, Eq)]
pub struct Credentials {
    pub username: String,
    pub password: String,
}

/// Whether a key in a Docker config, which may be a URL, names this registry.
pub fn same_registry(key: &str, registry: &str) -> bool {
    let key = key.split_once("://").map_or(key, |(_, rest)| rest);
    api_host(key.split('/').next().unwrap_or(key)).eq_ignore_ascii_case(api_host(registry))
}

impl Credentials {
    /// Reads Docker's `config.json`, which is also what a pull secret holds. It has no error, which could quote one.
    pub fn from_docker_config(json: &[u8], registry: &str) -> Option<Credentials> {
        let config: Value = serde_json::from_slice(json).ok()?;
        let mut entries = config["auths"].as_object()?.iter().filter(|(key, _)| same_registry(key, registry));
        entries.find_map(|(_, entry)| {
            let joined = entry["auth"].as_str().and_then(|auth| BASE64_STANDARD.decode(auth).ok());
            let joined = String::from_utf8(joined.unwrap_or_default()).ok()?;
            let (username, password) =
                joined.split_once(':').or_else(|| entry["username"].as_str().zip(entry["password"].as_str()))?;
            Some(Credentials { username: username.into(), password: password.into() })
        })
    }

    pub(super) fn basic(&self) -> String {
        format!("Basic {}", BASE64_STANDARD.encode(format!("{}:{}", self.username, self.password)))
    }
}

/// The parameters of a `WWW-Authenticate: Bearer` header.
pub(super) fn bearer_challenge(header: &str) -> Option<BTreeMap<String, &str>> {
    let (_, mut rest) = header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?;
    let mut parameters = BTreeMap::new();
    while let Some((name, after)) = rest.split_once('=') {
        let value;
        (value, rest) = match after.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => after.split_once(',').unwrap_or((after, "")),
        };
        parameters.insert(name.trim_matches([',', ' ']).to_ascii_lowercase(), value);
    }
    Some(parameters)
}
