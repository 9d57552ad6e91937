//! The Services and route that a policy names, and where they send requests.

use crate::Setup;
use rollcage_engine::{Backend, Id, Route, Service};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Traffic {
    /// The stable Service first.
    pub services: Vec<Service>,
    pub route: Option<Route>,
}

impl Traffic {
    /// As a user would write them: no Service is pinned, and the route sends everything to the stable one.
    pub fn as_written(setup: &Setup) -> Traffic {
        let Some(named) = setup.policy.as_ref().and_then(|policy| policy.traffic.as_ref()) else {
            return Traffic::default();
        };
        let named = named.for_config(&setup.config.name);
        let managed_by = Some(setup.config.name.clone());
        let id = |kind: &str, name: &String| Id { name: name.clone(), uid: format!("uid-{kind}-{name}") };
        let names = || std::iter::once(&named.stable_service).chain(&named.new_service);
        let service =
            |name| Service { id: id("service", name), managed_by: managed_by.clone(), has_selector: true, pin: None };
        let backend = |(index, (service, weight)): (usize, (&String, u32))| Backend {
            rule: 0,
            index,
            service: service.clone(),
            weight: Some(weight),
        };
        let route = named.http_route.as_ref().map(|name| Route {
            id: id("route", name),
            managed_by: managed_by.clone(),
            backends: names().zip([100, 0]).enumerate().map(backend).collect(),
        });
        Traffic { services: names().map(service).collect(), route }
    }

    /// The percentage of users' requests that is sent to this revision alone. None while they follow the pod count.
    pub fn share_of(&self, revision: Option<&str>) -> Option<u8> {
        self.services.first()?.pin.as_ref()?;
        let weight = |(index, service): (usize, &Service)| match &self.route {
            Some(route) => {
                let backend = route.backends.iter().find(|backend| backend.service == service.id.name);
                backend.map_or(0, |backend| u64::from(backend.weight.unwrap_or(1)))
            }
            None => u64::from(index == 0),
        };
        let services = || self.services.iter().enumerate();
        let pinned = services().filter(|(_, service)| revision.is_some() && service.pin.as_deref() == revision);
        let share = (pinned.map(weight).sum::<u64>() * 100).checked_div(services().map(weight).sum());
        Some(share.unwrap_or(0) as u8)
    }
}
