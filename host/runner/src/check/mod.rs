//! Searches seeded worlds for one in which a plugin goes wrong, and shrinks it to a scenario.

mod judge;
mod shrink;
mod subject;
mod worlds;

pub use judge::Problem;
pub use subject::{Role, Subject, is_name};

use crate::scenario::{Many, Scenario};
use crate::timeline::{Outcome, Timeline};
use crate::{Resources, Setup, model};
use anyhow::{Context, bail, ensure};
use judge::Health;
use parking_lot::Mutex;
use rollcage_api::contract::{Answer, Call};
use serde::Serialize;
use serde_json::Value;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

/// The reconciles that shrinking may spend.
const SHRINKING_PASSES: usize = 5 * model::MAX_PASSES;

#[derive(Clone, Copy)]
pub struct Search {
    pub runs: u64,
    pub seed: u64,
    pub threads: usize,
}

#[derive(Serialize)]
pub struct Checked {
    pub role: Role,
    #[serde(flatten)]
    pub tally: Tally,
    pub finding: Option<Finding>,
}

/// The runs before the first that went wrong, by how they ended.
#[derive(Default, Serialize)]
pub struct Tally {
    pub complete: u64,
    /// Rightly, in a world that was not healthy.
    pub failed: u64,
    /// The plugin's `validate` refused the world.
    pub refused: u64,
}

#[derive(Serialize)]
pub struct Finding {
    /// Counted from 1.
    pub run: u64,
    pub problem: Problem,
    pub message: String,
    /// It fails until the problem is mended. It lacks only the plugin's file.
    pub scenario: Scenario,
    pub timeline: Timeline,
}

#[derive(Clone)]
enum Verdict {
    Complete,
    Failed,
    Refused(String),
    Wrong(Problem, String),
}

struct Trial {
    verdict: Verdict,
    health: Health,
    scenario: Scenario,
    run: model::Run,
}

/// The result depends on the seed, and not on the number of threads.
pub fn check(subject: &Subject, role: Role, search: Search) -> anyhow::Result<Checked> {
    let exported = subject.component()?.plugin.interfaces().contains(&role.interface());
    ensure!(exported, "{} does not export the {} interface", subject.name, role.interface().name());
    let world = |run| worlds::generate(subject, role, search.seed, run);
    let (next, end) = (AtomicU64::new(0), AtomicU64::new(search.runs));
    let verdicts = Mutex::new(Vec::new());
    let work = || {
        while let Some(run) =
            Some(next.fetch_add(1, Ordering::Relaxed)).filter(|run| *run < end.load(Ordering::Relaxed))
        {
            let verdict = try_world(subject, role, &world(run)).map(|trial| trial.verdict);
            if matches!(verdict, Ok(Verdict::Wrong(..)) | Err(_)) {
                end.fetch_min(run, Ordering::Relaxed);
            }
            verdicts.lock().push((run, verdict));
        }
    };
    std::thread::scope(|scope| {
        (1..search.threads).for_each(|_| drop(scope.spawn(work)));
        work();
    });

    let mut verdicts = verdicts.into_inner();
    verdicts.sort_by_key(|(run, _)| *run);
    let (mut tally, mut refusal) = (Tally::default(), None);
    for (run, verdict) in verdicts {
        match verdict? {
            Verdict::Complete => tally.complete += 1,
            Verdict::Failed => tally.failed += 1,
            Verdict::Refused(why) => {
                tally.refused += 1;
                refusal.get_or_insert(why);
            }
            Verdict::Wrong(problem, _) => {
                return Ok(Checked { role, tally, finding: Some(minimise(subject, role, world(run), problem, run)?) });
            }
        }
    }
    if let Some(why) = refusal.filter(|_| tally.refused == search.runs) {
        bail!(
            "as {}, {} refused every world; mend --params, or see --as and --provide: {why}",
            role.name(),
            subject.name
        );
    }
    Ok(Checked { role, tally, finding: None })
}

fn try_world(subject: &Subject, role: Role, world: &Value) -> anyhow::Result<Trial> {
    let scenario = subject.cast(role, world).filter(judge::is_fair).context("the world is not a fair scenario")?;
    let resources = Resources::of(&scenario, Path::new(""))?;
    let setup = Setup::new(scenario, resources, subject.plugins.clone())?;
    let run = model::run(&setup, &model::Options::default());
    let good_metrics = subject.metric.is_some() && world.get("metrics").is_none();
    let health = judge::health(&setup.scenario, role, run.queried && !good_metrics);
    let verdict = match judge::problem(&run.timeline, health, run.broke_guard) {
        None | Some((Problem::FailsWhenHealthy, _)) if run.timeline.reason == "InvalidPolicy" => {
            Verdict::Refused(run.timeline.message.clone())
        }
        Some((Problem::FailsWhenHealthy, why)) if would_refuse(subject, role, &run)? => Verdict::Refused(why),
        Some((problem, message)) => Verdict::Wrong(problem, message),
        None if run.timeline.outcome == Outcome::Complete => Verdict::Complete,
        None => Verdict::Failed,
    };
    Ok(Trial { verdict, health, scenario: setup.scenario, run })
}

/// Scaling can lead a strategy into a setting that it would have refused at the start. Then it may fail.
fn would_refuse(subject: &Subject, role: Role, run: &model::Run) -> anyhow::Result<bool> {
    let (component, params) = (subject.component()?, subject.params.as_ref().map_or("{}".into(), Value::to_string));
    Ok(run.contexts.iter().any(|context| {
        let call = Call::Validate { interface: role.interface(), params: params.clone(), context: context.clone() };
        matches!(component.call(&call).answer, Ok(Answer::Refused(_)))
    }))
}

fn minimise(subject: &Subject, role: Role, world: Value, problem: Problem, run: u64) -> anyhow::Result<Finding> {
    let mut passes = 0;
    let world = shrink::shrink(world, |candidate| {
        let trial = (passes < SHRINKING_PASSES).then(|| try_world(subject, role, candidate).ok()).flatten();
        passes += trial.as_ref().map_or(0, |trial| trial.run.passes);
        matches!(trial, Some(Trial { verdict: Verdict::Wrong(found, _), .. }) if found == problem)
    });
    let Trial { verdict, health, mut scenario, run: shrunk } = try_world(subject, role, &world)?;
    let Verdict::Wrong(problem, message) = verdict else { bail!("run {} went wrong only once: {world}", run + 1) };
    scenario.name = format!("{} {}", subject.name, problem.describe());
    scenario.expect = problem.expectation(health);
    // What every world is given is left out where it played no part.
    scenario.approve_after = scenario.approve_after.filter(|_| shrunk.approved || subject.params_mention("approv"));
    if !shrunk.queried && fails_alike(subject, &scenario, &shrunk.timeline) {
        scenario.metrics = Many::default();
    }
    Ok(Finding { run: run + 1, problem, message, scenario, timeline: shrunk.timeline })
}

/// Whether the run is the same with no metrics. It is not if the plugin insists on a source that it never queries.
fn fails_alike(subject: &Subject, scenario: &Scenario, timeline: &Timeline) -> bool {
    let scenario = Scenario { metrics: Many::default(), ..scenario.clone() };
    let resources = Resources::of(&scenario, Path::new(""));
    let setup = resources.and_then(|resources| Setup::new(scenario, resources, subject.plugins.clone()));
    setup.is_ok_and(|setup| model::run(&setup, &model::Options::default()).timeline == *timeline)
}
