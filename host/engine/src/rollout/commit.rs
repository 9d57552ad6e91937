//! Turns a pass into effects. State is saved before the effects that follow from it.

use super::{Heading, Run};
use crate::{Effect, Id, Save, moves};
use rollcage_api::keys;
use rollcage_api::state::{self, FailureReason, Memory, Resize, Stage, State};
use rollcage_api::time::Millis;

/// Progress and explanations are saved at most this often when nothing else needs saving.
const BOOKKEEPING_INTERVAL: Millis = 1000;
/// Lower than any cost that a user is likely to have set.
const GO_FIRST: i32 = -i32::MAX;

impl Run<'_> {
    /// Takes up the resizes that were saved but not made, as far as they are still safe.
    pub(super) fn resume_resizes(&mut self) -> bool {
        let mut sizes = self.fleet.sizes();
        for resize in &self.state.resizes {
            let unmade =
                |member: &crate::fleet::Member| member.revision.name == resize.revision && member.size() == resize.from;
            if let Some(index) = self.fleet.members.iter().position(unmade) {
                sizes[index] = resize.to;
            }
        }
        let budget = if self.state.failure.is_some() { self.restore_budget() } else { self.budget(self.desired) };
        let resumed = sizes != self.fleet.sizes()
            && moves::within_budget(self.fleet, &sizes, budget, &self.traffic_needs(budget)) == sizes;
        self.heading = resumed.then_some(Heading { sizes, weight: self.state.weight, budget });
        resumed
    }

    pub(super) fn commit(mut self) {
        let (sizes, repairs) = self.steer();
        self.note_progress_to(&sizes);
        self.set_clocks();
        let resizes = self.resizes_of_others(&sizes);
        let own_resize = Some((self.me().size(), sizes[self.new])).filter(|(from, to)| from != to);
        let mut effects = self.preparations(&sizes);
        let mut following = std::mem::take(&mut self.plan.effects);
        let planned =
            resizes.iter().map(|(revision, from, to)| Resize { revision: revision.name.clone(), from: *from, to: *to });
        if !resizes.is_empty() {
            self.state.resizes = planned.collect();
        }
        following.extend(resizes.iter().cloned().map(|(revision, from, to)| Effect::Resize { revision, from, to }));
        following.extend(repairs);

        if own_resize.is_some() || self.must_save() {
            if resizes.is_empty() {
                self.state.resizes.clear();
            }
            if !self.serialise() {
                return self.fail_as_too_large();
            }
        }
        // With nothing to change, the save still stops a host whose view is stale.
        if !self.annotations.is_empty() || !following.is_empty() {
            let revision = self.me().revision;
            let (fence, annotations) = (revision.record.fence.clone(), self.annotations);
            effects.push(Effect::Save(Save { revision: revision.id(), fence, annotations, resize: own_resize }));
        }
        self.plan.effects = effects.into_iter().chain(following).collect();
    }

    /// The sizes to have after this pass, and the writes to traffic objects. Sizes wait until traffic is in place.
    fn steer(&mut self) -> (Vec<u32>, Vec<Effect>) {
        let heading = self.heading.take();
        if let Some(heading) = &heading {
            self.state.weight = self.next_weight(heading);
        }
        let repairs = self.traffic_repairs();
        let Some(Heading { sizes: mut wanted, budget, .. }) = heading else { return (self.fleet.sizes(), repairs) };
        if !repairs.is_empty() {
            // If the cluster refuses those writes, the stable side must still be able to gain capacity.
            let refusal = self.observed.replies.refusal.as_ref();
            let refused =
                refusal.is_some_and(|refusal| repairs.iter().any(|repair| repair.describe() == refusal.effect));
            for (index, (wanted, size)) in wanted.iter_mut().zip(self.fleet.sizes()).enumerate() {
                *wanted = if refused && Some(index) == self.stable { size.max(*wanted) } else { size };
            }
        }
        let sizes = moves::within_budget(self.fleet, &wanted, budget, &self.traffic_needs(budget));
        (sizes, repairs)
    }

    /// Shrinks first.
    fn resizes_of_others(&self, sizes: &[u32]) -> Vec<(Id, u32, u32)> {
        let members = self.fleet.members.iter().zip(sizes).enumerate();
        let changed = members.filter(|(index, (member, size))| *index != self.new && member.size() != **size);
        let mut resizes: Vec<_> =
            changed.map(|(_, (member, size))| (member.revision.id(), member.size(), *size)).collect();
        resizes.sort_by_key(|(_, from, to)| to > from);
        resizes
    }

    /// What must hold before the sizes change. None of it changes what serves.
    fn preparations(&self, sizes: &[u32]) -> Vec<Effect> {
        let mut effects = Vec::new();
        let members = || self.fleet.members.iter().zip(sizes);
        if self.budget(self.desired).exclusive && members().any(|(member, size)| member.size() == 0 && *size > 0) {
            // The cache of pods may lag behind that of revisions.
            let revisions: Vec<_> =
                members().filter(|(_, size)| **size == 0).map(|(member, _)| member.revision.id()).collect();
            effects.extend((!revisions.is_empty()).then_some(Effect::ConfirmDrained { revisions }));
        }
        let cost = GO_FIRST.to_string();
        for (member, _) in members().filter(|(member, size)| (1..member.size()).contains(size)) {
            for (pod, _) in member.pods.iter().filter(|(pod, _)| !pod.view.terminating) {
                let chosen = self.remove_first().contains(&pod.view.name);
                if chosen != (pod.view.annotations.get(keys::DELETION_COST) == Some(&cost)) {
                    let pod = Id { name: pod.view.name.clone(), uid: pod.uid.clone() };
                    effects.push(Effect::SetDeletionCost { pod, cost: chosen.then_some(GO_FIRST) });
                }
            }
        }
        effects
    }

    fn must_save(&mut self) -> bool {
        let record = &self.me().revision.record;
        let Some(saved) = record.state().filter(|_| self.annotations.is_empty() && self.phase == record.phase()) else {
            return true;
        };
        if *saved == self.state {
            return false;
        }
        let mut state = self.state.clone();
        for (memory, saved) in memories(&mut state, saved) {
            // Losing these costs one more call of the plugin, as long as the snapshot has changed.
            (memory.answered, memory.wake) = (saved.answered, saved.wake);
        }
        if state == *saved {
            return false;
        }
        for (memory, saved) in memories(&mut state, saved) {
            memory.reason.clone_from(&saved.reason);
        }
        (state.clocks.marks, state.clocks.stalled) = (saved.clocks.marks, saved.clocks.stalled);
        state.waiting.clone_from(&saved.waiting);
        if let Some((hold, saved)) = state.hold.as_mut().zip(saved.hold.as_ref()) {
            hold.message.clone_from(&saved.message);
        }
        let due = saved.clocks.saved.saturating_add(BOOKKEEPING_INTERVAL);
        let can_wait = state == *saved && (saved.clocks.saved..due).contains(&self.now);
        self.plan.wake_at(can_wait.then_some(due));
        !can_wait
    }

    /// Adds the state to the annotations to write, if it fits.
    fn serialise(&mut self) -> bool {
        let record = &self.me().revision.record;
        if self.phase != record.phase() {
            self.annotations.push((keys::PHASE, Some(self.phase.name().into())));
        }
        // Only the outcome of an ended rollout is held in memory, so its state is never written again.
        if record.state().is_some_and(|saved| saved.stage == Stage::Done && saved.run == self.state.run) {
            return true;
        }
        self.state.clocks.saved = self.now;
        let text = self.state.write();
        let fits = text.len() <= state::MAX_BYTES;
        self.annotations
            .extend([(keys::STATE, Some(text)), (keys::SEQUENCE, Some(self.sequence().wrapping_add(1).to_string()))]);
        fits
    }

    fn fail_as_too_large(mut self) {
        let stage = self.state.stage;
        self.annotations.clear();
        self.plan.reads.clear();
        self.phase = self.me().revision.record.phase();
        // Dropping all that could be large is what makes the second attempt fit.
        self.begin(self.state.run);
        self.recover_plan();
        self.state.stage = stage.min(Stage::Gates);
        self.fail(
            FailureReason::PluginFailed,
            format!("the plugins' states together are over {} bytes", state::MAX_BYTES),
        );
        self.commit();
    }
}

/// Each plugin's memory, beside the saved one.
fn memories<'s>(state: &'s mut State, saved: &'s State) -> impl Iterator<Item = (&'s mut Memory, &'s Memory)> {
    let checks =
        state.checks.iter_mut().filter_map(|(name, run)| Some((&mut run.memory, &saved.checks.get(name)?.memory)));
    checks.chain([(&mut state.strategy, &saved.strategy)])
}
