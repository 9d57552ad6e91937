//! Approvals, restarts and new versions in the middle of a canary's steps.

use super::{awaits_approval, canary, deploy, sizes, state};
use rollcage_tests::{Namespace, Object, json};

#[tokio::test]
async fn promote_approves_one_point_and_full_skips_the_rest_but_not_the_post_hook() {
    let ns = Namespace::new().await;
    let _host = ns.host().await;
    let steps = json!([{"weight": 25}, {"approve": "one"}, {"weight": 50}, {"approve": "two"}, {"hook": "smoke"}]);
    let hook = json!({"execNewPod": {"containerName": "app", "command": ["true"]}});
    deploy(&ns, 4, json!({"strategy": canary(steps), "hooks": {"smoke": hook, "post": hook}})).await;

    ns.set_image("web", "app:v2").await;
    awaits_approval(&ns, "web-2", "one").await;
    assert_eq!(sizes(&ns).await, (1, 3));
    ns.rollcage(&["promote", "web"]).await.success();
    awaits_approval(&ns, "web-2", "two").await;
    assert_eq!(sizes(&ns).await, (2, 2));

    ns.rollcage(&["promote", "web", "--full"]).await.success();
    ns.complete("web-2").await;
    let hooks: Vec<_> = ns.starts().into_iter().map(|start| start.pod).collect();
    assert_eq!(hooks, ["web-1-hook-post", "web-2-hook-post"]);
}

#[tokio::test]
async fn a_restart_keeps_the_end_of_a_pause_and_a_new_version_starts_from_step_one() {
    let ns = Namespace::new().await;
    let mut host = ns.host().await;
    let steps = json!([{"weight": 25}, {"approve": "one"}, {"hook": "smoke"}, {"weight": 50}, {"pause": "1h"}]);
    let smoke = json!({"execNewPod": {"containerName": "app", "command": ["true"]}});
    deploy(&ns, 4, json!({"strategy": canary(steps), "hooks": {"smoke": smoke}, "budget": {"maxSurge": 1}})).await;

    ns.set_image("web", "app:v2").await;
    awaits_approval(&ns, "web-2", "one").await;
    ns.rollcage(&["promote", "web"]).await.success();
    let end = state(&ns.wait("rc", "web-2", |rc| state(rc).waiting.contains("pausing")).await).strategy.wake;
    assert!(end.is_some());

    // Scaling makes the new host ask the plugin, which shows where it believes the rollout to be.
    host.restart().await;
    ns.scale("web", 6).await;
    ns.sized("web-2", 3).await;
    ns.sized("web-1", 3).await;
    assert_eq!(state(&ns.get("rc", "web-2").await).strategy.wake, end);
    assert_eq!(ns.starts().len(), 1);

    let record = ns.record("web").await;
    ns.set_image("web", "app:v3").await;
    awaits_approval(&ns, "web-3", "one").await;
    assert_eq!((ns.get("rc", "web-3").await.size(), sizes(&ns).await), (2, (0, 4)));
    assert_eq!(record.read().await.fewest_available, 6);
}
