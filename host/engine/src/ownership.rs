//! Which revisions and tasks belong to a config.

use crate::fleet::Fleet;
use crate::{Effect, Observed, Plan, Task, TaskKind};
use rollcage_api::names;
use rollcage_api::status::Phase;

/// Adopts labelled revisions that have no controller, and lets go of those that have lost the label.
pub fn claim(observed: &Observed) -> Vec<Effect> {
    let live = observed.revisions.iter().filter(|revision| !revision.deleting);
    live.filter_map(|revision| match &revision.controller {
        None if revision.labelled => Some(Effect::Adopt { revision: revision.id() }),
        Some(uid) if *uid == observed.config.uid && !revision.labelled => {
            Some(Effect::Disown { revision: revision.id() })
        }
        _ => None,
    })
    .collect()
}

/// Deletes the tasks of complete rollouts and of revisions that are gone, and ties the rest to their revisions.
pub fn tidy_tasks(observed: &Observed, fleet: &Fleet, plan: &mut Plan) {
    for task in observed.tasks.iter().filter(|task| !task.deleting && !task.owned_by_job) {
        let member = fleet.members.iter().find(|member| member.revision.name == task.revision);
        let Some(revision) = member.map(|member| member.revision) else {
            plan.effects.extend(is_orphan(observed, task).then(|| Effect::delete(task)));
            continue;
        };
        if task.made_for.as_ref().is_some_and(|name| *name != revision.name) {
            continue;
        }
        let record = &revision.record;
        // With no state, the rollout was not ours, and no log has been saved.
        let complete = record.is_finished() && record.phase() == Phase::Complete && record.state().is_some();
        let never_started = record.is_finished() && task.held;
        let left_by_a_namesake = task.made_for.is_some() && task.owner.as_ref().is_some_and(|uid| *uid != revision.uid);
        if complete || never_started || left_by_a_namesake {
            plan.effects.push(Effect::delete(task));
        } else if task.owner.is_none() && task.kind == TaskKind::Pod {
            plan.effects.push(Effect::OwnTask { task: task.id(), revision: revision.id() });
        }
    }
}

/// The garbage collector takes care of tasks that have an owner.
fn is_orphan(observed: &Observed, task: &Task) -> bool {
    let version = task.revision.rsplit('-').next().and_then(|digits| digits.parse::<i64>().ok());
    let was_ours = version.is_some_and(|version| {
        version <= observed.config.status.latest_version
            && names::revision(&observed.config.name, version) == task.revision
    });
    task.owner.is_none() && was_ours && observed.revisions.iter().all(|revision| revision.name != task.revision)
}
