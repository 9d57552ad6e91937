//! What a hook's pod is made of.

use super::running;
use rollcage_tests::{Config, Object, hook, json};

#[tokio::test]
async fn a_hook_pod_is_modelled_on_its_container() {
    let secret = json!({"name": "B", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}});
    let app = json!({
        "name": "app", "image": " app:v1 ", "workingDir": "/srv", "ports": [{"containerPort": 80}],
        "env": [{"name": "A", "value": "old"}, secret], "envFrom": [{"configMapRef": {"name": "settings"}}],
        "resources": {"limits": {"cpu": "1"}}, "readinessProbe": {"tcpSocket": {"port": 80}},
        "volumeMounts": [{"name": "wanted", "mountPath": "/a"}, {"name": "other", "mountPath": "/b"}],
    });
    let pod = json!({
        "containers": [{"name": "proxy", "image": "proxy"}, app],
        "volumes": [{"name": "wanted", "emptyDir": {}}, {"name": "other", "emptyDir": {}}],
        "serviceAccountName": "robot", "automountServiceAccountToken": false,
        "tolerations": [{"key": "team", "operator": "Exists"}],
    });
    let mut pre = hook("Abort", "migrate");
    pre["execNewPod"]["env"] = json!([{"name": "C", "value": "$(A)"}, {"name": "A", "value": "new"}]);
    pre["execNewPod"]["volumes"] = json!(["wanted", "unknown"]);
    let config = Config::new("web").replicas(0);
    let (ns, _host) = running(&config).await;
    ns.apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "robot"}})).await;
    ns.apply(
        config.set("/spec/template/spec", pod).set("/spec/strategy/labels", json!({"team": "a"})).hook("pre", pre),
    )
    .await;
    ns.complete("web-2").await;

    let pod = ns.starts().remove(0).object;
    assert_eq!(
        [pod.label("team"), pod.label("app"), pod.label("openshift.io/deployer-pod.type")],
        ["a", "", "hook-pre"]
    );
    let (spec, container) = (&pod["spec"], &pod["spec"]["containers"][0]);
    assert_eq!(spec["containers"].as_array().unwrap().len(), 1);
    assert_eq!([&container["name"], &container["image"], &container["workingDir"]], ["lifecycle", "app:v1", "/srv"]);
    let env = json!([
        {"name": "A", "value": "new"}, secret, {"name": "C", "value": "$(A)"},
        {"name": "OPENSHIFT_DEPLOYMENT_NAME", "value": "web-2"}, {"name": "OPENSHIFT_DEPLOYMENT_NAMESPACE", "value": ns.name},
    ]);
    assert_eq!(container["env"], env);
    assert_eq!(
        [&container["envFrom"], &container["resources"]["limits"]],
        [&app["envFrom"], &app["resources"]["limits"]]
    );
    assert!(container["ports"].is_null() && container["readinessProbe"].is_null());
    assert_eq!(
        (&container["volumeMounts"], &spec["volumes"]),
        (&json!([app["volumeMounts"][0]]), &json!([{"name": "wanted", "emptyDir": {}}]))
    );
    assert_eq!(
        [&spec["serviceAccountName"], &spec["tolerations"][0]["key"], &spec["restartPolicy"]],
        ["robot", "team", "Never"]
    );
    assert!((1..=21_600).contains(&spec["activeDeadlineSeconds"].as_i64().unwrap()));
}

#[tokio::test]
async fn params_of_the_other_strategy_type_do_nothing() {
    let failing = json!({"pre": hook("Abort", "exit-1"), "timeoutSeconds": 1});
    let rolling = Config::new("web").image("app_slow-2000").set("/spec/strategy/recreateParams", failing.clone());
    let (ns, _host) = running(&rolling).await;
    ns.apply(Config::new("other").image("app_slow-2000").recreate().set("/spec/strategy/rollingParams", failing)).await;
    ns.complete("other-1").await;
    assert!(ns.starts().is_empty());
}
