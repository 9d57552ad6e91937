use super::{assert_has, config_map, file, job, run};
use rollcage_tests::{Config, ControlPlane, Namespace, json, tools};

#[tokio::test]
async fn a_job_that_fails_or_is_deleted_fails_the_wait() {
    let ns = Namespace::new().await;
    let failing = file(&ns, &[job("slow", "hang"), job("bad", "exit-3")]);
    assert_has(&run(&ns, &format!("apply -f {failing} --wait")).await.exits(1).stdout, "job/bad: failed");

    let wait = ns.spawn_rollcage(&["wait", "-f", &file(&ns, &[job("slow", "hang")])]);
    wait.logged("0 of 1 pods have succeeded").await;
    ns.delete("job", "slow").await;
    assert_eq!(wait.exited().await.code(), Some(1));
    assert_has(&wait.log(), "deleted");
    assert_has(
        &ns.rollcage(&["wait", "-f", &file(&ns, &[config_map("none")])]).await.exits(1).stdout,
        "does not exist",
    );
}

#[tokio::test]
async fn a_timeout_names_what_is_not_ready() {
    let ns = Namespace::new().await;
    let replica_set = |name: &str, image: &str| {
        let template = Config::new(name).image(image).json()["spec"]["template"].take();
        let spec = json!({"replicas": 2, "selector": {"matchLabels": {"app": name}}, "template": template});
        json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": name}, "spec": spec})
    };
    ns.rollcage(&["apply", "--wait", "-f", &file(&ns, &[replica_set("good", "app_slow-300")])]).await.success();
    assert_eq!(ns.get("rs", "good").await["status"]["availableReplicas"], 2);

    let input = file(&ns, &[replica_set("bad", "app_never-ready"), Config::new("web").json()]);
    let output = run(&ns, &format!("apply -f {input} --wait --timeout 3s")).await.exits(1);
    assert_has(&output.stderr, "not ready after 3s:\n  replicaset/bad: ");
    assert_has(&output.stderr, "deploymentconfig/web: waiting for the Rollcage host");
}

#[tokio::test]
async fn a_terminal_gets_a_progress_bar_in_colour_unless_no_color_is_set() {
    let ns = Namespace::new().await;
    let input = file(&ns, &[job("slow", "hang")]);
    let command = format!("'{}' apply --wait --timeout 4s -f '{input}'", tools::rollcage_binary().display());
    for coloured in [true, false] {
        let mut terminal = ns.command("script");
        terminal
            .args(["-qec", &command, "/dev/null"])
            .env("TERM", "xterm")
            .env_remove("CLICOLOR")
            .env_remove("NO_COLOR");
        terminal.envs((!coloured).then_some(("NO_COLOR", "1")));
        let screen = rollcage_tests::run(&mut terminal).await.exits(1).stdout;
        assert_has(&screen, "] job/slow: 0 of 1");
        assert_eq!(screen.contains("\u{1b}[36m"), coloured, "{screen:?}");
    }
}

#[tokio::test]
async fn a_wait_outlives_its_watch() {
    let plane = ControlPlane::start().await;
    let ns = plane.namespace().await;
    let wait = ns.spawn_rollcage(&["apply", "--wait", "-f", &file(&ns, &[job("slow", "hang")])]);
    wait.logged("0 of 1 pods have succeeded").await;
    let pod = ns.started("slow").await;
    plane.restart_api_server().await;
    ns.finish(&pod, 0).await;
    assert_eq!(wait.exited().await.code(), Some(0), "{}", wait.log());
    assert_has(&wait.log(), "job/slow: complete");
}

#[tokio::test]
async fn a_template_that_no_trigger_rolls_out_fails_the_wait() {
    let ns = Namespace::new().await;
    let _host = ns.host().await;
    let config = Config::new("web").set("/spec/triggers", crate::lifecycle::image_trigger());
    let apply = async |config: &Config, image: &str| {
        run(&ns, &format!("apply --wait --image=app:latest={image} -f {}", file(&ns, &[config.json()]))).await
    };
    apply(&config, "app:v1").await.success();
    let edited = config.set("/spec/template/spec/hostname", "edited");
    assert_has(&apply(&edited, "app:v1").await.exits(1).stderr, "run `rollcage latest web`");
    assert_has(&apply(&edited, "app:v2").await.success(), "revision 2 rolled out");
}
