//! Asks the strategy, and carries out its requests.

use super::consult::{broke_rule, wrong_answer};
use super::{Flow, Run, Step, Stop};
use crate::{guard, moves};
use rollcage_api::contract::{Answer, Call, Decision, Next, Outcome, RequestResult, limits};
use rollcage_api::state::{FailureReason, HoldReason, Intent, Memory, Request, RequestKind, Sizes, Stage, Use};

const USER: &str = "strategy";
/// The most pods whose order of removal one decision can choose.
const CHOSEN_PODS: usize = 200;

impl Run<'_> {
    pub(super) fn follow_strategy(&mut self) -> Flow {
        if let Some((hook, request)) = self.state.hook.as_ref().map(|hook| (hook.name.clone(), hook.request.clone())) {
            let Some(outcome) = self.run_hook(&hook)? else {
                self.scale_while_held();
                return Ok(Step::Wait);
            };
            return Ok(self.answer(&request.unwrap_or_default(), outcome));
        }
        let plan = self.frozen_plan();
        let Some(uses) = &plan.strategy else { return Ok(Step::Wait) };
        let mut memory = self.state.strategy.clone();
        if self.state.scaled_from.is_some() || self.state.intent.is_none() {
            memory.answered = 0;
        }
        if let Some(snapshot) = self.news_for(USER, &mut memory, self.results()) {
            let call = Call::Decide { params: uses.params.clone(), state: memory.state.clone(), snapshot };
            let Answer::Decision(decision) = self.call(uses, &call)? else { return Err(wrong_answer(uses)) };
            self.adopt(uses, decision, &mut memory)?;
        }
        let Some(Intent { weight, next, .. }) = self.state.intent.clone() else { return Ok(Step::Wait) };
        self.head_for_target(weight);
        let arrived = self.has_arrived(weight);
        if let (Next::Query(request), true) = (&next, arrived) {
            self.start_query(&mut memory, request);
        }
        self.attend(USER, &memory);
        self.state.waiting.clone_from(&memory.reason);
        self.state.strategy = memory;
        self.pursue(uses, next, arrived)
    }

    fn results(&self) -> Vec<RequestResult> {
        let result = |Request { id, started, finished, outcome, .. }| RequestResult { id, started, finished, outcome };
        self.state.requests.iter().cloned().map(result).collect()
    }

    /// Makes a decision the rollout's target, if the guard allows it.
    fn adopt(&mut self, uses: &Use, mut decision: Decision, memory: &mut Memory) -> Flow<()> {
        let name = uses.plugin.name();
        if decision.next == Next::Fail {
            return Err(Stop::Fail(
                FailureReason::StrategyFailed,
                format!("plugin {name} gave up: {}", decision.notes.reason),
            ));
        }
        let target = Sizes { new: decision.new, old: decision.old };
        decision.remove_first.retain(|pod| pod.len() <= 253);
        decision.remove_first.truncate((self.sizes().old.saturating_sub(target.old) as usize).min(CHOSEN_PODS));
        let sizes = moves::split(self.fleet, self.new, self.stable, target, &decision.remove_first);
        guard::judge(self.fleet, &self.context(), &decision, &sizes).map_err(|rule| broke_rule(uses, &rule))?;

        let Decision { remove_first, weight, next, notes, .. } = decision;
        let (next, wake) = match next {
            Next::Wait(until) => (Next::Wait(None), until),
            next => (next, None),
        };
        self.keep(memory, notes, wake);
        let intent = Some(Intent { remove_first, weight, next });
        let summary = |target, intent: &Option<Intent>| intent.as_ref().map(|intent| summarise(target, intent));
        if let Some(new) =
            summary(target, &intent).filter(|new| Some(new) != summary(self.state.target, &self.state.intent).as_ref())
        {
            self.remember(name, new, &memory.reason);
        }
        (self.state.target, self.state.intent) = (target, intent);
        (self.state.desired, self.state.scaled_from) = (self.desired, None);
        Ok(())
    }

    fn pursue(&mut self, uses: &Use, next: Next, arrived: bool) -> Flow {
        let (id, kind) = match &next {
            Next::Wait(_) | Next::Query(_) | Next::Fail => return Ok(Step::Wait),
            Next::Complete => {
                self.enter(Stage::Settle);
                return Ok(Step::Again);
            }
            Next::RunHook(request) => (&request.id, RequestKind::Hook(request.hook.clone())),
            Next::Accept(request) => (&request.id, RequestKind::Acceptance),
            Next::Approve(id) => (id, RequestKind::Approval),
        };
        match self.state.requests.iter().find(|request| request.id == *id) {
            Some(earlier) if earlier.kind != kind => {
                return Err(broke_rule(uses, &format!("request: the id {id:?} was used for another request")));
            }
            Some(earlier) if earlier.finished.is_some() => return Ok(Step::Wait),
            Some(_) => {}
            None if !arrived => return Ok(Step::Wait),
            None if self.state.requests.len() >= limits::REQUESTS => {
                return Err(broke_rule(
                    uses,
                    &format!("request: a run may make at most {} requests", limits::REQUESTS),
                ));
            }
            None => {
                if let Next::RunHook(request) = &next {
                    self.request_hook(request);
                }
                self.state.requests.push(Request {
                    id: id.clone(),
                    kind,
                    started: self.now,
                    finished: None,
                    outcome: Outcome::Pending,
                });
                return Ok(Step::Again);
            }
        }
        let outcome = match &next {
            Next::Accept(_) | Next::Approve(_) if self.state.promoted => Some(Outcome::Waived("fully promoted".into())),
            Next::Accept(request) => self.run_requested_checks(request)?,
            Next::Approve(_) if self.is_approved(id) => {
                self.remember("", format!("approve {id}"), "someone promoted the rollout");
                Some(Outcome::Passed)
            }
            Next::Approve(_) => {
                let message = format!("approval {id}; `rollcage promote {}` gives it", self.config.name);
                self.hold(HoldReason::AwaitingApproval, message);
                None
            }
            _ => None,
        };
        Ok(outcome.map_or(Step::Wait, |outcome| self.answer(id, outcome)))
    }

    fn answer(&mut self, id: &str, outcome: Outcome) -> Step {
        if let Some(request) = self.state.requests.iter_mut().find(|request| request.id == id) {
            (request.finished, request.outcome) = (Some(self.now), outcome);
        }
        self.state.checks.clear();
        Step::Again
    }
}

fn summarise(target: Sizes, intent: &Intent) -> String {
    let weight = intent.weight.map_or(String::new(), |weight| format!(", weight {weight}"));
    let next = match &intent.next {
        Next::Wait(_) | Next::Fail => "wait".into(),
        Next::Query(_) => "query metrics".into(),
        Next::RunHook(request) => format!("run hook {}", request.hook),
        Next::Accept(request) => format!("ask {} to accept", request.checks.join(", ")),
        Next::Approve(id) => format!("await approval {id}"),
        Next::Complete => "complete".into(),
    };
    format!("new {}, old {}{weight}, {next}", target.new, target.old)
}
