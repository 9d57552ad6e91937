//! The stall clock (`timeoutSeconds`) and the deadline (`activeDeadlineSeconds`).

use super::{Flow, Run, Stop};
use rollcage_api::state::{FailureReason, HoldReason, Marks, Stage, Stopwatch};
use rollcage_api::time::{Millis, seconds};

impl Run<'_> {
    pub(super) fn timeout(&self) -> Millis {
        seconds(u64::try_from(self.spec.strategy.timeout_seconds()).unwrap_or(0))
    }

    pub(super) fn time_left(&self) -> Millis {
        let deadline = seconds(u64::try_from(self.spec.strategy.deadline_seconds()).unwrap_or(0));
        deadline.saturating_sub(self.state.clocks.active.elapsed(self.now))
    }

    pub(super) fn is_stalled(&self) -> bool {
        self.state.clocks.stalled.elapsed(self.now) >= self.timeout()
    }

    pub(super) fn check_deadlines(&self) -> Flow<()> {
        if self.time_left() == 0 {
            let (limit, waiting) = (self.spec.strategy.deadline_seconds(), &self.state.waiting);
            let message = format!("it ran for {limit} seconds (activeDeadlineSeconds); last waiting for: {waiting}");
            return Err(Stop::Fail(FailureReason::DeadlineExceeded, message));
        }
        match self.shortfall() {
            Some(shortfall) if self.state.clocks.stalled.running_since.is_some() && self.is_stalled() => {
                let limit = self.spec.strategy.timeout_seconds();
                Err(Stop::Fail(
                    FailureReason::TimedOut,
                    format!("no progress for {limit} seconds (timeoutSeconds): {shortfall}"),
                ))
            }
            _ => Ok(()),
        }
    }

    /// A rollout that has begun waits only so long for what it froze to come back.
    pub(super) fn check_hold_time(&mut self) -> Flow<()> {
        let Some(hold) = self.state.hold.as_ref().filter(|_| self.state.stage != Stage::Resolve) else { return Ok(()) };
        let reason = match hold.reason {
            HoldReason::PluginUnavailable => FailureReason::PluginFailed,
            HoldReason::TrafficUnavailable => FailureReason::TimedOut,
            _ => return Ok(()),
        };
        let limit = hold.since.saturating_add(self.timeout());
        if self.now >= limit {
            return Err(Stop::Fail(reason, hold.message.clone()));
        }
        self.plan.wake_at(limit);
        Ok(())
    }

    /// How a side is short of its wanted size, availability or traffic.
    fn shortfall(&self) -> Option<String> {
        if !matches!(self.state.stage, Stage::Strategy | Stage::Settle | Stage::Checks) {
            return None;
        }
        let (target, sizes) = (self.state.target, self.sizes());
        let (new, old) = (self.me().serving(), self.old(|member| member.serving()));
        let wanted_weight =
            self.state.intent.as_ref().filter(|_| self.state.stage == Stage::Strategy).map(|intent| intent.weight);
        if new < target.new {
            let waiting =
                self.me().pods.iter().flat_map(|(pod, _)| &pod.view.containers).find_map(|c| c.waiting.as_ref());
            let cause =
                self.me().revision.refusal.as_ref().or(waiting).map_or(String::new(), |cause| format!(" ({cause})"));
            Some(format!("{new} of {} new pods are available{cause}", target.new))
        } else if old < target.old {
            Some(format!("{old} of {} old pods are available", target.old))
        } else if sizes != target || (target.old == 0 && self.lingering() > 0) {
            Some("pods that should go are still there".into())
        } else {
            wanted_weight
                .filter(|wanted| self.effective(*wanted) != self.state.weight)
                .map(|_| "the traffic cannot move".into())
        }
    }

    /// In a restore the stable side rises, and all the others fall.
    fn marks(&self, sizes: &[u32]) -> Marks {
        let rising = if self.state.failure.is_some() { self.stable } else { Some(self.new) };
        let rising_size = rising.map_or(0, |index| sizes[index]);
        let exclusive = self.budget(self.desired).exclusive;
        Marks {
            desired: self.desired,
            rising_size,
            rising_available: rising.map_or(0, |index| self.fleet.members[index].serving()),
            falling_size: sizes.iter().fold(0u32, |sum, size| sum.saturating_add(*size)) - rising_size,
            falling_available: self.fleet.sum(rising, |member| member.serving()),
            falling_live: if exclusive { self.fleet.sum(rising, |member| member.counts.live()) } else { 0 },
        }
    }

    pub(super) fn restart_stall_clock(&mut self) {
        self.state.clocks.marks = self.marks(&self.fleet.sizes());
        self.state.clocks.stalled = Stopwatch::default();
    }

    pub(super) fn note_progress(&mut self) {
        self.note_progress_to(&self.fleet.sizes());
    }

    /// Only a new high-water mark is progress, so flapping pods buy no time.
    pub(super) fn note_progress_to(&mut self, sizes: &[u32]) {
        if !matches!(self.state.stage, Stage::Strategy | Stage::Settle | Stage::Checks | Stage::Restore | Stage::Regrow)
        {
            return;
        }
        let (now, reached) = (self.now, self.marks(sizes));
        let clocks = &mut self.state.clocks;
        let before = if clocks.marks.desired == reached.desired { clocks.marks } else { reached };
        clocks.marks = Marks {
            desired: reached.desired,
            rising_size: before.rising_size.max(reached.rising_size),
            rising_available: before.rising_available.max(reached.rising_available),
            falling_size: before.falling_size.min(reached.falling_size),
            falling_live: before.falling_live.min(reached.falling_live),
            falling_available: before.falling_available.max(reached.falling_available),
        };
        if clocks.marks != before {
            clocks.stalled = Stopwatch { spent: 0, running_since: clocks.stalled.running_since.map(|_| now) };
        }
    }

    /// Starts or stops each clock to suit where this pass has ended.
    pub(super) fn set_clocks(&mut self) {
        let (now, stage) = (self.now, self.state.stage);
        let hold = self.state.hold.as_ref().map(|hold| hold.reason);
        let excused = matches!(hold, Some(HoldReason::Paused | HoldReason::Gate | HoldReason::AwaitingApproval));
        let active = !excused && stage < Stage::Stop;
        self.state.clocks.active.set_running(active, now);
        self.plan.wake_at(active.then(|| now.saturating_add(self.time_left())));

        let free =
            matches!(hold, None | Some(HoldReason::AwaitingApproval)) && self.state.hook.is_none() && !self.loading;
        let stalling = matches!(stage, Stage::Restore | Stage::Regrow) || (free && self.shortfall().is_some());
        self.state.clocks.stalled.set_running(stalling, now);
        let left = self.timeout().saturating_sub(self.state.clocks.stalled.elapsed(now));
        // A restore that has stalled has nothing more to say.
        let silent = self.state.failure.as_ref().is_some_and(|failure| failure.restore_stalled);
        self.plan.wake_at((stalling && !silent).then(|| now.saturating_add(left)));
    }
}
