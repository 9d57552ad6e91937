//! The engine with `rolling` and `recreate`, from 0 to 200 replicas. The model checks the guarantees on every run.

use crate::{passes, setup};
use fastrand::Rng;
use rollcage_runner::model::{Disturbance, Mishap, Options};
use serde_json::{Value, json};

/// Every small size, and a sample of the large ones, which cost far more. `ROLLCAGE_SEED` gives other worlds.
fn for_sizes(strategy: impl Fn(&mut Rng, u32) -> Value) {
    let seed = std::env::var("ROLLCAGE_SEED").map_or(0, |seed| seed.parse().unwrap());
    let rng = &mut Rng::with_seed(seed);
    let larger: Vec<_> = (0..20).map(|_| rng.u32(31..200)).collect();
    for replicas in (0..=30).chain(0..=10).chain(larger).chain([200]) {
        let mut times: Vec<_> = (0..rng.u32(..4)).map(|_| rng.u32(..8000)).collect();
        times.sort_unstable();
        let scales =
            times.iter().map(|at| json!({"at": format!("{at}ms"), "scale": rng.u32(..=200.min(replicas * 2 + 2))}));
        let events: Vec<_> = scales.collect();
        let desired = events.last().map_or(json!(replicas), |event| event["scale"].clone());
        let slow: Vec<_> = (0..3).map(|_| rng.u32(1..=replicas + 1)).collect();
        let scenario = json!({
            "scenario": 1,
            "config": {"replicas": replicas, "minReadySeconds": rng.u32(..2), "strategy": strategy(rng, replicas)},
            "stable": if rng.bool() { replicas } else { rng.u32(..=replicas + 5) },
            "pods": [{"readyAfter": rng.u32(..3), "stopsAfter": rng.u32(..4)}, {"number": slow, "readyAfter": 4}],
            "events": events,
            "expect": {"outcome": "Complete", "faults": 0, "end": {"new": desired, "old": 0, "available": desired}},
        });
        let mishap = rng.choice([Mishap::CrashBefore, Mishap::CrashAfter, Mishap::Refused]).unwrap();
        let disturbance = rng.bool().then(|| Disturbance { write: rng.usize(..20), mishap, lasts: rng.u64(..3000) });
        let run = passes(&setup(&scenario.to_string()), &Options { disturbance, ..Options::default() }).timeline;

        // The same two rules again, from the samples alone.
        for pair in run.samples.windows(2) {
            let (before, after) = (pair[0], pair[1]);
            assert!(after.pods() <= before.pods().max(after.ceiling), "{before:?} then {after:?} in {scenario}");
            assert!(
                after.available() >= before.available().min(after.floor),
                "{before:?} then {after:?} in {scenario}"
            );
        }
    }
}

#[test]
fn rolling_keeps_its_budget_and_ends_at_the_desired_size() {
    for_sizes(|rng, replicas| {
        // Steps of a tenth or more keep the large sizes quick.
        let mut amount = || match rng.u32(..3) {
            0 => json!(0),
            1 => json!(replicas / 10 + rng.u32(1..4)),
            _ => json!(format!("{}%", rng.u32(10..=100))),
        };
        let (surge, unavailable) = (amount(), amount());
        let surge = if surge == 0 && unavailable == 0 { json!("10%") } else { surge };
        json!({"rollingParams": {"maxSurge": surge, "maxUnavailable": unavailable, "updatePeriodSeconds": rng.bool().then_some(1)}})
    });
}

#[test]
fn recreate_never_overlaps_and_ends_at_the_desired_size() {
    for_sizes(|_, _| json!({"type": "Recreate"}));
}
