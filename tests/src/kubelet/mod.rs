//! Plays the scheduler and the kubelets: it binds pods and writes their status, and runs no container.

mod behaviour;
mod logs;
mod pod;

pub use behaviour::{ANNOTATION, Behaviour};

use crate::{Api, Task};
use futures::StreamExt;
use kube::ResourceExt;
use kube::api::DynamicObject;
use kube::runtime::watcher::Event;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use tokio::sync::{Semaphore, mpsc};

/// Each node and its zone. The pods of one owner go to each in turn.
pub const NODES: [(&str, &str); 3] = [("node-a", "zone-a"), ("node-b", "zone-b"), ("node-c", "zone-c")];

/// One start of a hook, Job or deployer pod.
#[derive(Clone, Debug)]
pub struct Start {
    pub pod: String,
    /// Its `openshift.io/deployer-pod.type` label, such as `hook-pre`.
    pub task: String,
    /// The whole pod as it was then. The host may have deleted it since.
    pub object: Value,
    /// Equal for the attempts at one hook.
    series: String,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Order {
    Exit(i32),
    Evict,
    Ready(bool),
    Terminate,
}

/// A namespace and a name.
type Key = (String, String);

struct Running {
    uid: String,
    orders: mpsc::UnboundedSender<Order>,
    _task: Task,
}

struct Shared {
    api: Api,
    /// Bounds the connections to the API server.
    requests: Semaphore,
    pods: Mutex<HashMap<Key, Running>>,
    starts: Mutex<HashMap<String, Vec<Start>>>,
    logs: Mutex<HashMap<Key, String>>,
}

pub struct Kubelet {
    shared: Arc<Shared>,
    _tasks: [Task; 2],
}

impl Kubelet {
    pub(crate) async fn start(api: Api, certificates: &std::path::Path) -> Kubelet {
        let (pods, starts, logs) = Default::default();
        let shared = Arc::new(Shared { api: api.clone(), requests: Semaphore::new(32), pods, starts, logs });
        let (port, log_server) = logs::serve(shared.clone(), certificates);
        for (name, zone) in NODES {
            let labels = json!({rollcage_api::keys::ZONE: zone, "kubernetes.io/hostname": name});
            api.apply(json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}})).await;
            let status = json!({"status": {
                "addresses": [{"type": "Hostname", "address": "127.0.0.1"}],
                "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
                "conditions": [{"type": "Ready", "status": "True"}],
            }});
            api.patch("node", &format!("{name}/status"), status).await;
        }
        Kubelet { _tasks: [log_server, Task::spawn(follow(shared.clone()))], shared }
    }

    pub(crate) fn starts(&self, namespace: &str) -> Vec<Start> {
        self.shared.starts.lock().get(namespace).cloned().unwrap_or_default()
    }

    /// False if it has not seen that pod.
    pub(crate) fn order(&self, namespace: &str, pod: &str, order: Order) -> bool {
        let pods = self.shared.pods.lock();
        pods.get(&(namespace.into(), pod.into())).is_some_and(|pod| pod.orders.send(order).is_ok())
    }

    pub(crate) fn set_log(&self, namespace: &str, pod: &str, text: &str) {
        self.shared.logs.lock().insert((namespace.into(), pod.into()), text.into());
    }

    pub(crate) fn abandon(&self, namespace: &str) {
        let pods = self.shared.pods.lock();
        pods.iter().filter(|(key, _)| key.0 == namespace).for_each(|(_, pod)| pod._task.0.abort());
    }
}

impl Drop for Kubelet {
    fn drop(&mut self) {
        // Each pod's task holds the shared state, which holds the task.
        self.shared.pods.lock().clear();
    }
}

async fn follow(shared: Arc<Shared>) {
    let mut events = std::pin::pin!(shared.api.watch("pod", ""));
    let key = |pod: &DynamicObject| (pod.namespace().unwrap_or_default(), pod.name_any());
    let (mut listed, mut placed) = (HashSet::new(), HashMap::new());
    while let Some(event) = events.next().await {
        match event {
            Event::Init => listed.clear(),
            Event::InitApply(pod) => {
                listed.insert(key(&pod));
                admit(&shared, key(&pod), pod, &mut placed);
            }
            Event::InitDone => shared.pods.lock().retain(|key, _| listed.contains(key)),
            Event::Apply(pod) => admit(&shared, key(&pod), pod, &mut placed),
            Event::Delete(pod) => drop(shared.pods.lock().remove(&key(&pod))),
        }
    }
}

fn admit(shared: &Arc<Shared>, key: Key, pod: DynamicObject, placed: &mut HashMap<String, usize>) {
    let (uid, deleted) = (pod.uid().unwrap_or_default(), pod.metadata.deletion_timestamp.is_some());
    let mut pods = shared.pods.lock();
    if pods.get(&key).is_none_or(|known| known.uid != uid) {
        if pod.data["spec"]["schedulingGates"].as_array().is_some_and(|gates| !gates.is_empty()) {
            return;
        }
        let owner = pod.owner_references().first().map(|owner| owner.uid.clone()).unwrap_or_default();
        let turn = placed.entry(owner).and_modify(|turn| *turn += 1).or_default();
        let (orders, inbox) = mpsc::unbounded_channel();
        let task = Task::spawn(pod::run(shared.clone(), pod, NODES[*turn % NODES.len()].0, inbox));
        pods.insert(key.clone(), Running { uid, orders, _task: task });
    }
    if deleted {
        let _ = pods[&key].orders.send(Order::Terminate);
    }
}
