//! One run of a scenario behind the proxy, and the verdict on it.

use super::scenario::{REPLICAS, Scenario};
use rollcage_tests::proxy::Proxy;
use rollcage_tests::{Host, Namespace, Object, PATIENCE, Recorder, Value};
use std::time::{Duration, Instant};
use tokio::sync::OnceCell;

/// How a rollout ended, without what differs from run to run.
#[derive(Debug, PartialEq)]
struct Outcome {
    revisions: Vec<String>,
    conditions: Vec<String>,
    /// Sorted, with application pods named after their revisions.
    pods: Vec<String>,
    starts: Vec<String>,
    traffic: Vec<String>,
}

pub struct Undisturbed {
    outcome: Outcome,
    pub writes: usize,
}

pub async fn undisturbed(scenario: Scenario) -> &'static Undisturbed {
    static RUNS: [OnceCell<Undisturbed>; 5] = [const { OnceCell::const_new() }; 5];
    let run = || async {
        let mut trial = Trial::new(scenario).await;
        trial.proxy.inject(|_| None);
        trial.update().await;
        let (revisions, starts) = scenario.expected();
        let outcome = trial.settle(|it| it.revisions == revisions && it.starts == starts && is_at_rest(it)).await;
        Undisturbed { outcome, writes: trial.proxy.writes().len() }
    };
    RUNS[scenario as usize].get_or_init(run).await
}

fn is_at_rest(outcome: &Outcome) -> bool {
    let has = |text: &str| outcome.conditions.iter().any(|condition| condition.contains(text));
    let serving = outcome.pods.iter().filter(|pod| pod.ends_with("Running")).count();
    // Only a failed rollout keeps its task pods.
    let has_ended = has("Failed") || (has("NewReplicationControllerAvailable") && outcome.pods.len() == serving);
    has_ended && has(r#""Available" "True""#) && !has("Restoring") && serving == REPLICAS as usize
}

pub struct Trial {
    scenario: Scenario,
    recorder: Recorder,
    pub host: Host,
    pub proxy: Proxy,
    pub ns: Namespace,
}

impl Trial {
    pub async fn new(scenario: Scenario) -> Trial {
        Trial::on(Namespace::new().await, scenario, &[]).await
    }

    /// Rolls out the first version.
    pub async fn on(ns: Namespace, scenario: Scenario, flags: &[&str]) -> Trial {
        let proxy = Proxy::start(&ns.plane);
        if scenario == Scenario::Custom {
            ns.allow_deployer().await;
        }
        ns.apply(scenario.before()).await;
        let host = ns.host_builder().server(&proxy.url).flags(flags).start().await;
        ns.condition("web", "Progressing", "NewReplicationControllerAvailable").await;
        // Configs, revisions, pods, Jobs and policies at least. Faults of watches would otherwise hit nothing.
        ns.until("the proxy to relay the host's watches", || async { (proxy.open_watches() >= 5).then_some(()) }).await;
        Trial { scenario, recorder: ns.record("web").await, host, proxy, ns }
    }

    pub async fn update(&self) {
        self.ns.apply(self.scenario.update()).await;
    }

    pub async fn ends_as_undisturbed(&mut self) {
        let expected = &undisturbed(self.scenario).await.outcome;
        println!("expecting {expected:?}");
        self.settle(|outcome| outcome == expected).await;
    }

    /// Waits for such an outcome and then for a quiet moment, and checks the budget. A host that the proxy has cut off
    /// is killed, and a new one started.
    async fn settle(&mut self, is_expected: impl Fn(&Outcome) -> bool) -> Outcome {
        let (start, mut quiet_since, mut writes) = (Instant::now(), Instant::now(), 0);
        let outcome = loop {
            if self.proxy.is_cut() {
                self.host.kill();
                self.proxy.reconnect();
                self.host.restart().await;
                quiet_since = Instant::now();
            }
            let outcome = self.outcome().await;
            if !is_expected(&outcome) || writes != self.proxy.writes().len() {
                (quiet_since, writes) = (Instant::now(), self.proxy.writes().len());
            } else if quiet_since.elapsed() > Duration::from_millis(500) {
                break outcome;
            }
            if start.elapsed() > PATIENCE {
                panic!("{:?} came to {outcome:?}\n{:#?}\n{}", self.scenario, self.proxy.writes(), self.ns.dump().await);
            }
            tokio::time::sleep(Duration::from_millis(300)).await;
        };
        let record = self.recorder.read().await;
        if let Some((floor, ceiling)) = self.scenario.budget() {
            assert!(record.fewest_available >= floor && record.largest_size <= ceiling, "{record:?}");
        }
        assert!(self.scenario != Scenario::Recreate || !record.overlapped, "{record:?}");
        outcome
    }

    async fn outcome(&self) -> Outcome {
        let ns = &self.ns;
        let sorted = |mut lines: Vec<String>| {
            lines.sort();
            lines
        };
        let describe =
            async |kind, line: fn(&Value) -> String| sorted(ns.list(kind, "").await.iter().map(line).collect());
        let config = ns.get("dc", "web").await;
        let conditions = config["status"]["conditions"].as_array().into_iter().flatten();
        let mut traffic = Vec::new();
        if self.scenario == Scenario::CanaryWithTraffic {
            traffic = describe("service", |it| format!("{} {}", it.name(), it["spec"]["selector"])).await;
            traffic.extend(describe("httproute", |it| it["spec"].to_string()).await);
        }
        Outcome {
            revisions: describe("rc", |rc| format!("{} {} {}", rc.name(), rc.phase(), rc.size())).await,
            conditions: sorted(
                conditions.map(|it| format!("{} {} {}", it["type"], it["status"], it["reason"])).collect(),
            ),
            pods: describe("pod", |pod| {
                format!("{} {}", pod["metadata"]["generateName"].as_str().unwrap_or(pod.name()), pod.phase())
            })
            .await,
            starts: ns.starts().into_iter().map(|start| start.pod).collect(),
            traffic,
        }
    }
}
