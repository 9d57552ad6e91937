//! What people and accidents do to the cluster: the first edit, and a scenario's events.

use super::cluster::Cluster;
use super::revision::place;
use super::traffic::Traffic;
use crate::scenario::{Event, Pick, PodRule, Verb, flow};
use crate::timeline::Kind;
use rollcage_api::config::Spec;
use rollcage_api::keys;
use rollcage_api::status::{Details, Phase};
use rollcage_engine::Config;
use serde_json::json;
use std::sync::Arc;

/// The pod annotation that tells the versions that a scenario makes up from the one that it gives.
const EDITION: &str = "rollcage.dev/simulated-edition";

pub fn edition(spec: &Spec, edition: &str) -> Spec {
    let template = spec.template.as_ref().and_then(|template| {
        let mut template = template.to_value();
        let annotations = &mut template["metadata"]["annotations"];
        if !annotations.is_object() {
            *annotations = json!({});
        }
        annotations[EDITION] = edition.into();
        serde_json::from_str(&template.to_string()).ok()
    });
    Spec { template, ..spec.clone() }
}

impl<'a> Cluster<'a> {
    fn edit(&mut self, change: impl FnOnce(&mut Spec)) {
        let mut config = Config::clone(&self.config);
        config.generation += 1;
        if let Some(spec) = &mut config.spec {
            change(spec);
        }
        self.config = Arc::new(config);
    }

    /// Does as `rollcage latest` if no trigger will.
    pub fn start_rollout(&mut self) {
        if !self.config.spec.as_ref().is_some_and(Spec::has_config_trigger) {
            let mut config = Config::clone(&self.config);
            config.status.start_rollout(Details::manual(), self.now);
            self.config = Arc::new(config);
        }
    }

    /// The host's own restarts are the driver's to make.
    pub fn happen(&mut self, event: &'a Event) {
        let mut shown = json!(event);
        shown.as_object_mut().map(|keys| keys.remove("at"));
        let what = shown["do"].as_str().map_or_else(|| flow(&shown), str::to_owned);
        let what = what.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(&what);
        let ignored = event.r#do.and_then(|verb| self.command(verb).err());
        self.tell(
            Kind::Event,
            "scenario",
            what,
            ignored.map(|why| format!("does nothing, since {why}")).unwrap_or_default(),
        );
        if let Some(replicas) = event.scale {
            self.edit(|spec| spec.replicas = replicas as i32);
        }
        if let Some(annotations) = &event.annotate {
            let mut config = Config::clone(&self.config);
            Arc::make_mut(&mut config.annotations).extend(annotations.clone());
            self.config = Arc::new(config);
        }
        if let Some(rule) = &event.pods {
            self.rules.push(rule);
            for pod in self.revisions.iter_mut().flat_map(|revision| &mut revision.pods) {
                pod.follow(PodRule::merge(self.rules.iter().copied(), pod.id), self.now);
                place(&mut self.zones, &self.setup.scenario.zones, pod);
            }
        }
        for (revision, pod) in self.picked(&event.evict) {
            self.revisions[revision].pods[pod].evict();
        }
        for (revision, pod) in self.picked(&event.delete) {
            self.delete_pod(revision, pod);
        }
        self.sample();
    }

    fn picked(&self, pick: &Option<Pick>) -> Vec<(usize, usize)> {
        let Some(pick) = pick else { return Vec::new() };
        let revisions = self.revisions.iter().enumerate();
        let pods =
            revisions.flat_map(|(r, revision)| revision.pods.iter().enumerate().map(move |(p, pod)| (r, p, pod)));
        pods.filter(|(.., pod)| pod.is_active() && pod.id.is_picked(pick.of, &pick.number))
            .map(|(r, p, _)| (r, p))
            .collect()
    }

    /// The value of the approval annotation that the rollout waits for.
    pub fn awaited_approval(&self) -> Option<(i64, String)> {
        let latest = self.latest()?;
        let state = latest.seen.record.state()?;
        let approval = format!("{}/{}", state.run, state.awaited_approval()?);
        (latest.annotations.get(keys::APPROVED) != Some(&approval)).then_some((latest.version(), approval))
    }

    /// The error says why it had nothing to act on.
    pub fn command(&mut self, verb: Verb) -> Result<(), &'static str> {
        let phase = self.latest().map(|latest| latest.seen.record.phase());
        let in_flight = phase.filter(|phase| !phase.is_terminal()).ok_or("no rollout is in flight");
        match verb {
            Verb::Pause | Verb::Resume => self.edit(|spec| spec.paused = verb == Verb::Pause),
            Verb::Cancel => {
                in_flight?;
                let reason = (keys::STATUS_REASON, Some(keys::status_reason::CANCELLED));
                self.annotate_latest([(keys::CANCELLED, Some("true")), reason]);
            }
            Verb::Retry => {
                phase.filter(|phase| *phase == Phase::Failed).ok_or("the last rollout has not failed")?;
                let phase = (keys::PHASE, Some(Phase::New.name()));
                self.annotate_latest([phase, (keys::CANCELLED, None), (keys::STATUS_REASON, None)]);
            }
            Verb::Approve => {
                let (_, approval) = self.awaited_approval().ok_or("the rollout awaits no approval")?;
                self.annotate_latest([(keys::APPROVED, Some(approval.as_str()))]);
            }
            Verb::PromoteFull => {
                in_flight?;
                let run = self.latest().and_then(|latest| latest.seen.record.state()).map_or(1, |state| state.run);
                self.annotate_latest([(keys::APPROVED, Some(format!("{run}/*").as_str()))]);
            }
            Verb::NewVersion => {
                let name = format!("edit-{}", self.config.generation);
                self.edit(|spec| *spec = edition(spec, &name));
                self.start_rollout();
            }
            Verb::ReapplyTraffic => self.traffic = Arc::new(Traffic::as_written(self.setup)),
            Verb::RestartHost => {}
        }
        Ok(())
    }

    fn annotate_latest<const N: usize>(&mut self, changes: [(&str, Option<&str>); N]) {
        if let Some(latest) = self.revisions.last_mut() {
            latest.annotate(changes);
        }
    }
}
