//! The parameters as written in a policy.

use crate::query;
use rollcage_sdk::{Context, Duration, Refusal};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Metrics {
    source: Option<String>,
    pub query: String,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub compare: Option<Compare>,
    pub delay: Option<Duration>,
    pub interval: Duration,
    pub count: u32,
    pub failure_limit: u32,
    pub retry_limit: u32,
    pub on_no_data: Handling,
    #[serde(rename = "onNaN")]
    pub on_nan: Handling,
    pub on_error: Handling,
}

/// Bounds on the new side's value, as multiples of the stable side's, each widened by `margin`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Compare {
    pub min_ratio: Option<f64>,
    pub max_ratio: Option<f64>,
    #[serde(default)]
    pub margin: f64,
}

/// What to do with a measurement that has no value. None of these makes it good.
#[derive(Clone, Copy, Deserialize)]
pub enum Handling {
    Retry,
    Fail,
    Skip,
}

impl Default for Metrics {
    fn default() -> Self {
        Metrics {
            source: None,
            query: String::new(),
            min: None,
            max: None,
            compare: None,
            delay: None,
            interval: Duration::from_secs(60),
            count: 3,
            failure_limit: 0,
            retry_limit: 4,
            on_no_data: Handling::Retry,
            on_nan: Handling::Retry,
            on_error: Handling::Retry,
        }
    }
}

impl Metrics {
    /// The source that is named, or else the only one.
    pub fn source<'a>(&'a self, context: &'a Context) -> Option<&'a String> {
        self.source.as_ref().or(context.metric_sources.first().filter(|_| context.metric_sources.len() == 1))
    }
}

pub fn validate(params: &Metrics, context: &Context) -> Result<(), Refusal> {
    let sources = &context.metric_sources;
    let none = "this namespace may query no metric source; the operator lists them in the host's --metric-sources file";
    Refusal::unless(!sources.is_empty(), "params.source", none)?;
    let which = || Refusal::new("params.source", format!("is required: choose from {}", sources.join(", ")));
    let source = std::slice::from_ref(params.source(context).ok_or_else(which)?);
    shared::needs_listed("params.source", source, "this namespace's metric sources", sources)?;
    query::validate(&params.query).map_err(|message| Refusal::new("params.query", message))?;

    let ordered = |low: Option<f64>, high: Option<f64>| low.zip(high).is_none_or(|(low, high)| low <= high);
    let bounded = params.min.or(params.max).is_some() || params.compare.is_some();
    Refusal::unless(bounded, "params", "needs at least one of min, max and compare")?;
    Refusal::unless(ordered(params.min, params.max), "params.min", "cannot be above max")?;
    if let Some(Compare { min_ratio, max_ratio, margin }) = params.compare {
        Refusal::unless(min_ratio.or(max_ratio).is_some(), "params.compare", "needs minRatio or maxRatio")?;
        Refusal::unless(ordered(min_ratio, max_ratio), "params.compare.minRatio", "cannot be above maxRatio")?;
        Refusal::unless(margin >= 0.0, "params.compare.margin", "must be 0 or more")?;
        let same = "must use ${revision}, or compare would measure the same thing for both sides";
        Refusal::unless(query::tells_sides_apart(&params.query), "params.query", same)?;
    }
    Refusal::unless(params.interval >= Duration::from_secs(1), "params.interval", "must be at least 1s")?;
    Refusal::unless(params.count > 0, "params.count", "must be at least 1")?;
    Refusal::unless(params.failure_limit < params.count, "params.failureLimit", "must be less than count")
}
