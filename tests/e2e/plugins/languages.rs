//! From `plugin new` to a finished rollout, in each language.
//!
//! A Python or JavaScript component takes most of a minute to build and compile. So each language's three templates
//! are built as one component, which passes all their scenarios and then drives a rollout as all three kinds.

use super::registry::{Registry, installed};
use super::{assert_has, object};
use rollcage_tests::process::run_with;
use rollcage_tests::{Config, Namespace, Output, Scope, hook, json, tools};
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

const KINDS: [&str; 3] = ["strategy", "acceptance", "hook-policy"];

/// When a scenario starts, in seconds.
const START: u64 = 1_767_614_400;

const PYTHON_SURROUNDINGS: &str = "
import os, socket, time
def refusal(attempt):
    try: attempt()
    except OSError as error: return type(error).__name__
def surroundings():
    print(os.urandom(4), flush=True)
    time.sleep(3600)
    return f'{int(time.time())} {refusal(lambda: os.listdir(\"/\"))} {refusal(socket.socket)}'
";

/// Three new projects, outside the checkout. Each is named `mine`, and is in a folder named for its kind.
struct Projects(Scope);

impl Projects {
    async fn new(language: &str) -> Projects {
        let projects = Projects(Scope::new());
        for kind in KINDS {
            projects.run(&["plugin", "new", "mine", "--lang", language, "--kind", kind, "--dir", kind]).await.success();
            let settings = fs::read_to_string(projects.0.path().join(kind).join("plugin.json")).unwrap();
            assert!(language == "rust" || settings.contains(&format!("\"{kind}-plugin\"")), "{settings}");
        }
        projects
    }

    async fn run(&self, args: &[&str]) -> Output {
        let tools = ["languages/bin", "js/project/node_modules/.bin"].map(installed);
        let path = env::join_paths(tools.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
        let mut command = Command::new(tools::rollcage_binary());
        command.current_dir(self.0.path()).args(args).env("PATH", path).env("XDG_CACHE_HOME", self.0.path());
        if env::var_os("ROLLCAGE_WASM_TOOLCHAIN").is_none() {
            command.env("ROLLCAGE_WASM_TOOLCHAIN", tools::cache().join("wasm-toolchain"));
        }
        command.env("CARGO_TARGET_DIR", tools::cache().join("plugin-tools/target"));
        run_with(&mut command, b"", Duration::from_secs(900)).await
    }

    fn append(&self, file: &str, text: &str) {
        let path = self.0.path().join(file);
        fs::write(&path, fs::read_to_string(&path).unwrap() + text).unwrap();
    }

    fn replace(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.0.path().join(file)).unwrap();
        assert_has(&text, old);
        fs::write(self.0.path().join(file), text.replacen(old, new, 1)).unwrap();
    }

    /// Copies the other two kinds' sources beside the strategy's, as `check` and `retry`, and exports all three.
    fn merge(&self, source: &str, exports: &str) {
        let (root, source) = (self.0.path(), Path::new(source));
        for (kind, name) in [("acceptance", "check"), ("hook-policy", "retry")] {
            let copy = source.with_file_name(name).with_extension(source.extension().unwrap());
            fs::copy(root.join(kind).join(source), root.join("strategy").join(copy)).unwrap();
        }
        self.append(&format!("strategy/{}", source.display()), exports);
    }

    fn build_all_worlds(&self) {
        let includes = KINDS.map(|kind| format!("include {kind}-plugin;")).concat();
        self.append("strategy/wit/rollout.wit", &format!("world all {{ {includes} }}"));
        self.replace("strategy/plugin.json", "strategy-plugin", "all");
    }

    /// `crash` is what the user must be told when the strategy meets a config named `unlucky`.
    async fn build_and_test(&self, crash: &str) {
        assert_has(&self.run(&["plugin", "build", "strategy"]).await.success(), &KINDS.join(", "));
        for kind in &KINDS[1..] {
            fs::copy(self.0.path().join("strategy/mine.wasm"), self.0.path().join(kind).join("mine.wasm")).unwrap();
        }
        let scenario = json!({
            "scenario": 1,
            "plugins": {"mine": "mine.wasm"},
            "config": Config::new("unlucky").json(),
            "policy": {"strategy": {"plugin": "mine"}},
            "expect": {"outcome": "Failed", "reason": "PluginFailed", "message": crash},
        });
        self.append("strategy/scenarios.yaml", &format!("---\n{scenario}\n"));
        assert_has(&self.run(&["test", "."]).await.success(), "10 passed");
        self.run(&["check", "strategy/mine.wasm", "--runs", "20"]).await.success();
    }

    async fn roll_out(&self, registry: Option<Registry>) {
        let ns = Namespace::new().await;
        let file = self.0.path().join("strategy/mine.wasm").display().to_string();
        let mut install = vec!["plugin", "install", &file, "--name", "mine", "--wait"];
        let address = registry.as_ref().map_or("unused.invalid", |registry| &registry.address);
        let (reference, allowed) = (format!("{address}/team/mine:1"), format!("--plugin-registry=http://{address}"));
        if registry.is_some() {
            assert_has(&ns.rollcage(&install).await.exits(2).stderr, "rollcage plugin push");
            ns.rollcage(&["plugin", "push", &file, &reference, "--plain-http"]).await.success();
            install.extend(["--oci", &reference]);
        }
        // The scenarios have compiled it into this cache already.
        let cache = self.0.path().to_str().unwrap();
        let _host = ns.host_builder().flags(&[&allowed]).env("XDG_CACHE_HOME", cache).start().await;
        ns.rollcage(&install).await.success();

        let config = || Config::new("web").replicas(4).rolling("100%", 0);
        ns.apply(config()).await;
        ns.complete("web-1").await;
        let policy = json!({
            "strategy": {"plugin": "mine", "params": {"batch": 1}},
            "acceptance": [{"name": "steady", "plugin": "mine", "params": {"steadySeconds": 1}}],
            "hookPolicy": {"plugin": "mine"},
        });
        ns.apply(object("RolloutPolicy", "mine", policy)).await;
        let recorder = ns.record("web").await;
        ns.apply(config().policy("mine").image("app:v2").hook("pre", hook("Ignore", "exit-1"))).await;
        ns.complete("web-2").await;
        let record = recorder.read().await;
        let growth: Vec<_> = record.sizes.iter().filter(|(name, size)| name == "web-2" && *size > 0).collect();
        assert_eq!(growth.iter().map(|(_, size)| *size).collect::<Vec<_>>(), [1, 2, 3, 4], "`rolling` would jump to 4");
        assert_eq!(record.fewest_available, 4);
        assert_eq!(ns.starts().len(), 1);
    }
}

#[tokio::test]
async fn rust() {
    let projects = Projects::new("rust").await;
    // They share a name and a target folder, and each must still get its own component.
    for kind in KINDS {
        assert_has(&projects.run(&["plugin", "build", kind]).await.success(), &format!("mine.wasm: {kind}, "));
        projects.run(&["test", kind]).await.success();
    }
    projects.merge("src/lib.rs", "mod check;\nmod retry;\n");
    projects.replace(
        "strategy/src/lib.rs",
        "let new =",
        "assert!(snapshot.name != \"unlucky\", \"no luck\"); let new =",
    );
    projects.build_and_test("no luck").await;
    projects.roll_out(None).await;

    let guide = fs::read_to_string(tools::repository().join("docs/writing-plugins.md")).unwrap();
    projects.0.write("strategy/src/lib.rs", guide.split("```").find_map(|block| block.strip_prefix("rust\n")).unwrap());
    projects.run(&["plugin", "build", "strategy"]).await.success();
    projects.run(&["check", "strategy/mine.wasm", "--runs", "100"]).await.success();

    let built = fs::read(projects.0.path().join("strategy/mine.wasm")).unwrap();
    projects.append("strategy/src/lib.rs", "a mistake");
    assert_has(&projects.run(&["plugin", "build", "strategy"]).await.exits(1).stderr, "a mistake");
    assert!(fs::read(projects.0.path().join("strategy/mine.wasm")).unwrap() == built, "the last good build is kept");
}

#[tokio::test]
async fn python() {
    let projects = Projects::new("python").await;
    projects.merge("plugin.py", "from check import Acceptance\nfrom retry import HookPolicy\n");
    projects.build_all_worlds();
    projects.append("strategy/plugin.py", PYTHON_SURROUNDINGS);
    projects.replace("strategy/plugin.py", "wanted =", "assert snapshot.name != 'unlucky', surroundings(); wanted =");
    let seen = format!("AssertionError('{START} FileNotFoundError PermissionError') at plugin.py:");
    projects.build_and_test(&seen).await;
    projects.roll_out(Some(Registry::open().await)).await;
}

#[tokio::test]
async fn javascript() {
    let projects = Projects::new("js").await;
    projects.merge("plugin.js", "export * from './check.js';\nexport * from './retry.js';\n");
    projects.build_all_worlds();
    let crash = "if (snapshot.name == 'unlucky') { console.log(Math.random()); throw Error(Date.now() / 1000); }";
    projects.replace("strategy/plugin.js", "const wanted", &format!("{crash} const wanted"));
    projects.build_and_test(&format!("Error: {START} at ")).await;
    projects.roll_out(Some(Registry::open().await)).await;
}
