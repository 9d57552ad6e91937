//! The order of a rollout: gates, `pre`, the strategy, settling, checks, `post`.

use super::{Flow, Run, Step, Stop};
use crate::Effect;
use rollcage_api::keys;
use rollcage_api::state::{Clocks, FailureReason, HoldReason, Plan, Sizes, Stage, State, Use};
use rollcage_api::status::Phase;
use std::sync::Arc;

impl Run<'_> {
    pub(super) fn step(&mut self) -> Flow {
        // A hook that has started, perhaps a migration, is seen to its end.
        let hook_started = self
            .state
            .hook
            .as_ref()
            .is_some_and(|hook| hook.uid.is_some() && !(self.superseded && self.cannot_start(hook)));
        if self.state.stage < Stage::Release && !hook_started {
            if self.superseded {
                return Err(Stop::Fail(FailureReason::Superseded, keys::status_reason::SUPERSEDED.into()));
            }
            if self.config.paused() && self.state.deployer.is_none() {
                return Err(Stop::Hold(HoldReason::Paused, "the config to be resumed".into()));
            }
            self.require_traffic_objects()?;
        }
        match self.state.stage {
            Stage::Resolve if self.uses_deployer() => self.prepare_deployer(),
            Stage::Resolve => self.resolve(),
            Stage::Gates => self.pass_gates(),
            Stage::Pre => self.run_stage_hook("pre", Stage::Strategy),
            Stage::Strategy => self.follow_strategy(),
            Stage::Settle => Ok(self.settle()),
            Stage::Checks => self.run_remaining_checks(),
            Stage::Post => self.run_stage_hook("post", Stage::Release),
            Stage::Deployer => self.follow_deployer(),
            Stage::Release => Ok(self.release()),
            Stage::Stop => Ok(self.stop_tasks()),
            Stage::Restore | Stage::Regrow => Ok(self.restore()),
            Stage::OnFailure => Ok(self.run_on_failure()),
            Stage::Done => Ok(Step::Wait),
        }
    }

    pub(super) fn start(&mut self) -> Step {
        self.phase = Phase::Running;
        self.state.passed.clear();
        self.state.checks.clear();
        self.enter(Stage::Pre);
        Step::Again
    }

    fn run_stage_hook(&mut self, hook: &str, next: Stage) -> Flow {
        if self.run_hook(hook)?.is_none() {
            self.scale_while_held();
            return Ok(Step::Wait);
        }
        self.enter(next);
        if next == Stage::Strategy {
            self.state.strategy.since = self.now;
            (self.state.target, self.state.scaled_from) = (self.sizes(), None);
            self.restart_stall_clock();
        }
        Ok(Step::Again)
    }

    fn settle(&mut self) -> Step {
        let weight = self.head_for_full_size();
        let (desired, available) = (self.desired, self.me().serving());
        if available < desired {
            return self.wait_for(format!("{} of {desired} new pods to become available", desired - available));
        }
        if !self.has_arrived(weight) || self.lingering() > 0 {
            return self.wait_for("the old side to reach zero");
        }
        self.enter(Stage::Checks);
        Step::Again
    }

    /// Old pods that must go before the rollout ends. Between rollouts, scaling does not wait for terminating ones.
    pub(super) fn lingering(&self) -> u32 {
        let exclusive = self.budget(self.desired).exclusive;
        self.old(|member| if exclusive { member.counts.live() } else { member.counts.active })
    }

    /// Returns the weight that goes with it.
    pub(super) fn head_for_full_size(&mut self) -> Option<u8> {
        self.state.desired = self.desired;
        (self.state.target, self.state.scaled_from) = (Sizes { new: self.desired, old: 0 }, None);
        let weight = self.state.weight.map(|_| 100);
        self.head_for_target(weight);
        weight
    }

    /// Whether the sizes and the traffic are as wanted.
    pub(super) fn has_arrived(&self, weight: Option<u8>) -> bool {
        self.sizes() == self.state.target
            && self.state.weight == self.effective(weight)
            && self.traffic_repairs().is_empty()
    }

    fn release(&mut self) -> Step {
        self.state.weight = None;
        if !self.traffic_repairs().is_empty() {
            return self.wait_for("the traffic pins to be removed");
        }
        self.phase = Phase::Complete;
        self.annotations.extend([(keys::DESIRED_REPLICAS, None), (keys::REPLICAS, Some(self.desired.to_string()))]);
        self.remember("", "complete".into(), "the rollout is complete");
        self.emit(Effect::normal("RolloutCompleted", format!("{} is rolled out", self.name())));
        self.finish()
    }

    /// Keeps only what `explain` and `logs` show.
    pub(super) fn finish(&mut self) -> Step {
        let State { format, config_uid, revision_uid, run, plan, clocks, failure, history, logs, .. } =
            std::mem::take(&mut self.state);
        let named = |plan: Arc<Plan>| {
            let strategy = plan.strategy.clone().map(|uses| Use { params: String::new(), ..uses });
            Arc::new(Plan { policy: plan.policy.clone(), strategy, ..Plan::default() })
        };
        let (plan, clocks) =
            (plan.map(named), Clocks { started: clocks.started, stage_started: self.now, ..Clocks::default() });
        self.state =
            State { format, config_uid, revision_uid, run, plan, clocks, failure, history, logs, ..State::default() };
        self.state.stage = Stage::Done;
        self.heading = None;
        Step::Wait
    }
}
