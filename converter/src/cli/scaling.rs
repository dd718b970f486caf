use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use warplens_analysis::Summary;
use warplens_present::{sheet, words};
use warplens_profile::Diagnostics;
use warplens_verdict::scaling::{Point, Study};

use super::common::{self, Reading};
use super::diff::Format;
use crate::input::{self, Need};
use crate::text::{Document, json_rows};
use crate::{diff, output, report};

const SHOWN_LOSSES: usize = 8;

/// Say how a program scales over GPUs or ranks, where it loses time, and whether it scales as before
#[derive(clap::Args)]
#[command(after_help = "Examples:
  warplens scaling 1-gpu/ 2-gpus/ 8-gpus/ -o scaling.html
  warplens scaling new-1.wlp new-8.wlp --baseline main-1.wlp --baseline main-8.wlp --fail-above 5

Exit status: 0 done, 1 the gate failed, 2 bad input, 3 a gate was asked for and the runs cannot be compared")]
pub struct Args {
    /// One whole run for each size, as a file or a folder. Its size is its GPUs or, without any, its ranks
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// An earlier run; repeat it for each size
    #[arg(long = "baseline", value_name = "RUN")]
    baselines: Vec<PathBuf>,
    /// The problem grows with the size, so that perfect scaling keeps the time the same
    #[arg(long)]
    weak: bool,
    /// JSON has full names, and times in nanoseconds
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Fail if the efficiency of any size fell by more than this many percentage points
    #[arg(long, value_name = "POINTS", value_parser = diff::parse_percent)]
    fail_above: Option<f64>,
    /// Also write a page with a chart, which opens offline
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let settings = self.reading.settings()?;
        let load = |runs: &[PathBuf]| {
            runs.chunks(1)
                .map(|run| Ok(input::run(run, &settings, Need::Tables)?.summary))
                .collect::<Result<Vec<Summary>>>()
        };
        let (runs, baselines) = (load(&self.runs)?, load(&self.baselines)?);
        let study =
            Study::of(&Vec::from_iter(&runs), &Vec::from_iter(&baselines), self.weak || settings.is_weak == Some(true))
                .map_err(|why| anyhow::anyhow!(words::scaling::refusal(&why)))?;
        if let Some(path) = &self.output {
            common::protect_inputs(path, &[&self.runs[..], &self.baselines].concat())?;
            output::write(path, report::study_page(&study)?.as_bytes())?;
        }
        let limit = self.fail_above.map(|points| points / 100.0);
        let no_baseline = limit
            .filter(|_| study.verdict.is_none())
            .map(|_| "A gate needs baselines: give them with --baseline.".to_owned());
        let notes: Vec<String> =
            limit.and_then(|limit| words::scaling::blind_spot(&study, limit)).into_iter().chain(no_baseline).collect();
        match self.format {
            Format::Text => output::print_styled(&document(&study, notes).to_text()),
            Format::Markdown => output::print(&document(&study, notes).to_markdown(&Diagnostics::default())),
            Format::Json => output::print_json(&json!({
                "verdict": study.verdict,
                "reason": words::scaling::headline(&study),
                "weak": study.is_weak,
                "notes": notes,
                "points": json_rows(sheet::of_sizes(&study)),
                "rows_size": study.point_of_losses().map(Point::size),
                "rows": json_rows(sheet::of_losses(&study)),
            })),
        }?;
        Ok(diff::status(limit.map(|limit| study.gate(limit))))
    }
}

fn document(study: &Study, notes: Vec<String>) -> Document {
    let mut document = Document::default();
    document.heading(study.verdict.map_or("Scaling".to_owned(), |verdict| format!("Scaling: {}", verdict.name())));
    document.sentences([words::scaling::headline(study)].into_iter().chain(notes));
    document.sheet(&sheet::of_sizes(study), &[], usize::MAX);
    document.sentences([words::scaling::method(study)]);
    if let Some(title) = words::scaling::losses_title(study) {
        document.heading(title);
        let titles: Vec<String> = study.losses.iter().map(|loss| loss.title.clone()).collect();
        document.sheet(&sheet::of_losses(study), &titles, SHOWN_LOSSES);
    }
    document
}
