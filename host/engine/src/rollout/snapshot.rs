//! What plugins are shown.

use super::Run;
use crate::fleet::Member;
use rollcage_api::contract::{Context, Outcome, Pod, RequestResult, Revision, Snapshot, TrafficKind};
use rollcage_api::policy::ON_FAILURE;
use rollcage_api::state::Memory;

impl Run<'_> {
    pub(super) fn context(&self) -> Context {
        let plan = self.frozen_plan();
        let mut hooks: Vec<_> =
            plan.hooks.keys().filter(|name| !["pre", "post", ON_FAILURE].contains(&name.as_str())).cloned().collect();
        if self.spec.strategy.hook("mid").is_some() && !plan.hooks.contains_key("mid") {
            hooks.push("mid".into());
        }
        Context {
            desired: self.desired,
            budget: self.budget(self.desired),
            hooks,
            checks: plan.checks.iter().map(|check| check.name.clone()).collect(),
            metric_sources: self.host.metric_sources(),
            traffic: self.traffic_kind(),
        }
    }

    pub(super) fn traffic_kind(&self) -> TrafficKind {
        match self.state.plan.as_ref().and_then(|plan| plan.traffic.as_ref()) {
            None => TrafficKind::Pods,
            Some(traffic) if traffic.http_route.is_some() => TrafficKind::Route,
            Some(_) => TrafficKind::Selector,
        }
    }

    /// `now` is left at 0, so that the snapshot can be compared with the last one.
    pub(super) fn snapshot(&self, memory: &Memory, mut results: Vec<RequestResult>) -> Snapshot {
        results.extend(memory.query.iter().map(|query| RequestResult {
            id: query.request.id.clone(),
            started: query.started,
            finished: query.result.as_ref().map(|(at, _)| *at),
            outcome:
                query.result.as_ref().map_or(Outcome::Pending, |(_, measured)| Outcome::Measured(measured.clone())),
        }));
        results.sort_by_key(|result| result.started);
        let others = self
            .fleet
            .members
            .iter()
            .enumerate()
            .filter(|(index, _)| *index != self.new && Some(*index) != self.stable);
        Snapshot {
            now: 0,
            since: memory.since,
            context: self.context(),
            namespace: self.config.namespace.clone(),
            name: self.config.name.clone(),
            labels: self.config.labels.clone(),
            annotations: self.config.annotations.clone(),
            cause: self.me().revision.record.frozen.as_ref().map(|frozen| frozen.cause.clone()).unwrap_or_default(),
            run: self.state.run,
            new: self.show(self.me()),
            stable: self.stable().map(|stable| self.show(stable)),
            superseded: others.filter(|(_, member)| member.is_present()).map(|(_, member)| self.show(member)).collect(),
            weight: self.state.weight,
            results,
            promoted: self.state.promoted,
        }
    }

    fn show(&self, member: &Member) -> Revision {
        let show_pod = |(pod, available): &(&crate::Pod, bool)| Pod {
            available: *available,
            zone: pod.view.node.as_ref().and_then(|node| self.host.zone(node)),
            ..pod.view.clone()
        };
        let mut pods: Vec<_> = member.pods.iter().map(show_pod).collect();
        pods.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let revision = member.revision;
        let (selector, template) = revision.blueprint.open();
        Revision {
            name: revision.name.clone(),
            version: u64::try_from(revision.record.version).unwrap_or(0),
            selector,
            template,
            size: revision.size,
            counts: member.counts,
            pods,
        }
    }
}
