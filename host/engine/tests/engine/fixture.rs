//! One config, frozen in time. Writes to its status and revisions take effect; nothing else happens by itself.

use rollcage_api::contract::{self, Answer, Call, Decision, Fault, Next, Notes};
use rollcage_api::plugin::{self, PluginRef};
use rollcage_api::state::State;
use rollcage_api::{Invalid, Map, keys, policy};
use rollcage_engine::*;
use serde_json::{Value, json};
use std::sync::Arc;

#[derive(Default)]
pub struct World {
    pub config: Config,
    pub revisions: Vec<(Revision, Map)>,
    pub pods: Vec<Arc<Pod>>,
    pub tasks: Vec<Arc<Task>>,
    pub replies: Replies,
    /// Those of the latest plan.
    pub reads: Vec<Read>,
    pub elapsed: u64,
    pub plugins: Plugins,
}

#[derive(Default)]
pub struct Plugins {
    pub policy: Option<Value>,
    /// What the strategy answers. By default it waits, and changes nothing.
    pub decision: Option<Decision>,
    /// Its state differs after each call.
    pub restless: bool,
    pub called: Vec<PluginRef>,
    /// The results in the strategy's latest snapshot.
    pub results: Vec<contract::RequestResult>,
    /// The Service `web`, if it is not simply ours and unpinned.
    pub service: Option<Service>,
}

pub fn spec() -> Value {
    let containers = json!([{"name": "app", "image": "app:1"}]);
    json!({"replicas": 4, "template": {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": containers}}})
}

pub fn decision(new: u32, old: u32, next: Next) -> Decision {
    Decision { new, old, remove_first: Vec::new(), weight: None, next, notes: Notes::default() }
}

impl World {
    /// Version 1 of this spec is complete, with all its pods ready.
    pub fn deployed(spec: &Value) -> World {
        let config = Config { namespace: "shop".into(), name: "web".into(), uid: "dc".into(), ..Config::default() };
        let mut world = World { config, ..World::default() };
        world.edit(spec);
        while world.revisions.is_empty() {
            assert!(!world.step().is_empty(), "{:?}", world.config.status);
        }
        world.annotate("web-1", keys::PHASE, "Complete");
        world.settle();
        world.add_ready_pods("web-1", world.revisions[0].0.size);
        world.settle();
        world
    }

    /// The same, and version 2 is about to start.
    pub fn updating(mut spec: Value, policy: Option<Value>) -> World {
        let mut world = World::deployed(&spec);
        if policy.is_some() {
            world.config.annotations = Arc::new([(keys::POLICY.into(), "policy".into())].into());
        }
        world.plugins.policy = policy;
        spec["template"]["spec"]["containers"][0]["image"] = "app:2".into();
        world.edit(&spec);
        world
    }

    pub fn edit(&mut self, spec: &Value) {
        self.config.generation += 1;
        self.config = self.config.clone().with_spec(rollcage_api::parse("spec", &spec.to_string()));
    }

    pub fn add_ready_pods(&mut self, revision: &str, count: u32) {
        self.pods.extend((0..count).map(|index| {
            let name = format!("{revision}-{index}");
            let view = contract::Pod { name: name.clone(), ready_since: Some(0), ..Default::default() };
            Arc::new(Pod { uid: name, owner: revision.into(), view })
        }));
    }

    pub fn revision(&mut self, name: &str) -> &mut (Revision, Map) {
        self.revisions.iter_mut().find(|(revision, _)| revision.name == name).unwrap()
    }

    pub fn annotate(&mut self, revision: &str, key: &str, value: &str) {
        self.revision(revision).1.insert(key.into(), value.into());
    }

    pub fn state(&mut self, revision: &str) -> State {
        State::read(&self.revision(revision).1[keys::STATE]).unwrap()
    }

    /// The reason and message of a condition.
    pub fn condition(&self, r#type: &str) -> String {
        self.config.status.condition(r#type).map_or(String::new(), |c| format!("{}: {}", c.reason, c.message))
    }

    pub fn step(&mut self) -> Vec<Effect> {
        let read = |(revision, annotations): &(Revision, Map)| {
            Arc::new(Revision {
                record: Record::read(|key| annotations.get(key).map(String::as_str), None),
                ..revision.clone()
            })
        };
        let revisions: Vec<_> = self.revisions.iter().map(read).collect();
        let World { config, pods, tasks, replies, .. } = self;
        let observed = Observed { now: 1_000_000 + self.elapsed, config, revisions: &revisions, pods, tasks, replies };
        let Plan { effects, reads, .. } = reconcile(&observed, &mut self.plugins);
        self.reads = reads;
        effects.iter().for_each(|effect| self.apply(effect));
        effects
    }

    /// Steps until no write takes effect here, and returns every effect on the way.
    pub fn settle(&mut self) -> Vec<Effect> {
        let mut all = Vec::new();
        for _ in 0..20 {
            let before = format!("{:?}", (&self.config.status, &self.revisions));
            all.extend(self.step());
            if before == format!("{:?}", (&self.config.status, &self.revisions)) {
                return all;
            }
        }
        panic!("the engine keeps writing: {:#?}", all.last());
    }

    fn apply(&mut self, effect: &Effect) {
        match effect {
            Effect::Status { status, .. } => self.config.status = status.clone(),
            Effect::CreateRevision(_) if self.replies.refusal.is_some() => {}
            Effect::CreateRevision(new) => {
                let (name, controller) = (new.name.clone(), Some("dc".into()));
                let revision = Revision {
                    uid: name.clone(),
                    name,
                    controller,
                    labelled: true,
                    settled: true,
                    ..Revision::default()
                };
                self.revisions.push((revision, new.annotations.clone()));
            }
            Effect::Resize { revision, to, .. } => self.revision(&revision.name).0.size = *to,
            Effect::Save(save) => {
                let (revision, annotations) = self.revision(&save.revision.name);
                revision.size = save.resize.map_or(revision.size, |(_, to)| to);
                for (key, value) in &save.annotations {
                    annotations.remove(*key);
                    annotations.extend(value.clone().map(|value| ((*key).into(), value)));
                }
            }
            _ => {}
        }
    }
}

impl Host for Plugins {
    fn home_namespace(&self) -> Option<&str> {
        Some("rollcage")
    }

    fn deployer_image(&self) -> Option<&str> {
        None
    }

    fn policy(&self, _: &str, _: &str) -> Option<Result<Arc<policy::Spec>, Invalid>> {
        self.policy.as_ref().map(|policy| rollcage_api::parse("spec", &policy.to_string()))
    }

    fn plugin(&self, _: &str, _: &str) -> Option<Result<plugin::Spec, Invalid>> {
        None
    }

    fn service(&self, name: &str) -> Option<Service> {
        let managed_by = Some(if name == "web" { "web" } else { "another" }.into());
        let id = Id { name: name.into(), uid: name.into() };
        self.service.clone().or(Some(Service { id, managed_by, has_selector: true, pin: None }))
    }

    fn route(&self, _: &str) -> Option<Route> {
        None
    }

    fn zone(&self, _: &str) -> Option<String> {
        None
    }

    fn metric_sources(&self) -> Vec<String> {
        Vec::new()
    }

    fn call(&mut self, _: &str, plugin: &PluginRef, call: &Call) -> Result<Answer, Fault> {
        self.called.push(plugin.clone());
        let Call::Decide { snapshot, .. } = call else { return Ok(Answer::Valid) };
        self.results.clone_from(&snapshot.results);
        let unchanged =
            decision(snapshot.new.size, snapshot.stable.as_ref().map_or(0, |stable| stable.size), Next::Wait(None));
        let mut decision = self.decision.clone().unwrap_or(unchanged);
        decision.notes.state.0.extend(self.restless.then_some(self.called.len() as u8));
        Ok(Answer::Decision(decision))
    }
}
