//! What a plugin is given, borrowed from the engine's data.

use super::revision::{Pairs, Revision, list, pairs};
use rollcage_api::contract;
use wasmtime::component::{ComponentType, Lower};

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct Budget {
    floor: u32,
    ceiling: u32,
    exclusive: bool,
}

impl From<&contract::Budget> for Budget {
    fn from(it: &contract::Budget) -> Self {
        Self { floor: it.floor, ceiling: it.ceiling, exclusive: it.exclusive }
    }
}

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "`other` is kept for later hosts")]
pub enum TrafficKind<'a> {
    #[component(name = "pods")]
    Pods,
    #[component(name = "selector")]
    Selector,
    #[component(name = "route")]
    Route,
    #[component(name = "other")]
    Other(&'a str),
}

impl<'a> From<&'a contract::TrafficKind> for TrafficKind<'a> {
    fn from(it: &'a contract::TrafficKind) -> Self {
        match it {
            contract::TrafficKind::Pods => Self::Pods,
            contract::TrafficKind::Selector => Self::Selector,
            contract::TrafficKind::Route => Self::Route,
        }
    }
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct Context<'a> {
    desired: u32,
    budget: Budget,
    hooks: &'a [String],
    checks: &'a [String],
    #[component(name = "metric-sources")]
    metric_sources: &'a [String],
    traffic: TrafficKind<'a>,
    extra: Pairs<'a>,
}

impl<'a> From<&'a contract::Context> for Context<'a> {
    fn from(it: &'a contract::Context) -> Self {
        Self {
            desired: it.desired,
            budget: (&it.budget).into(),
            hooks: &it.hooks,
            checks: &it.checks,
            metric_sources: &it.metric_sources,
            traffic: (&it.traffic).into(),
            extra: Vec::new(),
        }
    }
}

#[derive(ComponentType, Lower)]
#[component(variant)]
pub enum Cause<'a> {
    #[component(name = "config-change")]
    ConfigChange,
    #[component(name = "image-change")]
    ImageChange,
    #[component(name = "manual")]
    Manual,
    #[component(name = "other")]
    Other(&'a str),
}

impl<'a> From<&'a contract::Cause> for Cause<'a> {
    fn from(it: &'a contract::Cause) -> Self {
        match it {
            contract::Cause::ConfigChange => Self::ConfigChange,
            contract::Cause::ImageChange => Self::ImageChange,
            contract::Cause::Manual => Self::Manual,
            contract::Cause::Other(value) => Self::Other(value),
        }
    }
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct Sample {
    at: u64,
    value: f64,
}

impl From<&contract::Sample> for Sample {
    fn from(it: &contract::Sample) -> Self {
        Self { at: it.at, value: it.value.0 }
    }
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct Series<'a> {
    labels: Pairs<'a>,
    samples: Vec<Sample>,
}

impl<'a> From<&'a contract::Series> for Series<'a> {
    fn from(it: &'a contract::Series) -> Self {
        Self { labels: pairs(&it.labels), samples: list(&it.samples) }
    }
}

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "`other` is kept for later hosts")]
pub enum Measurement<'a> {
    #[component(name = "data")]
    Data(Vec<Series<'a>>),
    #[component(name = "no-data")]
    NoData,
    #[component(name = "error")]
    Error(&'a str),
    #[component(name = "other")]
    Other(&'a str),
}

impl<'a> From<&'a contract::Measurement> for Measurement<'a> {
    fn from(it: &'a contract::Measurement) -> Self {
        match it {
            contract::Measurement::Data(value) => Self::Data(list(value)),
            contract::Measurement::NoData => Self::NoData,
            contract::Measurement::Error(value) => Self::Error(value),
        }
    }
}

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "`other` is kept for later hosts")]
pub enum Outcome<'a> {
    #[component(name = "pending")]
    Pending,
    #[component(name = "passed")]
    Passed,
    #[component(name = "waived")]
    Waived(&'a str),
    #[component(name = "measured")]
    Measured(Vec<Measurement<'a>>),
    #[component(name = "other")]
    Other(&'a str),
}

impl<'a> From<&'a contract::Outcome> for Outcome<'a> {
    fn from(it: &'a contract::Outcome) -> Self {
        match it {
            contract::Outcome::Pending => Self::Pending,
            contract::Outcome::Passed => Self::Passed,
            contract::Outcome::Waived(value) => Self::Waived(value),
            contract::Outcome::Measured(value) => Self::Measured(list(value)),
        }
    }
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct RequestResult<'a> {
    id: &'a str,
    started: u64,
    finished: Option<u64>,
    outcome: Outcome<'a>,
    extra: Pairs<'a>,
}

impl<'a> From<&'a contract::RequestResult> for RequestResult<'a> {
    fn from(it: &'a contract::RequestResult) -> Self {
        Self {
            id: &it.id,
            started: it.started,
            finished: it.finished,
            outcome: (&it.outcome).into(),
            extra: Vec::new(),
        }
    }
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct Snapshot<'a> {
    now: u64,
    since: u64,
    context: Context<'a>,
    namespace: &'a str,
    name: &'a str,
    labels: Pairs<'a>,
    annotations: Pairs<'a>,
    cause: Cause<'a>,
    run: u32,
    new: Revision<'a>,
    stable: Option<Revision<'a>>,
    superseded: Vec<Revision<'a>>,
    weight: Option<u8>,
    results: Vec<RequestResult<'a>>,
    promoted: bool,
    extra: Pairs<'a>,
}

impl<'a> From<&'a contract::Snapshot> for Snapshot<'a> {
    fn from(it: &'a contract::Snapshot) -> Self {
        Self {
            now: it.now,
            since: it.since,
            context: (&it.context).into(),
            namespace: &it.namespace,
            name: &it.name,
            labels: pairs(&it.labels),
            annotations: pairs(&it.annotations),
            cause: (&it.cause).into(),
            run: it.run,
            new: (&it.new).into(),
            stable: it.stable.as_ref().map(Into::into),
            superseded: list(&it.superseded),
            weight: it.weight,
            results: list(&it.results),
            promoted: it.promoted,
            extra: Vec::new(),
        }
    }
}
