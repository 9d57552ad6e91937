//! One run of a rollout: its saved state is read, moved on as far as it can go now, and saved.

mod checks;
mod clocks;
mod commit;
mod consult;
mod deployer;
mod failure;
mod holds;
mod hooks;
mod resolve;
mod snapshot;
mod stages;
mod strategy;
mod task_specs;
mod tasks;
mod traffic;

pub use task_specs::{DEPLOYER_CONTAINER, HOOK_CONTAINER};
pub use tasks::LOG_FOLLOWS;

use crate::fleet::{Fleet, Member};
use crate::{Config, Effect, Host, Observed, Plan, moves};
use rollcage_api::config::Spec;
use rollcage_api::contract::{Budget, limits};
use rollcage_api::state::{self, Entry, FailureReason, HoldReason, Sizes, Stage, State};
use rollcage_api::status::Phase;
use rollcage_api::time::Time;
use rollcage_api::{keys, text};
use std::sync::Arc;

/// How many decisions `explain` can show.
const HISTORY: usize = 20;
/// Stages and instant requests in one pass. The rest follow in the next, after the state is saved.
const STEPS: usize = 24;

struct Run<'a> {
    now: Time,
    observed: &'a Observed<'a>,
    config: &'a Config,
    fleet: &'a Fleet<'a>,
    host: &'a mut dyn Host,
    /// The frozen config.
    spec: &'a Spec,
    new: usize,
    stable: Option<usize>,
    superseded: bool,
    desired: u32,
    state: State,
    phase: Phase,
    /// Written along with the state.
    annotations: Vec<(&'static str, Option<String>)>,
    heading: Option<Heading>,
    loading: bool,
    /// Its effects follow the save.
    plan: &'a mut Plan,
}

/// Where this pass wants the revisions and the traffic to go.
struct Heading {
    sizes: Vec<u32>,
    weight: Option<u8>,
    budget: Budget,
}

enum Step {
    /// Something was achieved, and more may be possible at once.
    Again,
    Wait,
}

/// Why a stage cannot go on.
enum Stop {
    Fail(FailureReason, String),
    Hold(HoldReason, String),
    /// A plugin will be ready soon.
    Loading(String),
}

type Flow<T = Step> = Result<T, Stop>;

pub fn drive(observed: &Observed, fleet: &Fleet, new: usize, host: &mut dyn Host, plan: &mut Plan) {
    let config = observed.config;
    let record = &fleet.members[new].revision.record;
    let frozen = record.frozen.as_ref().and_then(|frozen| frozen.spec.as_deref());
    let fallback = Spec::default();
    let spec = frozen.or(config.spec.as_ref()).unwrap_or(&fallback);
    let last_desired = record.state().map_or(spec.desired(), |state| state.desired);
    let mut run = Run {
        now: observed.now,
        observed,
        config,
        fleet,
        host,
        spec,
        new,
        stable: fleet.stable(Some(new)),
        superseded: Some(new) != fleet.latest,
        desired: config.spec.as_ref().map_or(last_desired, Spec::desired),
        state: State::default(),
        phase: record.phase(),
        annotations: Vec::new(),
        heading: None,
        loading: false,
        plan,
    };
    run.load(frozen.is_some());
    run.advance();
    run.commit();
}

impl<'a> Run<'a> {
    fn load(&mut self, config_is_frozen: bool) {
        let revision = self.me().revision;
        let record = &revision.record;
        let bound = |state: &State| state.config_uid == self.config.uid && state.revision_uid == revision.uid;
        let saved = match &record.state {
            None if record.fence.sequence.is_some() => Err(format!("{} is missing", keys::STATE)),
            None => Ok(None),
            Some(Err(problem)) => Err(problem.clone()),
            Some(Ok(state)) if !bound(state) => Err("it belongs to another config or revision".into()),
            Some(Ok(state)) if !is_coherent(state) => Err("its stage does not match the rest of it".into()),
            Some(Ok(state)) => Ok(Some(state)),
        };
        match saved {
            Ok(None) => self.begin(1),
            Ok(Some(state)) if state.stage != Stage::Done => self.state = State::clone(state),
            Ok(Some(state)) if state.failure.is_some() => self.begin(state.run.saturating_add(1)),
            Ok(Some(state)) => {
                // Phases only move forward, whoever set this one back.
                self.state = State::clone(state);
                self.phase = Phase::Complete;
            }
            Err(problem) => {
                // A run number that no earlier run can have had, so that a retry reuses no hook's name.
                self.begin(self.sequence().max(1));
                self.recover_plan();
                self.fail(
                    FailureReason::StateUnreadable,
                    format!("the rollout's saved state cannot be used: {problem}"),
                );
            }
        }
        if !config_is_frozen && self.state.failure.is_none() && self.phase != Phase::Complete {
            self.fail(FailureReason::StateUnreadable, format!("{} cannot be read", keys::ENCODED_CONFIG));
        }
    }

    fn begin(&mut self, run: u32) {
        let sizes = self.sizes();
        // A change of replicas that came with the new version has not been applied to anything yet.
        let only_stable = sizes.old > 0 && sizes == Sizes { new: 0, old: self.stable().map_or(0, Member::size) };
        self.state = State {
            format: state::FORMAT,
            config_uid: self.config.uid.clone(),
            revision_uid: self.me().revision.uid.clone(),
            run,
            desired: if only_stable { sizes.old } else { self.desired },
            target: sizes,
            ..State::default()
        };
        self.state.clocks.started = self.now;
        self.state.clocks.stage_started = self.now;
        if run > 1 {
            let cause =
                self.me().revision.record.frozen.as_ref().map(|frozen| crate::steady::cause_message(&frozen.cause));
            self.annotations.extend([(keys::APPROVED, None), (keys::DESIRED_REPLICAS, Some(self.desired.to_string()))]);
            self.annotations.extend((!self.me().revision.record.cancelled()).then_some((keys::STATUS_REASON, cause)));
        }
    }

    fn advance(&mut self) {
        if self.state.stage == Stage::Done {
            return;
        }
        self.note_progress();
        if let Err(Stop::Fail(reason, message)) = self.check_interruptions() {
            self.fail(reason, message);
        }
        if self.resume_resizes() {
            return;
        }
        let held = self.state.hold.take();
        if held.as_ref().is_some_and(|hold| hold.reason == HoldReason::Paused) && !self.config.paused() {
            self.delay_unstarted_attempt();
        }
        for _ in 0..STEPS {
            self.heading = None;
            match self.step() {
                Ok(Step::Again) => {}
                Ok(Step::Wait) => return self.keep_hold_time(held),
                Err(Stop::Fail(reason, message)) => self.fail(reason, message),
                Err(Stop::Loading(message)) => {
                    self.state.hold = held.filter(|hold| hold.reason == HoldReason::PluginUnavailable);
                    self.loading = true;
                    self.state.waiting = message;
                    return self.scale_while_held();
                }
                Err(Stop::Hold(reason, message)) => {
                    self.hold(reason, message);
                    self.keep_hold_time(held.clone());
                    match self.check_hold_time() {
                        Err(Stop::Fail(reason, message)) => self.fail(reason, message),
                        _ => return self.scale_while_held(),
                    }
                }
            }
        }
        self.plan.wake_at(self.now);
    }

    /// Cancel and deadlines come before any plugin.
    fn check_interruptions(&mut self) -> Flow<()> {
        let record = &self.me().revision.record;
        if self.state.failure.is_some() {
            return Ok(());
        }
        if self.phase == Phase::Complete {
            self.enter(Stage::Release);
            return Ok(());
        }
        if record.cancelled() {
            let reason = record.status_reason.as_deref().filter(|reason| *reason == keys::status_reason::SUPERSEDED);
            return Err(match reason.filter(|_| self.superseded) {
                Some(reason) => Stop::Fail(FailureReason::Superseded, reason.into()),
                None => Stop::Fail(FailureReason::Cancelled, keys::status_reason::CANCELLED.into()),
            });
        }
        if self.phase == Phase::Failed {
            return Err(Stop::Fail(FailureReason::MarkedFailed, "its phase was set to Failed".into()));
        }
        self.state.promoted |= self.is_approved("*");
        self.check_deadlines()
    }

    fn is_approved(&self, id: &str) -> bool {
        let approved = self.me().revision.record.approved.as_ref().and_then(|text| text.split_once('/'));
        approved.is_some_and(|(run, approved)| approved == id && run.parse() == Ok(self.state.run))
    }

    fn enter(&mut self, stage: Stage) {
        if self.state.stage != stage {
            self.state.stage = stage;
            self.state.clocks.stage_started = self.now;
        }
    }

    fn head_for_target(&mut self, weight: Option<u8>) {
        let sizes = moves::split(self.fleet, self.new, self.stable, self.state.target, self.remove_first());
        self.heading = Some(Heading { sizes, weight, budget: self.budget(self.desired) });
    }

    fn remove_first(&self) -> &[String] {
        self.state.intent.as_ref().map_or(&[], |intent| &intent.remove_first)
    }

    fn remember(&mut self, plugin: &str, decision: String, reason: &str) {
        let history = &mut self.state.history;
        history.push(Entry {
            at: self.now,
            plugin: plugin.into(),
            decision,
            reason: text::line(reason, limits::REASON_BYTES),
        });
        history.drain(..history.len().saturating_sub(HISTORY));
    }

    fn emit(&mut self, effect: Effect) {
        self.plan.effects.push(effect);
    }

    fn wait_for(&mut self, what: impl Into<String>) -> Step {
        self.state.waiting = what.into();
        Step::Wait
    }

    fn me(&self) -> &'a Member<'a> {
        &self.fleet.members[self.new]
    }

    fn name(&self) -> &'a str {
        &self.me().revision.name
    }

    fn stable(&self) -> Option<&'a Member<'a>> {
        Some(&self.fleet.members[self.stable?])
    }

    fn sizes(&self) -> Sizes {
        Sizes { new: self.me().size(), old: self.old(|member| member.size()) }
    }

    fn old(&self, count: impl Fn(&Member) -> u32) -> u32 {
        self.fleet.sum(Some(self.new), count)
    }

    fn sequence(&self) -> u32 {
        self.me().revision.record.fence.sequence.as_ref().and_then(|text| text.parse().ok()).unwrap_or(0)
    }

    fn frozen_plan(&self) -> Arc<state::Plan> {
        self.state.plan.clone().unwrap_or_default()
    }

    fn budget(&self, desired: u32) -> Budget {
        let allowance = self.state.plan.as_ref().and_then(|plan| plan.budget.as_ref());
        allowance.map_or_else(|| self.spec.strategy.budget(desired), |allowance| allowance.budget(desired))
    }

    fn uses_deployer(&self) -> bool {
        self.spec.strategy.uses_deployer() || self.me().revision.record.driven_elsewhere
    }
}

/// What the stages rely on, and an edit could break.
fn is_coherent(state: &State) -> bool {
    let planned = state.plan.as_ref().is_some_and(|plan| plan.strategy.is_some() && plan.hook_policy.is_some());
    let stage_fits = match state.stage {
        Stage::Resolve | Stage::Deployer | Stage::Release => state.failure.is_none(),
        Stage::Gates | Stage::Pre | Stage::Strategy | Stage::Settle | Stage::Checks | Stage::Post => {
            planned && state.failure.is_none()
        }
        Stage::Stop | Stage::Restore | Stage::OnFailure | Stage::Regrow => state.failure.is_some(),
        Stage::Done => true,
    };
    stage_fits && state.run > 0 && state.weight.unwrap_or(0) <= 100
}
