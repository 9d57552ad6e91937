//! The result of one scenario, as text and as JUnit.

use crate::report::escape;
use crate::scenario::{Loaded, Mismatch};
use crate::timeline::Timeline;
use crate::{Setup, model};
use serde::Serialize;
use std::fmt::Write;
use std::time::Instant;

/// How many steps of a timeline a failure shows.
pub const SHOWN_STEPS: usize = 80;

#[derive(Serialize)]
pub struct Tested {
    pub name: String,
    pub file: String,
    pub line: usize,
    pub passed: bool,
    pub mismatches: Vec<Mismatch>,
    pub timeline: Timeline,
    #[serde(skip)]
    seconds: f64,
}

pub fn test(loaded: &Loaded, setup: &Setup) -> Tested {
    let started = Instant::now();
    let timeline = model::run(setup, &model::Options::default()).timeline;
    let mismatches = setup.scenario.expect.compare(&timeline);
    Tested {
        name: loaded.scenario.name.clone(),
        file: rollcage_api::text::inert(&loaded.file.display().to_string()),
        line: loaded.line(),
        passed: mismatches.is_empty(),
        mismatches,
        timeline,
        seconds: started.elapsed().as_secs_f64(),
    }
}

impl Tested {
    /// Expected against actual, then at most `steps` of the timeline.
    pub fn details(&self, steps: usize) -> String {
        let mut text = String::new();
        for Mismatch { key, expected, actual } in &self.mismatches {
            let _ = writeln!(text, "{key}\n  expected: {expected}\n  actual:   {actual}");
        }
        format!("{text}\n{}{}\n", self.timeline.table(steps), self.timeline.summary())
    }
}

/// One suite for each file.
pub fn junit(results: &[Tested]) -> String {
    let counts = |results: &[Tested]| {
        let (failures, time) = (results.iter().filter(|r| !r.passed).count(), results.iter().map(|r| r.seconds));
        format!(r#"tests="{}" failures="{failures}" errors="0" time="{:.3}""#, results.len(), time.sum::<f64>())
    };
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n", counts(results));
    for suite in results.chunk_by(|a, b| a.file == b.file) {
        let file = escape(&suite[0].file);
        let _ = writeln!(xml, r#"  <testsuite name="{file}" {}>"#, counts(suite));
        for result in suite {
            let (name, line, time) = (escape(&result.name), result.line, result.seconds);
            let _ = write!(
                xml,
                r#"    <testcase name="{name}" classname="{file}" file="{file}" line="{line}" time="{time:.3}">"#
            );
            if let Some(Mismatch { key, expected, actual }) = result.mismatches.first() {
                let message = escape(&format!("{key}: expected {expected}, actual {actual}"));
                let _ =
                    write!(xml, r#"<failure message="{message}">{}</failure>"#, escape(&result.details(SHOWN_STEPS)));
            }
            xml += "</testcase>\n";
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}
