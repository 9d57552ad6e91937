//! Each thing that a scenario can say has its effect, and each expectation can fail.

use crate::{passes, setup, try_setups};
use rollcage_runner::model::{self, Options};
use rollcage_runner::scenario::Expect;
use serde_json::json;

#[test]
fn the_model_does_what_scenarios_say() {
    for setup in try_setups(include_str!("model.yaml")).unwrap() {
        passes(&setup, &Options::default());
    }
}

#[test]
fn each_expectation_passes_on_the_true_value_and_fails_beside_it() {
    let setup = setup(
        "scenario: 1
config: {replicas: 2, strategy: {rollingParams: {maxSurge: 1, post: {failurePolicy: Abort, execNewPod: {command: [a]}}}}}
hooks: {post: {exit: 3}}
expect: {outcome: Failed}",
    );
    let run = model::run(&setup, &Options::default()).timeline;
    let resizes = "n1 o1 n2 o0 o1 n1 o2 n0";
    for (key, right, wrong) in [
        ("outcome", json!(["Waiting", "Failed"]), json!("Complete")),
        ("reason", json!("HookFailed"), json!("Hook")),
        ("message", json!("code 3"), json!("code 4")),
        ("faults", json!(0), json!(1)),
        ("resizes", json!(resizes.replace(' ', "  ")), json!("n1 o1 n2 o0")),
        ("weights", json!([]), json!([100])),
        ("fewestAvailable", json!({"atLeast": 2}), json!({"atLeast": 3})),
        ("mostPods", json!({"atLeast": 3, "atMost": 3}), json!({"atMost": 2})),
        ("hooks", json!(["post"]), json!([])),
        ("removed", json!([2, 1]), json!([1, 2])),
        ("says", json!(["replacing", "Abort"]), json!(["Abort", "replacing"])),
        ("duration", json!("3s"), json!({"atMost": "2999ms"})),
        ("end", json!({"new": 0, "old": 2, "available": 2}), json!({"weight": 0})),
        ("at", json!({"999ms": {"new": 1, "old": 2}}), json!({"1s": {"new": 1}})),
    ] {
        let compare = |value| serde_json::from_value::<Expect>(json!({key: value})).unwrap().compare(&run);
        assert_eq!(compare(right), [], "{key}");
        assert!(matches!(&compare(wrong)[..], [only] if only.key.starts_with(key)), "{key}");
    }
}

#[test]
fn a_long_timeline_keeps_both_ends() {
    let setup =
        setup("{scenario: 1, config: {replicas: 30, strategy: {rollingParams: {maxSurge: 1}}}, expect: {faults: 0}}");
    let run = passes(&setup, &Options::default()).timeline;
    let table = run.table(10);
    assert_eq!(table.lines().count(), 12, "{table}");
    let more = format!("{} more steps", run.steps.len() - 10);
    assert!(["created app-2", &more, "app-2 is complete"].iter().all(|text| table.contains(text)), "{table}");
    assert!(!run.table(run.steps.len()).contains("more steps"));
}
