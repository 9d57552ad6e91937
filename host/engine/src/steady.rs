//! Between rollouts: the last complete revision has the desired size, the others none, and history is pruned.

use crate::fleet::Fleet;
use crate::{Config, Effect, Plan, Save, moves};
use rollcage_api::contract::Cause;
use rollcage_api::keys;
use rollcage_api::status::{Details, Phase};

pub fn hold(config: &Config, fleet: &Fleet, plan: &mut Plan) {
    let Some(spec) = &config.spec else { return };
    let active = fleet.stable(None);
    let desired = if spec.test { 0 } else { spec.desired() };
    let mut sizes: Vec<_> =
        (0..fleet.members.len()).map(|index| if Some(index) == active { desired } else { 0 }).collect();
    if fleet.latest.is_none() && fleet.sum(active, |member| member.size()) > 0 {
        // The next rollout cannot start yet, and superseded pods still serve.
        sizes = moves::within_budget(fleet, &sizes, spec.strategy.budget(desired), &[]);
    }
    for (member, to) in fleet.members.iter().zip(sizes).filter(|(member, to)| member.size() != *to) {
        let (revision, from) = (member.revision.id(), member.size());
        let message = format!("Scaled replication controller \"{}\" from {from} to {to}", revision.name);
        plan.effects
            .extend([Effect::Resize { revision, from, to }, Effect::normal("ReplicationControllerScaled", message)]);
    }
    clear_late_cancellations(fleet, plan);
    if let Some(limit) = spec.revision_history_limit.and_then(|limit| usize::try_from(limit).ok()) {
        let candidates = active.or(fleet.latest).unwrap_or(0);
        let surplus = fleet.members.iter().take(candidates.saturating_sub(limit)).filter(|member| member.size() == 0);
        plan.effects.extend(surplus.map(|member| Effect::DeleteRevision { revision: member.revision.id() }));
    }
}

/// A cancellation that arrived after the rollout was complete must not stay in its history.
fn clear_late_cancellations(fleet: &Fleet, plan: &mut Plan) {
    for revision in fleet.members.iter().map(|member| member.revision) {
        let record = &revision.record;
        if record.phase() == Phase::Complete && record.cancelled() {
            let cause = record.frozen.as_ref().map(|frozen| cause_message(&frozen.cause));
            let annotations = vec![(keys::CANCELLED, None), (keys::STATUS_REASON, cause)];
            plan.effects.push(Effect::Save(Save {
                revision: revision.id(),
                fence: record.fence.clone(),
                annotations,
                resize: None,
            }));
        }
    }
}

pub fn cause_message(cause: &Cause) -> String {
    match cause {
        Cause::ConfigChange => Details::config_change().message,
        Cause::ImageChange => Details::image_change([]).message,
        Cause::Manual => Details::manual().message,
        Cause::Other(other) => other.clone(),
    }
}
