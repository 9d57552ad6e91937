//! Builds DeploymentConfigs.

use serde_json::{Value, json};

/// One container `app` of the image `app:v1`, one replica, the label `app: <name>`, and the default strategy.
#[derive(Clone, Debug)]
pub struct Config(Value);

/// A lifecycle hook for [`Config::hook`], as in `hook("Retry", "exit-1-0")`.
pub fn hook(failure_policy: &str, command: &str) -> Value {
    json!({"failurePolicy": failure_policy, "execNewPod": {"containerName": "app", "command": [command]}})
}

impl Config {
    pub fn new(name: &str) -> Config {
        let labels = json!({"app": rollcage_api::names::label_value(name)});
        Config(json!({
            "apiVersion": "apps.openshift.io/v1",
            "kind": "DeploymentConfig",
            "metadata": {"name": name},
            "spec": {
                "replicas": 1,
                "selector": labels,
                "template": {
                    "metadata": {"labels": labels},
                    "spec": {"containers": [{"name": "app", "image": "app:v1"}]},
                },
            },
        }))
    }

    pub fn json(&self) -> Value {
        self.0.clone()
    }

    /// Sets the field at a JSON pointer, such as `/spec/minReadySeconds`, and makes the objects on the way.
    pub fn set(mut self, pointer: &str, value: impl Into<Value>) -> Config {
        let field = pointer.split('/').skip(1).fold(&mut self.0, |parent, key| match key.parse::<usize>() {
            Ok(index) if parent.is_array() => &mut parent[index],
            _ => &mut parent[key.replace("~1", "/")],
        });
        *field = value.into();
        self
    }

    pub fn replicas(self, replicas: u32) -> Config {
        self.set("/spec/replicas", replicas)
    }

    pub fn image(self, image: &str) -> Config {
        self.set("/spec/template/spec/containers/0/image", image)
    }

    pub fn annotation(mut self, key: &str, value: &str) -> Config {
        self.0["metadata"]["annotations"][key] = value.into();
        self
    }

    /// Names its RolloutPolicy.
    pub fn policy(self, name: &str) -> Config {
        self.annotation(rollcage_api::keys::POLICY, name)
    }

    /// Each is a number, or a percentage such as `"25%"`.
    pub fn rolling(self, max_surge: impl Into<Value>, max_unavailable: impl Into<Value>) -> Config {
        self.set("/spec/strategy/type", "Rolling").param("maxSurge", max_surge).param("maxUnavailable", max_unavailable)
    }

    pub fn recreate(self) -> Config {
        self.set("/spec/strategy/type", "Recreate")
    }

    /// A Custom strategy, whose deployer pod runs this command.
    pub fn custom(self, command: &str) -> Config {
        let params = json!({"image": "deployer:v1", "command": [command]});
        self.set("/spec/strategy/type", "Custom").set("/spec/strategy/customParams", params)
    }

    /// Sets one of `rollingParams`, or of `recreateParams` after [`Config::recreate`].
    pub fn param(self, name: &str, value: impl Into<Value>) -> Config {
        let params = if self.0["spec"]["strategy"]["type"] == "Recreate" { "recreateParams" } else { "rollingParams" };
        self.set(&format!("/spec/strategy/{params}/{name}"), value)
    }

    pub fn timeout(self, seconds: u32) -> Config {
        self.param("timeoutSeconds", seconds)
    }

    /// The slot is `pre`, `mid` or `post`.
    pub fn hook(self, slot: &str, hook: Value) -> Config {
        self.param(slot, hook)
    }
}
