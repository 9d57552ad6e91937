//! Everything that exists in the model cluster, and the passing of time.

use super::revision::Revision;
use super::story::Story;
use super::task::Tasks;
use super::traffic::Traffic;
use crate::Setup;
use crate::scenario::PodRule;
use crate::timeline::{Kind, Sample};
use rollcage_api::contract::Budget;
use rollcage_api::time::Time;
use rollcage_engine::{Config, Pod, Task};
use std::collections::HashMap;
use std::sync::Arc;

pub struct Cluster<'a> {
    pub setup: &'a Setup,
    pub now: Time,
    /// Each write replaces the `Arc`, which so stands for a resource version.
    pub config: Arc<Config>,
    /// Oldest first.
    pub revisions: Vec<Revision>,
    pub tasks: Tasks,
    pub traffic: Arc<Traffic>,
    /// By node.
    pub zones: HashMap<String, String>,
    /// The scenario's pod rules, and those of its events so far.
    pub rules: Vec<&'a PodRule>,
    pub story: Story,
    uids: u64,
}

/// What a host's caches hold.
#[derive(Clone)]
pub struct View {
    pub config: Arc<Config>,
    pub revisions: Vec<Arc<rollcage_engine::Revision>>,
    pub pods: Vec<Arc<Pod>>,
    pub tasks: Vec<Arc<Task>>,
    pub traffic: Arc<Traffic>,
}

impl<'a> Cluster<'a> {
    pub fn new(setup: &'a Setup) -> Cluster<'a> {
        Cluster {
            setup,
            now: setup.start(),
            config: Arc::new(setup.config.clone()),
            revisions: Vec::new(),
            tasks: Tasks::default(),
            traffic: Arc::new(Traffic::as_written(setup)),
            zones: HashMap::new(),
            rules: setup.scenario.pods.0.iter().collect(),
            story: Story::new(setup),
            uids: 0,
        }
    }

    pub fn new_uid(&mut self) -> String {
        self.uids += 1;
        format!("uid-{:06}", self.uids)
    }

    pub fn view(&self) -> View {
        View {
            config: self.config.clone(),
            revisions: self.revisions.iter().map(|revision| revision.seen.clone()).collect(),
            pods: self.revisions.iter().flat_map(|revision| &revision.pods).map(|pod| pod.seen.clone()).collect(),
            tasks: self.tasks.all.iter().map(|task| task.seen.clone()).collect(),
            traffic: self.traffic.clone(),
        }
    }

    pub fn desired(&self) -> u32 {
        self.config.spec.as_ref().map_or(0, |spec| spec.desired())
    }

    pub fn budget(&self) -> Budget {
        match (self.setup.policy.as_ref().and_then(|policy| policy.budget.as_ref()), &self.config.spec) {
            (Some(allowance), _) => allowance.budget(self.desired()),
            (None, Some(spec)) => spec.strategy.budget(self.desired()),
            (None, None) => Budget::default(),
        }
    }

    /// The newest revision, unless that is the one that was complete at the start.
    pub fn latest(&self) -> Option<&Revision> {
        self.revisions.last().filter(|revision| revision.version() > 1 || self.setup.stable().is_none())
    }

    pub fn is_finished(&self) -> bool {
        self.latest().is_some_and(|latest| latest.version() == self.config.status.latest_version)
            && self.revisions.iter().all(|revision| revision.seen.record.is_finished())
    }

    /// Lets the kubelet and Kubernetes' controllers do what is due. Returns whether anything changed.
    pub fn step(&mut self) -> bool {
        let (now, mut changed) = (self.now, false);
        for revision in &mut self.revisions {
            for pod in revision.pods.iter_mut().filter(|pod| pod.due.is_some_and(|due| due <= now)) {
                pod.refresh(now);
                changed = true;
            }
            revision.pods.retain(|pod| pod.gone_at.is_none_or(|at| at > now));
        }
        changed |= self.run_tasks();
        changed |= self.run_replication();
        self.sample();
        changed
    }

    /// When something changes next by itself. Crash loops and endless flapping count only if `cycles` is set.
    pub fn next_change(&self, cycles: bool) -> Option<Time> {
        let pods = self.revisions.iter().flat_map(|revision| {
            let pods = revision.pods.iter().filter(|pod| cycles || !pod.is_cycling());
            pods.flat_map(|pod| {
                [pod.due, pod.available_at(revision.seen.min_ready_seconds).filter(|at| *at > self.now)]
            })
        });
        pods.chain(self.tasks.all.iter().map(|task| task.ends)).flatten().min()
    }

    pub fn resize(&mut self, index: usize, size: u32) {
        self.revisions[index].resize(size);
        self.story.timeline.resizes.observe(self.revisions[index].version(), size);
        self.sample();
    }

    pub fn sample(&mut self) {
        let Budget { floor, ceiling, .. } = self.budget();
        let latest = self.latest().map(|latest| latest.seen.name.as_str());
        let mut sample = Sample { floor, ceiling, weight: self.traffic.share_of(latest), ..Sample::default() };
        for revision in &self.revisions {
            let (size, available) = match Some(revision.seen.name.as_str()) == latest {
                true => (&mut sample.new, &mut sample.new_available),
                false => (&mut sample.old, &mut sample.old_available),
            };
            *size = size.saturating_add(revision.seen.size);
            *available += revision.serving(self.now);
        }
        self.story.sample(self.now, sample);
    }

    pub fn tell(&mut self, kind: Kind, who: &str, what: impl Into<String>, why: impl Into<String>) {
        self.story.tell(self.now, kind, who, what.into(), why.into());
    }
}
