//! Lists a kind, then watches it, for ever.
//!
//! kube's watcher builds a whole owned object, managed fields and all, from every event. This one borrows from the
//! bytes, so that the cache can take the few fields that it reads and skip what has not changed.

use crate::api::{self, Api, Error, Kind};
use crate::objects::Object;
use http::Method;
use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::time::Duration;

const PAGE: u32 = 200;
const WATCH_SECONDS: u64 = 290;

pub enum Change<'a> {
    /// A list begins. When it ends, what it did not show is gone.
    ListStarted,
    ListEnded,
    Applied(&'a Object<'a>),
    Deleted(&'a Object<'a>),
}

pub struct Watch {
    pub kind: Kind,
    pub namespace: Option<String>,
    /// Only objects that have this label.
    pub label: Option<&'static str>,
    /// The kind may be missing or forbidden, which counts as an empty list.
    pub optional: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Position {
    resource_version: String,
    r#continue: String,
}

impl Watch {
    pub async fn run(self, api: &Api, mut on: impl FnMut(Change)) {
        let (mut version, mut failures) = (None, 0u32);
        loop {
            let started = tokio::time::Instant::now();
            let result = match &mut version {
                Some(version) => self.watch(api, version, &mut on).await,
                None => self.list(api, &mut on).await.map(|listed| version = Some(listed)),
            };
            let Err(error) = result else {
                failures = 0;
                continue;
            };
            failures = if started.elapsed() > Duration::from_secs(10) { 1 } else { failures.saturating_add(1) };
            let absent = self.optional && matches!(error.code, 403 | 404);
            if absent {
                [Change::ListStarted, Change::ListEnded].into_iter().for_each(&mut on);
            } else if error.code != 410 {
                tracing::warn!(kind = self.kind.1, namespace = self.namespace, %error, "cannot watch; retrying");
            }
            // Only a broken connection or a busy server leaves the position good.
            if !matches!(error.code, 0 | 429 | 500..=503) {
                version = None;
            }
            let longest = Duration::from_secs(if absent { 30 } else { 10 });
            tokio::time::sleep(api::backoff(failures, Duration::from_millis(200), longest)).await;
            api.wait_out_retry_after().await;
        }
    }

    fn path(&self, query: String) -> String {
        let selector = self.label.map_or(String::new(), |label| format!("&labelSelector={}", api::escape(label)));
        format!("{}?{query}{selector}", self.kind.all(self.namespace.as_deref()))
    }

    async fn list(&self, api: &Api, on: &mut impl FnMut(Change)) -> Result<String, Error> {
        #[derive(Deserialize)]
        struct Page<'a> {
            metadata: Position,
            #[serde(borrow)]
            items: Option<Vec<&'a RawValue>>,
        }
        let accept = if self.kind == Kind::NODE { api::METADATA_ONLY_LIST } else { api::JSON };
        on(Change::ListStarted);
        let mut next = String::new();
        loop {
            let body = api.get(&self.path(format!("limit={PAGE}&continue={}", api::escape(&next))), accept).await?;
            let page: Page = serde_json::from_slice(&body).map_err(Error::unanswered)?;
            let objects = page.items.iter().flatten().filter_map(|item| Object::parse(item.get().as_bytes()));
            objects.for_each(|object| on(Change::Applied(&object)));
            next = page.metadata.r#continue;
            if next.is_empty() {
                on(Change::ListEnded);
                return Ok(page.metadata.resource_version);
            }
        }
    }

    async fn watch(&self, api: &Api, version: &mut String, on: &mut impl FnMut(Change)) -> Result<(), Error> {
        let accept = if self.kind == Kind::NODE { api::METADATA_ONLY } else { api::JSON };
        let from = api::escape(version);
        let path = self
            .path(format!("watch=1&allowWatchBookmarks=true&timeoutSeconds={WATCH_SECONDS}&resourceVersion={from}"));
        let opened = tokio::time::Instant::now();
        let mut body = api.open(Method::GET, &path, accept, Vec::new()).await?.into_body();
        // The server ends the watch in time, unless the connection has died in silence.
        let deadline = opened + Duration::from_secs(WATCH_SECONDS + 30);
        let read = async {
            let mut pending = Vec::new();
            while let Some(frame) = body.frame().await {
                let Ok(chunk) = frame.map_err(Error::unanswered)?.into_data() else { continue };
                let mut rest = &chunk[..];
                while let Some(end) = memchr::memchr(b'\n', rest) {
                    pending.extend_from_slice(&rest[..end]);
                    dispatch(&pending, version, on)?;
                    pending.clear();
                    rest = &rest[end + 1..];
                }
                pending.extend_from_slice(rest);
            }
            Ok(())
        };
        tokio::time::timeout_at(deadline, read).await.map_err(Error::unanswered)??;
        if opened.elapsed() < Duration::from_secs(1) {
            return Err(Error::unanswered(anyhow::anyhow!("the watch closed at once")));
        }
        Ok(())
    }
}

fn dispatch(line: &[u8], version: &mut String, on: &mut impl FnMut(Change)) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Event<'a, T> {
        r#type: &'a str,
        object: T,
    }
    let event = serde_json::from_slice::<Event<Object>>(line).ok().filter(|event| event.r#type != "ERROR");
    let Some(Event { r#type, object }) = event else {
        // What cannot be read at all leads to a new list, as an expired watch does.
        let error =
            serde_json::from_slice::<Event<Error>>(line).ok().map(|event| event.object).filter(|error| error.code != 0);
        return Err(error.unwrap_or(Error { code: 410, message: "an event cannot be read".into() }));
    };
    match r#type {
        "ADDED" | "MODIFIED" => on(Change::Applied(&object)),
        "DELETED" => on(Change::Deleted(&object)),
        _ => {}
    }
    object.metadata.resource_version.clone_into(version);
    Ok(())
}
