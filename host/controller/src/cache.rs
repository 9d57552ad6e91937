//! Everything that the host has seen, fed by watches and by the replies to its own writes.

use crate::Host;
use crate::api::Kind;
use crate::objects::{Cached, Object, Policy, Zone};
use crate::table::{Key, Table};
use crate::watch::{Change, Watch};
use rollcage_api::keys;
use rollcage_engine::{Config, Pod, Revision, Route, Service, Task, TaskKind};
use std::sync::Arc;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

#[derive(Default)]
pub struct Cache {
    pub configs: Table<Config>,
    pub revisions: Table<Revision>,
    pub pods: Table<Pod>,
    pub task_pods: Table<Task>,
    pub jobs: Table<Task>,
    pub services: Table<Service>,
    pub routes: Table<Route>,
    pub policies: Table<Policy>,
    pub zones: Table<Zone>,
}

/// Picks one of the cache's tables.
pub type Shelf<T> = fn(&mut Cache) -> &mut Table<T>;

pub fn tasks(kind: TaskKind) -> (Kind, Shelf<Task>) {
    match kind {
        TaskKind::Pod => (Kind::POD, |cache| &mut cache.task_pods),
        TaskKind::Job => (Kind::JOB, |cache| &mut cache.jobs),
    }
}

/// Starts every watch, and returns once each has listed.
pub async fn fill(host: &Arc<Host>, watches: &mut JoinSet<()>) {
    let namespaces = &host.options.namespaces;
    let scopes: Vec<_> =
        if namespaces.is_empty() { vec![None] } else { namespaces.iter().cloned().map(Some).collect() };
    let mut feeder = Feeder { host, watches, listed: Vec::new() };
    for namespace in &scopes {
        let all = |kind| Watch { kind, namespace: namespace.clone(), label: None, optional: false };
        let labelled = |kind, label| Watch { label: Some(label), ..all(kind) };
        feeder.feed(all(Kind::CONFIG), |cache| &mut cache.configs);
        // All of them: with a selector, one that loses its label would look deleted, and never be released.
        feeder.feed(all(Kind::REVISION), |cache| &mut cache.revisions);
        feeder.feed(labelled(Kind::POD, keys::CONFIG_LABEL), |cache| &mut cache.pods);
        feeder.feed(labelled(Kind::POD, keys::TASK_FOR), |cache| &mut cache.task_pods);
        feeder.feed(labelled(Kind::JOB, keys::TASK_FOR), |cache| &mut cache.jobs);
        feeder.feed(all(Kind::SERVICE), |cache| &mut cache.services);
        feeder.feed(Watch { optional: true, ..all(Kind::ROUTE) }, |cache| &mut cache.routes);
    }
    let shared = host.options.namespaces_with_home();
    for namespace in if shared.is_empty() { vec![None] } else { shared.into_iter().map(Some).collect() } {
        feeder.feed(Watch { kind: Kind::POLICY, namespace, label: None, optional: false }, |cache| &mut cache.policies);
    }
    feeder.feed(Watch { kind: Kind::NODE, namespace: None, label: None, optional: true }, |cache| &mut cache.zones);
    futures::future::join_all(feeder.listed).await;
}

struct Feeder<'a> {
    host: &'a Arc<Host>,
    watches: &'a mut JoinSet<()>,
    listed: Vec<oneshot::Receiver<()>>,
}

impl Feeder<'_> {
    fn feed<T: Cached + 'static>(&mut self, watch: Watch, shelf: Shelf<T>) {
        let (host, (listed, on_listed)) = (self.host.clone(), oneshot::channel());
        self.listed.push(on_listed);
        self.watches.spawn(async move {
            let (kind, namespace, mut listed, mut list) = (watch.kind, watch.namespace.clone(), Some(listed), None);
            let on_change = |change: Change| {
                let mut woken = Vec::new();
                let wake = |key: &Key| woken.push(key.clone());
                match change {
                    Change::ListStarted => list = Some(shelf(&mut host.cache.lock()).start_list()),
                    Change::ListEnded => {
                        shelf(&mut host.cache.lock()).end_list(namespace.as_deref(), list.take().unwrap_or(0), wake);
                        listed.take().map(|listed| listed.send(()));
                    }
                    Change::Applied(object) => shelf(&mut host.cache.lock()).apply(object, list.is_some(), wake),
                    Change::Deleted(Object { metadata: meta, .. }) => {
                        let version = Some(meta.resource_version);
                        woken.extend(shelf(&mut host.cache.lock()).delete(
                            meta.namespace,
                            &meta.name,
                            meta.uid,
                            version,
                        ));
                    }
                }
                for key in woken {
                    match kind {
                        Kind::NODE => {}
                        // It belongs to no one config.
                        _ if key.ends_with('/') => host.wake_rollouts(key.trim_end_matches('/'), kind == Kind::POLICY),
                        _ => host.queue.add(&key),
                    }
                }
            };
            watch.run(&host.api, on_change).await;
        });
    }
}

impl Host {
    /// Shows the host its own write at once, however far the watch lags.
    pub(crate) fn store<T: Cached>(&self, shelf: Shelf<T>, json: &[u8]) {
        if let Some(object) = Object::parse(json) {
            shelf(&mut self.cache.lock()).apply(&object, false, |key| self.queue.add(key));
        }
    }

    /// Something that rollouts in this namespace may name has changed. A `shared` one serves all from the host's.
    pub(crate) fn wake_rollouts(&self, namespace: &str, shared: bool) {
        let everywhere = shared && self.options.home_namespace.as_deref() == Some(namespace);
        let in_flight = self.in_flight.lock();
        let affected =
            in_flight.iter().filter(|key| everywhere || key.split_once('/').is_some_and(|(of, _)| of == namespace));
        affected.for_each(|key| self.queue.add(key));
    }
}
