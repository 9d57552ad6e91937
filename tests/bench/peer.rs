//! The two controllers, behind one way to create workloads, update them and see them finish.

use crate::testbed::{Testbed, for_each};
use anyhow::Context;
use futures::StreamExt;
use kube::ResourceExt;
use kube::api::DynamicObject;
use kube::runtime::watcher::Event;
use rollcage_tests::{Config, Host, Namespace, Object, PATIENCE, Process, Value, json};
use std::collections::HashSet;
use std::time::Instant;

#[derive(Clone, Copy, PartialEq)]
pub enum Peer {
    Rollcage,
    Deployments,
}

#[derive(Clone)]
pub struct Shape {
    pub replicas: u32,
    pub max_surge: Value,
    pub max_unavailable: Value,
    pub ready_after_ms: u32,
}

impl Shape {
    pub fn new(replicas: u32) -> Shape {
        Shape { replicas, max_surge: "25%".into(), max_unavailable: "25%".into(), ready_after_ms: 0 }
    }

    /// The first version is always ready at once.
    pub fn image(&self, version: u32) -> String {
        format!("app:v{version}_unbound_slow-{}", if version > 1 { self.ready_after_ms } else { 0 })
    }

    pub fn config(&self, name: &str, version: u32) -> Config {
        let config = Config::new(name).replicas(self.replicas).image(&self.image(version));
        config.rolling(self.max_surge.clone(), self.max_unavailable.clone())
    }
}

enum Running {
    Host(Box<Host>),
    Manager(Process),
}

/// A fresh controller process that serves the whole cluster, and a namespace of workloads.
pub struct Fleet {
    peer: Peer,
    running: Running,
    pub ns: Namespace,
    shape: Shape,
    count: u32,
    version: u32,
}

impl Fleet {
    /// Returns once every workload has rolled out its first version.
    pub async fn create(testbed: &Testbed, peer: Peer, shape: &Shape, count: u32) -> anyhow::Result<Fleet> {
        let ns = testbed.plane.namespace().await;
        let running = match peer {
            Peer::Rollcage => Running::Host(ns.host_builder().all_namespaces().start().await.into()),
            Peer::Deployments => Running::Manager(ns.plane.controller_manager_as(&peer_token(&ns).await, "deployment")),
        };
        let mut fleet = Fleet { peer, running, ns, shape: shape.clone(), count, version: 0 };
        fleet.update().await?;
        Ok(fleet)
    }

    pub fn process(&self) -> &Process {
        match &self.running {
            Running::Host(host) => host,
            Running::Manager(process) => process,
        }
    }

    /// Seconds from the first request until the status of every workload says that it has finished.
    pub async fn update(&mut self) -> anyhow::Result<f64> {
        self.version += 1;
        let kind = if self.peer == Peer::Rollcage { "dc" } else { "deployment" };
        let mut events = std::pin::pin!(self.ns.watch(kind, ""));
        while !matches!(events.next().await, Some(Event::InitDone)) {}

        let start = Instant::now();
        let requests = for_each(self.count, |index| self.ns.apply(self.manifest(&format!("web{index}"))));
        let finish = async {
            let mut finished = HashSet::new();
            while finished.len() < self.count as usize {
                let event = tokio::time::timeout(5 * PATIENCE, events.next()).await;
                let event = event.with_context(|| format!("the rollouts stalled\n{}", self.process().tail(20)))?;
                if let Some(Event::Apply(object) | Event::InitApply(object)) = event
                    && self.has_finished(&object)
                {
                    finished.insert(object.name_any());
                }
            }
            Ok(start.elapsed().as_secs_f64())
        };
        tokio::join!(requests, finish).1
    }

    fn manifest(&self, name: &str) -> Value {
        let config = self.shape.config(name, self.version).json();
        if self.peer == Peer::Rollcage {
            return config;
        }
        let spec = &config["spec"];
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": {
            "replicas": spec["replicas"],
            "selector": {"matchLabels": spec["selector"]},
            "template": spec["template"],
            "strategy": {"rollingUpdate": spec["strategy"]["rollingParams"]},
        }})
    }

    fn has_finished(&self, object: &DynamicObject) -> bool {
        let status = &object.data["status"];
        let (is_current, reason) = match self.peer {
            Peer::Rollcage => (status["latestVersion"] == self.version, "NewReplicationControllerAvailable"),
            Peer::Deployments => {
                (status["observedGeneration"].as_i64() == object.metadata.generation, "NewReplicaSetAvailable")
            }
        };
        let has_all = |count| status[count].as_u64().unwrap_or(0) == u64::from(self.shape.replicas);
        is_current
            && object.data["spec"]["template"]["spec"]["containers"][0]["image"] == self.shape.image(self.version)
            && object.data.condition("Progressing")["reason"] == reason
            && ["replicas", "updatedReplicas", "availableReplicas"].into_iter().all(has_all)
    }

    pub async fn remove(self, testbed: &Testbed) {
        drop(self.running);
        testbed.clear(&self.ns).await;
    }
}

/// A service account with every right. Like the host's, it is subject to RBAC and to priority and fairness.
pub async fn peer_token(ns: &Namespace) -> String {
    ns.kubectl(&["create", "serviceaccount", "peer"]).await.success();
    let account = format!("--serviceaccount={}:peer", ns.name);
    ns.kubectl(&["create", "clusterrolebinding", &ns.name, "--clusterrole=cluster-admin", &account]).await.success();
    ns.token("peer").await
}
