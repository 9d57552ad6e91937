//! The pods and Jobs of hooks, and the deployer pod.

use super::Run;
use crate::revision::{extend, map, trim_images};
use crate::{NewTask, TaskKind};
use rollcage_api::config::ExecNewPod;
use rollcage_api::policy::Hook;
use rollcage_api::state::HookRun;
use rollcage_api::{keys, names};
use serde_json::{Value, json};

pub const HOOK_CONTAINER: &str = "lifecycle";
pub const DEPLOYER_CONTAINER: &str = "deployment";
const GRACE_SECONDS: u32 = 10;

impl Run<'_> {
    pub(super) fn hook_spec(
        &self,
        hook: &Hook,
        run: &HookRun,
        name: &str,
        deadline_seconds: u64,
    ) -> Result<NewTask, String> {
        let kind = if hook.job.is_some() { TaskKind::Job } else { TaskKind::Pod };
        let mut task = self.new_task(kind, name);
        task.hook = Some((run.name.clone(), run.attempt));
        task.labels.insert(keys::TASK_TYPE.into(), names::hook_type(&run.name));
        let requested: Vec<_> = run.env.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        task.spec = match (&hook.exec_new_pod, &hook.job) {
            (_, Some(job)) => self.job(job, &task, &requested)?,
            (Some(exec), None) => self.hook_pod(exec, &requested)?,
            (None, None) => {
                return Err("tagImages needs image streams, which Kubernetes does not have; remove the hook".into());
            }
        };
        task.spec["activeDeadlineSeconds"] = deadline_seconds.into();
        Ok(task)
    }

    fn hook_pod(&self, exec: &ExecNewPod, requested: &[Value]) -> Result<Value, String> {
        let template = self.pod_spec();
        let containers = list(&template["containers"]);
        let base = match containers {
            [only] if exec.container_name.is_empty() => Some(only),
            _ => containers.iter().find(|container| container["name"] == exec.container_name),
        };
        let base = base.ok_or_else(|| {
            format!("execNewPod.containerName: the template has no container {:?}", exec.container_name)
        })?;
        let named = |items: &Value| -> Vec<Value> {
            list(items).iter().filter(|item| exec.volumes.iter().any(|name| item["name"] == *name)).cloned().collect()
        };
        let mut container =
            pick(base, &["image", "imagePullPolicy", "workingDir", "resources", "securityContext", "envFrom"]);
        container["name"] = HOOK_CONTAINER.into();
        container["command"] = json!(exec.command);
        container["env"] = self.env(&[list(&base["env"]), list(&json!(exec.env)), requested]);
        container["volumeMounts"] = named(&base["volumeMounts"]).into();
        let inherited = [
            "securityContext",
            "nodeSelector",
            "imagePullSecrets",
            "serviceAccount",
            "serviceAccountName",
            "automountServiceAccountToken",
            "tolerations",
            // Left out, a hook would escape the sandbox that its application runs in.
            "runtimeClassName",
            "hostUsers",
        ];
        let mut pod = pick(&template, &inherited);
        if let Some(affinity) = template.pointer("/affinity/nodeAffinity") {
            pod["affinity"] = json!({"nodeAffinity": affinity});
        }
        pod["containers"] = json!([container]);
        pod["volumes"] = named(&template["volumes"]).into();
        pod["restartPolicy"] = "Never".into();
        pod["terminationGracePeriodSeconds"] = GRACE_SECONDS.into();
        pod["schedulingGates"] = json!([{"name": keys::HOOK_GATE}]);
        Ok(pod)
    }

    fn job(&self, written: &Value, task: &NewTask, requested: &[Value]) -> Result<Value, String> {
        let unusable = "job.template.spec.containers: needs at least one container";
        let template = self.pod_spec();
        let application = list(&template["containers"]);
        let mut job = written.clone();
        let containers = job.pointer_mut("/template/spec/containers").and_then(Value::as_array_mut).ok_or(unusable)?;
        for container in containers.iter_mut().filter(|container| container.is_object()) {
            if container["image"].as_str().is_none_or(|image| image.trim().is_empty()) {
                let model = application.iter().find(|model| model["name"] == container["name"]).or(application.first());
                container["image"] = model.map_or(Value::Null, |model| model["image"].clone());
            }
            container["env"] = self.env(&[list(&container["env"]), requested]);
        }
        let pod = &mut job["template"];
        pod["spec"]["restartPolicy"] = "Never".into();
        extend(&mut pod["metadata"], &Default::default());
        extend(&mut pod["metadata"]["labels"], &task.labels);
        extend(&mut pod["metadata"]["annotations"], &task.annotations);
        // Retries are the hook policy's to make, and the Job must stay until it has been judged.
        for field in ["ttlSecondsAfterFinished", "podFailurePolicy", "backoffLimitPerIndex", "maxFailedIndexes"] {
            job.as_object_mut().and_then(|fields| fields.remove(field));
        }
        job["backoffLimit"] = 0.into();
        job["suspend"] = true.into();
        Ok(job)
    }

    pub(super) fn deployer_spec(&self, name: &str, image: &str) -> NewTask {
        let strategy = &self.spec.strategy;
        let custom = strategy.custom_params.clone().unwrap_or_default();
        let inherited =
            ["nodeSelector", "tolerations", "imagePullSecrets", "dnsPolicy", "dnsConfig", "enableServiceLinks"];
        let mut pod = pick(&self.pod_spec(), &inherited);
        pod["containers"] = json!([{
            "name": DEPLOYER_CONTAINER,
            "image": image,
            "imagePullPolicy": "IfNotPresent",
            "command": custom.command,
            "env": self.env(&[list(&json!(custom.environment))]),
            "resources": strategy.resources,
            "terminationMessagePolicy": "FallbackToLogsOnError",
        }]);
        pod["restartPolicy"] = "Never".into();
        pod["activeDeadlineSeconds"] = strategy.deadline_seconds().clamp(1, i32::MAX.into()).into();
        pod["terminationGracePeriodSeconds"] = GRACE_SECONDS.into();
        pod["shareProcessNamespace"] = false.into();
        pod["serviceAccountName"] = "deployer".into();
        pod["schedulingGates"] = json!([{"name": keys::HOOK_GATE}]);
        NewTask { spec: pod, ..self.new_task(TaskKind::Pod, name) }
    }

    fn new_task(&self, kind: TaskKind, name: &str) -> NewTask {
        let strategy = &self.spec.strategy;
        let mut labels = strategy.labels.clone().unwrap_or_default();
        labels.insert(keys::TASK_FOR.into(), self.name().into());
        let mut annotations = strategy.annotations.clone().unwrap_or_default();
        annotations.extend(map([(keys::REVISION_NAME, self.name()), (keys::CONFIG_NAME, &self.config.name)]));
        NewTask {
            kind,
            name: name.into(),
            revision: self.me().revision.id(),
            hook: None,
            labels,
            annotations,
            spec: Value::Null,
        }
    }

    fn pod_spec(&self) -> Value {
        let Some(mut pod) = self.spec.template.as_ref().map(|template| template.to_value()) else { return Value::Null };
        trim_images(&mut pod);
        pod["spec"].take()
    }

    /// Later layers override earlier ones in place, so that `$(VAR)` references keep their order.
    fn env(&self, layers: &[&[Value]]) -> Value {
        let identity = [
            json!({"name": "OPENSHIFT_DEPLOYMENT_NAME", "value": self.name()}),
            json!({"name": "OPENSHIFT_DEPLOYMENT_NAMESPACE", "value": self.config.namespace}),
        ];
        let mut merged: Vec<Value> = Vec::new();
        for variable in layers.iter().copied().flatten().chain(&identity) {
            match merged.iter_mut().rfind(|earlier| earlier["name"] == variable["name"]) {
                Some(earlier) => earlier.clone_from(variable),
                None => merged.push(variable.clone()),
            }
        }
        merged.into()
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn pick(object: &Value, fields: &[&str]) -> Value {
    Value::Object(fields.iter().filter_map(|field| Some(((*field).into(), object.get(field)?.clone()))).collect())
}
