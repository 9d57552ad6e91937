//! What a driver has seen of one config.

use crate::{Blueprint, Record};
use rollcage_api::config::Spec;
use rollcage_api::contract::{self, Counts, HookFault, Measurement};
use rollcage_api::status::Status;
use rollcage_api::template::Container;
use rollcage_api::time::Time;
use rollcage_api::{Invalid, Map, keys};
use std::collections::HashMap;
use std::sync::Arc;

/// The lists may be in any order. They may lag behind the cluster, but must show the driver's own writes.
pub struct Observed<'a> {
    pub now: Time,
    pub config: &'a Config,
    /// Revisions that have the config's label, or that it controls.
    pub revisions: &'a [Arc<Revision>],
    /// Their pods.
    pub pods: &'a [Arc<Pod>],
    /// Pods and Jobs labelled as working for one of those revisions.
    pub tasks: &'a [Arc<Task>],
    pub replies: &'a Replies,
}

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub generation: i64,
    pub deleting: bool,
    pub labels: Arc<Map>,
    pub annotations: Arc<Map>,
    /// None if it could not be read at all.
    pub spec: Option<Spec>,
    /// Why the spec cannot be rolled out.
    pub problem: Option<Invalid>,
    pub status: Status,
}

impl Config {
    /// Sets `spec` and `problem`.
    pub fn with_spec(self, spec: Result<Spec, Invalid>) -> Config {
        match spec {
            Ok(spec) => Config { problem: spec.validate().err(), spec: Some(spec), ..self },
            Err(problem) => Config { spec: None, problem: Some(problem), ..self },
        }
    }

    pub(crate) fn paused(&self) -> bool {
        self.spec.as_ref().is_some_and(|spec| spec.paused)
    }

    pub(crate) fn policy(&self) -> Option<&str> {
        self.annotations.get(keys::POLICY).map(|name| name.trim()).filter(|name| !name.is_empty())
    }

    pub(crate) fn container_without_image(&self) -> Option<&Container> {
        self.spec.as_ref()?.template.as_ref()?.containers().iter().find(|container| container.image().is_empty())
    }

    pub(crate) fn may_start(&self) -> bool {
        self.problem.is_none() && !self.paused() && self.container_without_image().is_none()
    }
}

/// One version of a config, as the cluster holds it.
#[derive(Clone, Debug, Default)]
pub struct Revision {
    pub name: String,
    pub uid: String,
    pub deleting: bool,
    /// The UID of the object that controls it.
    pub controller: Option<String>,
    /// Whether it has the config's label.
    pub labelled: bool,
    pub size: u32,
    pub min_ready_seconds: u32,
    /// Whether the cluster has acted on its present size.
    pub settled: bool,
    /// Why the cluster cannot create its pods.
    pub refusal: Option<String>,
    pub blueprint: Blueprint,
    /// The cluster's own counts, for an adopted revision whose pods the driver cannot see.
    pub reported: Option<Counts>,
    pub record: Record,
}

#[derive(Clone, Debug, Default)]
pub struct Pod {
    pub uid: String,
    /// The UID of its revision.
    pub owner: String,
    /// The engine fills in `available` and `zone`. Annotations must pass [`keys::holds_a_copy`]'s filter.
    pub view: contract::Pod,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum TaskKind {
    #[default]
    Pod,
    Job,
}

/// A hook's pod or Job, a Job's pod, a deployer pod, or a pod that a deployer made.
#[derive(Clone, Debug, Default)]
pub struct Task {
    pub kind: TaskKind,
    pub name: String,
    pub uid: String,
    /// Its [`keys::TASK_FOR`] label.
    pub revision: String,
    /// Its [`keys::REVISION_NAME`] annotation.
    pub made_for: Option<String>,
    /// The UID of its owner: a revision, or for a Job's pod the Job.
    pub owner: Option<String>,
    pub owned_by_job: bool,
    /// Gated or suspended.
    pub held: bool,
    pub deleting: bool,
    /// For a pod with a container named [`crate::HOOK_CONTAINER`] or [`crate::DEPLOYER_CONTAINER`], that container's.
    pub state: TaskState,
    /// Why it cannot start, such as an image that cannot be pulled.
    pub stuck: Option<String>,
    /// For a Job that has started and has had no pod, when it started.
    pub podless_since: Option<Time>,
    /// The container whose log matters.
    pub container: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum TaskState {
    #[default]
    Pending,
    Running,
    Succeeded,
    /// With what the cluster said.
    Failed(HookFault, String),
}

impl Task {
    pub fn is_finished(&self) -> bool {
        matches!(self.state, TaskState::Succeeded | TaskState::Failed(..))
    }

    /// When a Job should have its pod. Its status never says that the pod was refused, so only time can tell.
    pub(crate) fn pod_due(&self) -> Option<Time> {
        let waiting = !self.held && !self.deleting && !self.is_finished();
        self.podless_since.filter(|_| waiting).map(|since| since.saturating_add(15_000))
    }

    pub(crate) fn lacks_pod(&self, now: Time) -> bool {
        self.pod_due().is_some_and(|due| due <= now)
    }
}

/// What came of earlier plans. It may be lost at any time, as in a restart.
#[derive(Clone, Debug, Default)]
pub struct Replies {
    /// By [`crate::Read::key`]. Offer a reply until a plan that saw it has been applied in full.
    pub reads: HashMap<String, Reply>,
    /// The effect that the cluster last refused, until a plan is applied in full. A failed precondition is none.
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Debug)]
pub enum Reply {
    /// Empty if there is no log to be had.
    Log(String),
    Gone,
    Measured(Vec<Measurement>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// [`crate::Effect::describe`].
    pub effect: String,
    pub kind: RefusalKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RefusalKind {
    /// The object can never be created.
    Invalid,
    /// Something that is not the config's has the name.
    NameTaken,
    /// A quota, a missing right, or an error that keeps coming.
    Other,
}
