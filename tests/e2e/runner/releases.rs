//! What earlier releases made must still work. `tests/releases/README.md` says how to freeze a release.

use super::{checked_in, faulty, has, parsed};
use rollcage_api::keys;
use rollcage_tests::{Config, Namespace, Object, Scope, Value, hook, json, rollcage};
use std::fs;
use std::path::{Path, PathBuf};

/// In the order in which they can be created.
const KINDS: [&str; 7] = ["configmap", "plugin", "policy", "service", "httproute", "dc", "rc"];

#[tokio::test]
async fn every_frozen_release_still_works() {
    let entries = fs::read_dir(checked_in("tests/releases")).unwrap().map(|entry| entry.unwrap().path());
    let releases: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        verify(&release).await;
    }
}

#[tokio::test]
async fn this_release_can_be_frozen() {
    let scratch = Scope::new();
    let folder = match std::env::var_os("ROLLCAGE_FREEZE") {
        Some(_) => PathBuf::from(checked_in("tests/releases")).join(env!("CARGO_PKG_VERSION")),
        None => scratch.path().join("release"),
    };
    fs::create_dir(&folder).expect("this version is not frozen yet");
    freeze(&folder).await;
    verify(&folder).await;
}

const SCENARIO: &str = "scenario: 1
name: plugins of all three kinds, as this release compiled them
config: {replicas: 4, strategy: {rollingParams: {maxSurge: 2, maxUnavailable: 0}}}
policy:
  strategy: {plugin: zones}
  acceptance: [{plugin: all-interfaces}]
  hookPolicy: {plugin: all-interfaces}
  hooks: {pre: {execNewPod: {command: [migrate]}}}
plugins: {zones: zones.wasm, all-interfaces: {file: all-interfaces.wasm, limits: {memoryMiB: 16}}}
zones: [a, b]
pods: [{readyAfter: 2s, stopsAfter: 1s}]
hooks: {pre: [{exit: 1}, {takes: 3s}]}
metrics: {match: errors, value: 0}
events: [{at: 2s, do: restartHost}]
expect:
  outcome: Complete
  hooks: [pre, pre]
  says: [trying again, few errors]
  removed: [3, 1, 4, 2]
  fewestAvailable: 4
  mostPods: {atMost: 6}
  end: {new: 4, old: 0}
";

const RESOURCES: &str = "
{apiVersion: rollcage.dev/v1alpha1, kind: RolloutPolicy, metadata: {name: zones}, spec: {strategy: {plugin: zones}}}
---
apiVersion: rollcage.dev/v1alpha1
kind: RolloutPolicy
metadata: {name: canary}
spec:
  strategy: {plugin: canary, params: {steps: [{weight: 25}, {hook: smoke}, {accept: [health]}, {approve: go}]}}
  budget: {maxSurge: 100%}
  acceptance: [{name: health, plugin: pod-health}]
  hooks: {smoke: {execNewPod: {command: [smoke]}}}
  traffic: {stableService: canary, newService: canary-new, httpRoute: canary}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: canary, annotations: {rollcage.dev/managed-by: canary}}
spec: {rules: [{backendRefs: [{name: canary, port: 80, weight: 100}, {name: canary-new, port: 80, weight: 0}]}]}
";

/// Leaves three rollouts in flight where no clock runs: two paused, and one awaiting approval.
async fn freeze(folder: &Path) {
    let file = |name: &str| folder.join(name).to_string_lossy().into_owned();
    fs::copy(checked_in("plugins/examples/zones/zones.wasm"), file("zones.wasm")).unwrap();
    fs::copy(faulty().await, file("all-interfaces.wasm")).unwrap();
    fs::write(file("scenario.yaml"), SCENARIO).unwrap();

    let ns = Namespace::new().await;
    let host = ns.host_with(&["--journal", &file("journal")]).await;
    ns.rollcage(&["plugin", "install", &file("zones.wasm"), "--name", "zones"]).await.success();
    ns.apply(RESOURCES).await;
    for name in ["canary", "canary-new"] {
        ns.apply(super::service(name, "canary")).await;
    }
    let rolling = Config::new("rolling").replicas(3).rolling(1, 0).param("updatePeriodSeconds", 1);
    let zones = Config::new("zones").replicas(3).rolling(1, 0).policy("zones");
    let start = async |config: Config, name: &str| {
        ns.apply(config.clone()).await;
        ns.complete(&format!("{name}-1")).await;
        let config = config.hook("pre", hook("Abort", "migrate")).hook("post", hook("Abort", "announce"));
        ns.apply(config.image("app:v2_slow-2000")).await;
        if name == "canary" {
            return ns.condition(name, "Held", "AwaitingApproval").await;
        }
        ns.wait("rc", &format!("{name}-2"), |rc| rc.size() > 0).await;
        ns.patch("dc", name, json!({"spec": {"paused": true}})).await;
        ns.condition(name, "Held", "Paused").await
    };
    tokio::join!(
        start(rolling, "rolling"),
        start(zones, "zones"),
        start(Config::new("canary").replicas(4).policy("canary"), "canary")
    );
    drop(host);

    let mut objects = Vec::new();
    for kind in KINDS {
        for object in ns.list(kind, "").await.iter().filter(|object| object.name() != "kube-root-ca.crt") {
            let mut object = ns.get(kind, object.name()).await;
            let kept = ["name", "namespace", "uid", "labels", "annotations", "ownerReferences"];
            object["metadata"].as_object_mut().unwrap().retain(|key, _| kept.contains(&key.as_str()));
            // The cluster's own addresses would be taken in another.
            object["spec"]
                .as_object_mut()
                .into_iter()
                .for_each(|spec| spec.retain(|key, _| !key.starts_with("clusterIP")));
            object.as_object_mut().unwrap().retain(|_, value| !value.is_null());
            objects.push(object);
        }
    }
    fs::write(file("in-flight.json"), format!("{:#}\n", json!(objects))).unwrap();
}

async fn verify(folder: &Path) {
    let file = |name: &str| folder.join(name).to_string_lossy().into_owned();
    has(&rollcage(&["test", &file("scenario.yaml")]).await.success(), &["1 passed"]);
    let replayed =
        rollcage(&["replay", &file("journal"), "--plugin", &file("zones.wasm"), "-o", "json"]).await.exits(0);
    let replayed = parsed(&replayed);
    assert!(replayed["same"].as_u64() > Some(20) && replayed["skipped"] == json!({}), "{replayed}");

    let ns = Namespace::new().await;
    restore(&ns, fs::read_to_string(file("in-flight.json")).unwrap()).await;
    let _host = ns.host().await;
    ns.rollcage(&["promote", "canary"]).await.success();
    for name in ["rolling", "zones"] {
        ns.rollcage(&["resume", name]).await.success();
    }
    for (name, replicas) in [("canary", 4), ("rolling", 3), ("zones", 3)] {
        assert_eq!(ns.complete(&format!("{name}-2")).await.size(), replicas);
        assert_eq!(ns.get("rc", &format!("{name}-1")).await.size(), 0);
        assert_eq!(ns.get("dc", name).await["status"]["latestVersion"], 2);
    }
    // The rollouts went on from their saved state: no earlier hook ran again.
    assert_eq!(ns.starts().into_iter().map(|start| start.task).collect::<Vec<_>>(), ["hook-post"; 3]);
    assert_eq!(ns.get("service", "canary").await["spec"]["selector"], json!({"app": "canary"}));
}

/// Makes the objects again. The API server chooses UIDs, so each mention of an old one is rewritten.
async fn restore(ns: &Namespace, mut text: String) {
    let objects: Vec<Value> = serde_json::from_str(&text).unwrap();
    let namespace = objects[0]["metadata"]["namespace"].as_str().unwrap();
    for quote in ["\"", "\\\""] {
        text = text.replace(&format!("{quote}{namespace}{quote}"), &format!("{quote}{}{quote}", ns.name));
    }
    for (index, frozen) in objects.iter().enumerate() {
        let current = |text: &str| serde_json::from_str::<Value>(text).unwrap()[index].take();
        let mut object = current(&text);
        object["metadata"].as_object_mut().unwrap().remove("uid");
        let status = object.as_object_mut().unwrap().remove("status");
        text = text.replace(frozen.uid(), ns.apply(object).await.uid());
        match frozen["kind"].as_str() {
            Some("DeploymentConfig") => {
                _ = ns.patch("dc", &format!("{}/status", frozen.name()), json!({"status": status})).await
            }
            Some("ReplicationController") => {
                let state = current(&text)["metadata"]["annotations"][keys::STATE].take();
                ns.annotate("rc", frozen.name(), keys::STATE, state.as_str().unwrap()).await;
            }
            _ => {}
        }
    }
    for revision in objects.iter().filter(|object| object["kind"] == "ReplicationController") {
        ns.sized(revision.name(), revision.size()).await;
    }
}
