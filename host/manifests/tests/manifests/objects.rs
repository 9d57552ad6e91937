use crate::{config, read, refusal, titles};
use proptest::prelude::*;
use rollcage_manifests::{Inputs, Options};
use serde_json::{Value, json};

#[test]
fn lists_are_opened_and_what_is_left_out_is_listed() {
    let manifests = read(
        "kind: List
items:
- {apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: a}}]}
- {apiVersion: v1, kind: BuildConfig, metadata: {name: b}}
- {apiVersion: v1, kind: Pod, metadata: {name: c, uid: u, ownerReferences: [{kind: Job, name: j, controller: true}]}}
- {apiVersion: example.com/v1, kind: AllowList, metadata: {name: d}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: kube-root-ca.crt, uid: u}}",
        &[],
    );
    assert_eq!(titles(&manifests), ["configmap/a", "allowlist/d"]);
    let left_out = "left out:\n  buildconfig/b (in.yaml:4): only OpenShift has this kind\n  pod/c (in.yaml:5): job/j makes it\n  \
         configmap/kube-root-ca.crt (in.yaml:7): its cluster makes it";
    assert_eq!(manifests.warnings, [left_out]);
}

#[test]
fn an_input_with_nothing_to_apply_is_refused() {
    for text in [
        "",
        "# only this\n---\n",
        "{kind: List, items: []}",
        "{apiVersion: v1, kind: ImageStream, metadata: {name: a}}",
    ] {
        assert!(refusal(text, &[]).starts_with("the input has no objects"), "{text}");
    }
}

#[test]
fn what_the_old_cluster_added_is_dropped() {
    let exported = "apiVersion: v1
kind: Service
metadata:
  {name: web, uid: u, resourceVersion: '7', generation: 2, creationTimestamp: '2020-01-01T00:00:00Z', managedFields: [],
   ownerReferences: [{kind: TemplateInstance, name: t, uid: gone}],
   annotations: {kubectl.kubernetes.io/last-applied-configuration: '{}', mine: kept}}
spec: {clusterIP: 172.30.0.9, clusterIPs: [172.30.0.9]}
status: {loadBalancer: {}}";
    let value = &read(exported, &[]).objects[0].value;
    assert_eq!(
        *value,
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web", "annotations": {"mine": "kept"}}, "spec": {}})
    );
    assert_eq!(read(&exported.replace("172.30.0.9", "None"), &[]).objects[0].value["spec"]["clusterIP"], "None");
    let written = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {clusterIP: 10.0.0.9}}";
    assert_eq!(read(written, &[]).objects[0].value["spec"]["clusterIP"], "10.0.0.9");
}

#[test]
fn a_legacy_binding_becomes_a_kubernetes_one() {
    let text = "{apiVersion: v1, kind: RoleBinding, metadata: {name: b}, roleRef: {name: view}, userNames: ['system:serviceaccount:ci:bot'], groupNames: [devs]}";
    let (value, group) = (&read(text, &[]).objects[0].value, "rbac.authorization.k8s.io");
    assert_eq!(value["roleRef"], json!({"apiGroup": group, "kind": "ClusterRole", "name": "view"}));
    let subjects = json!([{"kind": "ServiceAccount", "name": "bot", "namespace": "ci"}, {"apiGroup": group, "kind": "Group", "name": "devs"}]);
    assert_eq!(value["subjects"], subjects);
    assert_eq!(
        read(&text.replace("name: view", "name: view, namespace: ci"), &[]).objects[0].value["roleRef"]["kind"],
        "Role"
    );
}

#[test]
fn an_unknown_field_is_a_warning_with_its_path() {
    let manifests = read(&config("a', colour: 'red", "strategy: {maxSurge: 1}"), &[]);
    let warnings = [
        "in.yaml:10: deploymentconfig/web: spec.strategy.maxSurge: unknown field",
        "in.yaml:9: deploymentconfig/web: spec.template.spec.containers[0].colour: unknown field",
    ];
    assert_eq!(manifests.warnings, warnings);
    let spec = &manifests.objects[0].value["spec"];
    assert_eq!(spec["strategy"], json!({}));
    assert_eq!(spec["template"]["spec"]["containers"][0]["colour"], "red", "a newer cluster may know it");
}

#[test]
fn a_word_that_would_be_passed_over_is_a_warning() {
    let hook = "strategy: {rollingParams: {pre: {failurePolicy: ignore, execNewPod: {command: [a]}}}}";
    assert!(
        read(&config("a", hook), &[]).warnings[0]
            .ends_with("pre.failurePolicy: is not Abort, Retry or Ignore, so it counts as Abort")
    );
    assert!(read(&config("a", "triggers: [{type: configChange}]"), &[]).warnings[0].ends_with("so it does nothing"));
}

#[test]
fn a_wrong_value_is_refused_at_its_place() {
    for (text, expected) in [
        (
            config("a", "minReadySeconds: <%= n %>"),
            "in.yaml:10: deploymentconfig/web: spec.minReadySeconds: must be a whole number",
        ),
        (config("a", "replicas: '2'"), "write ${{NAME}}"),
        (
            config("a", "selector: {app: other}"),
            "in.yaml:6: deploymentconfig/web: spec.template.metadata.labels: must have app=other",
        ),
        (
            config("a', env: [{name: A, value: yes}], workingDir: '/", ""),
            "env[0].value: must be text, and is the boolean `true`; put it in quotes",
        ),
        (config("a", "").replace("name: web", "name: ../x"), "in.yaml:3: deploymentconfig/../x: metadata.name"),
        (config("a", "").replace("name: web", "name: '${NAME}'"), "no Template here declares"),
        (
            config("a", "").replace("DeploymentConfig", "deploymentconfig"),
            "in.yaml:2: deploymentconfig/web: kind: apiVersion v1 has no",
        ),
        ("just text".into(), "in.yaml:1: expected a Kubernetes object"),
        ("apiVersion: v1\nmetadata: {name: a}".into(), "kind: is required"),
    ] {
        assert!(refusal(&text, &[]).contains(expected), "{}", refusal(&text, &[]));
    }
}

#[test]
fn a_folder_is_read_in_order_of_name() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("c")).unwrap();
    for file in ["b.JSON", "a.yml", "c/d.yaml", "e.md", ".f.yaml"] {
        let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": &file[..1]}});
        std::fs::write(folder.path().join(file), object.to_string()).unwrap();
    }
    for (recursive, count) in [(false, 2), (true, 3)] {
        let inputs = Inputs { files: vec![folder.path().into()], recursive, ..Inputs::default() };
        let manifests = rollcage_manifests::read(&inputs, &Options::default()).unwrap();
        assert_eq!(titles(&manifests), ["configmap/a", "configmap/b", "configmap/c"][..count]);
    }
}

fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| pointers(field, format!("{at}/{}", key.replace('/', "~1")), all))
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| pointers(item, format!("{at}/{index}"), all))
        }
        _ => {}
    }
    all.push(at);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_damaged_template_is_read_or_refused_with_a_place(places in prop::collection::vec((any::<prop::sample::Index>(), 0..6usize), 1..4)) {
        let sample = include_bytes!("../../../../tests/e2e/manifests/fixtures/shop.yaml");
        let mut value = rollcage_manifests::yaml::parse(sample).unwrap().remove(0).value;
        for (place, damage) in places {
            let mut all = Vec::new();
            pointers(&value, String::new(), &mut all);
            *value.pointer_mut(place.get::<String>(&all)).unwrap() = json!([null, 7, "", [7], {"a": []}, true])[damage].clone();
        }
        let options = Options { generated: rollcage_manifests::Generated::Example, ..Options::default() };
        if let Err(message) = crate::read_with(&value.to_string(), &["shop:latest=app"], &options) {
            prop_assert!(message.contains("in.yaml:1") || message.contains("no objects"), "{message}");
        }
    }
}

#[test]
fn a_folder_may_hold_10_000_files() {
    let folder = tempfile::tempdir().unwrap();
    let inputs = rollcage_manifests::Inputs { files: vec![folder.path().into()], ..Default::default() };
    let add = |index: usize| std::fs::write(folder.path().join(format!("{index}.yaml")), "").unwrap();
    let load = || rollcage_manifests::Source::load(&inputs).err().map(|error| error.to_string()).unwrap_or_default();
    (0..10_000).for_each(add);
    assert!(!load().contains("limit"));
    add(10_000);
    assert!(load().contains("the limit of 10000 files"));
}

#[test]
fn the_whole_input_may_have_64_mib() {
    let folder = tempfile::tempdir().unwrap();
    let inputs = Inputs { files: vec![folder.path().into()], ..Default::default() };
    let load = || rollcage_manifests::Source::load(&inputs).err().map(|error| error.to_string()).unwrap_or_default();
    let object = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}"#;
    let padded = object.to_owned() + &" ".repeat((8 << 20) - object.len());
    (0..8).for_each(|index| std::fs::write(folder.path().join(format!("{index}.json")), &padded).unwrap());
    assert_eq!(load(), "");
    std::fs::write(folder.path().join("last.yaml"), "\n").unwrap();
    assert!(load().contains("last.yaml takes the input over the limit of 64 MiB"));
}
