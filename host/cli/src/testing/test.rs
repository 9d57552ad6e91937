//! `rollcage test`.

use super::{Output, indented, library, print, print_json, save};
use anyhow::ensure;
use rollcage_runner::scenario::{self, Scenario};
use rollcage_runner::suite::{self, SHOWN_STEPS, Tested};
use rollcage_runner::{PluginArg, report};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Scenario files, or folders to search for them
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Run only scenarios whose name or file contains this text
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Use this component in place of the one that the scenarios give
    #[arg(long = "plugin", value_name = "[NAME=]FILE")]
    plugins: Vec<PluginArg>,
    /// Show the whole timeline of every scenario
    #[arg(short, long)]
    verbose: bool,
    /// Write the results as JUnit XML too
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a page with a chart for each scenario into this folder
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    /// Print the JSON Schema of scenarios, for editors
    #[arg(long, exclusive = true)]
    schema: bool,
    /// How to print the results
    #[arg(short, long, value_enum, default_value = "text")]
    output: Output,
}

impl Args {
    pub fn run(self) -> anyhow::Result<bool> {
        if self.schema {
            return print(&Scenario::json_schema()).map(|()| true);
        }
        let mut scenarios = scenario::find(&self.paths)?;
        let found = scenarios.len();
        let filter = self.filter.as_deref().unwrap_or_default();
        scenarios.retain(|one| one.scenario.name.contains(filter) || one.file.to_string_lossy().contains(filter));
        ensure!(!scenarios.is_empty(), "none of the {found} scenarios matches --filter {filter:?}");

        // Every scenario is checked before the first runs.
        let library = library(1)?;
        let setups = scenarios.iter().map(|one| one.setup(&library, &self.plugins)).collect::<Result<Vec<_>, _>>()?;
        let mut results = Vec::new();
        for (loaded, setup) in scenarios.iter().zip(&setups) {
            let result = suite::test(loaded, setup);
            if self.output == Output::Text {
                print(&self.show(&result))?;
            }
            if let Some(folder) = &self.report {
                save(&folder.join(page_name(results.len() + 1, &result.name)), &report::html(&result.timeline))?;
            }
            results.push(result);
        }

        if let Some(path) = &self.junit {
            save(path, &suite::junit(&results))?;
        }
        let failed = results.iter().filter(|result| !result.passed).count();
        let passed = results.len() - failed;
        match self.output {
            Output::Json => print_json(json!({"passed": passed, "failed": failed, "scenarios": results}))?,
            Output::Text => print(&format!("\n{passed} passed, {failed} failed\n"))?,
        }
        Ok(failed == 0)
    }

    fn show(&self, result: &Tested) -> String {
        let Tested { name, file, line, .. } = result;
        let heading = format!("{} {name} ({file}:{line})\n", if result.passed { "ok  " } else { "FAIL" });
        match (self.verbose, result.passed) {
            (false, true) => heading,
            (false, false) => format!("{heading}{}\n", indented(&result.details(SHOWN_STEPS))),
            (true, _) => format!("{heading}{}\n", indented(&result.details(result.timeline.steps.len()))),
        }
    }
}

fn page_name(number: usize, name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug: String = words.flat_map(|word| ['-'].into_iter().chain(word.chars())).take(80).collect();
    format!("{number:03}{}.html", slug.to_lowercase())
}
