//! While a rollout is held no strategy is asked, so the host follows `spec.replicas` by itself.

use super::Run;
use crate::moves;
use rollcage_api::state::{Hold, HoldReason, Stage};
use rollcage_api::text;

impl Run<'_> {
    pub(super) fn hold(&mut self, reason: HoldReason, message: String) {
        let message = text::line(&message, 1000);
        self.state.waiting.clone_from(&message);
        self.state.hold = Some(Hold { reason, message, since: self.now });
    }

    pub(super) fn keep_hold_time(&mut self, earlier: Option<Hold>) {
        if let Some((hold, earlier)) = self.state.hold.as_mut().zip(earlier).filter(|(a, b)| a.reason == b.reason) {
            hold.since = earlier.since;
        }
    }

    pub(super) fn scale_while_held(&mut self) {
        if self.uses_deployer() || self.state.failure.is_some() {
            return;
        }
        self.heading = None;
        if self.must_fall_back() {
            self.head_back(true);
            self.state.scaled_from = None;
            return;
        }
        if self.desired != self.state.desired {
            // Always from the same sizes, so that rounding does not add up, and a trip through 0 loses nothing.
            let present = (self.sizes(), self.state.desired);
            let (sizes, desired) = *self.state.scaled_from.get_or_insert(present);
            self.state.target = moves::in_proportion(sizes, desired, self.desired);
            self.state.desired = self.desired;
        }
        if self.state.scaled_from.is_some() {
            self.head_for_target(self.state.weight);
        }
    }

    /// A rollout that has not begun may wait for days. If too few pods serve meanwhile, as after superseding a broken
    /// Recreate, the stable revision is brought back.
    fn must_fall_back(&self) -> bool {
        let waiting_to_begin = self.state.stage < Stage::Pre && !self.loading;
        waiting_to_begin && self.fleet.sum(None, |member| member.serving()) < self.restored_size()
    }
}
