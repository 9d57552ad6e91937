//! The rows that time rollouts on the control plane.

use crate::peer::{Fleet, Peer, Shape, peer_token};
use crate::report::{Figure, Report, Target};
use crate::testbed::Testbed;
use crate::usage::Usage;
use crate::{Options, median};
use rollcage_tests::openshift;
use std::time::{Duration, Instant};

/// Lets the last writes of a rollout land, so that they count toward it and not toward the next.
async fn rest() {
    tokio::time::sleep(Duration::from_secs(1)).await;
}

pub async fn updates(testbed: &Testbed, options: &Options, report: &mut Report) -> anyhow::Result<()> {
    let usual = Shape::new(options.replicas);
    let cases = [
        ("25% / 25%, ready after 2 s", Shape { ready_after_ms: 2000, ..usual.clone() }, 1.05),
        ("25% / 25%, ready at once", usual.clone(), 1.0),
        (
            "surge 1 / unavailable 0, ready at once",
            Shape { max_surge: 1.into(), max_unavailable: 0.into(), ..usual },
            1.0,
        ),
    ];
    for (name, shape, most) in cases {
        let samples = time_updates(testbed, Peer::Rollcage, &shape, options.repeats).await?;
        let deployments = median(time_updates(testbed, Peer::Deployments, &shape, options.repeats).await?);
        let mut deployer = Vec::new();
        for _ in 0..options.deployer_repeats {
            deployer.push(time_deployer(testbed, &shape).await);
        }
        let (seconds, deployer) = (median(samples.clone()), (!deployer.is_empty()).then(|| median(deployer)));
        let figure = Figure::new(format!("Update of {} replicas, {name}", shape.replicas), seconds, "s");
        let figure = figure.beside(deployments).target(Target::WithinDeployments(most));
        report.add(Figure { samples, openshift_deployer: deployer, ..figure })?;
        if let (Some(deployer), 0) = (deployer, shape.ready_after_ms) {
            let measure = format!("Speed-up over OpenShift's deployer, {name}");
            report.add(Figure::new(measure, deployer / seconds, "×").target(Target::AtLeast(15.0)))?;
        }
    }
    Ok(())
}

async fn time_updates(testbed: &Testbed, peer: Peer, shape: &Shape, repeats: u32) -> anyhow::Result<Vec<f64>> {
    let mut fleet = Fleet::create(testbed, peer, shape, 1).await?;
    let mut samples = Vec::new();
    for _ in 0..repeats {
        rest().await;
        samples.push(fleet.update().await?);
    }
    fleet.remove(testbed).await;
    Ok(samples)
}

/// The deployer's own running time. On OpenShift the start-up of its pod comes on top.
async fn time_deployer(testbed: &Testbed, shape: &Shape) -> f64 {
    let ns = testbed.plane.namespace().await;
    let token = peer_token(&ns).await;
    openshift::prepare(&ns, &shape.config("web", 1), &shape.config("web", 2)).await;
    let start = Instant::now();
    openshift::deploy(&ns, &token, "web-2").await.success();
    let seconds = start.elapsed().as_secs_f64();
    ns.sized("web-2", shape.replicas.into()).await;
    testbed.clear(&ns).await;
    seconds
}

struct Cost {
    seconds: f64,
    cpu_seconds: f64,
    peak_mib: f64,
    writes_each: f64,
}

async fn update_at_once(testbed: &Testbed, peer: Peer, count: u32) -> anyhow::Result<Cost> {
    let mut fleet = Fleet::create(testbed, peer, &Shape::new(3), count).await?;
    let quiet = async || loop {
        let writes = testbed.writes()?;
        rest().await;
        if testbed.writes()? == writes {
            return anyhow::Ok(writes);
        }
    };
    let (writes, before) = (quiet().await?, Usage::of(fleet.process())?);
    let seconds = fleet.update().await?;
    let (writes_each, after) = ((quiet().await? - writes) / f64::from(count), Usage::of(fleet.process())?);
    fleet.remove(testbed).await;
    Ok(Cost { seconds, cpu_seconds: after.cpu_seconds - before.cpu_seconds, peak_mib: after.peak_mib, writes_each })
}

/// Rollcage's cost and the Deployment controller's. They take turns, so that a drift of the machine's speed hits both.
async fn median_costs(testbed: &Testbed, count: u32, repeats: u32) -> anyhow::Result<[Cost; 2]> {
    let mut costs = [Vec::new(), Vec::new()];
    for _ in 0..repeats {
        for (peer, costs) in [Peer::Rollcage, Peer::Deployments].into_iter().zip(&mut costs) {
            costs.push(update_at_once(testbed, peer, count).await?);
        }
    }
    Ok(costs.map(|costs| {
        let of = |read: fn(&Cost) -> f64| median(costs.iter().map(read).collect());
        Cost {
            seconds: of(|cost| cost.seconds),
            cpu_seconds: of(|cost| cost.cpu_seconds),
            peak_mib: of(|cost| cost.peak_mib),
            writes_each: of(|cost| cost.writes_each),
        }
    }))
}

pub async fn fleets(testbed: &Testbed, options: &Options, report: &mut Report) -> anyhow::Result<()> {
    let mut previous: Option<(u32, Cost, Cost)> = None;
    for &count in &options.fleets {
        let is_large = count >= 1000;
        let [ours, theirs] = median_costs(testbed, count, if is_large { 1 } else { options.fleet_repeats }).await?;
        let mut add = |what: &str, unit, read: fn(&Cost) -> f64, most: Option<f64>| {
            let figure =
                Figure::new(format!("{count} workloads of 3 replicas updated at once: {what}"), read(&ours), unit);
            report.add(figure.beside(read(&theirs)).target(most.map(Target::WithinDeployments)))
        };
        add("wall time", "s", |cost| cost.seconds, Some(if is_large { 0.8 } else { 1.0 }))?;
        add("CPU", "s", |cost| cost.cpu_seconds, Some(0.25))?;
        add("API writes per rollout", "", |cost| cost.writes_each, Some(1.0))?;
        add("peak memory", "MiB", |cost| cost.peak_mib, is_large.then_some(0.4))?;
        if let Some((fewer, ours_before, theirs_before)) = previous {
            let measure = format!("Growth of CPU from {fewer} to {count} workloads");
            let figure = Figure::new(measure, ours.cpu_seconds / ours_before.cpu_seconds, "×");
            let most = Target::AtMost(f64::from(count) * 12.0 / f64::from(fewer) / 10.0);
            report.add(figure.beside(theirs.cpu_seconds / theirs_before.cpu_seconds).target(most))?;
        }
        previous = Some((count, ours, theirs));
    }
    Ok(())
}

pub async fn soak(testbed: &Testbed, options: &Options, report: &mut Report) -> anyhow::Result<()> {
    let (workloads, rounds) = (options.soak_workloads, options.soak_rollouts.div_ceil(options.soak_workloads));
    let mut fleet = Fleet::create(testbed, Peer::Rollcage, &Shape::new(1), workloads).await?;
    let mut samples = Vec::new();
    for _ in 0..rounds {
        fleet.update().await?;
        samples.push(Usage::of(fleet.process())?.resident_mib);
    }
    fleet.remove(testbed).await;
    // The history of 10 revisions must have filled before memory can be flat.
    let (warm, last) = (samples[samples.len() * 3 / 10], samples[samples.len() - 1]);
    let name = format!("{} rollouts over {workloads} workloads", rounds * workloads);
    report.add(Figure { samples, ..Figure::new(format!("{name}: memory at the end"), last, "MiB") })?;
    let growth = Figure::new(format!("{name}: growth of memory after the first 30%"), (last / warm - 1.0) * 100.0, "%");
    report.add(growth.target(Target::AtMost(5.0)))
}
