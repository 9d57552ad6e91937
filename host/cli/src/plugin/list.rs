//! `plugin list`.

use super::component::Component;
use super::install::{current_status, explain, namespace};
use super::{Format, say};
use crate::connect::Cluster;
use kube::api::DynamicObject;
use kube::{Api, ResourceExt};
use rollcage_api::plugin::BUILT_INS;
use rollcage_api::text;
use serde::Serialize;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct List {
    /// Show only the built-ins, and need no cluster
    #[arg(long, conflicts_with_all = ["namespace", "all_namespaces"])]
    built_in: bool,
    /// The namespace [default: the context's]
    #[arg(short, long)]
    namespace: Option<String>,
    /// Show those of every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// How to print them
    #[arg(short, long, value_enum, default_value = "text")]
    output: Format,
    #[command(flatten)]
    cluster: Cluster,
}

#[derive(Default, Serialize)]
struct Row {
    name: String,
    /// None for a built-in.
    namespace: Option<String>,
    interfaces: Vec<String>,
    sha256: String,
    /// `built-in`, `configMap`, or an OCI reference.
    source: String,
    ready: bool,
    reason: String,
    message: String,
}

impl List {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let mut rows = Vec::new();
        for (name, bytes) in BUILT_INS.iter().filter_map(|name| Some((*name, rollcage_sandbox::built_in_bytes(name)?)))
        {
            let component = Component::new(bytes.into())?;
            let interfaces = component.interfaces().into_iter().map(String::from).collect();
            let (name, source) = (name.into(), "built-in".into());
            rows.push(Row { name, interfaces, sha256: component.sha256, source, ready: true, ..Row::default() });
        }
        if !self.built_in {
            rows.extend(self.installed().await?.iter().map(row));
        }
        match self.output {
            Format::Json => say(&format!("{:#}", serde_json::json!({"plugins": rows}))),
            Format::Text => print_table(&rows),
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn installed(&self) -> anyhow::Result<Vec<DynamicObject>> {
        let Cluster { kubeconfig, context, .. } = &self.cluster;
        let chosen = kubeconfig.is_some() || context.is_some() || self.namespace.is_some() || self.all_namespaces;
        let config = match self.cluster.config().await {
            Err(error) if !chosen => {
                eprintln!("Only built-ins are shown, since {error}.");
                return Ok(Vec::new());
            }
            config => config?,
        };
        let namespace = namespace(self.namespace.as_deref(), &config)?;
        let (client, resource) = (kube::Client::try_from(config)?, rollcage_loader::resource());
        let api = if self.all_namespaces {
            Api::all_with(client, &resource)
        } else {
            Api::namespaced_with(client, &namespace, &resource)
        };
        Ok(api.list(&Default::default()).await.map_err(explain)?.items)
    }
}

fn row(object: &DynamicObject) -> Row {
    let (spec, status) = (&object.data["spec"], current_status(object).unwrap_or_default());
    let (ready, reason, message) = match status.conditions.into_iter().next() {
        Some(condition) => (condition.status == "True", condition.reason, condition.message),
        None => (false, "Pending".into(), "no host has seen it yet".into()),
    };
    Row {
        name: object.name_any(),
        namespace: object.namespace(),
        interfaces: status.interfaces,
        sha256: spec["sha256"].as_str().unwrap_or_default().into(),
        source: spec["source"]["oci"]["reference"].as_str().unwrap_or("configMap").into(),
        ready,
        reason,
        message,
    }
}

fn print_table(rows: &[Row]) {
    let cells = |row: &Row| {
        let status = if row.ready { "Ready".into() } else { format!("{}: {}", row.reason, row.message) };
        let (namespace, digest) = (row.namespace.as_deref().unwrap_or(""), row.sha256.get(..12).unwrap_or(""));
        [&row.name, namespace, &row.interfaces.join(","), digest, &row.source, &status]
            .map(|cell| if cell.is_empty() { "-".into() } else { text::line(cell, 600) })
    };
    let heading = ["NAME", "NAMESPACE", "INTERFACES", "DIGEST", "SOURCE", "STATUS"].map(String::from);
    let lines: Vec<_> = [heading].into_iter().chain(rows.iter().map(cells)).collect();
    let widths: [usize; 6] =
        std::array::from_fn(|column| lines.iter().map(|line| line[column].len()).max().unwrap_or(0));
    for line in &lines {
        say(line.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}   ")).collect::<String>().trim_end());
    }
}
