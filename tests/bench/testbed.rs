//! The control plane that every peer is measured on. Its audit log counts their writes.

use futures::StreamExt;
use rollcage_tests::{ControlPlane, Namespace, PlaneOptions, Scope, Value, json};
use std::sync::Arc;

pub struct Testbed {
    pub plane: Arc<ControlPlane>,
    audit: Scope,
}

impl Testbed {
    pub async fn start() -> Testbed {
        let audit = Scope::new();
        // Only the controller under test has a service account.
        let rule = json!({
            "level": "Metadata",
            "userGroups": ["system:serviceaccounts"],
            "verbs": ["create", "update", "patch", "delete"],
            "omitStages": ["RequestReceived"],
        });
        let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [rule]});
        let api_server_flags = vec![
            format!("--audit-policy-file={}", audit.write("policy.json", policy.to_string()).display()),
            format!("--audit-log-path={}", audit.write("audit.log", "").display()),
            "--audit-log-maxsize=100000".into(),
        ];
        let plane = ControlPlane::start_with(PlaneOptions { api_server_flags, ..PlaneOptions::default() }).await;
        Testbed { plane, audit }
    }

    /// Every write that controllers under test have asked for, Events and refused ones included.
    pub fn writes(&self) -> anyhow::Result<f64> {
        Ok(std::fs::read(self.audit.path().join("audit.log"))?.iter().filter(|byte| **byte == b'\n').count() as f64)
    }

    /// Empties a namespace, so that the next peer caches none of it.
    pub async fn clear(&self, ns: &Namespace) {
        // Owners first, and in pieces that fit the API server's time limit.
        for kind in ["dc", "deployment", "rc", "replicaset", "pod", "event"] {
            let page = format!("{}?limit=500", ns.path(kind, ""));
            loop {
                let deleted =
                    ns.request(http::Method::DELETE, &page, &json!({"propagationPolicy": "Background"})).await;
                match deleted {
                    Ok(list) if list["items"].as_array().is_none_or(Vec::is_empty) => break,
                    Err(kube::Error::Api(status)) if status.code != 504 => panic!("cannot delete {kind}: {status}"),
                    _ => {}
                }
            }
        }
    }
}

/// Makes a request for each number, several at a time.
pub async fn for_each<F: Future<Output = Value>>(count: u32, request: impl FnMut(u32) -> F) {
    futures::stream::iter(0..count).map(request).buffer_unordered(16).count().await;
}
