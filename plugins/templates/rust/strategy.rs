//! Replaces pods in batches.

use rollcage_sdk::{Decision, Result, Sizes, Snapshot, Strategy};
use std::num::NonZeroU32;

/// The policy's `params`.
#[derive(serde::Deserialize)]
#[serde(default)]
struct Batches {
    batch: NonZeroU32,
}

impl Default for Batches {
    fn default() -> Self {
        Batches { batch: NonZeroU32::MIN }
    }
}

impl Strategy for Batches {
    /// What to remember between calls: any serde type.
    type State = ();

    fn decide(&self, _state: &mut (), snapshot: &Snapshot) -> Result<Decision> {
        let (desired, serving) = (snapshot.context.desired, snapshot.new.serving());
        let new = desired.min(serving.saturating_add(self.batch.get()));
        // Under Recreate's budget, no new pod may start until every old one has gone.
        let old = if snapshot.context.budget.exclusive { 0 } else { desired - new };
        let sizes = snapshot.step_toward(Sizes { new, old });
        if sizes == snapshot.goal() {
            return Ok(sizes.complete("every pod is replaced"));
        }
        Ok(sizes.wait(format!("{serving} of {desired} new pods are available")))
    }
}

rollcage_sdk::export!(Batches: Strategy);
