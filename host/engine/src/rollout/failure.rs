//! After a failure: stop hooks, mark `Failed`, restore the last complete revision, then run `onFailure`.

use super::{Heading, Run, Step, Stop};
use crate::Effect;
use crate::trigger::strategy_digest;
use rollcage_api::contract::Budget;
use rollcage_api::keys::{self, status_reason};
use rollcage_api::policy::ON_FAILURE;
use rollcage_api::state::{Failure, FailureReason, Stage};
use rollcage_api::status::Phase;
use rollcage_api::text;
use rollcage_api::time::Millis;

/// How long a hook on a dead node can hold up a restore. A Job's pod has 30 seconds of grace by default.
pub const STOP_LIMIT: Millis = 60_000;

impl Run<'_> {
    pub(super) fn fail(&mut self, reason: FailureReason, message: String) {
        let message = text::line(&message, 1500);
        let name = self.name();
        // Nothing that this pass meant to start may start now.
        self.plan.effects.retain(|effect| matches!(effect, Effect::Event(_)));
        self.plan.reads.clear();
        self.emit(match reason {
            FailureReason::Cancelled => {
                Effect::normal("RolloutCancelled", format!("the rollout of {name} was cancelled"))
            }
            FailureReason::Superseded => {
                Effect::normal("DeploymentCancelled", format!("{name} is superseded by a newer version"))
            }
            FailureReason::TimedOut | FailureReason::DeadlineExceeded => {
                Effect::warning("RolloutTimeout", format!("{name}: {message}"))
            }
            _ => Effect::warning("RolloutFailed", format!("{name}: {message}")),
        });
        self.remember("", format!("fail: {reason:?}"), &message);
        let cancelled_strategy =
            self.config.spec.as_ref().filter(|_| reason == FailureReason::Cancelled).map(strategy_digest);
        let state = &mut self.state;
        state.failure =
            Some(Failure { reason, message, stage: state.stage, restore_stalled: false, cancelled_strategy });
        (state.hold, state.intent, state.strategy) = Default::default();
        (state.requests, state.checks, state.resizes, state.scaled_from) = Default::default();
        self.heading = None;
        self.enter(Stage::Stop);
    }

    fn failed_because(&self, reason: FailureReason) -> bool {
        self.state.failure.as_ref().is_some_and(|failure| failure.reason == reason)
    }

    pub(super) fn stop_tasks(&mut self) -> Step {
        let limit = self.state.clocks.stage_started.saturating_add(STOP_LIMIT);
        let withdrawn = self.failed_because(FailureReason::Cancelled) || self.failed_because(FailureReason::Superseded);
        let ours = self.tasks().filter(|task| task.made_for.as_ref().is_none_or(|name| name == self.name()));
        let unrelated = rollcage_api::names::deployer(self.name());
        let ours = ours.filter(|task| task.made_for.is_some() || task.name != unrelated);
        // A deployer's pods all go with its cancellation, as upstream.
        let stopping: Vec<_> = ours.filter(|task| !task.is_finished() || (withdrawn && self.uses_deployer())).collect();
        for task in stopping.iter().filter(|task| !task.deleting && !task.owned_by_job) {
            let hook = self
                .state
                .hook
                .as_ref()
                .filter(|hook| hook.uid.as_ref() == Some(&task.uid))
                .map(|hook| hook.name.clone());
            let role = hook.or((self.state.deployer.as_ref() == Some(&task.uid)).then(|| "deploy".into()));
            if self.now >= limit || role.is_none_or(|role| self.save_log(task, &role)) {
                self.emit(Effect::delete(task));
            }
        }
        if let Some(task) = stopping.first().filter(|_| self.now < limit) {
            self.plan.wake_at(limit);
            return self.wait_for(format!("{} to stop", task.name));
        }
        self.state.hook = None;
        self.phase = Phase::Failed;
        if self.failed_because(FailureReason::Superseded) {
            let superseded = Some(status_reason::SUPERSEDED.into());
            self.annotations.extend([(keys::CANCELLED, Some("true".into())), (keys::STATUS_REASON, superseded)]);
        } else if self.failed_because(FailureReason::Cancelled) {
            self.annotations.push((keys::STATUS_REASON, Some(status_reason::CANCELLED.into())));
        }
        if self.uses_deployer() {
            return self.finish();
        }
        self.enter(Stage::Restore);
        self.restart_stall_clock();
        Step::Again
    }

    pub(super) fn restored_size(&self) -> u32 {
        let test = self.config.spec.as_ref().unwrap_or(self.spec).test;
        if test || self.stable.is_none() { 0 } else { self.desired }
    }

    pub(super) fn restore_budget(&self) -> Budget {
        self.budget(self.restored_size())
    }

    /// Not after a rollout that never began, nor one that only gave way to a newer version.
    fn owes_on_failure(&self) -> bool {
        let began = self.state.failure.as_ref().is_some_and(|failure| failure.stage >= Stage::Pre);
        began && !self.failed_because(FailureReason::Superseded) && self.hook_named(ON_FAILURE).is_some()
    }

    pub(super) fn head_back(&mut self, may_grow: bool) -> Vec<u32> {
        let mut sizes = vec![0; self.fleet.members.len()];
        if let Some((index, stable)) = self.stable.zip(self.stable()) {
            sizes[index] = if may_grow { self.restored_size() } else { self.restored_size().min(stable.size()) };
        }
        self.state.desired = self.desired;
        self.heading =
            Some(Heading { sizes: sizes.clone(), weight: self.state.weight.map(|_| 0), budget: self.restore_budget() });
        sizes
    }

    pub(super) fn restore(&mut self) -> Step {
        let exclusive = self.restore_budget().exclusive;
        let hook_next = self.state.stage == Stage::Restore && self.owes_on_failure();
        let wanted = self.head_back(!(exclusive && hook_next));
        let lingering =
            self.fleet.sum(self.stable, |member| if exclusive { member.counts.live() } else { member.counts.active });
        let traffic_is_back = self.effective(self.state.weight).unwrap_or(0) == 0;
        let restored = wanted == self.fleet.sizes() && lingering == 0 && traffic_is_back;

        let stalled = !restored && self.is_stalled();
        let retried = self.phase == Phase::New;
        // The next version takes the pods as they are, unless removing the pins would send them traffic.
        let handed_over =
            (self.superseded && self.state.weight.is_none() && !hook_next) || (stalled && (self.superseded || retried));
        if let Some(failure) = &mut self.state.failure {
            failure.restore_stalled = stalled && !handed_over;
        }
        if !restored && !handed_over {
            let stable = self.stable().map_or("nothing", |stable| &stable.revision.name);
            let (available, kept) =
                (self.stable().map_or(0, |stable| stable.serving()), self.fleet.sum(self.stable, |m| m.serving()));
            return self.wait_for(if stalled {
                format!("the restore has stalled: {stable} has {available} pods available, so {kept} of other revisions keep serving")
            } else {
                format!("{stable} to be restored")
            });
        }
        self.heading = None;
        self.state.weight = None;
        if !self.traffic_repairs().is_empty() {
            return self.wait_for("the traffic pins to be removed");
        }
        if hook_next {
            self.enter(Stage::OnFailure);
            return Step::Again;
        }
        self.finish()
    }

    pub(super) fn run_on_failure(&mut self) -> Step {
        let exclusive = self.restore_budget().exclusive;
        self.head_back(!exclusive);
        // Later versions wait for this hook, so it is retried only for so long.
        let limit = self.state.clocks.stage_started.saturating_add(self.timeout());
        let out_of_time =
            self.state.hook.as_ref().is_some_and(|hook| hook.uid.is_none() && hook.attempt > 1 && hook.start >= limit);
        let problem = match (!out_of_time).then(|| self.run_hook(ON_FAILURE)) {
            Some(Ok(None) | Err(Stop::Loading(_))) => return Step::Wait,
            Some(Ok(Some(_))) => None,
            Some(Err(Stop::Fail(_, message) | Stop::Hold(_, message))) => Some(message),
            None => Some("no attempt succeeded within timeoutSeconds".into()),
        };
        if let Some(problem) = problem.map(|problem| text::line(&problem, 1000)) {
            self.remember("", "hook onFailure failed".into(), &problem);
            self.emit(Effect::warning("OnFailureFailed", format!("{}: {problem}", self.name())));
            if let Some(failure) = &mut self.state.failure {
                failure.message = format!("{}; then onFailure did not succeed: {problem}", failure.message);
            }
        }
        self.state.hook = None;
        if !exclusive {
            return self.finish();
        }
        self.enter(Stage::Regrow);
        self.restart_stall_clock();
        Step::Again
    }
}
