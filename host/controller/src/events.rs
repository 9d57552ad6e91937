//! Events on configs. They are for people, so they are logged, sent in the background, and dropped under pressure.

use crate::api::{Api, Kind};
use rollcage_api::{config, text, time};
use rollcage_engine::{Config, Event};
use serde_json::{Value, json};
use tokio::sync::mpsc;

const BACKLOG: usize = 4096;
const MESSAGE_BYTES: usize = 1024;

pub struct Events(mpsc::Sender<Pending>);

pub struct Pending {
    namespace: String,
    config: String,
    uid: String,
    at: time::Time,
    event: Event,
}

impl Events {
    pub fn new() -> (Events, mpsc::Receiver<Pending>) {
        let (sender, receiver) = mpsc::channel(BACKLOG);
        (Events(sender), receiver)
    }

    pub fn record(&self, config: &Config, event: &Event) {
        let Config { namespace, name, uid, .. } = config;
        // A hook's log may hold secrets, and the host's log is read outside the namespace.
        let logged = event.message.split(rollcage_engine::LOG_FOLLOWS).next().unwrap_or_default();
        tracing::info!(namespace, config = name, reason = event.reason, "{}", text::line(logged, MESSAGE_BYTES));
        let pending = Pending {
            namespace: namespace.clone(),
            config: name.clone(),
            uid: uid.clone(),
            at: time::now(),
            event: event.clone(),
        };
        let _ = self.0.try_send(pending);
    }

    pub fn is_idle(&self) -> bool {
        self.0.capacity() == BACKLOG
    }
}

pub async fn send(api: &Api, mut backlog: mpsc::Receiver<Pending>) {
    while let Some(pending) = backlog.recv().await {
        if let Err(error) =
            api.write(http::Method::POST, &Kind::EVENT.all(Some(&pending.namespace)), &pending.object()).await
        {
            tracing::debug!(%error, "cannot record an event");
        }
    }
}

impl Pending {
    fn object(&self) -> Value {
        let (name, at) = (&self.config, time::format(self.at));
        json!({
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": format!("{}.{:x}{:04x}", rollcage_api::names::label_value(name), self.at, fastrand::u16(..))},
            "involvedObject": {
                "apiVersion": config::API_VERSION,
                "kind": config::KIND,
                "namespace": self.namespace,
                "name": name,
                "uid": self.uid,
            },
            "type": if self.event.warning { "Warning" } else { "Normal" },
            "reason": self.event.reason,
            "message": text::line(&self.event.message, MESSAGE_BYTES),
            "source": {"component": "rollcage"},
            "firstTimestamp": at,
            "lastTimestamp": at,
            "count": 1,
        })
    }
}
