//! The host is killed just before, and just after, each of its writes.

use super::sample;
use super::scenario::Scenario;
use super::trial::{Trial, undisturbed};
use rollcage_tests::proxy::Fault;

async fn sweep(scenario: Scenario) {
    let writes = undisturbed(scenario).await.writes;
    for fault in [Fault::CutBefore, Fault::CutAfter] {
        for mut index in sample((0..writes).collect(), 1) {
            // Status writes coalesce, so a run may be shorter than the undisturbed one. Then its last write is tried.
            loop {
                println!("{scenario:?}: {fault:?} write {index} of about {writes}");
                let mut trial = Trial::new(scenario).await;
                trial.proxy.inject(move |write| (write == index).then_some(fault));
                trial.update().await;
                trial.ends_as_undisturbed().await;
                match trial.proxy.writes().len() {
                    made if made > index => break,
                    made => index = made - 1,
                }
            }
        }
    }
}

#[tokio::test]
async fn rolling_with_hooks() {
    sweep(Scenario::RollingWithHooks).await;
}

#[tokio::test]
async fn recreate() {
    sweep(Scenario::Recreate).await;
}

#[tokio::test]
async fn canary_with_traffic() {
    sweep(Scenario::CanaryWithTraffic).await;
}

#[tokio::test]
async fn custom() {
    sweep(Scenario::Custom).await;
}

#[tokio::test]
async fn a_failing_rollout() {
    sweep(Scenario::Failing).await;
}
