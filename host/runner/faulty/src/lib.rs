//! A strategy, a check and a hook policy. Each is right until its `flaw` parameter plants one mistake.

use rollcage_sdk::{
    Acceptance, Decision, Duration, HookFailure, HookFault, HookPolicy, Judgement, Measurement, MetricQuery, Result,
    Revision, Ruling, Sizes, Snapshot, Strategy,
};
use serde::Deserialize;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Flaw {
    Rounding,
    OneReplica,
    ScaleDown,
    CountsTerminating,
    NeverFinishes,
    GrowingState,
    FirstRollout,
    NoData,
    EvictedHook,
}

#[derive(Deserialize)]
struct Faulty {
    flaw: Option<Flaw>,
}

impl Faulty {
    fn has(&self, flaw: Flaw) -> bool {
        self.flaw == Some(flaw)
    }
}

#[derive(Default, serde::Serialize, Deserialize)]
struct Memory {
    largest_new: u32,
    seen: Vec<String>,
}

impl Strategy for Faulty {
    type State = Memory;

    fn decide(&self, memory: &mut Memory, snapshot: &Snapshot) -> Result<Decision> {
        let (desired, budget) = (snapshot.context.desired, &snapshot.context.budget);
        let mut sizes = snapshot.step_toward(snapshot.goal());
        match self.flaw {
            // It works the surge out again as a percentage, and rounds up twice.
            Some(Flaw::Rounding) if desired > 0 && sizes.new + sizes.old == budget.ceiling => {
                let percent = ((budget.ceiling - desired) * 100).div_ceil(desired);
                sizes.new = desired.min(desired + (desired * percent).div_ceil(100) - sizes.old);
            }
            // It starts with half of the pods.
            Some(Flaw::OneReplica) if snapshot.new.serving() == 0 && desired > 0 => {
                sizes.new = sizes.new.min(desired / 2);
            }
            // It never takes back a pod that it has asked for.
            Some(Flaw::ScaleDown) => {
                memory.largest_new = memory.largest_new.max(sizes.new);
                sizes.new = memory.largest_new;
            }
            // A pod that is shutting down may still be ready.
            Some(Flaw::CountsTerminating) => {
                let ready = snapshot
                    .new
                    .pods
                    .iter()
                    .filter(|pod| pod.available || (pod.terminating && pod.ready_since.is_some()));
                sizes.old = sizes.old.min(budget.floor.saturating_sub(sizes.new.min(ready.count() as u32)));
            }
            // Evicted pods stay in the list.
            Some(Flaw::NeverFinishes) if snapshot.old().any(|old| !old.pods.is_empty()) => {
                return Ok(sizes.wait("waiting for the old pods to go"));
            }
            Some(Flaw::GrowingState) => {
                let Sizes { new, old } = snapshot.sizes();
                memory.seen.push(format!("{} had {new} new and {old} old pods at {}", snapshot.new.name, snapshot.now));
            }
            _ => {}
        }
        let done = sizes == snapshot.goal() && snapshot.old().all(Revision::is_gone);
        Ok(if done { sizes.complete("all replaced") } else { sizes.wait("replacing pods") })
    }
}

impl Acceptance for Faulty {
    type State = ();

    fn judge(&self, _: &mut (), snapshot: &Snapshot) -> Result<Judgement> {
        if self.has(Flaw::FirstRollout) {
            rollcage_sdk::log(&format!("comparing with {}", snapshot.stable.as_ref().unwrap().name));
        }
        Ok(match snapshot.measurements("errors") {
            None => Judgement::query("errors", vec![MetricQuery::new("prometheus", "errors")], "measuring"),
            Some([Measurement::Data(series)]) if series.iter().flat_map(|one| &one.samples).all(|s| s.value < 0.01) => {
                Judgement::accept("few errors")
            }
            Some([Measurement::NoData]) if self.has(Flaw::NoData) => panic!("the query always has data"),
            Some(_) => Judgement::reject("too many errors, or no measurement"),
        })
    }
}

impl HookPolicy for Faulty {
    type State = ();

    fn rule(&self, _: &mut (), failure: &HookFailure) -> Result<Ruling> {
        Ok(match failure.fault {
            HookFault::Evicted if self.has(Flaw::EvictedHook) && failure.attempt > 1 => Err("evicted twice")?,
            _ if failure.attempt < 3 => Ruling::retry(Duration::from_secs(5), "trying again"),
            _ => Ruling::abort("three attempts failed"),
        })
    }
}

rollcage_sdk::export!(Faulty: Strategy, Faulty: Acceptance, Faulty: HookPolicy);
