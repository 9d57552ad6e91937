use crate::{read, read_with, refusal, titles};
use rollcage_manifests::Options;
use serde_json::json;

const SERVICE: &str = "---\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{name: admin, port: 81}, {name: http, port: 80, targetPort: 8080}]}}";

fn route(more: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Route\nmetadata: {{name: shop}}\nspec: {{host: shop.example.com, to: {{name: web}}, {more}}}\n"
    )
}

#[test]
fn the_ingress_names_the_services_port() {
    for (port, service, expected) in [
        ("port: {targetPort: 8080}", SERVICE, json!({"number": 80})),
        ("port: {targetPort: http}", SERVICE, json!({"number": 80})),
        ("", SERVICE, json!({"number": 81})),
        ("port: {targetPort: http}", "", json!({"name": "http"})),
    ] {
        let path =
            json!({"path": "/", "pathType": "Prefix", "backend": {"service": {"name": "web", "port": expected}}});
        let manifests = read(&(route(port) + service), &[]);
        assert_eq!(
            manifests.objects[0].value["spec"],
            json!({"rules": [{"host": "shop.example.com", "http": {"paths": [path]}}]})
        );
        assert!(manifests.warnings.is_empty());
    }
    assert!(refusal(&route(""), &[]).contains("an Ingress needs a port"));
    assert!(refusal(&(route("port: {targetPort: 9}") + SERVICE), &[]).contains("the Service has no port 9"));
}

#[test]
fn a_certificate_becomes_a_secret_and_what_is_lost_is_named() {
    let more = "wildcardPolicy: Subdomain, alternateBackends: [{name: b}], tls: {termination: reencrypt, certificate: CERT, key: KEY}";
    let manifests = read(&(route(more) + SERVICE), &[]);
    assert_eq!(titles(&manifests), ["secret/shop-tls", "ingress/shop", "service/web"]);
    assert_eq!(manifests.objects[0].value["stringData"], json!({"tls.crt": "CERT\n", "tls.key": "KEY"}));
    assert_eq!(
        manifests.objects[1].value["spec"]["tls"],
        json!([{"hosts": ["*.example.com"], "secretName": "shop-tls"}])
    );
    let warnings = manifests.warnings.join("\n");
    assert!(warnings.contains("spec.alternateBackends") && warnings.contains("spec.tls.termination"), "{warnings}");
}

#[test]
fn a_cluster_that_has_routes_gets_the_route() {
    let options = Options { served_groups: ["route.openshift.io".into()].into(), ..Options::default() };
    assert_eq!(read_with(&route(""), &[], &options).unwrap().objects[0].api_version(), "route.openshift.io/v1");
}
