use crate::{config, read, refusal};
use rollcage_manifests::yaml;

const TRIGGER: &str = "triggers: [{type: ImageChange, imageChangeParams: {containerNames: [app], from: {kind: ImageStreamTag, name: 'web:prod', namespace: tools}}}]";
const INTERNAL: &str = "image-registry.openshift-image-registry.svc:5000/tools/web:prod";

fn stream(spec: &str) -> String {
    format!("---\n{{apiVersion: v1, kind: ImageStream, metadata: {{name: web}}, spec: {spec}}}\n")
}

fn tags(image: &str) -> String {
    stream(&format!(
        "{{tags: [{{name: prod, from: {{kind: ImageStreamTag, name: '2'}}}}, {{name: '2', from: {{kind: DockerImage, name: '{image}'}}}}]}}"
    ))
}

fn image(text: &str, flags: &[&str]) -> String {
    read(text, flags).objects[0].value["spec"]["template"]["spec"]["containers"][0]["image"].as_str().unwrap().into()
}

#[test]
fn an_image_comes_from_a_flag_then_a_stream_then_the_container() {
    let (blank, real) = (config(" ", TRIGGER), config("registry.test/own:1", TRIGGER));
    assert_eq!(image(&(real.clone() + &tags("streamed:2")), &["web:prod=flag:1"]), "flag:1");
    assert_eq!(image(&blank, &["web:prod=flag:1", "tools/web:prod=exact:1"]), "exact:1");
    assert_eq!(image(&(real.clone() + &tags("streamed:2")), &[]), "streamed:2");
    assert_eq!(image(&(blank + &stream("{dockerImageRepository: registry.test/web}")), &[]), "registry.test/web:prod");
    assert_eq!(image(&real, &[]), "registry.test/own:1");
}

#[test]
fn an_unresolved_image_shows_the_flag_to_pass() {
    let build =
        "---\n{apiVersion: v1, kind: BuildConfig, metadata: {name: web}, spec: {output: {to: {name: 'web:prod'}}}}";
    let circle = stream("{tags: [{name: prod, from: {kind: ImageStreamTag, name: prod}}]}");
    for (written, more) in [
        (" ", ""),
        ("web:latest", ""),
        (INTERNAL, ""),
        ("", &tags(INTERNAL)),
        ("", &(tags("web") + build)),
        ("", &circle),
    ] {
        assert_eq!(
            refusal(&(config(written, TRIGGER) + more), &[]),
            "in.yaml:9: deploymentconfig/web: spec.template.spec.containers[0].image: comes from the image stream tag web:prod: pass --image web:prod=REF"
        );
    }
}

#[test]
fn a_stream_of_the_same_name_in_another_namespace_does_not_count() {
    let shipped = config("", &TRIGGER.replace("tools", "openshift")) + &tags("streamed:2");
    let moved = config("", TRIGGER) + &tags("streamed:2").replace("{name: web}", "{name: web, namespace: other}");
    for text in [shipped, moved] {
        assert!(refusal(&text, &[]).contains("pass --image"));
    }
}

#[test]
fn converted_output_reads_back_with_no_flags() {
    let converted = &read(&config("", TRIGGER), &["web:prod=short"]).objects[0].value;
    assert_eq!(&read(&yaml::print(converted), &[]).objects[0].value, converted);
}

#[test]
fn an_image_with_no_trigger_changes_only_by_a_flag() {
    assert!(read(&config(INTERNAL, ""), &[]).warnings[0].contains("pass --image web:prod=REF"));
    assert_eq!(image(&config(INTERNAL, ""), &["web:prod=flag:1"]), "flag:1");
    assert_eq!(image(&(config("web:prod", "") + &tags("streamed:2")), &[]), "web:prod");
    assert_eq!(
        read(&config("app", ""), &["web:prod=x"]).warnings,
        ["--image web:prod: nothing in the input uses this tag"]
    );
}

#[test]
fn the_trigger_annotation_of_a_deployment_counts() {
    let text = r#"
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    image.openshift.io/triggers: '[{"from": {"name": "web:prod"}, "fieldPath": "spec.template.spec.containers[?(@.name==\"app\")].image"}]'
spec: {template: {spec: {containers: [{name: app, image: ' '}]}}}"#;
    assert!(refusal(text, &[]).contains("--image web:prod=REF"));
    assert_eq!(image(text, &["web:prod=flag:1"]), "flag:1");
}
