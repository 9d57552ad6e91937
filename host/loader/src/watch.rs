//! Keeps what is read of each RolloutPlugin.

use crate::Loader;
use crate::loads::Key;
use futures::StreamExt;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event};
use kube::{Api, ResourceExt};
use rollcage_api::plugin::{self, Spec, Status};
use rollcage_api::{Invalid, policy};
use std::collections::BTreeSet;

pub struct Installed {
    pub uid: String,
    pub generation: i64,
    pub spec: Result<Spec, Invalid>,
    pub status: Status,
}

/// RolloutPlugins are read untyped, so that one malformed object cannot break the watch.
pub fn resource() -> ApiResource {
    let kind = GroupVersionKind::gvk(policy::GROUP, policy::VERSION, plugin::KIND);
    ApiResource::from_gvk_with_plural(&kind, plugin::PLURAL)
}

impl Loader {
    pub(crate) async fn watch(&self, namespaces: Vec<String>) {
        let mut scopes: BTreeSet<_> = namespaces.into_iter().map(Some).collect();
        if scopes.is_empty() {
            scopes.insert(None);
        }
        let unlisted = parking_lot::Mutex::new(scopes.clone());
        let watches = scopes.iter().map(|scope| {
            self.watch_scope(scope.as_deref(), || {
                let mut unlisted = unlisted.lock();
                unlisted.remove(scope);
                self.listed.send_replace(unlisted.is_empty());
            })
        });
        futures::future::join_all(watches).await;
    }

    async fn watch_scope(&self, scope: Option<&str>, listed: impl Fn()) {
        let api: Api<DynamicObject> = match scope {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &resource()),
            None => Api::all_with(self.client.clone(), &resource()),
        };
        let mut events = watcher::watcher(api, watcher::Config::default()).default_backoff().boxed();
        let mut unseen = BTreeSet::new();
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => {
                    let in_scope = |id: &&(String, String)| scope.is_none_or(|namespace| id.0 == namespace);
                    unseen = self.installed.lock().keys().filter(in_scope).cloned().collect();
                }
                Ok(Event::InitApply(object) | Event::Apply(object)) => {
                    unseen.remove(&id(&object));
                    self.store(&object);
                }
                Ok(Event::InitDone) => {
                    std::mem::take(&mut unseen).iter().for_each(|id| self.forget(id));
                    listed();
                }
                Ok(Event::Delete(object)) => self.forget(&id(&object)),
                Err(error) => tracing::warn!("cannot watch RolloutPlugins: {error}"),
            }
            self.stirred.notify_one();
        }
    }

    fn store(&self, object: &DynamicObject) {
        let (namespace, name) = id(object);
        let spec = self.read_spec(&name, object);
        let key = spec.as_ref().ok().map(|spec| Key::new(&namespace, spec));
        let (uid, generation) = (object.uid().unwrap_or_default(), object.metadata.generation.unwrap_or(0));
        let status = serde_json::from_value(object.data["status"].clone()).unwrap_or_default();
        let installed = Installed { uid: uid.clone(), generation, spec, status };
        let before = self.installed.lock().insert((namespace.clone(), name), installed);
        if before.is_none_or(|before| before.uid != uid || before.generation != generation) {
            key.inspect(|key| self.retry_now(key));
            (self.changed)(&namespace);
        }
    }

    fn read_spec(&self, name: &str, object: &DynamicObject) -> Result<Spec, Invalid> {
        if plugin::BUILT_INS.contains(&name) {
            return Err(Invalid::new("metadata.name", "is reserved for a built-in plugin"));
        }
        let spec: Spec = rollcage_api::parse("spec", &object.data["spec"].to_string())?;
        spec.validate()?;
        self.settings.check_ceilings(spec.limits)?;
        Ok(spec)
    }

    fn forget(&self, id: &(String, String)) {
        self.installed.lock().remove(id);
        (self.changed)(&id.0);
    }
}

fn id(object: &DynamicObject) -> (String, String) {
    (object.namespace().unwrap_or_default(), object.name_any())
}
