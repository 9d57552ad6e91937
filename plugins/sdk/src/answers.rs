//! Short ways to write each answer. Every one takes a reason: one line, for people.

use crate::{
    AcceptanceRequest, Action, Decision, Duration, HookRequest, Judgement, MetricQuery, MetricsRequest, Next, Notes,
    Pod, Refusal, Ruling, Sizes, Timestamp, Verdict,
};

fn notes(reason: String) -> Notes {
    Notes { reason, log: Vec::new(), state: Vec::new(), extra: Vec::new() }
}

impl Sizes {
    /// Asks for these sizes, and for `next` once they are applied.
    pub fn then(self, next: Next, reason: impl Into<String>) -> Decision {
        let Sizes { new, old } = self;
        Decision { new, old, remove_first: Vec::new(), weight: None, next, notes: notes(reason.into()) }
    }

    /// Waits for the snapshot to change.
    pub fn wait(self, reason: impl Into<String>) -> Decision {
        self.then(Next::Wait(None), reason)
    }

    /// Waits for the snapshot to change, or at the latest until `time`.
    pub fn wait_until(self, time: Timestamp, reason: impl Into<String>) -> Decision {
        self.then(Next::Wait(Some(time)), reason)
    }

    /// Runs one of the context's hooks. Repeat a request until [`crate::Snapshot::passed`] is true of its id.
    pub fn run_hook(self, id: &str, hook: &str, reason: impl Into<String>) -> Decision {
        self.then(Next::RunHook(HookRequest { id: id.into(), hook: hook.into(), env: Vec::new() }), reason)
    }

    /// Asks some of the context's checks to accept the new revision.
    pub fn accept(self, id: &str, checks: &[String], reason: impl Into<String>) -> Decision {
        self.then(Next::Accept(AcceptanceRequest { id: id.into(), checks: checks.to_vec() }), reason)
    }

    /// Waits for `rollcage promote`.
    pub fn approve(self, id: &str, reason: impl Into<String>) -> Decision {
        self.then(Next::Approve(id.into()), reason)
    }

    /// Asks for measurements, which arrive in [`crate::Snapshot::measurements`].
    pub fn query(self, id: &str, queries: Vec<MetricQuery>, reason: impl Into<String>) -> Decision {
        self.then(Next::Query(MetricsRequest { id: id.into(), queries }), reason)
    }

    /// Ends the strategy. The sizes must be [`crate::Snapshot::goal`].
    pub fn complete(self, reason: impl Into<String>) -> Decision {
        self.then(Next::Complete, reason)
    }
}

impl Decision {
    /// Fails the rollout.
    pub fn fail(reason: impl Into<String>) -> Decision {
        Sizes::default().then(Next::Fail, reason)
    }

    /// Sets the new side's percentage of traffic.
    pub fn with_weight(self, weight: impl Into<Option<u8>>) -> Decision {
        Decision { weight: weight.into(), ..self }
    }

    /// Names the old pods that should go before other available ones.
    pub fn removing_first<'a>(self, pods: impl IntoIterator<Item = &'a Pod>) -> Decision {
        Decision { remove_first: pods.into_iter().map(|pod| pod.name.clone()).collect(), ..self }
    }
}

impl Judgement {
    pub fn new(verdict: Verdict, reason: impl Into<String>) -> Judgement {
        Judgement { verdict, notes: notes(reason.into()) }
    }

    pub fn accept(reason: impl Into<String>) -> Judgement {
        Judgement::new(Verdict::Accept, reason)
    }

    pub fn reject(reason: impl Into<String>) -> Judgement {
        Judgement::new(Verdict::Reject, reason)
    }

    /// Waits for the snapshot to change.
    pub fn wait(reason: impl Into<String>) -> Judgement {
        Judgement::new(Verdict::Wait(None), reason)
    }

    /// Waits for the snapshot to change, or at the latest until `time`.
    pub fn wait_until(time: Timestamp, reason: impl Into<String>) -> Judgement {
        Judgement::new(Verdict::Wait(Some(time)), reason)
    }

    /// Asks for measurements, which arrive in [`crate::Snapshot::measurements`].
    pub fn query(id: &str, queries: Vec<MetricQuery>, reason: impl Into<String>) -> Judgement {
        Judgement::new(Verdict::Query(MetricsRequest { id: id.into(), queries }), reason)
    }
}

impl Ruling {
    pub fn abort(reason: impl Into<String>) -> Ruling {
        Ruling { action: Action::Abort, notes: notes(reason.into()) }
    }

    pub fn ignore(reason: impl Into<String>) -> Ruling {
        Ruling { action: Action::Ignore, notes: notes(reason.into()) }
    }

    pub fn retry(delay: Duration, reason: impl Into<String>) -> Ruling {
        Ruling { action: Action::Retry(delay.millis()), notes: notes(reason.into()) }
    }
}

impl Refusal {
    /// `field` is what to change, such as `params.batch` or `budget.maxSurge`.
    pub fn new(field: impl Into<String>, message: impl Into<String>) -> Refusal {
        Refusal { field: Some(field.into()), message: message.into() }
    }

    /// Refuses unless `fine` is true.
    pub fn unless(fine: bool, field: &str, message: &str) -> Result<(), Refusal> {
        if fine { Ok(()) } else { Err(Refusal::new(field, message)) }
    }
}

impl MetricQuery {
    /// An instant query.
    pub fn new(source: impl Into<String>, expression: impl Into<String>) -> MetricQuery {
        MetricQuery { source: source.into(), expression: expression.into(), range: None, extra: Vec::new() }
    }
}
