//! `latest`, `cancel`, `retry`, `promote`, `pause` and `resume`.

use super::config::{Config, Subject, Write};
use super::output;
use super::refuse;
use super::waiting::ThenWait;
use rollcage_api::keys;
use rollcage_api::state::Stage;
use rollcage_api::status::{Details, Phase};
use serde_json::json;
use std::cell::RefCell;
use std::time::Duration;

/// A verb that sets a rollout going.
#[derive(clap::Args)]
pub struct Start {
    #[command(flatten)]
    then: ThenWait,
    #[command(flatten)]
    subject: Subject,
}

#[derive(clap::Args)]
pub struct Promote {
    /// Skip the remaining steps and checks; gates and the post hook still run
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    start: Start,
}

/// The write that starts a manual rollout.
pub fn next_version(config: &Config) -> Write {
    let mut status = config.status();
    status.start_rollout(Details::manual(), rollcage_api::time::now());
    Write::Status(status)
}

async fn set_paused(config: &mut Config, paused: bool) -> anyhow::Result<bool> {
    let decide = async |config: &Config| {
        let mut spec = config.value["spec"].as_object().cloned().unwrap_or_default();
        if paused {
            spec.insert("paused".into(), true.into())
        } else {
            spec.remove("paused")
        };
        Ok((config.is_paused() != paused).then(|| Write::Spec(spec.into())))
    };
    config.update(decide).await
}

impl Subject {
    pub async fn pause(self) -> anyhow::Result<bool> {
        let mut config = self.open().await?;
        let changed = set_paused(&mut config, true).await?;
        config.finish(if changed { "paused" } else { "is already paused" }, self.output, None).await
    }

    pub async fn cancel(self) -> anyhow::Result<bool> {
        let mut config = self.open().await?;
        // Without this, a cancel that follows a change at once would miss its rollout.
        let _ = tokio::time::timeout(Duration::from_secs(5), config.catch_up()).await;
        let mut cancelled = Vec::new();
        for name in
            config.revisions().await?.iter().filter(|found| !found.phase().is_terminal()).map(|found| found.name())
        {
            let decide = async |config: &Config| {
                let mut revisions = config.revisions().await?.into_iter();
                let revision = revisions.find(|found| found.name() == name && !found.phase().is_terminal());
                let annotations = json!({keys::CANCELLED: "true", keys::STATUS_REASON: keys::status_reason::CANCELLED});
                Ok(revision.map(|revision| Write::Annotations(revision, annotations)))
            };
            if config.update(decide).await? {
                cancelled.push(name.to_string());
            }
        }
        let any = !cancelled.is_empty();
        if !any && !config.host_has_acted().await? {
            return refuse("the host has not acted on the latest change, so there is nothing to cancel yet".into());
        }
        let done = if any { format!("cancelling {}", cancelled.join(", ")) } else { "has no rollout in flight".into() };
        config.finish(&done, self.output, None).await
    }
}

impl Start {
    pub async fn open(&self) -> anyhow::Result<Config> {
        self.subject.open().await
    }

    pub fn waits(&self) -> bool {
        self.then.wait
    }

    pub async fn finish(&self, config: &Config, done: &str) -> anyhow::Result<bool> {
        config.finish(done, self.subject.output, Some(self.then)).await
    }

    pub async fn resume(self) -> anyhow::Result<bool> {
        let mut config = self.open().await?;
        let changed = set_paused(&mut config, false).await?;
        self.finish(&config, if changed { "resumed" } else { "is not paused" }).await
    }

    pub async fn latest(self) -> anyhow::Result<bool> {
        let mut config = self.open().await?;
        let decide = async |config: &Config| {
            config.refuse_if_paused()?;
            let (name, version) = (&config.name, config.status().latest_version);
            if version > 0 && !config.latest().await?.is_some_and(|latest| latest.phase().is_terminal()) {
                return refuse(format!(
                    "revision {version} is in flight; wait for it, or run `rollcage cancel {name}`"
                ));
            }
            Ok(Some(next_version(config)))
        };
        config.update(decide).await?;
        self.finish(&config, &format!("rolling out revision {}", config.status().latest_version)).await
    }

    pub async fn retry(self) -> anyhow::Result<bool> {
        let mut config = self.open().await?;
        let decide = async |config: &Config| {
            config.refuse_if_paused()?;
            let (name, version) = (&config.name, config.status().latest_version);
            match config.latest().await? {
                Some(latest) if latest.phase() == Phase::Failed => {
                    let annotations = json!({keys::PHASE: "New", keys::CANCELLED: null, keys::STATUS_REASON: null});
                    Ok(Some(Write::Annotations(latest, annotations)))
                }
                Some(latest) if latest.phase() == Phase::Complete => {
                    refuse(format!("revision {version} is complete; `rollcage latest {name}` rolls it out again"))
                }
                _ if version == 0 => refuse(format!("nothing has rolled out yet; run `rollcage latest {name}`")),
                _ => refuse(format!("revision {version} is in flight, and only one that failed can be retried")),
            }
        };
        config.update(decide).await?;
        self.finish(&config, &format!("retrying revision {}", config.status().latest_version)).await
    }
}

impl Promote {
    pub async fn run(self) -> anyhow::Result<bool> {
        let mut config = self.start.open().await?;
        // Fixed at the first look, so that losing a race never approves a later point.
        let chosen = RefCell::new(None::<(String, String)>);
        let decide = async |config: &Config| {
            let latest = config.latest().await?.filter(|latest| !latest.phase().is_terminal());
            let Some(latest) = latest else { return refuse(format!("{} has no rollout in flight", config.title())) };
            let version = latest.version();
            let Some(state) = latest.state()?.filter(|state| state.failure.is_none()) else {
                return refuse(format!("revision {version} has not started yet"));
            };
            let point = match state.awaited_approval() {
                _ if state.stage == Stage::Deployer => {
                    return refuse(format!("a deployer pod drives revision {version}, so it has no steps to promote"));
                }
                _ if self.full => "*",
                Some(point) => point,
                None => return refuse(format!("revision {version} does not wait for approval: {}", state.waiting)),
            };
            let approval = (latest.name().to_string(), format!("{}/{point}", state.run));
            if *chosen.borrow_mut().get_or_insert_with(|| approval.clone()) != approval {
                return refuse(format!(
                    "revision {version} has moved on; `rollcage explain {}` shows where",
                    config.name
                ));
            }
            let everything = format!("{}/*", state.run);
            let given =
                latest.annotation(keys::APPROVED).is_some_and(|given| given == approval.1 || given == everything);
            Ok((!given).then(|| Write::Annotations(latest, json!({keys::APPROVED: approval.1}))))
        };
        config.update(decide).await?;
        let state = config.latest().await?.and_then(|latest| latest.state().ok()?);
        if state.is_some_and(|state| state.stage <= Stage::Gates) {
            output::note("a promotion does not open gates: the rollout still waits for them");
        }
        if config.is_paused() {
            output::note(&format!("the config is paused, so nothing moves until `rollcage resume {}`", config.name));
        }
        let (version, approval) = (config.status().latest_version, chosen.take().unwrap_or_default().1);
        let done = match approval.split_once('/').filter(|_| !self.full) {
            Some((_, point)) => format!("revision {version} approved at {point}"),
            None => format!("revision {version} promoted in full"),
        };
        self.start.finish(&config, &done).await
    }
}
