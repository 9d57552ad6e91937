//! A config's revisions, with their pods counted.

use crate::{Observed, Pod, Revision};
use rollcage_api::contract::{Counts, PodPhase};
use rollcage_api::status::Phase;
use rollcage_api::time::{Time, seconds};

pub struct Fleet<'a> {
    /// Oldest first.
    pub members: Vec<Member<'a>>,
    /// The member with the config's latest version.
    pub latest: Option<usize>,
    /// When the next ready pod will have been ready for `minReadySeconds`.
    pub next_availability: Option<Time>,
}

pub struct Member<'a> {
    pub revision: &'a Revision,
    /// Each pod, and whether it is available.
    pub pods: Vec<(&'a Pod, bool)>,
    pub counts: Counts,
}

impl<'a> Fleet<'a> {
    pub fn of(observed: &Observed<'a>) -> Fleet<'a> {
        let config = observed.config;
        let mut members: Vec<_> = observed
            .revisions
            .iter()
            .filter(|revision| revision.controller.as_ref() == Some(&config.uid) && !revision.deleting)
            .map(|revision| Member { revision, pods: Vec::new(), counts: revision.reported.unwrap_or_default() })
            .collect();
        members.sort_by_key(|member| (member.revision.record.version, &member.revision.name));
        let mut next_availability = None;
        for pod in observed.pods {
            // From the newest, where most pods are.
            let owner = members.iter_mut().rev().find(|member| member.revision.uid == pod.owner);
            if let Some(member) = owner.filter(|member| member.revision.reported.is_none()) {
                next_availability = next_availability.into_iter().chain(member.add(pod, observed.now)).min();
            }
        }
        let latest = members.iter().rposition(|member| member.revision.record.version == config.status.latest_version);
        Fleet { members, latest, next_availability }
    }

    /// The last complete revision, leaving out `except`.
    pub fn stable(&self, except: Option<usize>) -> Option<usize> {
        let complete = |index: &usize| self.members[*index].revision.record.phase() == Phase::Complete;
        (0..self.members.len()).rev().filter(|index| Some(*index) != except).find(complete)
    }

    pub fn sizes(&self) -> Vec<u32> {
        self.members.iter().map(|member| member.revision.size).collect()
    }

    /// A sum over every member but `except`.
    pub fn sum(&self, except: Option<usize>, count: impl Fn(&Member) -> u32) -> u32 {
        let others = self.members.iter().enumerate().filter(|(index, _)| Some(*index) != except);
        others.fold(0, |sum, (_, member)| count(member).saturating_add(sum))
    }
}

impl<'a> Member<'a> {
    /// Counts a pod, and returns when it will become available if that is only a matter of time.
    fn add(&mut self, pod: &'a Pod, now: Time) -> Option<Time> {
        let view = &pod.view;
        let finished = matches!(view.phase, PodPhase::Succeeded | PodPhase::Failed);
        let active = !finished && !view.terminating;
        let wait = seconds(self.revision.min_ready_seconds.into());
        // With no wait, a node whose clock runs ahead must not delay anything.
        let due =
            view.ready_since.filter(|_| active).map(|since| if wait == 0 { 0 } else { since.saturating_add(wait) });
        let available = due.is_some_and(|due| due <= now);
        self.counts.active += u32::from(active);
        self.counts.terminating += u32::from(!finished && view.terminating);
        self.counts.ready += u32::from(due.is_some());
        self.counts.available += u32::from(available);
        self.pods.push((pod, available));
        due.filter(|_| !available)
    }

    pub fn size(&self) -> u32 {
        self.revision.size
    }

    /// Available pods that are not about to go.
    pub fn serving(&self) -> u32 {
        self.counts.available.min(self.size())
    }

    /// Whether it has a size or live pods.
    pub fn is_present(&self) -> bool {
        self.size() > 0 || self.counts.live() > 0
    }
}
