//! The budget helper against the guard's rules, in every small world.

use rollcage_sdk::{Budget, Cause, Context, Counts, Revision, Sizes, Snapshot, TrafficKind};

fn revision((size, available): (u32, u32)) -> Revision {
    let counts = Counts { active: size.max(available), ready: available, available, terminating: 0 };
    let (name, selector, template, pods, extra) = Default::default();
    Revision { name, version: 1, selector, template, size, counts, pods, extra }
}

/// Each side is its size and its available pods.
fn snapshot(budget: Budget, new: (u32, u32), stable: (u32, u32)) -> Snapshot {
    let (hooks, checks, metric_sources, extra) = Default::default();
    let context = Context { desired: 0, budget, hooks, checks, metric_sources, traffic: TrafficKind::Pods, extra };
    let (now, since, namespace, name, labels, annotations, superseded, weight, results, promoted, extra) =
        Default::default();
    let (new, stable, cause, run) = (revision(new), Some(revision(stable)), Cause::Manual, 1);
    Snapshot {
        now,
        since,
        context,
        namespace,
        name,
        labels,
        annotations,
        cause,
        run,
        new,
        stable,
        superseded,
        weight,
        results,
        promoted,
        extra,
    }
}

fn pairs() -> impl Iterator<Item = (u32, u32)> {
    (0..5).flat_map(|first| (0..5).map(move |second| (first, second)))
}

fn budgets() -> impl Iterator<Item = Budget> {
    pairs().filter_map(|(floor, ceiling)| {
        let exclusive = floor == ceiling;
        (floor <= ceiling).then_some(Budget { floor: if exclusive { 0 } else { floor }, ceiling, exclusive })
    })
}

#[test]
fn no_step_breaks_the_guard() {
    for (budget, new, old) in budgets().flat_map(|b| pairs().flat_map(move |n| pairs().map(move |o| (b, n, o)))) {
        let snapshot = snapshot(budget, new, old);
        let serving = |sizes: Sizes| sizes.new.min(new.1) + sizes.old.min(old.1);
        for target in pairs().map(|(new, old)| Sizes { new, old }) {
            let step = snapshot.step_toward(target);
            let fine = step.new + step.old <= budget.ceiling.max(new.0 + old.0)
                && serving(step) >= budget.floor.min(serving(snapshot.sizes()))
                && !(budget.exclusive && step.new > new.0 && (old != (0, 0) || step.old > 0))
                && !(budget.exclusive && step.old > old.0 && (new != (0, 0) || step.new > 0));
            assert!(fine, "{budget:?}, new {new:?}, old {old:?}, toward {target:?}: {step:?}");
        }
    }
}

#[test]
fn steps_reach_every_target_that_fits_the_budget() {
    for budget in budgets() {
        let fits = |(new, old): &(u32, u32)| {
            (budget.floor..=budget.ceiling).contains(&(new + old)) && !(budget.exclusive && new * old > 0)
        };
        for (start, (new, old)) in pairs().flat_map(|start| pairs().filter(fits).map(move |target| (start, target))) {
            let mut sizes = Sizes { new: start.0, old: start.1 };
            for _ in 0..12 {
                sizes =
                    snapshot(budget, (sizes.new, sizes.new), (sizes.old, sizes.old)).step_toward(Sizes { new, old });
            }
            assert_eq!(sizes, Sizes { new, old }, "{budget:?} from {start:?}");
        }
    }
}

#[test]
fn the_old_side_cannot_grow_without_a_stable_revision() {
    let first =
        Snapshot { stable: None, ..snapshot(Budget { floor: 3, ceiling: 5, exclusive: false }, (0, 0), (0, 0)) };
    assert_eq!(first.step_toward(Sizes { new: 1, old: 3 }), Sizes { new: 1, old: 0 });
}
