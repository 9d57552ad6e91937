//! The plugin contract as plain data. `wit/rollout.wit` documents each type; the sandbox converts at its edge.
//!
//! Journals and saved state hold these types as JSON, so their serialised form is a stored format.

use crate::Map;
use crate::time::{Millis, Time};
use serde::{Deserialize, Serialize};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

macro_rules! data {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

data! {
    #[derive(Copy, Default)]
    pub struct Budget { pub floor: u32, pub ceiling: u32, pub exclusive: bool }

    #[derive(Copy, Default)]
    pub enum TrafficKind { #[default] Pods, Selector, Route }

    #[derive(Default)]
    pub struct Context {
        pub desired: u32,
        pub budget: Budget,
        pub hooks: Vec<String>,
        pub checks: Vec<String>,
        pub metric_sources: Vec<String>,
        pub traffic: TrafficKind,
    }

    pub struct Refusal { pub field: Option<String>, pub message: String }

    #[derive(Default)]
    pub enum Cause { #[default] ConfigChange, ImageChange, Manual, Other(String) }

    #[derive(Default)]
    pub enum PodPhase { #[default] Pending, Running, Succeeded, Failed, Other(String) }

    pub struct Termination { pub exit_code: i32, pub reason: String, pub at: Option<Time> }

    #[derive(Default)]
    pub struct Container {
        pub name: String,
        pub init: bool,
        pub ready: bool,
        pub restarts: u32,
        pub waiting: Option<String>,
        pub last_termination: Option<Termination>,
    }

    #[derive(Default)]
    pub struct Pod {
        pub name: String,
        pub created: Time,
        pub labels: Arc<Map>,
        pub annotations: Arc<Map>,
        pub node: Option<String>,
        pub zone: Option<String>,
        pub phase: PodPhase,
        pub ready_since: Option<Time>,
        pub available: bool,
        pub terminating: bool,
        pub containers: Vec<Container>,
    }

    #[derive(Copy, Default)]
    pub struct Counts { pub active: u32, pub ready: u32, pub available: u32, pub terminating: u32 }

    #[derive(Default)]
    pub struct Revision {
        pub name: String,
        pub version: u64,
        pub selector: Arc<Map>,
        pub template: Arc<str>,
        pub size: u32,
        pub counts: Counts,
        pub pods: Vec<Pod>,
    }

    pub struct MetricQuery { pub source: String, pub expression: String, pub range: Option<MetricRange> }

    #[derive(Copy)]
    pub struct MetricRange { pub window: Millis, pub step: Millis }

    pub struct MetricsRequest { pub id: String, pub queries: Vec<MetricQuery> }

    pub struct Sample { pub at: Time, pub value: Number }

    pub struct Series { pub labels: Map, pub samples: Vec<Sample> }

    pub enum Measurement { Data(Vec<Series>), NoData, Error(String) }

    pub enum Outcome { Pending, Passed, Waived(String), Measured(Vec<Measurement>) }

    pub struct RequestResult { pub id: String, pub started: Time, pub finished: Option<Time>, pub outcome: Outcome }

    #[derive(Default)]
    pub struct Snapshot {
        pub now: Time,
        pub since: Time,
        pub context: Context,
        pub namespace: String,
        pub name: String,
        pub labels: Arc<Map>,
        pub annotations: Arc<Map>,
        pub cause: Cause,
        pub run: u32,
        pub new: Revision,
        pub stable: Option<Revision>,
        pub superseded: Vec<Revision>,
        pub weight: Option<u8>,
        pub results: Vec<RequestResult>,
        pub promoted: bool,
    }

    #[derive(Default)]
    pub struct Notes { pub reason: String, pub log: Vec<String>, pub state: Bytes }

    pub struct HookRequest { pub id: String, pub hook: String, pub env: Vec<(String, String)> }

    pub struct AcceptanceRequest { pub id: String, pub checks: Vec<String> }

    pub enum Next {
        Wait(Option<Time>),
        RunHook(HookRequest),
        Accept(AcceptanceRequest),
        Approve(String),
        Query(MetricsRequest),
        Complete,
        Fail,
    }

    pub struct Decision {
        pub new: u32,
        pub old: u32,
        pub remove_first: Vec<String>,
        pub weight: Option<u8>,
        pub next: Next,
        pub notes: Notes,
    }

    pub enum Verdict { Accept, Reject, Wait(Option<Time>), Query(MetricsRequest) }

    pub struct Judgement { pub verdict: Verdict, pub notes: Notes }

    pub enum DeclaredPolicy { Abort, Retry, Ignore, Other(String) }

    pub enum HookFault { ExitCode(i32), Deleted, TimedOut, Evicted, NotCreated, Other(String) }

    pub struct HookFailure {
        pub now: Time,
        pub hook: String,
        pub declared: DeclaredPolicy,
        pub attempt: u32,
        pub fault: HookFault,
        pub message: String,
        pub context: Context,
    }

    #[derive(Copy)]
    pub enum Action { Abort, Ignore, Retry(Millis) }

    pub struct Ruling { pub action: Action, pub notes: Notes }

    /// One call of a plugin, with everything that its answer depends on. `params` is JSON.
    pub enum Call {
        Validate { interface: Interface, params: String, context: Context },
        Decide { params: String, state: Bytes, snapshot: Snapshot },
        Judge { params: String, state: Bytes, snapshot: Snapshot },
        Rule { params: String, state: Bytes, failure: HookFailure },
    }

    pub enum Answer { Valid, Refused(Refusal), Decision(Decision), Judgement(Judgement), Ruling(Ruling) }

    /// Why a call has no answer. The text does not name the plugin: the caller does.
    pub enum Fault {
        /// The plugin is being fetched or compiled. The driver reconciles again when that ends.
        Loading,
        /// The plugin cannot be loaded now. The rollout waits.
        Unavailable(String),
        /// The plugin returned an error, trapped or passed a limit. The rollout fails.
        Failed(String),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Interface {
    Strategy,
    Acceptance,
    HookPolicy,
}

impl Interface {
    pub const ALL: [Interface; 3] = [Interface::Strategy, Interface::Acceptance, Interface::HookPolicy];

    pub fn name(self) -> &'static str {
        match self {
            Interface::Strategy => "strategy",
            Interface::Acceptance => "acceptance",
            Interface::HookPolicy => "hook-policy",
        }
    }
}

impl Call {
    pub fn interface(&self) -> Interface {
        match self {
            Call::Validate { interface, .. } => *interface,
            Call::Decide { .. } => Interface::Strategy,
            Call::Judge { .. } => Interface::Acceptance,
            Call::Rule { .. } => Interface::HookPolicy,
        }
    }
}

impl Answer {
    pub fn notes(&self) -> Option<&Notes> {
        match self {
            Answer::Valid | Answer::Refused(_) => None,
            Answer::Decision(Decision { notes, .. })
            | Answer::Judgement(Judgement { notes, .. })
            | Answer::Ruling(Ruling { notes, .. }) => Some(notes),
        }
    }
}

impl Counts {
    /// Pods that may still be running.
    pub fn live(self) -> u32 {
        self.active.saturating_add(self.terminating)
    }
}

/// Limits on what a plugin may answer. Past one, the rollout fails; a long reason is cut instead.
pub mod limits {
    pub const STATE_BYTES: usize = 4096;
    pub const PARAMS_BYTES: usize = 16 * 1024;
    pub const REASON_BYTES: usize = 300;
    pub const REQUEST_ID_BYTES: usize = 63;
    /// Hook, acceptance and approval requests in one run.
    pub const REQUESTS: usize = 100;
    pub const HOOK_ENV_BYTES: usize = 2048;
    pub const QUERIES: usize = 8;
    pub const EXPRESSION_BYTES: usize = 2048;
    /// The measurements of one request as JSON. Larger ones reach the plugin as errors.
    pub const MEASUREMENTS_BYTES: usize = 8192;
}

/// A plugin's state. JSON holds it as base64.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use base64::Engine;
        serializer.serialize_str(&base64::prelude::BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use base64::Engine;
        let text = String::deserialize(deserializer)?;
        base64::prelude::BASE64_STANDARD.decode(text).map(Bytes).map_err(serde::de::Error::custom)
    }
}

/// A sample's value. JSON has no NaN or infinity, so it holds the number as text. NaN equals itself.
#[derive(Clone, Copy, Debug)]
pub struct Number(pub f64);

impl Number {
    fn bits(self) -> u64 {
        if self.0.is_nan() { f64::NAN.to_bits() } else { self.0.to_bits() }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Hash for Number {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.bits().hash(hasher);
    }
}

impl Serialize for Number {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:?}", self.0))
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Number).map_err(serde::de::Error::custom)
    }
}
