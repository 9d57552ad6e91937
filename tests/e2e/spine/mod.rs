//! The main job: a config is applied, and the host rolls it out.

mod invalid;
mod recreate;
mod rolling;

use rollcage_tests::{Config, Namespace, Object, Recorder};

/// Rolls out a first version of `web`, and starts to record.
pub async fn deployed(ns: &Namespace, config: Config) -> Recorder {
    let size = ns.apply(config).await.size();
    ns.complete("web-1").await;
    ns.sized("web-1", size).await;
    ns.record("web").await
}

#[tokio::test]
async fn the_hosts_own_scenarios_pass() {
    let folder = rollcage_tests::tools::repository().join("tests/scenarios");
    let report = rollcage_tests::rollcage(&["test", folder.to_str().unwrap()]).await.success();
    assert!(report.contains("ok   cancel wins at a gate"), "{report}");
}
