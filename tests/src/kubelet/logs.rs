//! The one endpoint of a kubelet that is needed: the API server fetches `pods/log` from it.

use super::Shared;
use crate::Task;
use crate::server;
use http_body_util::Full;
use std::path::Path;
use std::sync::Arc;

/// Returns the port.
pub(super) fn serve(shared: Arc<Shared>, certificates: &Path) -> (u16, Task) {
    server::serve_tls(certificates, move |request| {
        let reply = http::Response::new(Full::new(bytes::Bytes::from(log(&shared, request.uri()))));
        async { Ok(reply) }
    })
}

/// The path is `/containerLogs/<namespace>/<pod>/<container>`.
fn log(shared: &Shared, uri: &http::Uri) -> Vec<u8> {
    let mut path = uri.path().split('/').skip(2).map(String::from);
    let key = (path.next().unwrap_or_default(), path.next().unwrap_or_default());
    let text = shared.logs.lock().get(&key).cloned().unwrap_or_default();
    let limit = |name: &str| {
        let mut pairs = uri.query().unwrap_or_default().split('&');
        pairs.find_map(|pair| pair.strip_prefix(name)?.parse().ok()).unwrap_or(usize::MAX)
    };
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines[lines.len().saturating_sub(limit("tailLines="))..].concat().bytes().take(limit("limitBytes=")).collect()
}
