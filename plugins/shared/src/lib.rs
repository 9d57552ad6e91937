//! What several built-ins have in common.

mod format;
mod reserve;

pub use format::Format;
pub use reserve::Reserve;

use rollcage_sdk::{Decision, Sizes, Snapshot};

const FIRST_POD: &str = "first-pod";

/// Whether the policy's checks have yet to accept the first new pod.
pub fn first_pod_is_due(snapshot: &Snapshot) -> bool {
    let context = &snapshot.context;
    !context.checks.is_empty() && context.desired > 0 && !snapshot.promoted && !snapshot.passed(FIRST_POD)
}

/// Starts one new pod beside `old` old ones, and asks all the checks about it once it exists.
pub fn check_first_pod(snapshot: &Snapshot, old: u32) -> Decision {
    let sizes = snapshot.step_toward(Sizes { new: 1, old });
    if snapshot.new.counts.active > 0 || snapshot.result(FIRST_POD).is_some() {
        sizes.accept(FIRST_POD, &snapshot.context.checks, "checking the first new pod")
    } else {
        sizes.wait("starting one new pod, to check it")
    }
}

/// Steps toward the end of the rollout, keeping `old` old pods for now, and completes on reaching it.
pub fn replace(snapshot: &Snapshot, old: u32) -> Decision {
    let sizes = snapshot.step_toward(Sizes { old, ..snapshot.goal() });
    if sizes == snapshot.goal() {
        sizes.complete("the new revision is at full size and the old at zero")
    } else if sizes.old == 0 {
        sizes.wait("waiting for the old pods to stop")
    } else {
        sizes.wait("replacing old pods as new ones become available")
    }
}
