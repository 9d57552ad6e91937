//! Each rule of validation, with the field that its error names.

use rollcage_api::contract::limits;
use rollcage_api::state::{self, State};
use rollcage_api::{config, parse, plugin, policy};
use serde_json::{Value, json};

fn with(mut object: Value, pointer: &str, value: Value) -> String {
    let field = pointer.split('/').skip(1).fold(&mut object, |parent, key| match key.parse::<usize>() {
        Ok(index) => &mut parent[index],
        Err(_) => &mut parent[key],
    });
    *field = value;
    object.to_string()
}

fn config_problem(pointer: &str, value: Value) -> Option<String> {
    let valid = json!({"template": {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "app", "image": "app"}]}}});
    parse::<config::Spec>("spec", &with(valid, pointer, value))
        .and_then(|spec| spec.validate())
        .err()
        .map(|invalid| invalid.field)
}

fn policy_problem(pointer: &str, value: Value) -> Option<String> {
    parse::<policy::Spec>("spec", &with(json!({}), pointer, value))
        .and_then(|spec| spec.validate())
        .err()
        .map(|invalid| invalid.field)
}

#[test]
fn an_invalid_config_names_its_field() {
    let exec = json!({"command": ["run"]});
    let rolling = "/strategy/rollingParams";
    for (pointer, value, field) in [
        ("/replicas", json!(-1), "spec.replicas"),
        ("/replicas", json!("3"), "spec.replicas"),
        ("/minReadySeconds", json!(600), "spec.minReadySeconds"),
        ("/template", json!(null), "spec.template"),
        ("/template/metadata", json!({}), "spec.selector"),
        ("/selector", json!({"a": "c"}), "spec.template.metadata.labels"),
        ("/template/spec/containers", json!([]), "spec.template.spec.containers"),
        ("/template/spec/containers/0/image", json!(" "), "spec.template.spec.containers[0].image"),
        ("/template/spec/initContainers", json!([{"image": "a"}]), "spec.template.spec.initContainers[0].name"),
        ("/template/spec/restartPolicy", json!("Never"), "spec.template.spec.restartPolicy"),
        ("/triggers", json!([{"type": "ImageChange"}]), "spec.triggers[0].imageChangeParams.containerNames"),
        ("/strategy/type", json!("Custom"), "spec.strategy.customParams"),
        ("/strategy/activeDeadlineSeconds", json!(600), "spec.strategy.activeDeadlineSeconds"),
        (
            "/strategy/customParams/environment",
            json!([{"name": "1X"}]),
            "spec.strategy.customParams.environment[0].name",
        ),
        (rolling, json!({"timeoutSeconds": 0}), "spec.strategy.rollingParams.timeoutSeconds"),
        (rolling, json!({"updatePeriodSeconds": 0}), "spec.strategy.rollingParams.updatePeriodSeconds"),
        (rolling, json!({"maxSurge": 0, "maxUnavailable": "0%"}), "spec.strategy.rollingParams.maxUnavailable"),
        (rolling, json!({"maxUnavailable": "101%"}), "spec.strategy.rollingParams.maxUnavailable"),
        (rolling, json!({"maxSurge": "+5%"}), "spec.strategy.rollingParams.maxSurge"),
        (rolling, json!({"maxSurge": -1}), "spec.strategy.rollingParams.maxSurge"),
        (rolling, json!({"pre": {"execNewPod": exec}}), "spec.strategy.rollingParams.pre.failurePolicy"),
        (rolling, json!({"pre": {"failurePolicy": "Abort"}}), "spec.strategy.rollingParams.pre"),
        (
            rolling,
            json!({"post": {"failurePolicy": "Abort", "execNewPod": {}}}),
            "spec.strategy.rollingParams.post.execNewPod.command",
        ),
    ] {
        assert_eq!(config_problem(pointer, value.clone()).as_deref(), Some(field), "{pointer}: {value}");
    }
}

#[test]
fn what_upstream_allows_is_valid() {
    for (pointer, value) in [
        ("/minReadySeconds", json!(599)),
        ("/selector", json!({})),
        ("/triggers", json!([{"type": "Unheard-of"}])),
        ("/strategy/rollingParams", json!({"maxSurge": "500%", "maxUnavailable": "100%"})),
        ("/strategy/recreateParams", json!({"timeoutSeconds": -1, "pre": {}})),
        ("/strategy", json!({"type": "Custom", "customParams": {}})),
    ] {
        assert_eq!(config_problem(pointer, value.clone()), None, "{pointer}: {value}");
    }
}

#[test]
fn an_invalid_policy_names_its_field() {
    let exec = json!({"execNewPod": {"command": ["run"]}});
    for (pointer, value, field) in [
        ("/strategy", json!({"plugin": "../x"}), "spec.strategy.plugin"),
        ("/budget", json!({"maxSurge": "x"}), "spec.budget.maxSurge"),
        ("/acceptance", json!([{"plugin": "a"}, {"plugin": "a"}]), "spec.acceptance[1].name"),
        ("/hooks/Smoke", exec.clone(), "spec.hooks.Smoke"),
        ("/hooks/a--b", exec, "spec.hooks.a--b"),
        ("/hooks/smoke", json!({}), "spec.hooks.smoke"),
        ("/hooks/smoke", json!({"job": {"template": 3}}), "spec.hooks.smoke.job.template.spec.containers"),
        ("/traffic", json!({"stableService": "${nme}"}), "spec.traffic.stableService"),
        ("/traffic", json!({"stableService": "a", "httpRoute": "a"}), "spec.traffic.newService"),
    ] {
        assert_eq!(policy_problem(pointer, value.clone()).as_deref(), Some(field), "{pointer}: {value}");
    }
}

#[test]
fn a_policys_limits_are_exact() {
    let params = |bytes: usize| json!({"plugin": "a", "params": {"p": "x".repeat(bytes - r#"{"p":""}"#.len())}});
    assert_eq!(policy_problem("/strategy", params(limits::PARAMS_BYTES)), None);
    assert_eq!(policy_problem("/strategy", params(limits::PARAMS_BYTES + 1)).unwrap(), "spec.strategy.params");

    let checks = |count: usize| (0..count).map(|index| json!({"plugin": format!("p{index}")})).collect();
    assert_eq!(policy_problem("/gates", checks(policy::MAX_CHECKS)), None);
    assert_eq!(policy_problem("/gates", checks(policy::MAX_CHECKS + 1)).unwrap(), "spec.gates");

    let hook = |padding: usize| json!({"execNewPod": {"command": ["x".repeat(padding)], "containerName": ""}});
    let room = policy::MAX_BYTES - with(json!({}), "/hooks/a", hook(0)).len();
    assert_eq!(policy_problem("/hooks/a", hook(room)), None);
    assert_eq!(policy_problem("/hooks/a", hook(room + 1)).unwrap(), "spec");
}

#[test]
fn a_plugin_needs_one_source_and_a_digest() {
    let valid = json!({"source": {"configMap": {"name": "a", "key": "b"}}, "sha256": "0".repeat(64)});
    let problem =
        |pointer, value| parse::<plugin::Spec>("spec", &with(valid.clone(), pointer, value)).unwrap().validate().err();
    assert_eq!(problem("/limits", json!({"memoryMiB": 1})), None);
    assert_eq!(problem("/sha256", json!("0")).unwrap().field, "spec.sha256");
    assert_eq!(problem("/source/oci", json!({"reference": "a"})).unwrap().field, "spec.source");
    assert_eq!(problem("/source/configMap/name", json!("../secrets/a")).unwrap().field, "spec.source.configMap.name");
}

#[test]
fn state_of_another_format_or_past_the_limit_is_refused() {
    let padded = |bytes: usize| format!("{{\"format\":1{}}}", " ".repeat(bytes - 12));
    assert!(State::read(&padded(state::MAX_BYTES)).is_ok());
    assert!(State::read(&padded(state::MAX_BYTES + 1)).is_err());
    assert_eq!(State::read(r#"{"format":2}"#).unwrap_err().field, "state.format");
}
