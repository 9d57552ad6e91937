//! The results, as JSON, a Markdown table and a chart. They are saved after each row, so a run can be cut short.

use anyhow::Context;
use serde::Serialize;
use std::fmt::Write;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    /// At most this multiple of the Deployment controller's figure.
    WithinDeployments(f64),
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Figure {
    pub measure: String,
    pub unit: &'static str,
    pub rollcage: f64,
    pub deployment_controller: Option<f64>,
    pub openshift_deployer: Option<f64>,
    pub target: Option<Target>,
    /// Rollcage's single measurements, where the figure sums up several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<f64>,
}

impl Figure {
    pub fn new(measure: impl Into<String>, rollcage: f64, unit: &'static str) -> Figure {
        Figure { measure: measure.into(), rollcage, unit, ..Figure::default() }
    }

    pub fn beside(self, deployment_controller: f64) -> Figure {
        Figure { deployment_controller: Some(deployment_controller), ..self }
    }

    pub fn target(self, target: impl Into<Option<Target>>) -> Figure {
        Figure { target: target.into(), ..self }
    }

    pub fn show(&self, value: f64) -> String {
        let decimals = [100.0, 10.0].iter().filter(|bound| value != 0.0 && value.abs() < **bound).count();
        format!("{value:.decimals$} {}", self.unit).trim_end().into()
    }

    /// The target in words, and whether it is met.
    fn verdict(&self) -> Option<(String, bool)> {
        Some(match self.target? {
            Target::AtMost(most) => (format!("at most {most} {}", self.unit), self.rollcage <= most),
            Target::AtLeast(least) => (format!("at least {least} {}", self.unit), self.rollcage >= least),
            Target::WithinDeployments(most) => {
                let ratio = self.rollcage / self.deployment_controller?;
                (format!("at most {most}× the controller's; is {ratio:.2}×"), ratio <= most)
            }
        })
    }

    fn row(&self) -> String {
        let [deployments, deployer] = [self.deployment_controller, self.openshift_deployer]
            .map(|it| it.map(|it| self.show(it)).unwrap_or_default());
        let (target, met) =
            self.verdict().map_or_else(Default::default, |(it, met)| (it, if met { "yes" } else { "no" }));
        format!(
            "| {} | {} | {deployments} | {deployer} | {} | {met} |",
            self.measure,
            self.show(self.rollcage),
            target.trim()
        )
    }
}

#[derive(Serialize)]
pub struct Report {
    format: u32,
    command: String,
    profile: &'static str,
    hardware: String,
    figures: Vec<Figure>,
    #[serde(skip)]
    folder: PathBuf,
}

impl Report {
    pub fn new(folder: &Path) -> anyhow::Result<Report> {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let command = ["./dev bench".into()].into_iter().chain(std::env::args().skip(1)).collect::<Vec<_>>().join(" ");
        let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
        Ok(Report { format: 1, command, profile, hardware: hardware()?, figures: Vec::new(), folder: folder.into() })
    }

    pub fn add(&mut self, figure: Figure) -> anyhow::Result<()> {
        eprintln!("{}", figure.row());
        self.figures.push(figure);
        std::fs::write(self.folder.join("results.json"), serde_json::to_string_pretty(self)?)?;
        std::fs::write(self.folder.join("results.md"), self.markdown())?;
        Ok(std::fs::write(self.folder.join("results.svg"), crate::chart::draw(&self.figures))?)
    }

    pub fn markdown(&self) -> String {
        let mut text = format!("`{}`, {} profile, on {}.\n\n", self.command, self.profile, self.hardware);
        text += "| Measure | Rollcage | Deployment controller | OpenShift deployer | Target | Met |\n";
        text += "|---|---|---|---|---|---|\n";
        for figure in &self.figures {
            let _ = writeln!(text, "{}", figure.row());
        }
        text
    }
}

fn hardware() -> anyhow::Result<String> {
    let field = |file: &str, name: &str| {
        let text = std::fs::read_to_string(file).ok()?;
        Some(text.lines().find(|line| line.starts_with(name))?.split_once(':')?.1.trim().to_string())
    };
    let model = field("/proc/cpuinfo", "model name").unwrap_or(std::env::consts::ARCH.into());
    let kib: f64 = field("/proc/meminfo", "MemTotal").unwrap_or_default().trim_end_matches(" kB").parse()?;
    Ok(format!("{} cores of {model}, with {:.0} GiB", std::thread::available_parallelism()?, kib / 1024.0 / 1024.0))
}
