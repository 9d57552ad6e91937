//! The report, in Firefox.

use super::rollcage_in;
use rollcage_tests::process::local;
use rollcage_tests::tools::tool;
use rollcage_tests::{Process, Scope, Value, eventually, free_port, json};

const HOSTILE: &str = "</title></svg><img src=x onerror=alert(1)>\"'&amp;";

fn scenario() -> Value {
    let steps = json!([{"weight": 25}, {"hook": "smoke"}, {"accept": ["health"]}, {"approve": "go"}]);
    json!({
        "scenario": 1,
        "name": "canary",
        "config": {"replicas": 8},
        "policy": {
            "strategy": {"plugin": "canary", "params": {"steps": steps}},
            "budget": {"maxSurge": 2, "maxUnavailable": 2},
            "acceptance": [{"name": "health", "plugin": "pod-health"}],
            "hooks": {
                "smoke": {"execNewPod": {"command": ["true"]}},
                "post": {"execNewPod": {"command": ["false"]}},
            },
        },
        "hooks": {"post": {"exit": 1, "log": HOSTILE}},
        "approveAfter": "5m",
        "expect": {"reason": "HookFailed", "fewestAvailable": 6, "mostPods": 10},
    })
}

/// A WebDriver session.
struct Browser {
    client: reqwest::Client,
    url: String,
    _driver: Process,
}

impl Browser {
    async fn start(scope: &Scope) -> Browser {
        let (driver, port) = (tool("geckodriver"), free_port());
        let prefix = driver.ancestors().nth(2).unwrap();
        let mut command = local(&driver);
        command.args(["--host", "127.0.0.1", "--port", &port.to_string(), "--profile-root"]).arg(scope.path());
        let _driver = scope.spawn(command.env("LD_LIBRARY_PATH", prefix.join("lib")).env("HOME", scope.path()));
        #[allow(deprecated, reason = "ring is the provider that kube is built with")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let (client, url) =
            (reqwest::Client::builder().no_proxy().build().unwrap(), format!("http://127.0.0.1:{port}"));
        eventually("geckodriver to listen", || async { client.get(format!("{url}/status")).send().await.ok() }).await;

        // Whatever Firefox would fetch by itself goes to a loopback port on which nothing listens.
        let nowhere = format!("127.0.0.1:{}", free_port());
        let capabilities = json!({"alwaysMatch": {
            "proxy": {"proxyType": "manual", "httpProxy": nowhere, "sslProxy": nowhere},
            "moz:firefoxOptions": {
                "binary": prefix.join("bin/FirefoxApp/firefox"),
                "args": ["--headless", "--width=1200", "--height=800"],
                "prefs": {"network.dns.disabled": true, "network.proxy.failover_direct": false},
            },
        }});
        let mut browser = Browser { client, url, _driver };
        let session = browser.post("session", json!({"capabilities": capabilities})).await;
        browser.url += &format!("/session/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    async fn post(&self, path: &str, body: Value) -> Value {
        let reply = self.client.post(format!("{}/{path}", self.url)).json(&body).send().await.unwrap();
        let (status, mut body) = (reply.status(), reply.json::<Value>().await.unwrap());
        assert!(status.is_success(), "{path}: {body}\n{}", self._driver.tail(20));
        body["value"].take()
    }

    async fn evaluate(&self, expression: &str) -> Value {
        let script = format!("const one = (css) => document.querySelector(css); return {expression};");
        self.post("execute/sync", json!({"script": script, "args": []})).await
    }
}

#[tokio::test]
async fn the_report_draws_the_run_to_scale_and_keeps_text_as_text() {
    let folder = Scope::new();
    folder.write("canary.json", scenario().to_string());
    rollcage_in(&folder, &["test", "--report", "."]).await.success();
    let browser = Browser::start(&folder).await;
    browser.post("url", json!({"url": format!("file://{}/001-canary.html", folder.path().display())})).await;

    let outcome = browser.evaluate("one('#outcome').innerText").await;
    assert!(
        outcome.as_str().is_some_and(|text| text.starts_with("Failed HookFailed") && text.ends_with(HOSTILE)),
        "{outcome}"
    );
    let foreign =
        "document.querySelectorAll('img, script, link').length + performance.getEntriesByType('resource').length";
    assert_eq!(browser.evaluate(foreign).await, 0);

    // Each shape's top, in pods, where the ceiling is 10.
    let pods = "(css) => { const top = (css) => one(css).getBoundingClientRect().top;
        const zero = one('.area.old').getBoundingClientRect().bottom;
        return Math.round(10 * (zero - top(css)) / (zero - top('.limit.ceiling'))); }";
    let tops = format!("['.limit.floor', '.area.old:not(.pending)', '.area.new.pending'].map({pods})");
    assert_eq!(browser.evaluate(&tops).await, json!([6, 8, 10]));
    let lanes = "[...new Set([...document.querySelectorAll('svg a')].map((mark) => mark.classList[0]))]";
    assert_eq!(browser.evaluate(lanes).await, json!(["decision", "check", "hook", "event", "host"]));
    let fills = "new Set([...document.querySelectorAll('.area')].map((area) => getComputedStyle(area).fill)).size";
    assert_eq!(browser.evaluate(fills).await, 4);
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth").await, true);

    let mark = browser.post("element", json!({"using": "css selector", "value": "svg a.event circle"})).await;
    let mark = mark.as_object().and_then(|reference| reference.values().next()?.as_str()).unwrap();
    browser.post(&format!("element/{mark}/click"), json!({})).await;
    assert_eq!(browser.evaluate("one('tr:target').lastChild.innerText.trim()").await, "approve");
    browser.client.delete(&browser.url).send().await.unwrap();
}
