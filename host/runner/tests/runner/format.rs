//! Reading and writing scenarios.

use crate::{setup, try_setups};
use rollcage_runner::scenario::{self, Duration, MAX_EVENTS, MAX_REPLICAS};

#[test]
fn a_mistake_is_refused_with_its_line_and_key() {
    let many_events = |count| format!("events: [{}]", "{at: 1s, do: pause},".repeat(count));
    for (written, expected) in [
        ("podz: {}", "s.yaml:4: podz: unknown field `podz`, expected one of"),
        ("pods:\n  of: new\n  redyAfter: 1s", "s.yaml:6: pods.redyAfter: unknown field `redyAfter`"),
        (
            "pods:\n  - {}\n  - readyAfter: soon",
            "s.yaml:6: pods[1].readyAfter: expected a duration such as 30s, or never",
        ),
        ("pods:\n  of: new\n  number: 0", "s.yaml:6: pods[0].number: pods are numbered from 1"),
        ("pods: {flaps: {up: 0s, down: 1s}}", "s.yaml:4: pods[0].flaps: up and down must be longer than 0s"),
        ("pods: {fault: Crash}", "s.yaml:4: pods.fault: unknown variant `Crash`"),
        ("policy:\n  budget:\n    maxSurje: 1", "s.yaml:6: policy.budget.maxSurje: unknown field"),
        ("policy:\n  gates:\n    - plugin: window\n      parms: {}", "s.yaml:7: policy.gates[0].parms: unknown field"),
        ("policy:\n  budget:\n    maxSurge: lots", "s.yaml:6: policy.budget.maxSurge: must be a number of pods"),
        ("policy: {kind: Pod}", "s.yaml:4: policy.kind: must be RolloutPolicy"),
        (
            "policy: {strategy: {plugin: mine}}",
            "s.yaml:4: policy: mine is not a built-in plugin: pass --plugin mine=FILE",
        ),
        ("policy: missing.yaml", "s.yaml:4: policy: cannot read missing.yaml"),
        ("plugins:\n  mine: missing.wasm", "s.yaml:5: plugins.mine: cannot read missing.wasm"),
        ("hooks:\n  pre: {exit: 1}", "s.yaml:5: hooks.pre: neither the config nor the policy has this hook"),
        ("metrics: {match: errors}", "s.yaml:4: metrics[0]: needs one of value and series"),
        ("events:\n  - {do: pause}", "s.yaml:5: events[0]: needs `at`"),
        ("events:\n  - {at: 1s, do: pause, scale: 2}", "s.yaml:5: events[0]: needs exactly one of"),
        ("events:\n  - {at: 31d, do: pause}", "s.yaml:5: events[0].at: is after the scenario ends"),
        ("events:\n  - {at: -1, do: pause}", "s.yaml:5: events[0].at: expected a duration"),
        ("stable: 1\nstable: 2", "s.yaml:5: "),
        (&format!("stable: {}", MAX_REPLICAS + 1), "s.yaml:4: stable: the model cluster holds at most 10000"),
        (&many_events(MAX_EVENTS + 1), "s.yaml:4: events: may have at most 1000"),
    ] {
        refused(&format!("scenario: 1\nconfig: {{replicas: 2}}\nexpect: {{outcome: Complete}}\n{written}"), expected);
    }
    setup(&format!(
        "scenario: 1\nconfig: {{replicas: {MAX_REPLICAS}}}\nexpect: {{faults: 0}}\n{}",
        many_events(MAX_EVENTS)
    ));
}

#[track_caller]
fn refused(yaml: &str, expected: &str) {
    let error = format!("{:#}", try_setups(yaml).err().unwrap_or_else(|| panic!("accepted:\n{yaml}")));
    assert!(error.starts_with(expected), "{error}\nshould start with\n{expected}");
}

#[test]
fn a_scenario_needs_its_version_a_config_and_an_expectation_that_could_fail() {
    for (yaml, expected) in [
        ("kind: Pod", "s.yaml:1: this is not a scenario"),
        ("[1]", "s.yaml:1: this is not a scenario"),
        ("config: {}\nexpect: {faults: 0}", "s.yaml:1: scenario: is required"),
        ("scenario: 2\nnovelty: 1", "s.yaml:1: scenario: is 2, and this release reads format 1"),
        ("scenario: 1\nexpect: {faults: 0}", "s.yaml:1: config: is required"),
        ("scenario: 1\nexpect: {faults: 0}\nconfig:\n  replica: 1", "s.yaml:4: config.replica: unknown field"),
        ("scenario: 1\nconfig: {}", "s.yaml:1: expect: the scenario expects nothing"),
        ("scenario: 1\nconfig: {}\nexpect: {outcome: [], says: []}", "s.yaml:3: expect: the scenario expects nothing"),
        ("scenario: 1\nconfig: {}\nexpect: {end: {}}", "s.yaml:3: expect.end: expects nothing"),
        ("scenario: 1\nconfig: {}\nexpect: {mostPods: {}}", "s.yaml:3: expect.mostPods: expects nothing"),
        ("scenario: 1\nconfig: {}\nexpect: {mostPods: {atMots: 1}}", "s.yaml:3: expect.mostPods.atMots: unknown field"),
        ("scenario: 1\nconfig: {}\nexpect: {resizes: 'n1, o0'}", "s.yaml:3: expect.resizes: must be words"),
    ] {
        refused(yaml, expected);
    }
}

#[test]
fn durations_read_as_people_write_them() {
    for (text, millis) in [("0", 0), ("1.5", 1500), ("500ms", 500), ("1h30m", 5_400_000), ("0.5d", 43_200_000)] {
        assert_eq!(text.parse(), Ok(Duration(millis)), "{text}");
    }
    for text in ["", "s", "1x", "1s2", "-1s", "1 s", "3651d", "1..2s", "1é"] {
        assert!(text.parse::<Duration>().is_err(), "{text}");
    }
    let mut rng = fastrand::Rng::with_seed(1);
    for digits in (1..=11).cycle().take(2000) {
        let duration = Duration(rng.u64(..10u64.pow(digits)));
        assert_eq!(duration.to_string().parse(), Ok(duration));
    }
}

#[test]
fn a_written_scenario_reads_back_the_same() {
    let awkward = r#"{scenario: 1, name: "a: #b", config: {}, zones: ["yes", "0644", "1.0", "~", "a,b", "x\ny", ""],
        pods: {annotations: {"on": "true", "n": "1e3"}}, metrics: {value: [NaN, -Inf, 0.1]}, expect: {faults: 0}}"#;
    for setup in try_setups(include_str!("model.yaml")).unwrap().into_iter().chain([setup(awkward)]) {
        let yaml = setup.scenario.to_yaml();
        assert_eq!(scenario::read("s.yaml".as_ref(), yaml.as_bytes()).unwrap()[0].scenario, setup.scenario, "{yaml}");
    }
}

#[test]
fn a_folder_yields_its_scenarios_and_passes_over_other_yaml() {
    let dir = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = dir.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    let find = || scenario::find(&[dir.path().into()]).map_err(|error| error.to_string());
    write("chart.yaml", "{{ if x }}: [");
    write("policy.yaml", "kind: RolloutPolicy");
    assert!(find().err().unwrap().contains("holds no scenario"));

    let good = "scenario: 1\nconfig: {}\nexpect: {faults: 0}\n";
    write("deep/b.YML", &format!("{good}---\n{good}"));
    write("a.json", r#"{"scenario": 1, "config": {}, "expect": {"faults": 0}}"#);
    write("node_modules/c.yaml", good);
    write(".git/d.yaml", good);
    assert_eq!(find().unwrap().iter().map(|one| one.scenario.name.as_str()).collect::<Vec<_>>(), ["a", "b 1", "b 2"]);

    for (broken, expected) in
        [(good.replace("scenario", "senario"), "e.yaml:1: senario"), (format!("{good}x: ["), "e.yaml:")]
    {
        write("e.yaml", &broken);
        assert!(find().err().unwrap().contains(expected), "{broken}");
    }
}
