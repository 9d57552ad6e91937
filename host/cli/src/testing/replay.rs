//! `rollcage replay`.

use super::{Output, library, params, print, print_json, warn};
use anyhow::ensure;
use rollcage_runner::PluginArg;
use rollcage_runner::replay::{Options, replay};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The folder given to `rollcage run --journal`, or one file of it
    journal: PathBuf,
    /// The component that was recorded, or another to try in its place. Built-ins need none
    #[arg(long = "plugin", value_name = "[NAME=]FILE")]
    plugins: Vec<PluginArg>,
    /// The parameters of a component that is tried in another's place [default: the recorded ones]
    #[arg(long, value_name = "JSON", value_parser = params, requires = "plugins")]
    params: Option<serde_json::Value>,
    /// Replay only this config or revision
    #[arg(long, value_name = "[NAMESPACE/]NAME")]
    only: Option<String>,
    /// How to print the result
    #[arg(short, long, value_enum, default_value = "text")]
    output: Output,
}

impl Args {
    pub fn run(self) -> anyhow::Result<bool> {
        let params = self.params.as_ref().map(ToString::to_string);
        let options = Options { plugins: &self.plugins, params, only: self.only.as_deref() };
        let replayed = replay(&self.journal, &*library(1)?, &options)?;
        for place in &replayed.torn {
            warn(&format!("{place}: the last record was cut short, and is left out"));
        }
        let skipped =
            replayed.skipped.iter().map(|(name, calls)| format!("{calls} of {name} (pass --plugin {name}=FILE)"));
        let skipped = format!("calls were not replayed: {}", skipped.collect::<Vec<_>>().join(", "));
        // With nothing given, a pass on the built-ins alone would be taken for a pass on everything.
        ensure!(replayed.skipped.is_empty() || !self.plugins.is_empty(), skipped);
        if !replayed.skipped.is_empty() {
            warn(&skipped);
        }
        if self.output == Output::Json {
            print_json(serde_json::to_value(&replayed)?)?;
        } else {
            let differences: String = replayed.differences.iter().map(|one| one.describe() + "\n\n").collect();
            let verdict = match replayed.differences.len() {
                0 => "no difference".into(),
                1 => "1 rollout differs".into(),
                count => format!("{count} rollouts differ"),
            };
            print(&format!("{differences}{} calls were answered as recorded; {verdict}\n", replayed.same))?;
        }
        Ok(replayed.differences.is_empty())
    }
}
