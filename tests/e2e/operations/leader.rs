use super::{Probe, probed};
use crate::spine::deployed;
use rollcage_tests::{Config, Host, Namespace, json};
use rustix::process::Signal;

async fn standby(ns: &Namespace, flags: &[&str]) -> (Host, Probe) {
    let probe = Probe::new();
    let host = ns.host_builder().flags(flags).flags(&["--listen", &probe.0]).spawn().await;
    host.logged("waiting for the lease").await;
    (host, probe)
}

#[tokio::test]
async fn a_standby_writes_nothing_and_takes_over_on_sigterm_without_waiting_for_the_lease() {
    let ns = Namespace::new().await;
    // Far longer than any wait here, so only a handover can make the test pass.
    let flags = ["--leader-elect", "--lease-duration", "3600"];
    let (leader, _) = probed(&ns, &flags).await;
    let (second, probe) = standby(&ns, &flags).await;
    deployed(&ns, Config::new("web")).await;
    assert!(probe.get("/readyz").await.starts_with("HTTP/1.1 200"));
    assert_eq!((probe.metric("rollcage_leader ").await, probe.writes().await), (0.0, 0.0));

    leader.signal(Signal::TERM);
    assert!(leader.exited().await.success());
    second.ready().await;
    ns.set_image("web", "app:v2").await;
    ns.complete("web-2").await;
}

#[tokio::test]
async fn a_standby_takes_over_from_a_killed_leader() {
    let ns = Namespace::new().await;
    let flags = ["--leader-elect", "--lease-duration", "10"];
    let leader = ns.host_with(&flags).await;
    let _second = standby(&ns, &flags).await;
    leader.kill();
    ns.apply(Config::new("web")).await;
    ns.complete("web-1").await;
}

#[tokio::test]
async fn a_leader_whose_lease_is_taken_stops() {
    let ns = Namespace::new().await;
    let leader = ns.host_with(&["--leader-elect", "--lease-name", "mine", "--lease-duration", "10"]).await;
    ns.patch("lease", "mine", json!({"spec": {"holderIdentity": "another"}})).await;
    assert!(!leader.exited().await.success());
    assert!(leader.log().contains("lost its lease"));
    assert_eq!(ns.get("lease", "mine").await["spec"]["holderIdentity"], "another");
}
