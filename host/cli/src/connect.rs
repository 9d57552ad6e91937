//! Finds the cluster as kubectl does.

use anyhow::Context;
use kube::config::{KubeConfigOptions, Kubeconfig};
use std::path::PathBuf;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Cluster")]
pub struct Cluster {
    /// The kubeconfig file [default: $KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig context [default: the current one]
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
}

impl Cluster {
    pub async fn config(&self) -> anyhow::Result<kube::Config> {
        let options = KubeConfigOptions { context: self.context.clone(), ..Default::default() };
        let config = match (&self.kubeconfig, &self.context) {
            (Some(path), _) => {
                let file = Kubeconfig::read_from(path).with_context(|| format!("cannot read {}", path.display()))?;
                kube::Config::from_custom_kubeconfig(file, &options).await.map_err(anyhow::Error::from)
            }
            (None, Some(_)) => kube::Config::from_kubeconfig(&options).await.map_err(anyhow::Error::from),
            (None, None) => kube::Config::infer().await.map_err(anyhow::Error::from),
        };
        config.context("no cluster is configured: set KUBECONFIG, or pass --kubeconfig and --context")
    }
}
