//! What several built-ins have in common.

mod format;
mod handback;
mod reserve;
mod watch;

pub use format::Format;
#[cfg(not(target_family = "wasm"))]
pub use format::assert_still_read;
pub use handback::Handback;
pub use reserve::Reserve;
pub use watch::{WATCH_PREFIX, watched};

use rollcage_sdk::{Context, Decision, Refusal, Sizes, Snapshot, TrafficKind};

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

/// Refuses a budget under which old and new pods cannot run together.
pub fn needs_overlap(context: &Context) -> Result<(), Refusal> {
    let message = "must be set in the policy, or the strategy type must be Rolling: old and new pods run together";
    Refusal::unless(!context.budget.exclusive, "budget", message)
}

/// Refuses a budget with no room for both sides at full size.
pub fn needs_double(context: &Context) -> Result<(), Refusal> {
    let fits = !context.budget.exclusive && context.budget.ceiling >= context.desired.saturating_mul(2);
    Refusal::unless(fits, "budget.maxSurge", "must be at least 100%, since both sides run at full size")
}

/// Refuses a name that is not among `known`, which `what` describes.
pub fn needs_listed(field: &str, names: &[String], what: &str, known: &[String]) -> Result<(), Refusal> {
    let Some(name) = names.iter().find(|name| !known.contains(name)) else { return Ok(()) };
    let known = if known.is_empty() { "there are none".into() } else { format!("they are {}", known.join(", ")) };
    Err(Refusal::new(field, format!("{name} is not one of {what}: {known}")))
}

/// Like [`replace`], and moves all traffic to the new side.
pub fn finish(snapshot: &Snapshot, old: u32) -> Decision {
    let steered = snapshot.stable.is_some() && snapshot.context.desired > 0 && can_steer(snapshot, 100);
    replace(snapshot, old).with_weight(steered.then_some(100))
}

/// Whether the host could apply this weight. If not, a strategy gives none, and traffic follows the pods.
pub fn can_steer(snapshot: &Snapshot, weight: u8) -> bool {
    let Context { budget, traffic, .. } = &snapshot.context;
    let is_so_already = snapshot.weight == Some(weight) || (weight == 0 && snapshot.new.size == 0);
    match traffic {
        TrafficKind::Route => true,
        // A switch needs the floor on both sides, and scaling up can take that room away.
        TrafficKind::Selector => is_so_already || budget.ceiling >= budget.floor.saturating_mul(2),
        _ => false,
    }
}

/// The standard library's older copy ignores the initial heap, so each call would pay the kernel to grow its memory.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;
