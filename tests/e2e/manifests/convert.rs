use super::{SHOP, SHOP_IMAGE, assert_has, run, run_for_json};
use rollcage_tests::process::{local, run_with};
use rollcage_tests::{Namespace, PATIENCE, Scope, Value, rollcage, tools};

const PARAMS: &str = "--param-file=tests/e2e/manifests/fixtures/shop.env";

#[tokio::test]
async fn yaml_means_what_it_means_to_kubectl() {
    let ns = Namespace::new().await;
    let kubectl = async |file: &str| -> Value {
        let printed = ns.kubectl(&["patch", "--local", "--type=merge", "-p={}", "-o=json", "-f", file]).await.success();
        serde_json::from_str(&printed).unwrap()
    };
    let sample = "tests/e2e/manifests/fixtures/scalars.yaml";
    let theirs = kubectl(sample).await;
    assert_eq!(theirs["spec"]["integers"][0], 420);
    assert_eq!(run_for_json(&ns, &format!("convert -f {sample}")).await["items"][0], theirs);
    let printed = run(&ns, &format!("convert -f {sample}")).await.success();
    assert_eq!(kubectl(&ns.file("printed.yaml", printed)).await, theirs);
}

#[tokio::test]
async fn the_output_is_the_same_every_time_and_kubectl_takes_it() {
    let ns = Namespace::new().await;
    let asked = run(&ns, &format!("convert -f {SHOP} {SHOP_IMAGE}")).await.exits(2);
    assert_has(&asked.stderr, "pass -p PASSWORD=VALUE");
    assert_eq!(asked.stdout, "");
    let command = format!("convert -f {SHOP} {SHOP_IMAGE} {PARAMS} -p USER=boss -n {}", ns.name);
    let printed = run(&ns, &command).await.success();
    assert_eq!(printed, run(&ns, &command).await.success());
    assert_has(&printed, "postgres://boss:open-sesame@db/shop");
    ns.kubectl(&["apply", "--validate=warn", "-f", &ns.file("plain.yaml", &printed)]).await.success();
    assert_eq!(ns.get("dc", "shop").await["spec"]["replicas"], 3);

    let mut again = local(tools::rollcage_binary());
    assert_eq!(run_with(again.args(["convert", "-f", "-"]), printed.as_bytes(), PATIENCE).await.success(), printed);
}

#[tokio::test]
async fn it_works_as_a_kubectl_plugin_and_completes_in_a_shell() {
    let scope = Scope::new();
    std::os::unix::fs::symlink(tools::rollcage_binary(), scope.path().join("kubectl-rollcage")).unwrap();
    let mut kubectl = local(tools::tool("kubectl"));
    kubectl.env("PATH", scope.path()).current_dir(tools::repository());
    let printed = rollcage_tests::run(kubectl.args(["rollcage", "convert", "-f", SHOP, SHOP_IMAGE, PARAMS])).await;
    assert_has(&printed.success(), "kind: Ingress");

    let script = rollcage(&["completions", "bash"]).await.success();
    let typed = "COMP_WORDS=(rollcage undo --to); COMP_CWORD=2; _rollcage rollcage --to undo; echo ${COMPREPLY[@]}";
    let completed = run_with(&mut local("bash"), format!("{script}\n{typed}").as_bytes(), PATIENCE).await;
    assert_eq!(completed.success().trim(), "--to-revision");
}
