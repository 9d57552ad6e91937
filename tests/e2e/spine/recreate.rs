use super::deployed;
use rollcage_tests::{Config, Namespace, Object};

#[tokio::test]
async fn no_new_pod_starts_while_an_old_one_is_terminating() {
    let ns = Namespace::new().await;
    let _host = ns.host().await;
    let recorder = deployed(&ns, Config::new("web").replicas(3).recreate().image("app:v1_lingers-1500")).await;
    ns.set_image("web", "app:v2").await;
    ns.complete("web-2").await;
    let record = recorder.read().await;
    assert_eq!(record.resizes(), "o0 n1 n3");
    assert!(!record.overlapped, "{record:?}");
}

#[tokio::test]
async fn an_evicted_pod_does_not_block_it() {
    let ns = Namespace::new().await;
    let _host = ns.host().await;
    deployed(&ns, Config::new("web").replicas(2).recreate()).await;
    let evicted = ns.list("pod", "deployment=web-1").await[0].name().to_owned();
    ns.evict(&evicted).await;
    ns.wait("pod", &evicted, |pod| pod.phase() == "Failed").await;
    ns.set_image("web", "app:v2").await;
    ns.complete("web-2").await;
    assert_eq!(ns.get("pod", &evicted).await.phase(), "Failed", "it is still there");
}
