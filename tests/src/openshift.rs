//! OpenShift's real deployer, which is `oc` under another name. It needs Linux.

use crate::process::{local, run_with};
use crate::{Config, Namespace, Object, Output, PATIENCE};
use rollcage_api::keys;
use serde_json::{Value, json};

/// Creates revision 1, complete and ready, and revision 2 as OpenShift hands it to the deployer.
pub async fn prepare(ns: &Namespace, old: &Config, new: &Config) {
    let (old, new) = (old.json(), new.json());
    let stable = ns.apply(revision(ns, old.clone(), 1, "Complete", old.size())).await;
    ns.sized(stable.name(), stable.size()).await;
    ns.apply(revision(ns, new, 2, "Running", 0)).await;
}

/// A revision as OpenShift would have made it.
pub fn revision(ns: &Namespace, mut config: Value, version: u32, phase: &str, size: i64) -> Value {
    let (owner, desired) = (config.name().to_string(), config.size());
    let name = format!("{owner}-{version}");
    (config["metadata"]["namespace"], config["status"]) = (ns.name.as_str().into(), json!({"latestVersion": version}));
    // OpenShift's API server fills these in.
    let strategy = &mut config["spec"]["strategy"];
    let params = if strategy["type"] == "Recreate" { "recreateParams" } else { "rollingParams" };
    for (field, default) in [("timeoutSeconds", 600), ("updatePeriodSeconds", 1), ("intervalSeconds", 1)] {
        if strategy[params][field].is_null() {
            strategy[params][field] = default.into();
        }
    }
    let mut template = config["spec"]["template"].clone();
    let labels = &mut template["metadata"]["labels"];
    (labels[keys::CONFIG_LABEL], labels[keys::REVISION_LABEL]) = (owner.as_str().into(), name.as_str().into());
    json!({
        "apiVersion": "v1",
        "kind": "ReplicationController",
        "metadata": {"name": name, "labels": {keys::CONFIG_NAME: owner}, "annotations": {
            keys::CONFIG_NAME: owner,
            keys::VERSION: version.to_string(),
            keys::PHASE: phase,
            keys::DESIRED_REPLICAS: desired.to_string(),
            keys::ENCODED_CONFIG: config.to_string(),
        }},
        "spec": {"replicas": size, "minReadySeconds": config["spec"]["minReadySeconds"], "template": template},
    })
}

/// Runs the deployer on a revision. It reads only in-cluster settings, so it gets a mount namespace with those files.
pub async fn deploy(ns: &Namespace, token: &str, revision: &str) -> Output {
    let script = r#"set -e
        account=/var/run/secrets/kubernetes.io/serviceaccount
        mount -t tmpfs tmpfs /var/run
        mkdir -p $account
        cp "$1" $account/ca.crt
        cat >$account/token
        ln -s "$2" /var/run/openshift-deploy
        exec /var/run/openshift-deploy --namespace "$3" --deployment "$4""#;
    let (host, port) = ns.plane.url().trim_start_matches("https://").split_once(':').expect("the URL has a port");
    let mut command = local("unshare");
    command.args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
    command.args(["--mount", "sh", "-c", script, "sh"]).arg(ns.plane.certificate_authority());
    command.arg(crate::tools::tool("oc")).args([&ns.name, revision]);
    command.env("KUBERNETES_SERVICE_HOST", host).env("KUBERNETES_SERVICE_PORT", port).env("KUBECONFIG", "/dev/null");
    run_with(&mut command, token.as_bytes(), 5 * PATIENCE).await
}
