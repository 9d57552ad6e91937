//! `rollcage simulate` and `rollcage test`.

use super::{CONFIG, checked_in, faulty, has, parsed, policy, rollcage_in};
use rollcage_tests::{Scope, json};
use std::fs;

#[tokio::test]
async fn simulate_shows_each_decision_and_exits_by_the_outcome() {
    let folder = Scope::new();
    folder.write("web.yaml", CONFIG);
    let shown = rollcage_in(&folder, &["simulate", "-f", "web.yaml", "--ready-after", "10s"]).await.success();
    has(
        &shown,
        &[
            "10s      1/2      3/3  rolling",
            "new 2, old 3, wait: ",
            "Complete after 40s",
            "Resizes: n1 o3 n2 o2 n3 o1 n4 o0.",
        ],
    );

    let args = ["simulate", "-f", "web.yaml", "--fault", "ImagePull", "-o", "json"];
    let run = parsed(&rollcage_in(&folder, &args).await.exits(1));
    assert_eq!(
        json!([run["format"], run["outcome"], run["reason"], run["duration"], run["resizes"]]),
        json!([1, "Failed", "TimedOut", 600_000, "n1 n0"])
    );
}

#[tokio::test]
async fn simulate_finds_the_policy_and_the_plugin_or_says_what_is_missing() {
    let (folder, plugin) = (Scope::new(), faulty().await);
    folder.write("web.yaml", CONFIG);
    folder.write(
        "other.yaml",
        CONFIG.replace("{name: web}", "{name: other, annotations: {rollcage.dev/policy: careful}}"),
    );
    folder.write("policy.yaml", policy("{strategy: {plugin: mine}}"));
    folder.write("two.yaml", policy("{strategy: {plugin: mine}, hookPolicy: {plugin: yours}}"));
    let named = format!("mine={plugin}");
    for (args, code, expected) in [
        (&["-f", "web.yaml", "--plugin", &plugin][..], 0, "wait: replacing pods"),
        (&["-f", "web.yaml", "--plugin", &plugin, "--params", "{flaw: typo}"], 1, "InvalidPolicy"),
        (&["-f", "web.yaml", "-f", "policy.yaml", "--plugin", &plugin], 0, "only if this has the annotation"),
        (&["-f", "other.yaml", "-f", "policy.yaml", "--plugin", &named], 0, "  mine  "),
        (&["-f", "other.yaml", "-f", "policy.yaml"], 2, "pass --plugin mine=FILE"),
        (&["-f", "other.yaml", "-f", "two.yaml", "--plugin", &plugin], 2, "could stand for any of mine, yours"),
        (&["-f", "other.yaml"], 2, "needs careful"),
        (&["-f", "policy.yaml"], 2, "no DeploymentConfig"),
        (&["-f", "web.yaml", "-f", "other.yaml"], 2, "name one of web, other"),
        (&["-f", "web.yaml", "-f", "other.yaml", "dc/web"], 0, "web-2 is complete"),
    ] {
        has(&rollcage_in(&folder, &[&["simulate"], args].concat()).await.exits(code).text(), &[expected]);
    }
}

#[tokio::test]
async fn simulate_reads_a_template_and_adds_a_check_to_those_of_the_policy() {
    let folder = Scope::new();
    let image = "--image=shop:latest=registry.example.com/shop:1";
    let template = checked_in("tests/e2e/manifests/fixtures/shop.yaml");
    has(
        &rollcage_in(&folder, &["simulate", "shop", "-f", &template, image, "-p", "REPLICAS=7"]).await.success(),
        &["n7"],
    );

    folder.write("web.yaml", CONFIG);
    folder.write("policy.yaml", policy("{acceptance: [{plugin: pod-health}]}"));
    folder.write("mine.wasm", rollcage_sandbox::built_in_bytes("available").unwrap());
    let args = ["simulate", "-f", "web.yaml", "-f", "policy.yaml", "--plugin", "mine.wasm", "--fault", "CrashLoop"];
    has(&rollcage_in(&folder, &args).await.exits(1).stdout, &["  mine  ", "(plugin pod-health) rejects"]);
}

const SCENARIOS: &str = "scenario: 1
name: right
config: ../web.yaml
expect: {outcome: Complete}
---
scenario: 1
name: \"wrong <b> & \\e[2J\"
config: ../web.yaml
expect: {resizes: n4 o0}
";

#[tokio::test]
async fn test_shows_expected_against_actual_in_text_json_and_junit() {
    let folder = Scope::new();
    folder.write("web.yaml", CONFIG);
    folder.write("scenarios/a.yaml", SCENARIOS);
    let shown = rollcage_in(&folder, &["test", "--junit", "out/junit.xml", "--report", "pages"]).await.exits(1).stdout;
    has(
        &shown,
        &[
            "ok   right",
            "a.yaml:6)",
            "expected: n4 o0",
            "actual:   n1 o3 n2",
            "web-2 is complete",
            "1 passed, 1 failed",
        ],
    );
    assert!(!shown.contains('\u{1b}'));
    let junit = fs::read_to_string(folder.path().join("out/junit.xml")).unwrap();
    has(
        &junit,
        &[
            r#"<testsuites tests="2" failures="1""#,
            "wrong &lt;b&gt; &amp;  [2J",
            "<failure message=\"resizes: expected",
        ],
    );
    assert!(folder.path().join("pages/002-wrong-b-2j.html").exists());

    let results = parsed(&rollcage_in(&folder, &["test", "scenarios", "-o", "json"]).await.exits(1));
    assert_eq!(json!([results["format"], results["passed"], results["failed"]]), json!([1, 1, 1]));
    assert_eq!(results["scenarios"][1]["mismatches"][0]["expected"], "n4 o0");

    has(&rollcage_in(&folder, &["test", "--filter", "right"]).await.success(), &["1 passed, 0 failed"]);
    has(&rollcage_in(&folder, &["test", "--filter", "absent"]).await.exits(2).stderr, &["none of the 2 scenarios"]);
    has(&rollcage_in(&folder, &["test", "web.yaml"]).await.exits(2).stderr, &["web.yaml:1: this is not a scenario"]);
    folder.write("scenarios/b.yaml", SCENARIOS.replace("resizes", "resises"));
    let refused = rollcage_in(&folder, &["test"]).await.exits(2);
    has(&refused.stderr, &["b.yaml:9: expect.resises: unknown field"]);
    assert_eq!(refused.stdout, "");
}

#[tokio::test]
async fn the_manual_has_every_key_of_the_schema_and_its_first_scenario_passes() {
    let folder = Scope::new();
    let manual = fs::read_to_string(checked_in("docs/testing-plugins.md")).unwrap();
    let schema = parsed(&rollcage_in(&folder, &["test", "--schema"]).await.exits(0));
    assert_eq!((&schema["required"], &schema["additionalProperties"]), (&json!(["scenario", "config"]), &json!(false)));
    let mappings = ["Event", "PodRule", "Attempt", "MetricRule", "Expect", "Moment", "Flaps"];
    for mapping in mappings.iter().map(|name| &schema["definitions"][name]).chain([&schema]) {
        for key in mapping["properties"].as_object().unwrap().keys() {
            assert!(manual.contains(&format!("`{key}`")), "the manual lacks {key}");
        }
    }
    folder.write("first.yaml", manual.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap());
    rollcage_in(&folder, &["test"]).await.success();
}
