//! Which servers may be spoken to.

use anyhow::{Context, ensure};
use reqwest::Url;
use std::str::FromStr;

/// An entry of the allow-list: a scheme, a host or all the hosts below a domain, and a port.
#[derive(Clone, Debug)]
pub struct Origin {
    url: Url,
    subdomains: bool,
}

impl FromStr for Origin {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Origin> {
        let form = "it must be HOST[:PORT], *.DOMAIN or http://HOST[:PORT], with no path";
        let (scheme, host) = text.split_once("://").unwrap_or(("https", text));
        let (host, subdomains) = host.strip_prefix("*.").map_or((host, false), |domain| (domain, true));
        let host = host.trim_end_matches('/');
        ensure!(matches!(scheme, "http" | "https") && !host.contains(['/', '\\', '@', '?', '#', '*']), form);
        let url = Url::parse(&format!("{scheme}://{}", api_host(host))).ok().context(form)?;
        ensure!(!subdomains || url.domain().is_some(), form);
        Ok(Origin { url, subdomains })
    }
}

impl Origin {
    fn admits(&self, url: &Url) -> bool {
        let below = || url.domain()?.strip_suffix(self.url.domain()?).map(|rest| rest.ends_with('.'));
        let host = if self.subdomains { below() == Some(true) } else { url.host() == self.url.host() };
        host && url.scheme() == self.url.scheme() && url.port() == self.url.port()
    }
}

#[derive(Clone, Debug)]
pub enum Access {
    /// The host's: only these servers.
    Only(Vec<Origin>),
    /// A user's own push: any server, with TLS unless they said otherwise.
    Any { plain_http: bool },
}

impl Access {
    pub fn check(&self, url: &Url) -> anyhow::Result<()> {
        let origin = url.origin().ascii_serialization();
        match self {
            Access::Only(origins) => ensure!(
                origins.iter().any(|allowed| allowed.admits(url)),
                "{} is not on the host's allow-list (--plugin-registry)",
                origin.trim_start_matches("https://")
            ),
            Access::Any { plain_http } => {
                ensure!(*plain_http || url.scheme() == "https", "{origin} has no TLS: pass --plain-http to allow it")
            }
        }
        Ok(())
    }

    /// The registry's address, with TLS unless only plain HTTP is allowed.
    pub fn base(&self, registry: &str) -> anyhow::Result<Url> {
        let url = |scheme| {
            Url::parse(&format!("{scheme}://{}", api_host(registry))).with_context(|| format!("{registry} is no host"))
        };
        let (secure, plain) = (url("https")?, url("http")?);
        match (self, self.check(&secure)) {
            (Access::Any { plain_http: true }, _) => Ok(plain),
            (_, Ok(())) => Ok(secure),
            (_, Err(refusal)) => self.check(&plain).map(|()| plain).map_err(|_| refusal),
        }
    }
}

/// Docker Hub alone serves its API under another name than the one in references.
pub fn api_host(registry: &str) -> &str {
    if matches!(registry, "docker.io" | "index.docker.io") { "registry-1.docker.io" } else { registry }
}
