//! Has the server judge every object in a dry run, before the first write.

use super::apply::refusal;
use super::{Session, Target, code, plain};
use crate::object::refuse_all;
use crate::path::{items_mut, set, text};
use anyhow::Context;
use k8s_openapi::api::core::v1::{Namespace, ReplicationController};
use kube::api::{Api, ApiResource, PostParams};
use serde_json::{Value, json};
use std::collections::BTreeSet;

impl Session {
    /// Adds a Namespace for each that is missing.
    pub(super) async fn preflight(
        &mut self,
        mut targets: Vec<Target>,
        warnings: &mut Vec<String>,
    ) -> anyhow::Result<Vec<Target>> {
        let missing = self.missing_namespaces(&targets).await?;
        for name in &missing {
            let declared =
                targets.iter().any(|target| target.object.is("", "Namespace") && target.object.name() == name);
            if let Some(user) = targets.iter().find(|target| target.namespace.as_ref() == Some(name) && !declared) {
                let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
                let namespace = self.locate(&user.object.derived(namespace)).await?;
                targets.splice(0..0, namespace);
            }
        }
        let names: Vec<_> = targets.iter().map(|target| target.object.name().to_string()).collect();
        let mut problems = Vec::new();
        for (index, target) in targets.iter_mut().enumerate().filter(|(_, target)| !target.defined_here) {
            let homeless = target.namespace.as_ref().is_some_and(|namespace| missing.contains(namespace));
            // A dry run needs a namespace that exists.
            let stand_in = if homeless { Some("default".into()) } else { target.namespace.clone() };
            let mut verdict = match homeless {
                true => validate(target, &stand_in, &target.resource, target.body()).await,
                false => target.write(true, warnings).await.map(drop),
            };
            if verdict.is_ok() && target.object.is_config() {
                let resource = ApiResource::erase::<ReplicationController>(&());
                verdict = validate(target, &stand_in, &resource, first_revision(&target.object.value)).await;
            }
            match verdict {
                Err(error) if code(&error) == 0 => return Err(plain(error).context("cannot use the cluster")),
                Err(error) if !awaits_one_of(&error, &names[..index]) => problems.push(refusal(&target.object, error)),
                _ => {}
            }
        }
        refuse_all(problems).map(|()| targets)
    }

    async fn missing_namespaces(&self, targets: &[Target]) -> anyhow::Result<BTreeSet<String>> {
        let mut missing = BTreeSet::new();
        for name in targets.iter().filter_map(|target| target.namespace.clone()).collect::<BTreeSet<_>>() {
            match Api::<Namespace>::all(self.client.clone()).get_metadata(&name).await {
                Err(error) if code(&error) == 404 => drop(missing.insert(name)),
                // Many users may work in a namespace that they may not read.
                Err(error) if code(&error) == 403 => {}
                found => drop(found.map_err(plain).with_context(|| format!("cannot read the namespace {name}"))?),
            }
        }
        Ok(missing)
    }
}

/// Fails only if the server finds the object itself invalid.
async fn validate(
    target: &Target,
    namespace: &Option<String>,
    resource: &ApiResource,
    mut body: Value,
) -> kube::Result<()> {
    body.get_mut("metadata").into_iter().for_each(|metadata| set(metadata, "namespace", namespace.clone()));
    let stand_in = Target { namespace: namespace.clone(), resource: resource.clone(), ..target.clone() };
    let body = serde_json::from_value(body).map_err(kube::Error::SerdeError)?;
    match stand_in.api().create(&PostParams { dry_run: true, field_manager: None }, &body).await {
        Err(kube::Error::Api(status)) if status.code == 400 || is_about_fields(&status) => {
            Err(kube::Error::Api(status))
        }
        _ => Ok(()),
    }
}

/// An admission policy's refusal has the same code, but no field, and need not hold for the real object.
fn is_about_fields(status: &kube::core::Status) -> bool {
    status.code == 422 && status.details.iter().flat_map(|details| &details.causes).any(|cause| !cause.field.is_empty())
}

/// A config's schema takes any pod template, so the server judges it as that of a ReplicationController.
fn first_revision(config: &Value) -> Value {
    let mut template = config["spec"]["template"].clone();
    for list in ["/spec/containers", "/spec/initContainers"] {
        for container in items_mut(&mut template, list) {
            let image = Some(text(&container["image"]).trim()).filter(|image| !image.is_empty()).unwrap_or("awaited");
            set(container, "image", image.to_string());
        }
    }
    let spec = json!({"replicas": 0, "template": template});
    json!({"apiVersion": "v1", "kind": "ReplicationController", "metadata": {"generateName": "dry-run-"}, "spec": spec})
}

/// Such as a pod whose service account comes earlier in the input.
fn awaits_one_of(error: &kube::Error, earlier: &[String]) -> bool {
    let kube::Error::Api(status) = error else { return false };
    let lacks = |name| [format!("\"{name}\" not found"), format!("name {name} was found")];
    matches!(status.code, 403 | 404) && earlier.iter().flat_map(lacks).any(|words| status.message.contains(&words))
}
