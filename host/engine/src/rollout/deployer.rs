//! Rollouts that a deployer pod drives. The host mirrors the pod's phase onto the revision.

use super::{Flow, Run, Step, Stop, hooks};
use crate::{Effect, Id, RefusalKind, Task, TaskKind, TaskState};
use rollcage_api::keys::{self, status_reason};
use rollcage_api::state::{FailureReason, HoldReason, Stage};
use rollcage_api::status::Phase;
use rollcage_api::{names, time};

impl<'a> Run<'a> {
    pub(super) fn prepare_deployer(&mut self) -> Flow {
        if let Some(policy) = self.config.policy() {
            let message = format!(
                "a deployer pod drives this rollout, so policy {policy} cannot; remove {} or customParams",
                keys::POLICY
            );
            return Err(Stop::Fail(FailureReason::InvalidPolicy, message));
        }
        // A retry uses the same names, and a deployer takes an existing hook pod's outcome for its own.
        if self.state.run > 1 && self.tasks().any(|task| self.is_ours(task)) {
            let earlier: Vec<_> =
                self.tasks().filter(|task| self.is_ours(task) && !task.deleting).map(Effect::delete).collect();
            self.plan.effects.extend(earlier);
            return Ok(self.wait_for("the pods of the last run to go"));
        }
        self.enter(Stage::Deployer);
        Ok(Step::Again)
    }

    pub(super) fn follow_deployer(&mut self) -> Flow {
        let name = names::deployer(self.name());
        let pod = self.task(TaskKind::Pod, &name);
        match (self.state.deployer.clone(), pod) {
            (Some(uid), Some(pod)) if pod.uid == uid => self.mirror(pod),
            (Some(uid), _) if self.is_gone(TaskKind::Pod, Id { name: name.clone(), uid: uid.clone() }) => {
                Err(self.deployer_failed(status_reason::DEPLOYER_GONE, ""))
            }
            (Some(_), _) => Ok(Step::Wait),
            (None, Some(pod)) if !self.is_ours(pod) => Err(self.deployer_failed(status_reason::DEPLOYER_UNRELATED, "")),
            (None, Some(pod)) if self.is_leftover(pod) => Ok(self.wait_for(format!("an earlier {name} to go"))),
            (None, Some(pod)) => {
                self.state.deployer = Some(pod.uid.clone());
                self.annotations.extend([
                    (keys::DEPLOYER_NAME, Some(name)),
                    (keys::DEPLOYER_CREATED, Some(time::format_as_go(self.now))),
                ]);
                self.mirror(pod)
            }
            (None, None) if self.me().revision.record.driven_elsewhere => {
                Ok(self.wait_for("something else to set the phase"))
            }
            // Adopted in flight.
            (None, None) if self.phase != Phase::New => Err(self.deployer_failed(status_reason::DEPLOYER_GONE, "")),
            (None, None) => self.create_deployer(&name),
        }
    }

    fn create_deployer(&mut self, name: &str) -> Flow {
        let written = self
            .spec
            .strategy
            .custom_params
            .as_ref()
            .map(|custom| custom.image.trim())
            .filter(|image| !image.is_empty());
        let Some(image) = written.or(self.host.deployer_image()).map(str::to_owned) else {
            let message = "the deployer has no image; set spec.strategy.customParams.image, or run the host with --deployer-image";
            self.give_up_creating(message)?;
            return Err(Stop::Hold(HoldReason::DeployerUnavailable, message.into()));
        };
        if let Some(refusal) = self.refusal_to_create(name) {
            match refusal.kind {
                RefusalKind::NameTaken => return Err(self.deployer_failed(status_reason::DEPLOYER_UNRELATED, "")),
                RefusalKind::Invalid => {
                    return Err(self.deployer_failed(status_reason::DEPLOYER_NOT_CREATED, &refusal.message));
                }
                RefusalKind::Other => self.give_up_creating(&refusal.message)?,
            }
            if refusal.message.contains("service account") {
                let message =
                    "the deployer pod needs the service account deployer; create it, and bind the deployer role to it";
                self.hold(HoldReason::DeployerUnavailable, message.into());
            }
        }
        self.emit(Effect::CreateTask(Box::new(self.deployer_spec(name, &image))));
        Ok(self.wait_for(format!("{name} to be created")))
    }

    /// Counted from the start of this run, so that a retry has the whole timeout.
    fn give_up_creating(&mut self, why: &str) -> Flow<()> {
        let limit = self.state.clocks.stage_started.saturating_add(self.timeout());
        if self.now >= limit {
            return Err(self.deployer_failed(status_reason::DEPLOYER_NOT_CREATED, why));
        }
        self.plan.wake_at(limit);
        Ok(())
    }

    fn mirror(&mut self, pod: &'a Task) -> Flow {
        // Held like a hook, so that one made by a deposed leader never runs.
        self.plan
            .effects
            .extend((pod.held && !pod.deleting).then(|| Effect::ReleaseTask { kind: TaskKind::Pod, task: pod.id() }));
        if pod.is_finished() {
            if !self.save_log(pod, "deploy") {
                return Ok(Step::Wait);
            }
            self.annotations.push((keys::DEPLOYER_COMPLETED, Some(time::format_as_go(self.now))));
        }
        match &pod.state {
            TaskState::Pending => self.phase = self.phase.max(Phase::Pending),
            TaskState::Running => self.phase = Phase::Running,
            // It may have exited with 0 because it was told to stop.
            _ if pod.deleting => return Err(self.deployer_failed(status_reason::DEPLOYER_GONE, "")),
            TaskState::Succeeded => {
                self.enter(Stage::Release);
                return Ok(Step::Again);
            }
            TaskState::Failed(fault, message) => {
                let message = format!(
                    "deployer pod {} {}{}",
                    pod.name,
                    hooks::describe(fault, message),
                    self.last_words(&pod.name)
                );
                return Err(Stop::Fail(FailureReason::DeployerFailed, message));
            }
        }
        match &pod.stuck {
            Some(why) => Err(Stop::Hold(
                HoldReason::DeployerUnavailable,
                format!("deployer pod {} cannot start: {why}", pod.name),
            )),
            None => Ok(self.wait_for(format!("deployer pod {} to finish", pod.name))),
        }
    }

    fn deployer_failed(&mut self, status_reason: &str, detail: &str) -> Stop {
        self.annotations.push((keys::STATUS_REASON, Some(status_reason.into())));
        let separator = if detail.is_empty() { "" } else { ": " };
        Stop::Fail(FailureReason::DeployerFailed, format!("{status_reason}{separator}{detail}"))
    }
}
