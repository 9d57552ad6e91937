//! Slow reads. They run beside the queue, so that a slow node or metric source holds up no worker.

use crate::api::{self, Kind};
use crate::objects::{Cached, Object};
use crate::table::Key;
use crate::{Host, cache};
use http_body_util::{BodyExt, Limited};
use rollcage_api::time;
use rollcage_engine::{Id, Read, Reply, Task, TaskKind};
use std::sync::Arc;
use std::time::Duration;

const LOG_TIMEOUT: Duration = Duration::from_secs(5);
const LOG_LINES: u32 = 40;
const LOG_BYTES: usize = 64 * 1024;
const RETRY_DELAY: Duration = Duration::from_secs(1);

impl Host {
    pub(crate) fn start_read(self: &Arc<Self>, key: &Key, namespace: &str, read: Read) {
        let name = read.key();
        {
            let mut memos = self.memos.lock();
            let memo = memos.entry(key.clone()).or_default();
            if memo.replies.reads.contains_key(&name) || !memo.reading.insert(name.clone()) {
                return;
            }
        }
        let (host, key, namespace) = (self.clone(), key.clone(), namespace.to_owned());
        tokio::spawn(async move {
            let reply = host.read(&namespace, read).await;
            if let Some(memo) = host.memos.lock().get_mut(&key) {
                memo.reading.remove(&name);
                memo.replies.reads.extend(reply.map(|reply| (name, reply)));
            }
            host.queue.add(&key);
        });
    }

    async fn read(&self, namespace: &str, read: Read) -> Option<Reply> {
        match read {
            Read::Log { pod, container } => {
                let log = tokio::time::timeout(LOG_TIMEOUT, self.log(namespace, &pod, &container)).await;
                Some(Reply::Log(log.ok().flatten().unwrap_or_default()))
            }
            Read::Task { kind, task } => {
                let reply = self.find(namespace, kind, &task).await;
                if reply.is_none() {
                    tokio::time::sleep(RETRY_DELAY).await;
                }
                reply
            }
            Read::Metrics { queries, .. } => {
                let now = time::now();
                let measurements = queries.iter().map(|query| self.options.sources.query(namespace, query, now));
                Some(Reply::Measured(futures::future::join_all(measurements).await))
            }
        }
    }

    async fn log(&self, namespace: &str, pod: &Id, container: &str) -> Option<String> {
        let query = format!("container={}&tailLines={LOG_LINES}&limitBytes={LOG_BYTES}", api::escape(container));
        let path = format!("{}/log?{query}", Kind::POD.one(namespace, &pod.name));
        let response = self.api.open(http::Method::GET, &path, "*/*", Vec::new()).await.ok()?;
        // The node, which sends it, may not keep to the limit.
        let log = Limited::new(response.into_body(), 2 * LOG_BYTES).collect().await.ok()?;
        Some(String::from_utf8_lossy(&log.to_bytes()).into())
    }

    async fn find(&self, namespace: &str, kind: TaskKind, task: &Id) -> Option<Reply> {
        let (kind, shelf) = cache::tasks(kind);
        let found = match self.api.get(&kind.one(namespace, &task.name), api::JSON).await {
            Ok(found) => found,
            Err(error) => return (error.code == 404).then_some(Reply::Gone),
        };
        // One that has lost its label can never be watched again.
        let reading = Object::parse(&found).and_then(|object| Task::read(&object, None));
        if reading.is_none_or(|reading| reading.value.uid != task.uid) {
            return Some(Reply::Gone);
        }
        self.store(shelf, &found);
        None
    }
}
