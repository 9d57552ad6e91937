//! What a plugin answers.

use rollcage_api::contract::{self, Answer, Bytes};
use wasmtime::component::{ComponentType, Lift};

type Pairs = Vec<(String, String)>;

#[derive(ComponentType, Lift)]
#[component(record)]
pub struct Refusal {
    field: Option<String>,
    message: String,
}

impl From<Refusal> for contract::Refusal {
    fn from(it: Refusal) -> Self {
        Self { field: it.field, message: it.message }
    }
}

#[derive(ComponentType, Lift)]
#[component(record)]
pub struct Notes {
    reason: String,
    log: Vec<String>,
    state: Vec<u8>,
    #[component(name = "extra")]
    _extra: Pairs,
}

impl From<Notes> for contract::Notes {
    fn from(it: Notes) -> Self {
        Self { reason: it.reason, log: it.log, state: Bytes(it.state) }
    }
}

#[derive(ComponentType, Lift)]
#[component(record)]
pub struct MetricRange {
    window: u64,
    step: u64,
}

impl From<MetricRange> for contract::MetricRange {
    fn from(it: MetricRange) -> Self {
        Self { window: it.window, step: it.step }
    }
}

#[derive(ComponentType, Lift)]
#[component(record)]
pub struct MetricQuery {
    source: String,
    expression: String,
    range: Option<MetricRange>,
    #[component(name = "extra")]
    _extra: Pairs,
}

impl From<MetricQuery> for contract::MetricQuery {
    fn from(it: MetricQuery) -> Self {
        Self { source: it.source, expression: it.expression, range: it.range.map(Into::into) }
    }
}

#[derive(ComponentType, Lift)]
#[component(record)]
pub struct MetricsRequest {
    id: String,
    queries: Vec<MetricQuery>,
}

impl From<MetricsRequest> for contract::MetricsRequest {
    fn from(it: MetricsRequest) -> Self {
        Self { id: it.id, queries: it.queries.into_iter().map(Into::into).collect() }
    }
}

#[derive(ComponentType, Lift)]
#[component(record)]
pub struct HookRequest {
    id: String,
    hook: String,
    env: Pairs,
}

impl From<HookRequest> for contract::HookRequest {
    fn from(it: HookRequest) -> Self {
        Self { id: it.id, hook: it.hook, env: it.env }
    }
}

#[derive(ComponentType, Lift)]
#[component(record)]
pub struct AcceptanceRequest {
    id: String,
    checks: Vec<String>,
}

impl From<AcceptanceRequest> for contract::AcceptanceRequest {
    fn from(it: AcceptanceRequest) -> Self {
        Self { id: it.id, checks: it.checks }
    }
}

#[derive(ComponentType, Lift)]
#[component(variant)]
pub enum Next {
    #[component(name = "wait")]
    Wait(Option<u64>),
    #[component(name = "run-hook")]
    RunHook(HookRequest),
    #[component(name = "accept")]
    Accept(AcceptanceRequest),
    #[component(name = "approve")]
    Approve(String),
    #[component(name = "query")]
    Query(MetricsRequest),
    #[component(name = "complete")]
    Complete,
    #[component(name = "fail")]
    Fail,
}

impl From<Next> for contract::Next {
    fn from(it: Next) -> Self {
        match it {
            Next::Wait(value) => Self::Wait(value),
            Next::RunHook(value) => Self::RunHook(value.into()),
            Next::Accept(value) => Self::Accept(value.into()),
            Next::Approve(value) => Self::Approve(value),
            Next::Query(value) => Self::Query(value.into()),
            Next::Complete => Self::Complete,
            Next::Fail => Self::Fail,
        }
    }
}

#[derive(ComponentType, Lift)]
#[component(record)]
pub struct Decision {
    new: u32,
    old: u32,
    #[component(name = "remove-first")]
    remove_first: Vec<String>,
    weight: Option<u8>,
    next: Next,
    notes: Notes,
}

impl From<Decision> for Answer {
    fn from(it: Decision) -> Self {
        Answer::Decision(contract::Decision {
            new: it.new,
            old: it.old,
            remove_first: it.remove_first,
            weight: it.weight,
            next: it.next.into(),
            notes: it.notes.into(),
        })
    }
}

#[derive(ComponentType, Lift)]
#[component(variant)]
pub enum Verdict {
    #[component(name = "accept")]
    Accept,
    #[component(name = "reject")]
    Reject,
    #[component(name = "wait")]
    Wait(Option<u64>),
    #[component(name = "query")]
    Query(MetricsRequest),
}

impl From<Verdict> for contract::Verdict {
    fn from(it: Verdict) -> Self {
        match it {
            Verdict::Accept => Self::Accept,
            Verdict::Reject => Self::Reject,
            Verdict::Wait(value) => Self::Wait(value),
            Verdict::Query(value) => Self::Query(value.into()),
        }
    }
}

#[derive(ComponentType, Lift)]
#[component(record)]
pub struct Judgement {
    verdict: Verdict,
    notes: Notes,
}

impl From<Judgement> for Answer {
    fn from(it: Judgement) -> Self {
        Answer::Judgement(contract::Judgement { verdict: it.verdict.into(), notes: it.notes.into() })
    }
}

#[derive(ComponentType, Lift)]
#[component(variant)]
pub enum Action {
    #[component(name = "abort")]
    Abort,
    #[component(name = "ignore")]
    Ignore,
    #[component(name = "retry")]
    Retry(u64),
}

impl From<Action> for contract::Action {
    fn from(it: Action) -> Self {
        match it {
            Action::Abort => Self::Abort,
            Action::Ignore => Self::Ignore,
            Action::Retry(value) => Self::Retry(value),
        }
    }
}

#[derive(ComponentType, Lift)]
#[component(record)]
pub struct Ruling {
    action: Action,
    notes: Notes,
}

impl From<Ruling> for Answer {
    fn from(it: Ruling) -> Self {
        Answer::Ruling(contract::Ruling { action: it.action.into(), notes: it.notes.into() })
    }
}
