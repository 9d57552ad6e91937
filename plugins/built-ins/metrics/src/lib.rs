//! `metrics`: judges the new revision by repeated measurements.

mod params;
mod query;
mod reading;

use params::{Handling, Metrics};
use reading::Reading;
use rollcage_sdk::{Acceptance, Context, Judgement, MetricQuery, Refusal, Result, Snapshot, Timestamp};
use serde::{Deserialize, Serialize};
use shared::Format;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    format: Format,
    /// When the next measurement is to be taken. None until the new pods are available.
    due: Option<Timestamp>,
    /// Requests that were answered. It numbers the next one, so a restart repeats none.
    answered: u32,
    good: u32,
    failed: u32,
    skipped: u32,
    /// Retries since the last measurement that counted.
    retries: u32,
    /// The latest reading, for people.
    latest: String,
}

impl State {
    fn counted(&self) -> u32 {
        self.good.saturating_add(self.failed).saturating_add(self.skipped)
    }

    fn request_id(&self) -> String {
        format!("measurement-{}", self.answered.saturating_add(1))
    }
}

impl Acceptance for Metrics {
    type State = State;

    fn validate(&self, context: &Context) -> Result<(), Refusal> {
        params::validate(self, context)
    }

    fn judge(&self, state: &mut State, snapshot: &Snapshot) -> Result<Judgement> {
        if state.due.is_none() && !snapshot.new.is_available() {
            return Ok(Judgement::wait("waiting for the new pods to be available before measuring"));
        }
        if let Some(measurements) = snapshot.measurements(&state.request_id()) {
            if let Some(verdict) = self.tally(state, reading::read(self, measurements)) {
                return Ok(verdict);
            }
            state.due = Some(self.interval.after(snapshot.now));
        }

        let due = *state.due.get_or_insert(self.delay.unwrap_or(self.interval).after(snapshot.now));
        let reason = match state.latest.as_str() {
            "" => format!("0 of {} measurements taken", self.count),
            latest => format!("{} of {} measurements taken; latest: {latest}", state.counted(), self.count),
        };
        Ok(if snapshot.now < due {
            Judgement::wait_until(due, reason)
        } else {
            Judgement::query(&state.request_id(), self.queries(snapshot)?, reason)
        })
    }
}

impl Metrics {
    /// The query for the new side, then that for the stable side if they are compared.
    fn queries(&self, snapshot: &Snapshot) -> Result<Vec<MetricQuery>> {
        let source = self.source(&snapshot.context).ok_or("params.source: name the metric source to use")?;
        let sides = [Some(&snapshot.new), self.compare.as_ref().and(snapshot.stable.as_ref())];
        let query = |side| Ok(MetricQuery::new(source, query::for_side(&self.query, snapshot, side)?));
        sides.into_iter().flatten().map(query).collect()
    }

    /// Counts a reading, and gives the verdict if that settles it.
    fn tally(&self, state: &mut State, reading: Reading) -> Option<Judgement> {
        let (handling, mut text) = match reading {
            Reading::Good(text) => (None, text),
            Reading::Bad(text) => (Some(Handling::Fail), text),
            Reading::NoData(text) => (Some(self.on_no_data), text),
            Reading::NaN(text) => (Some(self.on_nan), text),
            Reading::Error(text) => (Some(self.on_error), text),
        };
        let retries = std::mem::take(&mut state.retries);
        match handling {
            None => state.good += 1,
            Some(Handling::Fail) => state.failed += 1,
            Some(Handling::Skip) => state.skipped += 1,
            Some(Handling::Retry) => state.retries = retries.saturating_add(1),
        }
        state.answered = state.answered.saturating_add(1);
        text.truncate(text.floor_char_boundary(200));
        state.latest = text;

        let State { good, failed, skipped, retries, latest, .. } = &*state;
        if *failed > self.failure_limit {
            Some(Judgement::reject(format!("{latest} ({failed} failed, {} allowed)", self.failure_limit)))
        } else if *retries > self.retry_limit {
            Some(Judgement::reject(format!("{latest} ({retries} in a row without a value)")))
        } else if state.counted() < self.count {
            None
        } else if *good == 0 {
            Some(Judgement::reject(format!("none of {} measurements was good; latest: {latest}", self.count)))
        } else {
            Some(Judgement::accept(format!("{good} good, {failed} failed, {skipped} skipped; latest: {latest}")))
        }
    }
}

rollcage_sdk::export!(Metrics: Acceptance);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn state_of_release_0_1_is_read() {
        shared::assert_still_read::<State>(
            r#"{"format": "v1", "due": 1000, "answered": 7, "good": 3, "failed": 2, "skipped": 1,
            "retries": 1, "latest": "no data"}"#,
        );
    }
}
