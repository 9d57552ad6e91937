//! `plugin inspect`.

use super::component::Component;
use super::{Format, say};
use rollcage_api::text;
use serde_json::json;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Inspect {
    /// A component, or the name of a built-in
    file: PathBuf,
    /// How to print it
    #[arg(short, long, value_enum, default_value = "text")]
    output: Format,
}

impl Inspect {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let built_in = self.file.to_str().filter(|_| !self.file.is_file()).and_then(rollcage_sandbox::built_in_bytes);
        let component = built_in.map_or_else(|| Component::read(&self.file), |bytes| Component::new(bytes.into()))?;
        let Component { outline, sha256, bytes } = &component;
        let problem = outline.check().err().map(|problem| problem.to_string());
        let version = Vec::from_iter(outline.versions()).join(", ");
        if self.output == Format::Json {
            let report = json!({
                "interfaces": component.interfaces(),
                "witVersion": version,
                "sha256": sha256,
                "size": bytes.len(),
                "imports": outline.imports,
                "problem": problem,
            });
            say(&format!("{report:#}"));
        } else {
            let row =
                |name: &str, value: &str| say(&format!("{name:13}{}", if value.is_empty() { "none" } else { value }));
            let imports: Vec<_> = outline.imports.iter().map(|name| text::line(name, 200)).collect();
            row("Interfaces:", &component.interfaces().join(", "));
            row("WIT version:", &text::line(&version, 200));
            row("SHA-256:", sha256);
            row("Size:", &format!("{} ({} bytes)", component.size(), bytes.len()));
            row("Imports:", &imports.join(&format!("\n{:13}", "")));
            problem.iter().for_each(|problem| row("Problem:", problem));
        }
        Ok(if problem.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
