use rollcage_manifests::cluster::ready::Verdict::{Failed, Ready, Waiting};
use rollcage_manifests::cluster::ready::judge;
use rollcage_manifests::yaml;

#[test]
fn each_kind_is_judged_by_its_own_status() {
    let all_there = "replicas: 2, updatedReplicas: 2, availableReplicas: 2";
    let complete = "conditions: [{type: Progressing, reason: NewReplicationControllerAvailable}]";
    let late = "conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]";
    for (kind, spec, observed, status, verdict) in [
        ("apps/v1 Deployment", "", 2, all_there, Ready),
        ("apps/v1 Deployment", "", 1, all_there, Waiting),
        ("apps/v1 Deployment", "", 2, "replicas: 3, updatedReplicas: 2, availableReplicas: 2", Waiting),
        ("apps/v1 Deployment", "", 2, "replicas: 2, updatedReplicas: 1, availableReplicas: 2", Waiting),
        ("apps/v1 Deployment", "", 2, late, Failed),
        ("apps/v1 Deployment", "", 1, late, Waiting),
        ("apps/v1 StatefulSet", "", 2, "replicas: 2, updatedReplicas: 1, availableReplicas: 2", Waiting),
        (
            "apps/v1 StatefulSet",
            "updateStrategy: {rollingUpdate: {partition: 1}}",
            2,
            "updatedReplicas: 1, availableReplicas: 2",
            Ready,
        ),
        ("apps/v1 StatefulSet", "updateStrategy: {type: OnDelete}", 2, "availableReplicas: 2", Ready),
        (
            "apps/v1 DaemonSet",
            "",
            2,
            "desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 2",
            Waiting,
        ),
        ("apps/v1 DaemonSet", "", 2, "desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 3", Ready),
        ("apps.openshift.io/v1 DeploymentConfig", "", 2, complete, Ready),
        ("apps.openshift.io/v1 DeploymentConfig", "", 1, complete, Waiting),
        ("v1 Pod", "", 2, "phase: Running", Waiting),
        ("v1 Pod", "", 2, "phase: Failed", Failed),
        ("rollcage.dev/v1alpha1 RolloutPlugin", "", 2, "", Waiting),
        ("example.com/v1 Thing", "", 2, "conditions: [{type: Ready, status: 'False'}]", Waiting),
        ("example.com/v1 Thing", "", 2, "", Ready),
    ] {
        let (version, name) = kind.split_once(' ').unwrap();
        let text = format!(
            "apiVersion: {version}\nkind: {name}\nmetadata: {{generation: 2}}\n\
             spec: {{replicas: 2, {spec}}}\nstatus: {{observedGeneration: {observed}, {status}}}"
        );
        assert_eq!(judge(&yaml::parse(text.as_bytes()).unwrap()[0].value).verdict, verdict, "{text}");
    }
}
