//! What starts a rollout, and what does not.

use super::{hosted, image_trigger, running, settled};
use crate::manifests::assert_has;
use rollcage_api::keys;
use rollcage_tests::{Config, Object, hook, json};

#[tokio::test]
async fn only_a_change_to_the_template_fires_the_config_trigger() {
    let limits = "/spec/template/spec/containers/0/resources/limits";
    let config = Config::new("web").set(limits, json!({"cpu": 0.5}));
    let (ns, _host) = running(&config).await;
    let config = config.replicas(2).recreate().hook("pre", hook("Abort", "exit-0")).set("/spec/minReadySeconds", 1);
    ns.apply(config.clone().set(limits, json!({"cpu": "500m"})).set("/spec/template/spec/securityContext", json!({})))
        .await;
    assert_eq!(settled(&ns, "web").await["status"]["latestVersion"], 1);
    ns.apply(config.set("/spec/template/metadata/annotations/restarted", "now")).await;
    assert_eq!(ns.complete("web-2").await.annotation(keys::STATUS_REASON), "config change");
}

#[tokio::test]
async fn an_image_trigger_waits_for_an_image_and_fires_only_for_its_container() {
    let (ns, _host) = hosted().await;
    let config = Config::new("web").set("/spec/triggers", image_trigger());
    ns.apply(config.clone().image(" ")).await;
    assert_has(
        ns.condition("web", "Held", "ImageMissing").await["message"].as_str().unwrap(),
        "rollcage set image web app=",
    );
    ns.rollcage(&["set", "image", "web", "app=app:v1", "--wait"]).await.success();
    let containers = json!([{"name": "app", "image": " app:v1 "}, {"name": "proxy", "image": "proxy"}]);
    ns.apply(config.set("/spec/template/spec/containers", containers)).await;
    assert_eq!(settled(&ns, "web").await["status"]["latestVersion"], 1);
    ns.set_image("web", "app:v2").await;
    assert_eq!(ns.complete("web-2").await.annotation(keys::STATUS_REASON), "image change");
}

#[tokio::test]
async fn with_no_trigger_only_a_manual_rollout_starts() {
    let (ns, _host) = hosted().await;
    ns.apply(Config::new("web").set("/spec/triggers", json!([]))).await;
    assert_eq!(settled(&ns, "web").await["status"]["latestVersion"], 0);
    ns.rollcage(&["latest", "web", "--wait"]).await.success();
    ns.set_image("web", "app:v2").await;
    let status = settled(&ns, "web").await["status"].take();
    assert_eq!((&status["latestVersion"], &status["details"]["causes"]), (&json!(1), &json!([{"type": "Manual"}])));
}

#[tokio::test]
async fn an_invalid_config_says_why_and_leaves_its_pods_alone() {
    let (ns, _host) = running(&Config::new("web")).await;
    ns.apply(Config::new("web").image("app:v2").rolling(0, 0)).await;
    assert_has(ns.condition("web", "Progressing", "InvalidConfig").await["message"].as_str().unwrap(), "rollingParams");
    assert_has(&ns.rollcage(&["status", "web", "--watch"]).await.exits(1).stdout, "is invalid");
    ns.sized("web-1", 1).await;
    ns.apply(Config::new("web").image("app:v2")).await;
    ns.complete("web-2").await;
}
