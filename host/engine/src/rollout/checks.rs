//! Gates and acceptance checks.

use super::consult::{broke_rule, wrong_answer};
use super::resolve::default_check;
use super::{Flow, Run, Step, Stop};
use crate::{Effect, guard};
use rollcage_api::contract::{AcceptanceRequest, Answer, Call, Outcome, Verdict};
use rollcage_api::policy::Mode;
use rollcage_api::state::{Check, CheckRun, FailureReason, HoldReason, Memory, Stage};

impl Run<'_> {
    pub(super) fn pass_gates(&mut self) -> Flow {
        let plan = self.frozen_plan();
        let (earlier, rest): (Vec<_>, Vec<_>) =
            plan.gates.iter().partition(|gate| self.state.passed.contains(&gate.name));
        // One may have shut again while the rollout waited at another.
        for gate in rest.into_iter().chain(earlier.into_iter().filter(|gate| gate.mode == Mode::Enforce)) {
            self.pass_gate(gate)?;
        }
        Ok(self.start())
    }

    fn pass_gate(&mut self, gate: &Check) -> Flow<()> {
        let mut run = self.run_of(gate, "");
        let state = run.memory.state.clone();
        self.advance_check(gate, &mut run)?;
        if run.done {
            // Asking again repeats this call at a later time, so a gate that measures need not start over.
            let memory = Memory { state, since: run.memory.since, query: run.memory.query, ..Memory::default() };
            self.state.checks.insert(gate.name.clone(), CheckRun { memory, ..CheckRun::default() });
            self.state.passed.insert(gate.name.clone());
            return Ok(());
        }
        let waiting = format!("gate {}: {}", gate.name, run.memory.reason);
        self.state.checks.insert(gate.name.clone(), run);
        self.state.passed.remove(&gate.name);
        Err(Stop::Hold(HoldReason::Gate, waiting))
    }

    fn run_of(&self, check: &Check, request: &str) -> CheckRun {
        self.state.checks.get(&check.name).cloned().unwrap_or_else(|| CheckRun {
            request: request.into(),
            memory: Memory { since: self.now, ..Memory::default() },
            ..CheckRun::default()
        })
    }

    pub(super) fn run_requested_checks(&mut self, request: &AcceptanceRequest) -> Flow<Option<Outcome>> {
        let plan = self.frozen_plan();
        let checks: Vec<_> = plan.checks.iter().filter(|check| request.checks.contains(&check.name)).collect();
        self.run_checks(&request.id, &checks)
    }

    pub(super) fn run_remaining_checks(&mut self) -> Flow {
        self.head_for_full_size();
        let plan = self.frozen_plan();
        let default = plan.checks.is_empty().then(default_check);
        let enforced = plan.checks.iter().chain(&default).filter(|check| check.mode == Mode::Enforce);
        let remaining: Vec<_> = enforced.filter(|check| !self.state.passed.contains(&check.name)).collect();
        if self.desired > 0 && !self.state.promoted && self.run_checks("", &remaining)?.is_none() {
            return Ok(Step::Wait);
        }
        self.glance_at_observed_checks(&plan.checks)?;
        self.enter(Stage::Post);
        Ok(Step::Again)
    }

    /// An observed check that no step asked for gets one call. Waiting for its verdict would be enforcing it.
    fn glance_at_observed_checks(&mut self, checks: &[Check]) -> Flow<()> {
        let skipped = self.desired == 0 || self.state.promoted;
        for check in checks.iter().filter(|check| check.mode == Mode::Observe && !skipped) {
            if !self.state.passed.contains(&check.name) {
                let memory = Memory { since: self.now, ..Memory::default() };
                self.advance_check(check, &mut CheckRun { memory, ..CheckRun::default() })?;
            }
        }
        Ok(())
    }

    /// Runs checks side by side. Has an outcome once each has a verdict.
    fn run_checks(&mut self, request: &str, checks: &[&Check]) -> Flow<Option<Outcome>> {
        self.state.checks.retain(|_, run| run.request == request);
        let mut waiting = None;
        for check in checks {
            let mut run = self.run_of(check, request);
            if !run.done {
                self.advance_check(check, &mut run)?;
                // A verdict on no pods says nothing of those to come.
                self.state.passed.extend((run.done && self.me().size() > 0).then(|| check.name.clone()));
            }
            if run.done {
                run.memory = Memory::default();
            } else {
                waiting.get_or_insert_with(|| format!("check {}: {}", check.name, run.memory.reason));
            }
            self.state.checks.insert(check.name.clone(), run);
        }
        if let Some(waiting) = waiting {
            self.state.waiting = waiting;
            return Ok(None);
        }
        let waived = std::mem::take(&mut self.state.checks).into_values().find_map(|run| run.waived);
        Ok(Some(waived.map_or(Outcome::Passed, Outcome::Waived)))
    }

    fn advance_check(&mut self, check: &Check, run: &mut CheckRun) -> Flow<()> {
        let role = if self.state.stage == Stage::Gates { "gate" } else { "check" };
        let (plugin, subject) = (check.uses.plugin.name(), format!("{role} {}", check.name));
        match self.judge(check, &subject, &mut run.memory) {
            Ok(false) => return Ok(()),
            Ok(true) => {
                self.remember(plugin, format!("{subject} accepts"), &run.memory.reason);
            }
            Err(Stop::Fail(_, message) | Stop::Hold(_, message)) if check.mode == Mode::Observe => {
                let message = rollcage_api::text::line(&message, 500);
                self.remember(plugin, format!("{subject} does not accept, and is only observed"), &message);
                self.emit(Effect::warning("CheckObserved", format!("only observed: {message}")));
                run.waived = Some(format!("{subject} is only observed"));
            }
            Err(stop) => return Err(stop),
        }
        run.done = true;
        Ok(())
    }

    /// Whether the check has accepted.
    fn judge(&mut self, check: &Check, subject: &str, memory: &mut Memory) -> Flow<bool> {
        let uses = &check.uses;
        if let Some(snapshot) = self.news_for(subject, memory, Vec::new()) {
            let call = Call::Judge { params: uses.params.clone(), state: memory.state.clone(), snapshot };
            let Answer::Judgement(judgement) = self.call(uses, &call)? else { return Err(wrong_answer(uses)) };
            let wake = if let Verdict::Wait(until) = judgement.verdict { until } else { None };
            self.keep(memory, judgement.notes, wake);
            let refuses = |how| {
                let message = format!("{subject} (plugin {}) {how}: {}", uses.plugin.name(), memory.reason);
                Err(Stop::Fail(FailureReason::Rejected, message))
            };
            match judgement.verdict {
                Verdict::Accept => return Ok(true),
                Verdict::Reject => return refuses("rejects"),
                // To wait at a gate would be to enforce it.
                Verdict::Wait(_) if self.state.stage == Stage::Gates && check.mode == Mode::Observe => {
                    return refuses("would wait");
                }
                Verdict::Wait(_) => {}
                Verdict::Query(request) => {
                    guard::judge_query(&request).map_err(|rule| broke_rule(uses, &rule))?;
                    self.start_query(memory, &request);
                }
            }
        }
        if check.mode == Mode::Observe {
            // It must not be what makes the rollout miss its deadline.
            let patience =
                if self.state.stage == Stage::Checks { 0 } else { self.time_left().saturating_sub(self.timeout()) };
            if patience == 0 {
                return Err(Stop::Fail(
                    FailureReason::Rejected,
                    format!("{subject} has no verdict yet: {}", memory.reason),
                ));
            }
            self.plan.wake_at(self.now.saturating_add(patience));
        }
        self.attend(subject, memory);
        Ok(false)
    }
}
