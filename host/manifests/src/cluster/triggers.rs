//! Finds a template that was applied and that nothing will roll out.

use super::Target;
use k8s_openapi::api::core::v1::ReplicationController;
use kube::Api;
use rollcage_api::config::Spec;
use rollcage_api::{keys, names};
use serde_json::Value;

impl Target {
    /// Whether a config's template differs from its latest revision's in a way that none of its triggers acts on.
    /// `stored` is the object as the server has it. Without the right to read the revision, the answer is no.
    pub async fn needs_manual_rollout(&self, stored: &Value) -> bool {
        self.object.is_config() && self.is_untriggered(stored).await.unwrap_or(false)
    }

    async fn is_untriggered(&self, stored: &Value) -> Option<bool> {
        let spec_of = |config: &Value| rollcage_api::parse::<Spec>("spec", &config["spec"].to_string()).ok();
        let spec = spec_of(stored).filter(|spec| !spec.has_config_trigger())?;
        let latest = names::revision(self.object.name(), stored["status"]["latestVersion"].as_i64()?);
        let revisions = Api::<ReplicationController>::namespaced(self.client.clone(), self.namespace.as_ref()?);
        let annotations = revisions.get_metadata(&latest).await.ok()?.metadata.annotations?;
        let before = spec_of(&serde_json::from_str(annotations.get(keys::ENCODED_CONFIG)?).ok()?)?.template?;
        let now = spec.template.as_ref()?;
        let mut changed = now.containers().iter().filter(|container| !before.containers().contains(container));
        let fires = changed.any(|container| spec.image_triggered_containers().any(|name| name == container.name));
        Some(*now != before && !fires)
    }
}
