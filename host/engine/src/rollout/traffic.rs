//! Pins Services and weighs routes. Traffic comes to a side only once it has the pods, and leaves before they go.

use super::{Flow, Heading, Run, Stop};
use crate::{Effect, Route, Service, WeightChange, moves};
use rollcage_api::contract::{Budget, TrafficKind};
use rollcage_api::keys;
use rollcage_api::policy::Traffic;
use rollcage_api::state::{HoldReason, Stage};

impl Run<'_> {
    fn traffic(&self) -> Option<&Traffic> {
        self.state.plan.as_ref()?.traffic.as_ref()
    }

    /// With no stable revision there is nothing to split traffic with.
    pub(super) fn effective(&self, weight: Option<u8>) -> Option<u8> {
        weight.filter(|_| self.stable.is_some() && self.traffic().is_some()).map(|weight| weight.min(100))
    }

    /// The weight to have after this pass.
    pub(super) fn next_weight(&self, heading: &Heading) -> Option<u8> {
        let wanted = self.effective(heading.weight)?;
        let carries = |available: u32, percent: u8| {
            let share = (u64::from(heading.budget.floor) * u64::from(percent)).div_ceil(100);
            percent == 0 || heading.sizes.iter().all(|size| *size == 0) || u64::from(available) >= share.max(1)
        };
        let new_carries = |weight: u8| carries(self.me().serving(), weight);
        let stable_carries = |weight: u8| carries(self.stable().map_or(0, |stable| stable.serving()), 100 - weight);
        let Some(present) = self.state.weight else {
            // Pins come before the new side grows. Once both sides share a Service, any split must suit both.
            return if self.me().size() == 0 {
                Some(0)
            } else {
                (new_carries(wanted) && stable_carries(wanted)).then_some(wanted)
            };
        };
        // Only the side that gains is tested, so that traffic can always leave a broken one.
        let allowed = |weight: &u8| if *weight > present { new_carries(*weight) } else { stable_carries(*weight) };
        if present > 0 && self.traffic_is_out_of_reach() {
            return Some(present);
        }
        let stable_serving = self.stable().map_or(0, |stable| stable.serving());
        let failed_side_is_worse =
            self.state.failure.is_some() && !new_carries(present) && stable_serving > self.me().serving();
        if allowed(&wanted) || failed_side_is_worse {
            return Some(wanted);
        }
        let reachable = |keep: &[(usize, u32)]| moves::within_budget(self.fleet, &heading.sizes, heading.budget, keep);
        let with_traffic = reachable(&self.traffic_needs(heading.budget));
        let blocked = with_traffic == self.fleet.sizes() && with_traffic != reachable(&[]);
        let part_way = if wanted > present {
            (present + 1..wanted).rev().find(allowed)
        } else {
            (wanted + 1..present).find(allowed)
        };
        part_way.filter(|_| blocked && self.traffic_kind() == TrafficKind::Route).or(Some(present))
    }

    /// The available pods that each side must keep for its present share.
    pub(super) fn traffic_needs(&self, budget: Budget) -> Vec<(usize, u32)> {
        let Some((weight, stable)) = self.state.weight.zip(self.stable) else { return Vec::new() };
        // Rounded down: rounding both sides up would need a pod more than a surge of one can give.
        let share = |percent: u8| match u64::from(budget.floor) * u64::from(percent) {
            0 => 0,
            hundredths => ((hundredths / 100) as u32).max(1),
        };
        vec![(self.new, share(weight)), (stable, share(100 - weight))]
    }

    pub(super) fn require_traffic_objects(&self) -> Flow<()> {
        let Some(traffic) = self.traffic() else { return Ok(()) };
        let services = [&traffic.stable_service].into_iter().chain(&traffic.new_service);
        let problem = services
            .filter_map(|name| self.service(name).err())
            .chain(self.route(traffic).and_then(Result::err))
            .next();
        problem.map_or(Ok(()), |problem| Err(Stop::Hold(HoldReason::TrafficUnavailable, problem)))
    }

    /// An object that may still send traffic to the new side exists, and may no longer be written.
    fn traffic_is_out_of_reach(&self) -> bool {
        let Some(traffic) = self.traffic() else { return false };
        let disowned = |managed_by: Option<String>| managed_by.as_ref() != Some(&self.config.name);
        let service =
            self.host.service(&traffic.stable_service).filter(|service| service.pin.as_deref() == Some(self.name()));
        let route = traffic.http_route.as_ref().and_then(|route| self.host.route(route));
        let feeds_new = |b: &crate::Backend| Some(&b.service) == traffic.new_service.as_ref() && b.weight != Some(0);
        service.is_some_and(|service| disowned(service.managed_by))
            || route.is_some_and(|route| route.backends.iter().any(feeds_new) && disowned(route.managed_by))
    }

    fn not_ours(&self, kind: &str, name: &str) -> String {
        format!("{kind} {name} must exist, with the annotation {}: {}", keys::MANAGED_BY, self.config.name)
    }

    fn service(&self, name: &str) -> Result<Service, String> {
        let service = self.host.service(name).filter(|service| service.managed_by.as_ref() == Some(&self.config.name));
        let service = service.ok_or_else(|| self.not_ours("Service", name))?;
        if service.has_selector { Ok(service) } else { Err(format!("Service {name} needs a selector")) }
    }

    /// The route, with only the backends of rules that have both Services.
    fn route(&self, traffic: &Traffic) -> Option<Result<Route, String>> {
        let (name, stable, new) =
            (traffic.http_route.as_ref()?, &traffic.stable_service, traffic.new_service.as_ref()?);
        let Some(mut route) =
            self.host.route(name).filter(|route| route.managed_by.as_ref() == Some(&self.config.name))
        else {
            return Some(Err(self.not_ours("HTTPRoute", name)));
        };
        let all = route.backends.clone();
        let in_rule = |rule: usize, service: &String| {
            all.iter().any(|backend| backend.rule == rule && backend.service == *service)
        };
        route
            .backends
            .retain(|b| [stable, new].contains(&&b.service) && in_rule(b.rule, stable) && in_rule(b.rule, new));
        let unusable = format!("HTTPRoute {name} needs a rule that has both {stable} and {new} as backends");
        Some(if route.backends.is_empty() { Err(unusable) } else { Ok(route) })
    }

    /// The writes that make the Services and the route match the saved weight. Objects that are gone are left out.
    pub(super) fn traffic_repairs(&self) -> Vec<Effect> {
        let Some(traffic) = self.traffic().filter(|_| self.state.stage >= Stage::Gates) else { return Vec::new() };
        let weight = self.effective(self.state.weight);
        let pin = |service: &String, to: Option<&str>| {
            let service = self.service(service).ok().filter(|service| service.pin.as_deref() != to)?;
            Some(Effect::PinService { service: service.id, from: service.pin, to: to.map(str::to_owned) })
        };
        let serving = weight.and_then(|weight| if weight == 100 { Some(self.me()) } else { self.stable() });
        let pin_stable = pin(&traffic.stable_service, serving.map(|member| member.revision.name.as_str()));
        let pin_new = traffic.new_service.as_ref().and_then(|service| pin(service, weight.map(|_| self.name())));
        let weigh = self.route(traffic).and_then(Result::ok).and_then(|route| {
            let new = u32::from(weight.unwrap_or(0));
            let change = |backend: crate::Backend| {
                let to = if backend.service == traffic.stable_service { 100 - new } else { new };
                (backend.weight != Some(to)).then_some(WeightChange { backend, to })
            };
            let changes: Vec<_> = route.backends.into_iter().filter_map(change).collect();
            (!changes.is_empty()).then_some(Effect::SetWeights { route: route.id, changes })
        });
        // Each Service selects the right pods before the route sends it more.
        let ordered = if weight.is_some() { [pin_new, pin_stable, weigh] } else { [pin_stable, weigh, pin_new] };
        ordered.into_iter().flatten().collect()
    }
}
