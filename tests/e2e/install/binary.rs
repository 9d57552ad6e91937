//! The binary needs nothing beside it. `./dev package` runs these on what `cargo install` made.

use rollcage_tests::process::local;
use rollcage_tests::tools::rollcage_binary;
use rollcage_tests::{Config, Manifests, Namespace, Scope, run};

#[tokio::test]
async fn it_runs_a_rollout() {
    let ns = Namespace::new().await;
    assert_eq!(ns.rollcage(&["crds"]).await.success().objects(), rollcage_api::crd::all());
    let _host = ns.host().await;
    ns.apply(Config::new("web").replicas(2)).await;
    ns.complete("web-1").await;
    ns.set_image("web", "app:v2").await;
    ns.complete("web-2").await;
    ns.sized("web-2", 2).await;
}

#[tokio::test]
async fn it_runs_the_test_runner() {
    let folder = Scope::new();
    folder.write("web.json", Config::new("web").replicas(3).json().to_string());
    let rollcage = async |args: &[&str]| run(local(rollcage_binary()).current_dir(folder.path()).args(args)).await;
    rollcage(&["simulate", "-f", "web.json", "--report", "report.html"]).await.success();
    assert!(std::fs::read_to_string(folder.path().join("report.html")).unwrap().contains("<svg"));
    rollcage(&["check", "rolling", "--runs", "10"]).await.success();
}
