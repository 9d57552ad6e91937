//! What the engine asks its driver to do.

use crate::{Fence, Task, TaskKind};
use rollcage_api::Map;
use rollcage_api::contract::MetricQuery;
use rollcage_api::status::Status;
use rollcage_api::time::Time;
use serde_json::Value;

#[derive(Debug, Default)]
pub struct Plan {
    /// Apply these in order, and stop at the first that fails.
    pub effects: Vec<Effect>,
    /// Start these once every effect is applied, unless they are under way. Reconcile again when one ends.
    pub reads: Vec<Read>,
    /// Reconcile again at this time, even if nothing has changed.
    pub wake: Option<Time>,
}

impl Plan {
    pub(crate) fn wake_at(&mut self, time: impl Into<Option<Time>>) {
        self.wake = self.wake.into_iter().chain(time.into()).min();
    }
}

/// An object in the config's namespace. Every write to one tests its UID.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Id {
    pub name: String,
    pub uid: String,
}

#[derive(Clone, Debug)]
pub enum Effect {
    /// Replaces the config's status, if the config is exactly as observed. One that is not urgent only moves counts,
    /// and may be dropped if the driver reconciles again within a second or so.
    Status {
        status: Status,
        urgent: bool,
    },
    /// At size 0, controlled by the config. If the name is taken, show that revision next time.
    CreateRevision(Box<NewRevision>),
    Save(Save),
    /// Tests that the size is `from`.
    Resize {
        revision: Id,
        from: u32,
        to: u32,
    },
    /// Tests that the revision has no controller, and that the config still exists.
    Adopt {
        revision: Id,
    },
    /// Removes the config from the revision's owners.
    Disown {
        revision: Id,
    },
    /// Tests that the revision is as observed. Its pods and tasks go with it.
    DeleteRevision {
        revision: Id,
    },
    /// Writes nothing. Fails unless a fresh read shows that these revisions have no live pods.
    ConfirmDrained {
        revisions: Vec<Id>,
    },
    /// Sets or removes a pod's `pod-deletion-cost`.
    SetDeletionCost {
        pod: Id,
        cost: Option<i32>,
    },
    /// Owned by the revision. If the name is taken by one of the revision's tasks, show that task next time.
    CreateTask(Box<NewTask>),
    /// Lifts a pod's scheduling gate, or resumes a Job.
    ReleaseTask {
        kind: TaskKind,
        task: Id,
    },
    /// Makes the revision the owner of a pod that has none.
    OwnTask {
        task: Id,
        revision: Id,
    },
    DeleteTask {
        kind: TaskKind,
        task: Id,
    },
    /// Sets or removes the `deployment` key of a Service's selector. Tests `from` and the `managed-by` annotation.
    PinService {
        service: Id,
        from: Option<String>,
        to: Option<String>,
    },
    /// Tests each backend's name and old weight, and the `managed-by` annotation.
    SetWeights {
        route: Id,
        changes: Vec<WeightChange>,
    },
    /// Never fails.
    Event(Event),
}

/// One write to a revision that tests its fence. With nothing to change, it is only that test.
#[derive(Clone, Debug)]
pub struct Save {
    pub revision: Id,
    pub fence: Fence,
    /// None removes the annotation.
    pub annotations: Vec<(&'static str, Option<String>)>,
    /// From, which is tested, and to.
    pub resize: Option<(u32, u32)>,
}

#[derive(Clone, Debug)]
pub struct NewRevision {
    pub name: String,
    pub labels: Map,
    pub annotations: Map,
    pub selector: Map,
    pub template: Value,
    pub min_ready_seconds: u32,
}

#[derive(Clone, Debug)]
pub struct NewTask {
    pub kind: TaskKind,
    pub name: String,
    pub revision: Id,
    /// The hook's name and attempt. None for a deployer pod.
    pub hook: Option<(String, u32)>,
    pub labels: Map,
    pub annotations: Map,
    /// A pod's spec or a Job's.
    pub spec: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WeightChange {
    pub backend: crate::Backend,
    pub to: u32,
}

/// An Event on the config.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub warning: bool,
    pub reason: String,
    pub message: String,
}

#[derive(Clone, Debug)]
pub enum Read {
    /// The end of a container's log. Always reply.
    Log { pod: Id, container: String },
    /// Whether a task that the driver does not show still exists. Reply `Gone`, or show it.
    Task { kind: TaskKind, task: Id },
    /// Always reply, with one measurement for each query.
    Metrics { key: String, queries: Vec<MetricQuery> },
}

impl Read {
    pub fn key(&self) -> String {
        match self {
            Read::Log { pod, .. } => format!("log/{}", pod.uid),
            Read::Task { task, .. } => format!("task/{}", task.uid),
            Read::Metrics { key, .. } => format!("metrics/{key}"),
        }
    }
}

impl Effect {
    /// What it does, to follow "cannot". It is the same each time that the effect is tried.
    pub fn describe(&self) -> String {
        match self {
            Effect::Status { .. } => "write the status".into(),
            Effect::CreateRevision(revision) => format!("create {}", revision.name),
            Effect::Save(save) => format!("update {}", save.revision.name),
            Effect::Resize { revision, .. } => format!("scale {}", revision.name),
            Effect::Adopt { revision } => format!("adopt {}", revision.name),
            Effect::Disown { revision } => format!("release {}", revision.name),
            Effect::DeleteRevision { revision } => format!("delete {}", revision.name),
            Effect::ConfirmDrained { .. } => "list pods".into(),
            Effect::SetDeletionCost { pod, .. } => format!("annotate pod {}", pod.name),
            Effect::CreateTask(task) => describe_creation(&task.name),
            Effect::ReleaseTask { task, .. } => format!("start {}", task.name),
            Effect::OwnTask { task, .. } => format!("adopt {}", task.name),
            Effect::DeleteTask { task, .. } => format!("delete {}", task.name),
            Effect::PinService { service, .. } => format!("update Service {}", service.name),
            Effect::SetWeights { route, .. } => format!("update HTTPRoute {}", route.name),
            Effect::Event(_) => "record an event".into(),
        }
    }

    pub(crate) fn normal(reason: &str, message: String) -> Effect {
        Effect::Event(Event { warning: false, reason: reason.into(), message })
    }

    pub(crate) fn warning(reason: &str, message: String) -> Effect {
        Effect::Event(Event { warning: true, reason: reason.into(), message })
    }

    pub(crate) fn delete(task: &Task) -> Effect {
        Effect::DeleteTask { kind: task.kind, task: task.id() }
    }
}

pub(crate) fn describe_creation(name: &str) -> String {
    format!("create {name}")
}

impl crate::Revision {
    pub fn id(&self) -> Id {
        Id { name: self.name.clone(), uid: self.uid.clone() }
    }
}

impl Task {
    pub fn id(&self) -> Id {
        Id { name: self.name.clone(), uid: self.uid.clone() }
    }
}
