//! Observed state in, effects out. Internal to Rollcage, with no stable API.
//!
//! The engine does no I/O and keeps nothing between calls. A driver calls [`reconcile`] whenever anything that a
//! config owns changes, applies the [`Plan`], and calls again until a plan has no effects.

mod blueprint;
mod effect;
mod fleet;
mod guard;
mod host;
mod moves;
mod observed;
mod ownership;
mod record;
mod revision;
mod rollout;
mod status;
mod steady;
mod trigger;

pub use blueprint::Blueprint;
pub use effect::{Effect, Event, Id, NewRevision, NewTask, Plan, Read, Save, WeightChange};
pub use host::{Backend, Host, Route, Service};
pub use observed::{Config, Observed, Pod, Refusal, RefusalKind, Replies, Reply, Revision, Task, TaskKind, TaskState};
pub use record::{Fence, Record};
pub use rollout::{DEPLOYER_CONTAINER, HOOK_CONTAINER, LOG_FOLLOWS};

use fleet::Fleet;

/// Decides the next step for one config.
pub fn reconcile(observed: &Observed, host: &mut dyn Host) -> Plan {
    let mut plan = Plan::default();
    if observed.config.deleting {
        return plan;
    }
    let fleet = Fleet::of(observed);
    plan.wake_at(fleet.next_availability);
    plan.effects = ownership::claim(observed);
    if plan.effects.is_empty() {
        advance(observed, &fleet, host, &mut plan);
    }
    status::report(observed, &fleet, &mut plan);
    plan
}

fn advance(observed: &Observed, fleet: &Fleet, host: &mut dyn Host, plan: &mut Plan) {
    let config = observed.config;
    if let Some(status) = trigger::next_version(observed, fleet) {
        return plan.effects.push(Effect::Status { status, urgent: true });
    }
    // Oldest first, so that a rollout starts only once those that it supersedes have ended.
    if let Some(unfinished) = fleet.members.iter().position(|member| !member.revision.record.is_finished()) {
        rollout::drive(observed, fleet, unfinished, host, plan);
    } else if config.status.latest_version > 0 && fleet.latest.is_none() && config.may_start() {
        if observed.replies.refusal.is_some() {
            // The next revision may never be accepted, and scaling must not wait for it.
            steady::hold(config, fleet, plan);
        }
        revision::create(config, plan);
    } else {
        steady::hold(config, fleet, plan);
    }
    if plan.effects.is_empty() {
        ownership::tidy_tasks(observed, fleet, plan);
    }
}
