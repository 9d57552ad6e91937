//! Requests to the API server, as bytes. Objects are read by `objects`, which keeps only what the host uses.

use crate::leader::Tenure;
use crate::metrics::Metrics;
use bytes::Bytes;
use http::{Method, Request, Response, header};
use http_body_util::BodyExt;
use kube::client::Body;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const LONGEST_RETRY_AFTER: u64 = 60;
pub const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
pub const METADATA_ONLY_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
pub const JSON: &str = "application/json";

/// A kind of object: the path of its group and version, and its plural.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kind(pub &'static str, pub &'static str);

impl Kind {
    pub const CONFIG: Kind = Kind("/apis/apps.openshift.io/v1", rollcage_api::config::PLURAL);
    pub const POLICY: Kind = Kind("/apis/rollcage.dev/v1alpha1", rollcage_api::policy::PLURAL);
    pub const REVISION: Kind = Kind("/api/v1", "replicationcontrollers");
    pub const POD: Kind = Kind("/api/v1", "pods");
    pub const JOB: Kind = Kind("/apis/batch/v1", "jobs");
    pub const SERVICE: Kind = Kind("/api/v1", "services");
    pub const ROUTE: Kind = Kind("/apis/gateway.networking.k8s.io/v1", "httproutes");
    pub const NODE: Kind = Kind("/api/v1", "nodes");
    pub const EVENT: Kind = Kind("/api/v1", "events");
    pub const LEASE: Kind = Kind("/apis/coordination.k8s.io/v1", "leases");

    pub fn all(self, namespace: Option<&str>) -> String {
        match namespace {
            Some(namespace) => format!("{}/namespaces/{namespace}/{}", self.0, self.1),
            None => format!("{}/{}", self.0, self.1),
        }
    }

    pub fn one(self, namespace: &str, name: &str) -> String {
        format!("{}/namespaces/{namespace}/{}/{}", self.0, self.1, escape(name))
    }
}

/// Percent-encodes a path segment or a query value.
pub fn escape(text: &str) -> String {
    text.bytes().fold(String::new(), |mut escaped, byte| {
        match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' | b'.' => escaped.push(byte.into()),
            _ => escaped.push_str(&format!("%{byte:02X}")),
        }
        escaped
    })
}

#[derive(Debug, Default, Deserialize, thiserror::Error)]
#[serde(default)]
#[error("{message}")]
pub struct Error {
    /// 0 if the server did not answer.
    pub code: u16,
    pub message: String,
}

impl Error {
    pub fn unanswered(why: impl Into<anyhow::Error>) -> Error {
        Error { code: 0, message: format!("{:#}", why.into()) }
    }
}

pub struct Api {
    client: kube::Client,
    metrics: Arc<Metrics>,
    tenure: Arc<Tenure>,
    /// The server's latest `Retry-After`. It is overloaded, so every write waits.
    quiet_until: Mutex<Instant>,
}

impl Api {
    pub fn new(client: kube::Client, metrics: Arc<Metrics>, tenure: Arc<Tenure>) -> Api {
        Api { client, metrics, tenure, quiet_until: Mutex::new(Instant::now()) }
    }

    pub async fn get(&self, path: &str, accept: &str) -> Result<Bytes, Error> {
        self.fetch(Method::GET, path, accept, Vec::new()).await
    }

    /// A write on behalf of a config. Only the leader may make one.
    pub async fn write(&self, method: Method, path: &str, body: &impl Serialize) -> Result<Bytes, Error> {
        self.wait_out_retry_after().await;
        if !self.tenure.holds() {
            return Err(Error::unanswered(anyhow::anyhow!("this host is not the leader")));
        }
        // The server would parse the body a second time, for warnings that nobody reads.
        self.send(method, &format!("{path}?fieldManager=rollcage&fieldValidation=Ignore"), body).await
    }

    pub fn may_write_now(&self) -> bool {
        self.tenure.holds() && *self.quiet_until.lock() <= Instant::now()
    }

    pub async fn send(&self, method: Method, path: &str, body: &impl Serialize) -> Result<Bytes, Error> {
        self.fetch(method, path, JSON, serde_json::to_vec(body).map_err(Error::unanswered)?).await
    }

    pub async fn wait_out_retry_after(&self) {
        let until = *self.quiet_until.lock();
        if until > Instant::now() {
            tokio::time::sleep_until(until).await;
        }
    }

    async fn fetch(&self, method: Method, path: &str, accept: &str, body: Vec<u8>) -> Result<Bytes, Error> {
        let body = self.open(method, path, accept, body).await?.into_body().collect();
        Ok(tokio::time::timeout(REQUEST_TIMEOUT, body)
            .await
            .map_err(Error::unanswered)?
            .map_err(Error::unanswered)?
            .to_bytes())
    }

    /// A successful response, with its body still to read.
    pub async fn open(&self, method: Method, path: &str, accept: &str, body: Vec<u8>) -> Result<Response<Body>, Error> {
        let content_type = if method == Method::PATCH { "application/json-patch+json" } else { JSON };
        let request = Request::builder().method(&method).uri(path).header(header::ACCEPT, accept);
        let request =
            request.header(header::CONTENT_TYPE, content_type).body(body.into()).map_err(Error::unanswered)?;
        let attempt = async {
            let response = self.client.send(request).await.map_err(Error::unanswered)?;
            if response.status().is_success() { Ok(response) } else { Err(self.refusal(response).await) }
        };
        let result =
            tokio::time::timeout(REQUEST_TIMEOUT, attempt).await.unwrap_or_else(|late| Err(Error::unanswered(late)));
        self.metrics.request(&method, result.as_ref().err().map(|error| error.code));
        result
    }

    async fn refusal(&self, response: Response<Body>) -> Error {
        let status = response.status();
        let retry_after =
            response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        if let Some(seconds) = retry_after.or((status.as_u16() == 429).then_some(1u64)) {
            let mut until = self.quiet_until.lock();
            *until = (Instant::now() + Duration::from_secs(seconds.min(LONGEST_RETRY_AFTER))).max(*until);
        }
        let body = response.into_body().collect().await.map(|body| body.to_bytes()).unwrap_or_default();
        let message = serde_json::from_slice::<Error>(&body).map_or_else(|_| status.to_string(), |error| error.message);
        Error { code: status.as_u16(), message }
    }
}

/// Doubles from `first` up to `longest`, and is then spread over its upper half.
pub fn backoff(failures: u32, first: Duration, longest: Duration) -> Duration {
    first.saturating_mul(1 << failures.saturating_sub(1).min(20)).min(longest).mul_f64(0.5 + fastrand::f64() / 2.0)
}
