//! Hook pods, Jobs and deployer pods.

use super::cluster::Cluster;
use crate::scenario::{Attempt, AttemptFault};
use crate::timeline::Kind;
use rollcage_api::contract::HookFault;
use rollcage_api::keys;
use rollcage_api::time::Time;
use rollcage_engine::{DEPLOYER_CONTAINER, HOOK_CONTAINER, NewTask, Refusal, RefusalKind, TaskKind, TaskState};
use std::collections::HashMap;
use std::sync::Arc;

/// The name under which a scenario describes deployer pods.
pub const DEPLOYER: &str = "deploy";

#[derive(Default)]
pub struct Tasks {
    pub all: Vec<Task>,
    /// The names of each hook's attempts so far. Creating one again does not move on to the next behaviour.
    attempts: HashMap<String, Vec<String>>,
}

pub struct Task {
    pub seen: Arc<rollcage_engine::Task>,
    pub hook: String,
    pub behaviour: Attempt,
    pub ends: Option<Time>,
}

impl Cluster<'_> {
    pub fn create_task(&mut self, new: &NewTask) -> Result<(), Refusal> {
        let hook = new.hook.as_ref().map_or(DEPLOYER, |(hook, _)| hook);
        let names = self.tasks.attempts.entry(hook.into()).or_default();
        // A deployer pod has the same name in each run.
        let known = names.iter().rposition(|name| *name == new.name).filter(|_| new.hook.is_some());
        let attempt = known.unwrap_or(names.len());
        names.extend(known.is_none().then(|| new.name.clone()));
        let behaviours = self.setup.scenario.hooks.get(hook);
        let behaviour = behaviours.and_then(|all| all.nth_or_last(attempt)).cloned().unwrap_or_default();
        if behaviour.fault == Some(AttemptFault::NotCreated) {
            self.tell(Kind::Hook, hook, format!("{} cannot be created", new.name), "");
            let message = "the scenario says that it cannot be created".into();
            return Err(Refusal { effect: String::new(), kind: RefusalKind::Invalid, message });
        }
        let gated = new.spec["schedulingGates"].as_array().is_some_and(|gates| !gates.is_empty());
        let seen = rollcage_engine::Task {
            kind: new.kind,
            name: new.name.clone(),
            uid: self.new_uid(),
            revision: new.labels.get(keys::TASK_FOR).cloned().unwrap_or_default(),
            made_for: new.annotations.get(keys::REVISION_NAME).cloned(),
            owner: Some(new.revision.uid.clone()),
            held: gated || new.spec["suspend"] == true,
            container: if new.hook.is_some() { HOOK_CONTAINER } else { DEPLOYER_CONTAINER }.into(),
            ..Default::default()
        };
        let held = seen.held;
        self.tasks.all.push(Task { seen: Arc::new(seen), hook: hook.into(), behaviour, ends: None });
        if !held {
            self.start_task(self.tasks.all.len() - 1);
        }
        Ok(())
    }

    pub fn start_task(&mut self, index: usize) {
        let uid = self.new_uid();
        let task = &mut self.tasks.all[index];
        task.ends = task.behaviour.takes().after(self.now);
        let seen = Arc::make_mut(&mut task.seen);
        (seen.held, seen.state) = (false, TaskState::Running);
        let (hook, name) = (task.hook.clone(), seen.name.clone());
        if seen.kind == TaskKind::Job {
            let (name, owner) = (format!("{name}-00001"), Some(seen.uid.clone()));
            let pod =
                rollcage_engine::Task { kind: TaskKind::Pod, name, uid, owner, owned_by_job: true, ..seen.clone() };
            let behaviour = task.behaviour.clone();
            self.tasks.all.push(Task { seen: Arc::new(pod), hook: hook.clone(), behaviour, ends: None });
        }
        self.tell(Kind::Hook, &hook, format!("{name} started"), "");
        self.story.timeline.hooks.push(hook);
    }

    /// A Job's pod goes with it.
    pub fn delete_task(&mut self, uid: &str) {
        self.tasks.all.retain(|task| task.seen.uid != uid && task.seen.owner.as_deref() != Some(uid));
    }

    pub fn run_tasks(&mut self) -> bool {
        let mut changed = false;
        while let Some(task) = self.tasks.all.iter_mut().find(|task| task.ends.is_some_and(|end| end <= self.now)) {
            changed = true;
            task.ends = None;
            let (seen, hook, Attempt { exit, fault, .. }) = (task.seen.clone(), task.hook.clone(), &task.behaviour);
            let (state, what) = match (*fault, *exit) {
                (Some(AttemptFault::Deleted), _) => (None, "was deleted".into()),
                (Some(_), _) => (Some(TaskState::Failed(HookFault::Evicted, String::new())), "was evicted".into()),
                (None, 0) => (Some(TaskState::Succeeded), "succeeded".into()),
                (None, code) => {
                    (Some(TaskState::Failed(HookFault::ExitCode(code), String::new())), format!("exited with {code}"))
                }
            };
            self.tell(Kind::Hook, &hook, format!("{} {what}", seen.name), "");
            let Some(state) = state else {
                self.delete_task(&seen.uid);
                continue;
            };
            if seen.container == DEPLOYER_CONTAINER && state == TaskState::Succeeded {
                self.deploy(&seen.revision);
            }
            let family = |task: &&mut Task| task.seen.uid == seen.uid || task.seen.owner.as_ref() == Some(&seen.uid);
            for task in self.tasks.all.iter_mut().filter(family) {
                Arc::make_mut(&mut task.seen).state = state.clone();
            }
        }
        changed
    }

    /// What any deployer must have done before it exits.
    fn deploy(&mut self, name: &str) {
        let Some(new) = self.revisions.iter().position(|revision| revision.seen.name == name) else { return };
        let wanted = self.revisions[new].annotations.get(keys::DESIRED_REPLICAS).and_then(|size| size.parse().ok());
        self.resize(new, wanted.unwrap_or(self.desired()));
        (0..new).for_each(|old| self.resize(old, 0));
    }
}
