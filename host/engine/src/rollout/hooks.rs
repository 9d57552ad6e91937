//! Runs hooks. An attempt is created held, its UID is saved, and only then is it released, so it runs at most once.

use super::consult::wrong_answer;
use super::failure::STOP_LIMIT;
use super::{Flow, Run, Stop};
use crate::{Effect, Id, RefusalKind, Task, TaskKind, TaskState};
use rollcage_api::contract::{Action, Answer, Call, DeclaredPolicy, HookFailure, HookFault, HookRequest, Outcome};
use rollcage_api::policy::{Hook, ON_FAILURE};
use rollcage_api::state::{FailureReason, HookRun, RequestKind};
use rollcage_api::time::{Millis, Time, seconds};
use rollcage_api::{names, text};

/// Failed attempts whose pods are kept for inspection.
const KEPT_ATTEMPTS: u32 = 3;
const SHORTEST_RETRY_DELAY: Millis = 1000;

enum Attempt {
    Running(String),
    Succeeded,
    Failed(HookFault, String),
}

impl<'a> Run<'a> {
    /// A `tagImages` hook has neither a pod nor a Job.
    pub(super) fn hook_named(&self, name: &str) -> Option<Hook> {
        let of_config = self.spec.strategy.hook(name).map(|hook| Hook {
            exec_new_pod: hook.exec_new_pod.clone(),
            failure_policy: Some(hook.failure_policy.clone()),
            ..Hook::default()
        });
        of_config.or_else(|| self.state.plan.as_ref()?.hooks.get(name).cloned())
    }

    pub(super) fn request_hook(&mut self, request: &HookRequest) {
        let kind = RequestKind::Hook(request.hook.clone());
        self.state.hook = Some(HookRun {
            request: Some(request.id.clone()),
            env: request.env.clone(),
            repeat: self.state.requests.iter().filter(|earlier| earlier.kind == kind).count() as u32,
            ..self.first_attempt(&request.hook)
        });
    }

    fn first_attempt(&self, name: &str) -> HookRun {
        HookRun { name: name.into(), attempt: 1, start: self.now, ..HookRun::default() }
    }

    pub(super) fn attempt_name(&self, run: &HookRun, attempt: u32) -> String {
        names::hook(self.name(), &run.name, self.state.run, run.repeat, attempt)
    }

    /// The pod or Job of the attempt in progress.
    pub(super) fn hook_task(&self, run: &HookRun) -> Option<&'a Task> {
        self.tasks().find(|task| Some(&task.uid) == run.uid.as_ref())
    }

    /// It has run nothing, and waits for an image, a node or a pod. The newer version may be the fix for that.
    pub(super) fn cannot_start(&self, run: &HookRun) -> bool {
        self.hook_task(run).is_some_and(|task| match self.pod_of(task) {
            Some(pod) => pod.state == TaskState::Pending && pod.stuck.is_some(),
            None => task.lacks_pod(self.now),
        })
    }

    /// A pause must not use up the time of an attempt that it kept from starting.
    pub(super) fn delay_unstarted_attempt(&mut self) {
        if let Some(run) = self.state.hook.as_mut().filter(|run| run.uid.is_none()) {
            run.start = run.start.max(self.now);
        }
    }

    /// Has an outcome once the rollout may go on.
    pub(super) fn run_hook(&mut self, name: &str) -> Flow<Option<Outcome>> {
        let Some(hook) = self.hook_named(name) else {
            self.state.hook = None;
            return Ok(Some(Outcome::Passed));
        };
        let mut run = self.state.hook.take().unwrap_or_else(|| self.first_attempt(name));
        let outcome = self.advance_hook(&hook, &mut run);
        self.state.hook = (!matches!(outcome, Ok(Some(_)))).then_some(run);
        outcome
    }

    fn advance_hook(&mut self, hook: &Hook, run: &mut HookRun) -> Flow<Option<Outcome>> {
        let (name, task_name) = (run.name.clone(), self.attempt_name(run, run.attempt));
        if run.fault.is_none() {
            let attempt = self.attempt(hook, run, &task_name);
            let ended = !matches!(attempt, Attempt::Running(_));
            if ended && self.hook_task(run).is_some_and(|task| !self.save_log(task, &name)) {
                return Ok(None);
            }
            match attempt {
                Attempt::Running(waiting) => {
                    self.state.waiting = waiting;
                    return Ok(None);
                }
                Attempt::Succeeded => {
                    self.remember("", format!("hook {name} succeeded"), &format!("{task_name} ended without error"));
                    self.emit(Effect::normal("Completed", format!("hook {name} ({task_name}) succeeded")));
                    return Ok(Some(Outcome::Passed));
                }
                Attempt::Failed(fault, message) => run.fault = Some((fault, text::line(&message, 500))),
            }
        }
        // No two attempts may overlap, and the rollout must not go on beside one. A Job's pod outlives its Job.
        let of_attempt =
            |task: &&Task| run.uid.is_some() && (Some(&task.uid) == run.uid.as_ref() || task.owner == run.uid);
        let running: Vec<_> = self.tasks().filter(of_attempt).filter(|task| !task.is_finished()).collect();
        if running.is_empty() {
            return self.rule(hook, run, &task_name);
        }
        self.plan
            .effects
            .extend(running.into_iter().filter(|task| !task.deleting && !task.owned_by_job).map(Effect::delete));
        self.state.waiting = format!("{task_name} to stop");
        // No rollout's deadline ends this wait for `onFailure`.
        let limit =
            self.attempt_deadline(hook, run).filter(|_| name == ON_FAILURE).map(|end| end.saturating_add(STOP_LIMIT));
        if limit.is_some_and(|limit| self.now >= limit) {
            return Err(Stop::Fail(FailureReason::HookFailed, format!("{task_name} does not stop")));
        }
        self.plan.wake_at(limit);
        Ok(None)
    }

    /// When the attempt times out by its own limit. `onFailure` has no rollout's deadline to end it.
    fn attempt_deadline(&self, hook: &Hook, run: &HookRun) -> Option<Time> {
        let limit = hook
            .timeout_seconds
            .map(|limit| seconds(limit.into()))
            .or((run.name == ON_FAILURE).then(|| self.timeout()));
        limit.map(|limit| run.start.saturating_add(limit))
    }

    fn attempt(&mut self, hook: &Hook, run: &mut HookRun, name: &str) -> Attempt {
        if self.now < run.start {
            self.plan.wake_at(run.start);
            return Attempt::Running(format!("attempt {} of hook {}, after a delay", run.attempt, run.name));
        }
        let deadline = self.attempt_deadline(hook, run);
        let kind = if hook.job.is_some() { TaskKind::Job } else { TaskKind::Pod };
        let attempt = match run.uid.clone() {
            None => self.launch(hook, run, kind, name, deadline),
            Some(uid) => self.watch(run, kind, Id { name: name.into(), uid }),
        };
        match (&attempt, deadline) {
            (Attempt::Running(_), Some(deadline)) if self.now >= deadline => {
                self.plan
                    .effects
                    .retain(|effect| !matches!(effect, Effect::CreateTask(_) | Effect::ReleaseTask { .. }));
                Attempt::Failed(HookFault::TimedOut, String::new())
            }
            (Attempt::Running(_), deadline) => {
                self.plan.wake_at(deadline);
                attempt
            }
            _ => attempt,
        }
    }

    fn launch(
        &mut self,
        hook: &Hook,
        run: &mut HookRun,
        kind: TaskKind,
        name: &str,
        deadline: Option<Time>,
    ) -> Attempt {
        let not_created = |why: &str| Attempt::Failed(HookFault::NotCreated, why.into());
        let taken = "something unrelated has its name";
        match self.task(kind, name) {
            Some(task) if !self.is_ours(task) => return not_created(taken),
            Some(task) if self.is_leftover(task) => return Attempt::Running(format!("an earlier {name} to go")),
            Some(task) => {
                run.uid = Some(task.uid.clone());
                self.emit(Effect::normal("Started", format!("running hook {} ({name}) for {}", run.name, self.name())));
                return self.watch(run, kind, task.id());
            }
            None => {}
        }
        match self.refusal_to_create(name).map(|refusal| (refusal.kind, &refusal.message)) {
            Some((RefusalKind::Invalid, message)) => return not_created(message),
            Some((RefusalKind::NameTaken, _)) => return not_created(taken),
            _ => {}
        }
        let own_limit = deadline.map(|deadline| deadline.saturating_sub(self.now));
        let limit = own_limit.into_iter().chain((run.name != ON_FAILURE).then(|| self.time_left())).min().unwrap_or(0);
        let task = match self.hook_spec(hook, run, name, limit.div_ceil(1000).clamp(1, i32::MAX as u64)) {
            Ok(task) => task,
            Err(why) => return not_created(&why),
        };
        let stale = run.attempt.checked_sub(KEPT_ATTEMPTS + 1).filter(|attempt| *attempt > 0);
        let stale =
            stale.and_then(|attempt| self.task(kind, &self.attempt_name(run, attempt))).filter(|task| !task.deleting);
        self.plan.effects.extend(stale.map(Effect::delete));
        self.emit(Effect::CreateTask(Box::new(task)));
        Attempt::Running(format!("{name} to be created"))
    }

    fn watch(&mut self, run: &HookRun, kind: TaskKind, id: Id) -> Attempt {
        let running = format!("hook {} ({}) to finish", run.name, id.name);
        let deleted = Attempt::Failed(HookFault::Deleted, String::new());
        let Some(task) = self.hook_task(run) else {
            return if self.is_gone(kind, id) { deleted } else { Attempt::Running(running) };
        };
        let pod = self.pod_of(task);
        match (&task.state, pod.map(|pod| &pod.state)) {
            // It may have exited with 0 because it was told to stop.
            _ if task.deleting => deleted,
            (TaskState::Succeeded, _) => Attempt::Succeeded,
            // A Job's pod knows the exit code.
            (TaskState::Failed(HookFault::Other(_), _), Some(TaskState::Failed(fault, message)))
            | (TaskState::Failed(fault, message), _) => Attempt::Failed(fault.clone(), message.clone()),
            _ => {
                self.plan.effects.extend(task.held.then_some(Effect::ReleaseTask { kind, task: id }));
                self.plan.wake_at(task.pod_due().filter(|due| *due > self.now));
                let stuck = pod
                    .and_then(|pod| pod.stuck.as_ref())
                    .map_or(String::new(), |why| format!(": {}", text::line(why, 300)));
                Attempt::Running(running + &stuck)
            }
        }
    }

    fn rule(&mut self, hook: &Hook, run: &mut HookRun, task_name: &str) -> Flow<Option<Outcome>> {
        let plan = self.frozen_plan();
        let (Some(uses), Some((fault, message))) = (&plan.hook_policy, run.fault.clone()) else { return Ok(None) };
        let failed =
            format!("hook {} ({task_name}) {}{}", run.name, describe(&fault, &message), self.last_words(task_name));
        let declared = match hook.failure_policy.as_deref() {
            Some("Abort") | None => DeclaredPolicy::Abort,
            Some("Retry") => DeclaredPolicy::Retry,
            Some("Ignore") => DeclaredPolicy::Ignore,
            Some(other) => DeclaredPolicy::Other(other.into()),
        };
        let (now, context) = (self.now, self.context());
        // A refusal may quote the pod's spec, with its env values.
        let message = if fault == HookFault::NotCreated { String::new() } else { message };
        let failure =
            HookFailure { now, hook: run.name.clone(), declared, attempt: run.attempt, fault, message, context };
        let call = Call::Rule { params: uses.params.clone(), state: self.state.hook_policy.clone(), failure };
        let Answer::Ruling(ruling) = self.call(uses, &call)? else { return Err(wrong_answer(uses)) };
        self.state.hook_policy = ruling.notes.state;
        let (decision, result) = match ruling.action {
            Action::Abort => ("abort".into(), Err(Stop::Fail(FailureReason::HookFailed, failed.clone()))),
            Action::Ignore => ("ignore".into(), Ok(Some(Outcome::Waived("the hook's failure is ignored".into())))),
            Action::Retry(delay) => {
                let delay = delay.max(SHORTEST_RETRY_DELAY);
                (run.attempt, run.start) = (run.attempt.saturating_add(1), now.saturating_add(delay));
                (run.uid, run.fault) = (None, None);
                self.state.waiting = format!("attempt {} of hook {}, after a delay", run.attempt, run.name);
                // At once, since a newer version may be waiting for this attempt to end.
                self.plan.wake_at(now);
                (format!("retry in {} s", delay / 1000), Ok(None))
            }
        };
        self.remember(uses.plugin.name(), format!("hook {} failed: {decision}", run.name), &ruling.notes.reason);
        self.emit(Effect::warning("Failed", format!("{failed} ({decision})")));
        result
    }
}

pub fn describe(fault: &HookFault, message: &str) -> String {
    let how = match fault {
        HookFault::ExitCode(code) => format!("failed with exit code {code}"),
        HookFault::Deleted => "was deleted".into(),
        HookFault::TimedOut => "timed out".into(),
        HookFault::Evicted => "was evicted".into(),
        HookFault::NotCreated => "could not be created".into(),
        HookFault::Other(reason) => format!("failed ({reason})"),
    };
    if message.is_empty() { how } else { format!("{how}: {message}") }
}
