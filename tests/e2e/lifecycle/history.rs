//! Pruning, adoption, release and long names.

use super::{failure, hosted, names, running, settled, size};
use crate::manifests::assert_has;
use rollcage_api::{keys, names as naming};
use rollcage_tests::{Config, Namespace, Object, Value, hook, json, openshift};

/// A revision of `web` as OpenShift left it, with no owner.
fn orphan(ns: &Namespace, version: u32, phase: &str, replicas: i64) -> Value {
    let config = Config::new("web").replicas(2).image(&format!("app:v{version}"));
    openshift::revision(ns, config.json(), version, phase, replicas)
}

#[tokio::test]
async fn old_revisions_are_pruned_with_their_hook_pods_but_not_a_newer_failure() {
    let config = Config::new("web").set("/spec/revisionHistoryLimit", 1);
    let (ns, _host) = running(&config).await;
    for (version, command) in [(2, "exit-1"), (3, "exit-0"), (4, "exit-0"), (5, "exit-1"), (6, "exit-1")] {
        ns.apply(config.clone().image(&format!("app:v{version}")).hook("pre", hook("Abort", command))).await;
        ns.wait("rc", &format!("web-{version}"), |revision| ["Complete", "Failed"].contains(&revision.phase())).await;
    }
    ns.gone("pod", "web-2-hook-pre").await;
    assert_eq!(names(&ns, "rc", "").await, ["web-3", "web-4", "web-5", "web-6"]);
    ns.delete("dc", "web").await;
    ns.wait_list("pod", "", |pods| pods.is_empty()).await;
    ns.wait_list("rc", "", |revisions| revisions.is_empty()).await;
}

#[tokio::test]
async fn a_config_takes_over_what_openshift_left_without_restarting_a_pod() {
    let (ns, _host) = hosted().await;
    ns.apply(json!([orphan(&ns, 6, "Complete", 0), orphan(&ns, 7, "Complete", 2)])).await;
    ns.sized("web-7", 2).await;
    let pods = names(&ns, "pod", "").await;
    let config = ns.apply(Config::new("web").replicas(2).image("app:v7")).await;
    ns.condition("web", "Progressing", "NewReplicationControllerAvailable").await;
    assert_eq!(settled(&ns, "web").await["status"]["latestVersion"], 7);
    assert_eq!(ns.get("rc", "web-6").await["metadata"]["ownerReferences"][0]["uid"], config.uid());
    assert_eq!(names(&ns, "pod", "").await, pods);

    ns.rollcage(&["undo", "web", "--wait"]).await.success();
    assert_eq!(ns.get("rc", "web-8").await["spec"]["template"]["spec"]["containers"][0]["image"], "app:v6");
    ns.patch("rc", "web-6", json!({"metadata": {"labels": {keys::CONFIG_NAME: null}}})).await;
    ns.wait("rc", "web-6", |revision| revision["metadata"]["ownerReferences"][0].is_null()).await;
}

#[tokio::test]
async fn of_several_adopted_revisions_in_flight_only_the_newest_goes_on() {
    let (ns, mut host) = hosted().await;
    host.kill();
    let owner = ns.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "owner"}})).await;
    let mut foreign = orphan(&ns, 9, "Running", 1);
    foreign["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": owner.uid(), "controller": true}]);
    ns.apply(json!([
        orphan(&ns, 1, "Complete", 2),
        orphan(&ns, 2, "Running", 1),
        orphan(&ns, 3, "Odd", 0),
        orphan(&ns, 4, "New", 0),
        foreign
    ]))
    .await;
    ns.apply(Config::new("web").replicas(2).image("app:v4")).await;
    host.restart().await;
    assert_eq!(ns.complete("web-4").await.size(), 2);
    for older in ["web-2", "web-3"] {
        assert_eq!(ns.failed(older).await.size(), 0);
    }
    assert_eq!((size(&ns, "web-9").await, &settled(&ns, "web").await["status"]["latestVersion"]), (1, &json!(4)));
}

#[tokio::test]
async fn a_revision_that_is_scaled_or_deleted_by_hand_is_put_back() {
    let (ns, _host) = running(&Config::new("web").replicas(2)).await;
    let first = ns.patch("rc", "web-1", json!({"spec": {"replicas": 0}})).await;
    ns.sized("web-1", 2).await;
    ns.event("ReplicationControllerScaled").await;
    ns.delete("rc", "web-1").await;
    ns.wait("rc", "web-1", |revision| revision.uid() != first.uid() && revision.phase() == "Complete").await;
    assert_eq!(settled(&ns, "web").await["status"]["latestVersion"], 1);
}

#[tokio::test]
async fn the_longest_names_roll_out_and_stay_apart() {
    let (ns, _host) = hosted().await;
    let case = async |name: String| {
        ns.apply(Config::new(&name).hook("pre", hook("Retry", "exit-1-0"))).await;
        ns.complete(&naming::revision(&name, 1)).await;
        ns.rollcage(&["set", "image", &name, "app=app:v2", "--wait"]).await.success();
        ns.rollcage(&["undo", &name, "--wait"]).await.success();
        ns.sized(&naming::revision(&name, 3), 1).await;
    };
    tokio::join!(case("a".repeat(62)), case("a".repeat(253)), case("a".repeat(252) + "b"));
    assert_eq!(names(&ns, "rc", "").await.len(), 9);
}

#[tokio::test]
async fn what_is_unrelated_and_has_the_name_of_a_revision_or_hook_is_left_alone() {
    let (ns, _host) = hosted().await;
    let template = Config::new("other").json()["spec"]["template"].take();
    let object = |kind, name, spec| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
    let pod = ns.apply(object("Pod", "web-1-hook-pre", template["spec"].clone())).await;
    ns.apply(object("ReplicationController", "web-1", json!({"replicas": 0, "template": template}))).await;
    ns.apply(Config::new("web").hook("pre", hook("Abort", "exit-0"))).await;
    let refused = ns.condition("web", "Progressing", "ReplicationControllerCreateError").await;
    assert_has(refused["message"].as_str().unwrap(), "another replication controller has that name");
    assert!(ns.get("rc", "web-1").await["metadata"]["ownerReferences"].is_null());

    ns.delete("rc", "web-1").await;
    assert_has(&failure(&ns, "web", "HookFailed").await, "something unrelated has its name");
    assert_eq!(ns.get("pod", "web-1-hook-pre").await.uid(), pod.uid());
}
