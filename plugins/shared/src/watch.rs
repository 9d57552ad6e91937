//! Checks that run while new pods start, so that a broken version fails at once and not at the timeout.

use rollcage_sdk::{AcceptanceRequest, Decision, Next, Snapshot};

pub const WATCH_PREFIX: &str = "watch-";
/// Half of the requests that the host allows a run.
const MOST_WATCHES: usize = 50;

/// `decision`, changed to ask `checks` about each batch of new pods while that batch is starting.
pub fn watched(snapshot: &Snapshot, checks: &[String], decision: Decision) -> Decision {
    if checks.is_empty() || snapshot.promoted || snapshot.context.desired == 0 {
        return decision;
    }
    let id = |number: usize| format!("{WATCH_PREFIX}{number}");
    let begun = snapshot.results.iter().filter(|result| result.id.starts_with(WATCH_PREFIX)).count();
    if begun > 0 && !snapshot.passed(&id(begun)) {
        return Decision {
            next: Next::Accept(AcceptanceRequest { id: id(begun), checks: checks.to_vec() }),
            ..decision
        };
    }
    if begun >= MOST_WATCHES || !matches!(decision.next, Next::Wait(_) | Next::Complete) {
        return decision;
    }
    let new = &snapshot.new;
    if new.counts.active > new.counts.available && !new.is_available() {
        // A request starts once its sizes and weight are applied, and a new weight would wait for these very pods.
        let weight = decision.weight.and(snapshot.weight);
        return snapshot.sizes().accept(&id(begun + 1), checks, "watching the new pods start").with_weight(weight);
    }
    if decision.next == Next::Complete && new.serving() < snapshot.context.desired {
        return Decision { next: Next::Wait(None), ..decision };
    }
    decision
}
