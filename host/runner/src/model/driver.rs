//! The host's loop in the model: look, reconcile, write, read. It can be disturbed at any one write.

use super::Options;
use super::api::Rejected;
use super::audit::{self, Audit};
use super::cluster::{Cluster, View};
use super::host::Surroundings;
use super::metrics::Metrics;
use crate::timeline::Kind;
use rollcage_api::contract::Context;
use rollcage_api::time::{Millis, Time};
use rollcage_engine::{Effect, Observed, Plan, Read, Refusal, RefusalKind, Replies, Reply};

/// How long a host waits before it tries again what the cluster keeps rejecting.
const BACKOFF: Millis = 1000;

/// A mishap at one of the host's writes.
#[derive(Clone, Copy, Debug)]
pub struct Disturbance {
    /// Counted from 0.
    pub write: usize,
    pub mishap: Mishap,
    /// How long the host is away, or behind.
    pub lasts: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    CrashBefore,
    CrashAfter,
    /// The write is made. The host sees an error, and reconciles once more from the view that it had.
    LostReply,
    Refused,
    /// From here on the host sees no change to pods and tasks but its own.
    LaggingView,
    /// The host freezes before the write, and another takes over. Later it wakes and carries on with its plan.
    FrozenLeader,
}

impl Mishap {
    pub const ALL: [Mishap; 6] = [
        Mishap::CrashBefore,
        Mishap::CrashAfter,
        Mishap::LostReply,
        Mishap::Refused,
        Mishap::LaggingView,
        Mishap::FrozenLeader,
    ];
}

pub struct Driver<'a> {
    options: &'a Options<'a>,
    pub metrics: Metrics<'a>,
    pub contexts: Vec<Context>,
    pub writes: usize,
    pub down_until: Time,
    wake: Option<Time>,
    replies: Replies,
    audit: Audit,
    /// The view for the next reconcile alone.
    stale: Option<View>,
    lag: Option<(Time, View)>,
    frozen: Option<(Time, View, Vec<Effect>)>,
}

impl<'a> Driver<'a> {
    pub fn new(options: &'a Options, metrics: Metrics<'a>) -> Driver<'a> {
        Driver {
            options,
            metrics,
            contexts: Vec::new(),
            writes: 0,
            down_until: 0,
            wake: None,
            replies: Replies::default(),
            audit: Audit::default(),
            stale: None,
            lag: None,
            frozen: None,
        }
    }

    /// Forgets all that is not in the cluster.
    pub fn restart(&mut self, at: Time) {
        self.down_until = self.down_until.max(at);
        (self.replies, self.wake, self.stale, self.lag) = (Replies::default(), None, None, None);
    }

    pub fn is_disturbed(&self, now: Time) -> bool {
        self.down_until > now || self.lag.is_some() || self.frozen.is_some()
    }

    pub fn next_wake(&self, now: Time) -> Option<Time> {
        let back = (self.down_until > now).then_some(self.down_until);
        let ends = [self.lag.as_ref().map(|(until, _)| *until), self.frozen.as_ref().map(|(until, ..)| *until)];
        [back.or(self.wake)].into_iter().chain(ends).flatten().min()
    }

    pub fn plan(&mut self, cluster: &mut Cluster, view: &View) -> Plan {
        let View { config, revisions, pods, tasks, .. } = view;
        let observed = Observed { now: cluster.now, config, revisions, pods, tasks, replies: &self.replies };
        let (options, metric_sources, contexts) = (self.options, &self.metrics.sources, &mut self.contexts);
        rollcage_engine::reconcile(&observed, &mut Surroundings { cluster, view, options, metric_sources, contexts })
    }

    /// Reconciles once. Returns whether there is cause to do so again at once.
    pub fn pass(&mut self, cluster: &mut Cluster) -> bool {
        let now = cluster.now;
        if let Some((_, view, effects)) = self.frozen.take_if(|(until, ..)| *until <= now) {
            let _ = effects.iter().try_for_each(|effect| self.write(cluster, effect, &view));
        }
        if now < self.down_until {
            return false;
        }
        self.lag.take_if(|(until, _)| *until <= now);
        let fresh = self.stale.is_none() && self.lag.is_none();
        let view = self.stale.take().unwrap_or_else(|| match &self.lag {
            Some((_, behind)) => View { pods: behind.pods.clone(), tasks: behind.tasks.clone(), ..cluster.view() },
            None => cluster.view(),
        });
        let mut plan = self.plan(cluster, &view);
        if let Some(tamper) = self.options.tamper {
            tamper(&mut plan.effects);
        }
        self.wake = plan.wake.map(|wake| wake.max(now + 1));
        for (index, effect) in plan.effects.iter().enumerate() {
            match self.attempt(cluster, &plan.effects[index..], &view) {
                None => return true,
                Some(Ok(())) => {}
                Some(Err(rejected)) => return self.rejected(cluster, effect, rejected, fresh),
            }
        }
        self.replies = Replies::default();
        plan.reads.iter().for_each(|read| self.read(cluster, read));
        let matters = |effect| !matches!(effect, &Effect::Status { urgent: false, .. } | &Effect::Event(_));
        plan.effects.iter().any(matters) || !plan.reads.is_empty() || (!fresh && self.lag.is_none())
    }

    /// Tries the first of `effects`. None means that the host loses track of its plan.
    fn attempt(&mut self, cluster: &mut Cluster, effects: &[Effect], view: &View) -> Option<Result<(), Rejected>> {
        let effect = effects.first()?;
        let is_write = !matches!(effect, Effect::Event(_) | Effect::ConfirmDrained { .. });
        let disturbance = self.options.disturbance.filter(|disturbance| is_write && disturbance.write == self.writes);
        self.writes += usize::from(is_write);
        let Some(Disturbance { mishap, lasts, .. }) = disturbance else {
            return Some(self.write(cluster, effect, view));
        };
        cluster.tell(
            Kind::Event,
            "scenario",
            format!("{mishap:?}"),
            format!("as the host tries to {}", effect.describe()),
        );
        let until = cluster.now + lasts;
        match mishap {
            Mishap::CrashBefore => self.restart(until),
            Mishap::CrashAfter => {
                let _ = self.write(cluster, effect, view);
                self.restart(until);
            }
            Mishap::LostReply => {
                let _ = self.write(cluster, effect, view);
                (self.stale, self.down_until) = (Some(view.clone()), until);
            }
            Mishap::Refused => {
                self.down_until = until;
                let message = "the server had an internal error".into();
                return Some(Err(Rejected::Refused(Refusal {
                    effect: effect.describe(),
                    kind: RefusalKind::Other,
                    message,
                })));
            }
            Mishap::LaggingView => {
                self.lag = Some((until.max(cluster.now + 1), view.clone()));
                return Some(self.write(cluster, effect, view));
            }
            Mishap::FrozenLeader => {
                self.restart(cluster.now);
                self.frozen = Some((until.max(cluster.now + 1), view.clone(), effects.to_vec()));
            }
        }
        None
    }

    fn write(&mut self, cluster: &mut Cluster, effect: &Effect, view: &View) -> Result<(), Rejected> {
        if matches!(effect, Effect::Event(_) | Effect::Status { .. } | Effect::ConfirmDrained { .. }) {
            return cluster.apply(effect, view);
        }
        let before = audit::standings(cluster);
        self.audit.attempted(cluster, effect, &before);
        cluster.apply(effect, view)?;
        for broken in self.audit.applied(cluster, effect, &before) {
            cluster.story.violation(cluster.now, broken);
        }
        match effect {
            Effect::CreateTask(task) => self.catch_up(cluster, &task.name),
            Effect::ReleaseTask { task, .. } | Effect::DeleteTask { task, .. } => self.catch_up(cluster, &task.name),
            Effect::SetDeletionCost { pod, .. } => self.catch_up(cluster, &pod.name),
            _ => {}
        }
        Ok(())
    }

    /// The reply to a request shows its object as it is, however far the caches lag.
    fn catch_up(&mut self, cluster: &Cluster, name: &str) {
        let Some((_, behind)) = &mut self.lag else { return };
        let View { tasks, pods, .. } = cluster.view();
        behind.tasks.retain(|task| task.name != name);
        behind.tasks.extend(tasks.into_iter().filter(|task| task.name == name));
        behind.pods.retain(|pod| pod.view.name != name);
        behind.pods.extend(pods.into_iter().filter(|pod| pod.view.name == name));
    }

    fn rejected(&mut self, cluster: &mut Cluster, effect: &Effect, rejected: Rejected, fresh: bool) -> bool {
        self.wake = Some(cluster.now + BACKOFF);
        match rejected {
            Rejected::Refused(refusal) => self.replies.refusal.replace(refusal.clone()) != Some(refusal),
            Rejected::Conflict if fresh && self.lag.is_none() => {
                let broken = format!("the host could not {} although its view was up to date", effect.describe());
                cluster.story.violation(cluster.now, broken);
                false
            }
            Rejected::Conflict => self.lag.is_none(),
        }
    }

    fn read(&mut self, cluster: &mut Cluster, read: &Read) {
        let find = |uid: &str| cluster.tasks.all.iter().find(|task| task.seen.uid == uid);
        let reply = match read {
            Read::Log { pod, .. } => {
                Reply::Log(find(&pod.uid).map(|task| task.behaviour.log.clone()).unwrap_or_default())
            }
            Read::Task { task, .. } if find(&task.uid).is_some() => return self.catch_up(cluster, &task.name),
            Read::Task { .. } => Reply::Gone,
            Read::Metrics { key, queries } => Reply::Measured(self.metrics.answer(key, queries, cluster.now)),
        };
        self.replies.reads.insert(read.key(), reply);
    }
}
