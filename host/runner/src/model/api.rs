//! The API server: applies an effect only if its preconditions hold.

use super::cluster::{Cluster, View};
use super::revision::Revision;
use crate::timeline::Kind;
use rollcage_api::keys;
use rollcage_engine::{Config, Effect, Fence, Id, Refusal, Save};
use std::sync::Arc;

/// Kubernetes' limit on all of an object's annotations.
const ANNOTATION_BYTES: usize = 256 * 1024;

pub enum Rejected {
    /// The cluster is not as the host saw it.
    Conflict,
    Refused(Refusal),
}

fn test(holds: bool) -> Result<(), Rejected> {
    if holds { Ok(()) } else { Err(Rejected::Conflict) }
}

impl Cluster<'_> {
    /// `view` is what the host saw when it planned the effect.
    pub fn apply(&mut self, effect: &Effect, view: &View) -> Result<(), Rejected> {
        match effect {
            Effect::Status { status, .. } => {
                test(Arc::ptr_eq(&view.config, &self.config))?;
                self.story.status(self.now, &self.config.status, status);
                self.config = Arc::new(Config { status: status.clone(), ..Config::clone(&self.config) });
            }
            Effect::CreateRevision(new) => {
                test(self.revisions.iter().all(|revision| revision.seen.name != new.name))?;
                let revision = Revision::new(new, self.new_uid(), &self.config.uid);
                self.story.timeline.resizes.observe(revision.version(), 0);
                self.revisions.push(revision);
                self.revisions.sort_by_key(Revision::version);
                self.tell(Kind::Host, "host", format!("created {}", new.name), "");
            }
            Effect::Save(save) => self.save(save)?,
            Effect::Resize { revision, from, to } => {
                let index = self.revision(revision)?;
                test(self.revisions[index].seen.size == *from)?;
                self.scale(index, *to);
            }
            Effect::Adopt { revision } | Effect::Disown { revision } => {
                let owner = matches!(effect, Effect::Adopt { .. }).then(|| self.config.uid.clone());
                let index = self.revision(revision)?;
                let seen = Arc::make_mut(&mut self.revisions[index].seen);
                test(seen.controller.is_some() != owner.is_some())?;
                seen.controller = owner;
            }
            Effect::DeleteRevision { revision } => {
                let index = self.revision(revision)?;
                test(view.revisions.iter().any(|seen| Arc::ptr_eq(seen, &self.revisions[index].seen)))?;
                self.revisions.remove(index);
                let owned = self.tasks.all.iter().filter(|task| task.seen.owner.as_ref() == Some(&revision.uid));
                let owned: Vec<_> = owned.map(|task| task.seen.uid.clone()).collect();
                owned.iter().for_each(|uid| self.delete_task(uid));
                self.tell(Kind::Host, "host", format!("deleted {}", revision.name), "past the history limit");
            }
            Effect::ConfirmDrained { revisions } => {
                let named = |revision: &&Revision| revisions.iter().any(|id| id.uid == revision.seen.uid);
                test(!self.revisions.iter().filter(named).any(Revision::has_live_pods))?;
            }
            Effect::SetDeletionCost { pod: id, cost } => {
                let mut pods = self.revisions.iter_mut().flat_map(|revision| &mut revision.pods);
                pods.find(|pod| pod.seen.uid == id.uid).ok_or(Rejected::Conflict)?.set_deletion_cost(*cost);
            }
            Effect::CreateTask(new) => {
                test(self.tasks.all.iter().all(|task| (task.seen.kind, &task.seen.name) != (new.kind, &new.name)))?;
                let described = |refusal| Rejected::Refused(Refusal { effect: effect.describe(), ..refusal });
                self.create_task(new).map_err(described)?;
            }
            Effect::ReleaseTask { task, .. } => {
                let index = self.task(task)?;
                test(self.tasks.all[index].seen.held)?;
                self.start_task(index);
            }
            Effect::OwnTask { task, revision } => {
                let index = self.task(task)?;
                Arc::make_mut(&mut self.tasks.all[index].seen).owner = Some(revision.uid.clone());
            }
            Effect::DeleteTask { task: id, .. } => {
                let mut running = self.tasks.all.iter().filter(|task| !task.seen.held && !task.seen.is_finished());
                if let Some(hook) = running.find(|task| task.seen.uid == id.uid).map(|task| task.hook.clone()) {
                    self.tell(Kind::Hook, &hook, format!("{} was stopped", id.name), "");
                }
                self.delete_task(&id.uid);
            }
            Effect::PinService { service, from, to } => {
                let services = &mut Arc::make_mut(&mut self.traffic).services;
                let found = services.iter_mut().find(|found| found.id == *service && found.pin == *from);
                found.ok_or(Rejected::Conflict)?.pin.clone_from(to);
                let selects = to.as_deref().unwrap_or("every revision");
                self.tell(Kind::Host, "host", format!("Service {} selects {selects}", service.name), "");
            }
            Effect::SetWeights { route: id, changes } => {
                let route = Arc::make_mut(&mut self.traffic).route.as_mut().filter(|route| route.id == *id);
                let backends = &mut route.ok_or(Rejected::Conflict)?.backends;
                test(changes.iter().all(|change| backends.contains(&change.backend)))?;
                for backend in backends.iter_mut() {
                    let change = changes.iter().find(|change| change.backend == *backend);
                    backend.weight = change.map(|change| change.to).or(backend.weight);
                }
                let weights =
                    backends.iter().map(|backend| format!("{} {}", backend.service, backend.weight.unwrap_or(1)));
                let weights = weights.collect::<Vec<_>>().join(", ");
                self.tell(Kind::Host, "host", format!("HTTPRoute {} has weights {weights}", id.name), "");
            }
            Effect::Event(_) => {}
        }
        if matches!(effect, Effect::CreateRevision(_) | Effect::PinService { .. } | Effect::SetWeights { .. }) {
            self.sample();
        }
        Ok(())
    }

    fn save(&mut self, save: &Save) -> Result<(), Rejected> {
        let index = self.revision(&save.revision)?;
        let revision = &mut self.revisions[index];
        let read = |key| revision.annotations.get(key).cloned();
        let fence =
            Fence { sequence: read(keys::SEQUENCE), phase: read(keys::PHASE), cancelled: read(keys::CANCELLED) };
        test(fence == save.fence && save.resize.is_none_or(|(from, _)| from == revision.seen.size))?;
        let before = revision.seen.clone();
        if !save.annotations.is_empty() {
            revision.annotate(save.annotations.iter().map(|(key, value)| (*key, value.as_deref())));
        }
        if revision.annotations.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>() > ANNOTATION_BYTES {
            self.story.violation(self.now, format!("the annotations of {} are too large to store", before.name));
        }
        self.story.saved(self.now, &before, &revision.seen);
        if let Some((_, to)) = save.resize {
            self.scale(index, to);
        }
        Ok(())
    }

    fn scale(&mut self, index: usize, size: u32) {
        self.resize(index, size);
        let is_latest = self.latest().is_some_and(|latest| latest.version() == self.revisions[index].version());
        self.story.scaled(self.now, &self.revisions[index].seen, is_latest);
    }

    fn revision(&self, id: &Id) -> Result<usize, Rejected> {
        self.revisions.iter().position(|revision| revision.seen.uid == id.uid).ok_or(Rejected::Conflict)
    }

    fn task(&self, id: &Id) -> Result<usize, Rejected> {
        self.tasks.all.iter().position(|task| task.seen.uid == id.uid).ok_or(Rejected::Conflict)
    }
}
