//! The model's checks of the guarantees can fail: each catches a bug that is planted in the host.

use crate::setup;
use rollcage_api::keys;
use rollcage_engine::{Effect, Save};
use rollcage_runner::model::{self, Options};

const ROLLING: &str = "config: {replicas: 4, strategy: {rollingParams: {maxSurge: 1}}}";
const RECREATE: &str = "config: {replicas: 2, strategy: {type: Recreate}}\npods: {stopsAfter: 5s}";
const HOOKED: &str = "config: {replicas: 2}\npolicy: {hooks: {pre: {execNewPod: {command: [a]}}}}";
const ROUTED: &str = "config: {replicas: 4}
policy:
  strategy: {plugin: canary, params: {steps: [{weight: 25}, {pause: 5s}]}}
  budget: {maxSurge: 100%}
  traffic: {stableService: app, newService: app-new, httpRoute: app}";

#[track_caller]
fn catches(world: &str, expected: &str, bug: fn(&mut Vec<Effect>)) {
    let setup = setup(&format!("scenario: 1\nuntil: 1m\nexpect: {{faults: 0}}\n{world}"));
    let run = model::run(&setup, &Options { tamper: Some(bug), ..Options::default() }).timeline;
    assert!(
        run.violations.iter().any(|violation| violation.contains(expected)),
        "{:?}\n{}",
        run.violations,
        run.table(40)
    );
    assert!(setup.scenario.expect.compare(&run).iter().any(|mismatch| mismatch.key == "guarantees"));
}

fn saves(effects: &mut [Effect]) -> impl Iterator<Item = &mut Save> {
    effects.iter_mut().filter_map(|effect| if let Effect::Save(save) = effect { Some(save) } else { None })
}

fn grow_at_first_save(effects: &mut [Effect], size: u32) {
    saves(effects).filter(|save| save.fence.sequence.is_none()).for_each(|save| save.resize = Some((0, size)));
}

#[test]
fn the_budget() {
    catches(ROLLING, "over the ceiling of 5", |effects| grow_at_first_save(effects, 2));
    catches(RECREATE, "over the ceiling of 2", |effects| grow_at_first_save(effects, 1));
    catches(ROLLING, "under the floor of 4", |effects| {
        for effect in effects {
            if let Effect::Resize { to: to @ 3, .. } = effect {
                *to = 2;
            }
        }
    });
    catches(RECREATE, "grew while app-1 had live pods", |effects| {
        let save = saves(effects).next().filter(|save| save.fence.sequence.is_none()).map(|save| save.revision.clone());
        effects.extend(save.map(|revision| Effect::Resize { revision, from: 0, to: 1 }));
    });
}

#[test]
fn the_order() {
    catches(HOOKED, "before its pre hook had ended", |effects| grow_at_first_save(effects, 1));
    catches(ROLLING, "marked complete before it was whole", |effects| {
        let halfway = saves(effects).filter(|save| save.resize == Some((1, 2)));
        halfway.for_each(|save| save.annotations.push((keys::PHASE, Some("Complete".into()))));
    });
}

#[test]
fn hooks() {
    catches(HOOKED, "started before its UID was saved", |effects| {
        for effect in effects {
            if let Effect::CreateTask(task) = effect {
                task.spec["schedulingGates"].take();
            }
        }
    });
    catches(HOOKED, "started for the second time", |effects| {
        let Some(Effect::CreateTask(task)) = effects.last_mut() else { return };
        let gated = task.clone();
        task.spec["schedulingGates"].take();
        // The model numbers UIDs in order: the stable revision, its two pods, the new revision, then this.
        let task = rollcage_engine::Id { name: gated.name.clone(), uid: "uid-000005".into() };
        effects.extend([Effect::DeleteTask { kind: gated.kind, task }, Effect::CreateTask(gated)]);
    });
}

#[test]
fn traffic() {
    catches(ROUTED, "app-2 was given 100% of the traffic with 1 available", |effects| {
        for effect in effects {
            if let Effect::SetWeights { changes, .. } = effect {
                changes.iter_mut().filter(|change| change.to == 75).for_each(|change| change.to = 0);
            }
        }
    });
}

#[test]
fn rest() {
    catches(ROLLING, "the config had settled, and the host went on to write the status", |effects| {
        effects.retain(|effect| !matches!(effect, Effect::Status { status, .. } if status.latest_version == 2 && status.updated_replicas > 0));
    });
}
