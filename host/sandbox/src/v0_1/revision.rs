//! A revision and its pods, as a plugin is given them.

use rollcage_api::{Map, contract};
use wasmtime::component::{ComponentType, Lower};

pub type Pairs<'a> = Vec<(&'a str, &'a str)>;

pub fn pairs(map: &Map) -> Pairs<'_> {
    map.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect()
}

pub fn list<'a, T, U: From<&'a T>>(items: &'a [T]) -> Vec<U> {
    items.iter().map(U::from).collect()
}

#[derive(ComponentType, Lower)]
#[component(variant)]
pub enum PodPhase<'a> {
    #[component(name = "pending")]
    Pending,
    #[component(name = "running")]
    Running,
    #[component(name = "succeeded")]
    Succeeded,
    #[component(name = "failed")]
    Failed,
    #[component(name = "other")]
    Other(&'a str),
}

impl<'a> From<&'a contract::PodPhase> for PodPhase<'a> {
    fn from(it: &'a contract::PodPhase) -> Self {
        match it {
            contract::PodPhase::Pending => Self::Pending,
            contract::PodPhase::Running => Self::Running,
            contract::PodPhase::Succeeded => Self::Succeeded,
            contract::PodPhase::Failed => Self::Failed,
            contract::PodPhase::Other(value) => Self::Other(value),
        }
    }
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct Termination<'a> {
    #[component(name = "exit-code")]
    exit_code: i32,
    reason: &'a str,
    at: Option<u64>,
}

impl<'a> From<&'a contract::Termination> for Termination<'a> {
    fn from(it: &'a contract::Termination) -> Self {
        Self { exit_code: it.exit_code, reason: &it.reason, at: it.at }
    }
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct Container<'a> {
    name: &'a str,
    init: bool,
    ready: bool,
    restarts: u32,
    waiting: Option<&'a str>,
    #[component(name = "last-termination")]
    last_termination: Option<Termination<'a>>,
    extra: Pairs<'a>,
}

impl<'a> From<&'a contract::Container> for Container<'a> {
    fn from(it: &'a contract::Container) -> Self {
        Self {
            name: &it.name,
            init: it.init,
            ready: it.ready,
            restarts: it.restarts,
            waiting: it.waiting.as_deref(),
            last_termination: it.last_termination.as_ref().map(Into::into),
            extra: Vec::new(),
        }
    }
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct Pod<'a> {
    name: &'a str,
    created: u64,
    labels: Pairs<'a>,
    annotations: Pairs<'a>,
    node: Option<&'a str>,
    zone: Option<&'a str>,
    phase: PodPhase<'a>,
    #[component(name = "ready-since")]
    ready_since: Option<u64>,
    available: bool,
    terminating: bool,
    containers: Vec<Container<'a>>,
    extra: Pairs<'a>,
}

impl<'a> From<&'a contract::Pod> for Pod<'a> {
    fn from(it: &'a contract::Pod) -> Self {
        Self {
            name: &it.name,
            created: it.created,
            labels: pairs(&it.labels),
            annotations: pairs(&it.annotations),
            node: it.node.as_deref(),
            zone: it.zone.as_deref(),
            phase: (&it.phase).into(),
            ready_since: it.ready_since,
            available: it.available,
            terminating: it.terminating,
            containers: list(&it.containers),
            extra: Vec::new(),
        }
    }
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct Counts {
    active: u32,
    ready: u32,
    available: u32,
    terminating: u32,
}

impl From<&contract::Counts> for Counts {
    fn from(it: &contract::Counts) -> Self {
        Self { active: it.active, ready: it.ready, available: it.available, terminating: it.terminating }
    }
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct Revision<'a> {
    name: &'a str,
    version: u64,
    selector: Pairs<'a>,
    template: &'a str,
    size: u32,
    counts: Counts,
    pods: Vec<Pod<'a>>,
    extra: Pairs<'a>,
}

impl<'a> From<&'a contract::Revision> for Revision<'a> {
    fn from(it: &'a contract::Revision) -> Self {
        Self {
            name: &it.name,
            version: it.version,
            selector: pairs(&it.selector),
            template: &it.template,
            size: it.size,
            counts: (&it.counts).into(),
            pods: list(&it.pods),
            extra: Vec::new(),
        }
    }
}
