//! `history`.

use super::config::{Revision, Subject};
use super::output::{self, Format};
use rollcage_api::status::Phase;
use rollcage_api::{keys, time};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct History {
    /// Print the pod template of this revision
    #[arg(long, value_name = "N")]
    revision: Option<i64>,
    #[command(flatten)]
    subject: Subject,
}

#[derive(Serialize)]
struct Row {
    revision: i64,
    name: String,
    phase: Phase,
    replicas: i64,
    created: String,
    cause: String,
    images: Vec<String>,
    failure: Option<String>,
}

impl History {
    pub async fn run(self) -> anyhow::Result<bool> {
        let config = self.subject.open().await?;
        if let Some(version) = self.revision {
            let revision = config.revision(version).await?;
            let frozen = revision.frozen();
            let template = frozen["spec"].get("template").unwrap_or(&revision.0["spec"]["template"]);
            return self.subject.output.format.unwrap_or(Format::Yaml).print(template).map(|()| true);
        }
        let rows: Vec<_> = config.revisions().await?.iter().map(Row::of).collect();
        match self.subject.output.format {
            Some(format) => {
                let fields =
                    json!({"name": config.name, "namespace": config.client.default_namespace(), "revisions": rows});
                format.print(&output::report("RolloutHistory", fields))?;
            }
            None if rows.is_empty() => output::line(&format!("{} has no revisions", config.title()))?,
            None => output::table(
                ["REVISION", "PHASE", "PODS", "AGE", "CAUSE", "IMAGES", "FAILURE"],
                rows.into_iter().map(Row::cells),
            )?,
        }
        Ok(true)
    }
}

impl Row {
    fn of(revision: &Revision) -> Row {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_string();
        let containers = revision.0["spec"]["template"]["spec"]["containers"].as_array().into_iter().flatten();
        let reason = revision.annotation(keys::STATUS_REASON).unwrap_or_default().to_string();
        // A cancel writes over the reason, so the cause comes from the frozen config where it can.
        let cause = revision.frozen()["status"]["details"]["message"].as_str().map_or(reason.clone(), String::from);
        let failure = revision.state().ok().flatten().and_then(|state| state.failure).map(|failure| failure.message);
        Row {
            revision: revision.version(),
            name: revision.name().into(),
            phase: revision.phase(),
            replicas: revision.0["spec"]["replicas"].as_i64().unwrap_or(0),
            created: text(&revision.0["metadata"]["creationTimestamp"]),
            images: containers.map(|container| text(&container["image"])).collect(),
            failure: failure.or((reason != cause).then_some(reason)).filter(|_| revision.phase() == Phase::Failed),
            cause,
        }
    }

    fn cells(self) -> [String; 7] {
        let age = time::parse(&self.created).map(output::age).unwrap_or_default();
        let failure = rollcage_api::text::line(&self.failure.unwrap_or_default(), 100);
        let (revision, pods) = (self.revision.to_string(), self.replicas.to_string());
        [revision, self.phase.name().into(), pods, age, self.cause, self.images.join(","), failure]
    }
}
