//! Watches and caches in, API writes out. Internal to Rollcage, with no stable API.

mod api;
mod cache;
mod events;
mod leader;
mod lookups;
mod metrics;
mod objects;
mod patch;
mod preflight;
mod queue;
mod reads;
mod server;
mod table;
mod watch;
mod worker;
mod writes;

pub use leader::Election;

use anyhow::{Context, anyhow};
use futures::FutureExt;
use parking_lot::Mutex;
use rollcage_api::contract::{Answer, Call, Fault};
use rollcage_api::plugin::PluginRef;
use rollcage_api::time::{self, Time};
use rollcage_loader::Loader;
use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use tokio::task::JoinSet;

/// Is told of each call of a plugin: the revision, the plugin and its digest, the call and its answer.
pub type Journal = Box<dyn Fn(&str, &PluginRef, &str, &Call, &Result<Answer, Fault>) + Send + Sync>;

pub struct Options {
    /// Empty means all.
    pub namespaces: Vec<String>,
    /// Where shared policies and plugins live.
    pub home_namespace: Option<String>,
    pub deployer_image: Option<String>,
    pub concurrency: usize,
    pub listen: Option<SocketAddr>,
    pub election: Option<Election>,
    pub sources: rollcage_sources::Sources,
    pub journal: Option<Journal>,
}

impl Options {
    fn namespaces_with_home(&self) -> Vec<String> {
        let home =
            self.home_namespace.iter().filter(|home| !self.namespaces.is_empty() && !self.namespaces.contains(home));
        self.namespaces.iter().chain(home).cloned().collect()
    }
}

struct Host {
    options: Options,
    api: api::Api,
    cache: Mutex<cache::Cache>,
    queue: queue::Queue,
    memos: Mutex<HashMap<table::Key, worker::Memo>>,
    /// Configs whose rollout or restore has not ended.
    in_flight: Mutex<HashSet<table::Key>>,
    /// When the last postponed status is due.
    status_slot: Mutex<Time>,
    loader: Arc<Loader>,
    events: events::Events,
    metrics: Arc<metrics::Metrics>,
    tenure: Arc<leader::Tenure>,
    ready: AtomicBool,
}

/// Runs the host until `stop` resolves, or until it loses its lease.
pub async fn run(
    mut config: kube::Config,
    options: Options,
    plugins: rollcage_loader::Settings,
    stop: impl Future,
) -> anyhow::Result<()> {
    // The client's own retries would repeat a write after the lease has been lost.
    config.default_retry = false;
    let client = kube::Client::try_from(config).context("cannot use the cluster's settings")?;
    let sandbox = Arc::new(rollcage_sandbox::Sandbox::new(plugins.sandbox())?);
    let (metrics, tenure) =
        (Arc::new(metrics::Metrics::new()), Arc::new(leader::Tenure::new(options.election.is_some())));
    let (events, backlog) = events::Events::new();
    let host = Arc::new_cyclic(|host: &Weak<Host>| {
        let (host, writer) = (host.clone(), host.clone());
        let may_write = move || writer.upgrade().is_some_and(|host| host.api.may_write_now());
        let changed = move |namespace: &str| host.upgrade().iter().for_each(|host| host.wake_rollouts(namespace, true));
        Host {
            api: api::Api::new(client.clone(), metrics.clone(), tenure.clone()),
            cache: Mutex::default(),
            queue: queue::Queue::new(options.concurrency),
            memos: Mutex::default(),
            in_flight: Mutex::default(),
            status_slot: Mutex::default(),
            loader: Loader::new(client, sandbox.clone(), plugins, Arc::new(changed), Box::new(may_write)),
            ready: AtomicBool::new(false),
            options,
            events,
            metrics,
            tenure,
        }
    });
    preflight::check(&host.api).await?;
    let mut tasks = JoinSet::new();
    if let Some(address) = host.options.listen {
        let listener =
            tokio::net::TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
        tracing::info!(address = %listener.local_addr()?, "serving health and metrics");
        tasks.spawn(server::serve(host.clone(), listener));
    }
    let sender = host.clone();
    tasks.spawn(async move { events::send(&sender.api, backlog).await });
    // Compiled now, so that the first rollout does not wait for it.
    tokio::task::spawn_blocking(move || ["rolling", "available"].map(|name| sandbox.built_in(name).is_ok())).await?;

    tokio::select! {
        error = host.lead(&mut tasks) => return Err(error),
        _ = stop => tracing::info!("stopping"),
    }
    host.step_down().await;
    Ok(())
}

impl Host {
    async fn lead(self: &Arc<Self>, tasks: &mut JoinSet<()>) -> anyhow::Error {
        let Some(election) = &self.options.election else { return self.work(tasks).await };
        // A standby is ready to take over, and says so, or a rolling update of the hosts would never end.
        self.ready.store(true, Ordering::Relaxed);
        election.win(&self.api, &self.tenure).await;
        self.ready.store(false, Ordering::Relaxed);
        tokio::select! {
            error = self.work(tasks) => error,
            () = election.keep(&self.api, &self.tenure) => anyhow!("this host has lost its lease, and has stopped writing"),
        }
    }

    /// Caches are filled only by the leader, so they are never older than its predecessor's last write.
    async fn work(self: &Arc<Self>, tasks: &mut JoinSet<()>) -> anyhow::Error {
        tasks.spawn(self.loader.clone().run(self.options.namespaces_with_home()));
        cache::fill(self, tasks).await;
        self.loader.synced().await;
        self.ready.store(true, Ordering::Relaxed);
        tracing::info!(configs = self.cache.lock().configs.len(), "host is ready");
        let host = self.clone();
        tasks.spawn(async move {
            loop {
                let (key, host) = (host.queue.next().await, host.clone());
                tokio::spawn(async move {
                    let started = Instant::now();
                    // A bug that one config meets must not cost the others a worker.
                    let wake = AssertUnwindSafe(host.reconcile(&key)).catch_unwind().await;
                    let wake = wake.unwrap_or_else(|_| {
                        tracing::error!(config = &*key, "the reconcile panicked; please report this");
                        Some(time::now() + 60_000)
                    });
                    host.metrics.reconcile_seconds.observe(started.elapsed().as_secs_f64());
                    host.queue.done(&key, wake);
                });
            }
        });
        anyhow!("a part of the host has stopped: {:?}", tasks.join_next().await)
    }

    /// State is saved before its effects, so nothing needs finishing but the Events.
    async fn step_down(&self) {
        let patience = tokio::time::Instant::now() + Duration::from_millis(300);
        while !self.events.is_idle() && tokio::time::Instant::now() < patience {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        self.tenure.end();
        if let Some(election) = &self.options.election {
            match tokio::time::timeout(Duration::from_secs(5), election.resign(&self.api)).await {
                Ok(Ok(())) => {}
                failed => tracing::warn!(?failed, "cannot give up the lease; it will run out"),
            }
        }
    }
}
