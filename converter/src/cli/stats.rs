use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};
use warplens_analysis::{Loop, Summary, Table};
use warplens_present::words;

use super::candidate::{KernelArgs, SourceArgs};
use super::common::{INPUT_HELP, Reading};
use crate::input::{self, Need};
use crate::stats::{self, View};
use crate::text::Document;
use crate::{Run, output};

/// Print where the time goes: an overview, or one table
#[derive(clap::Args)]
#[command(after_help = "Examples:
  warplens stats run.nsys-rep
  warplens stats run.wlp --table kernels --steady --top 10
  warplens stats rank*.sqlite --table ranks --format json
  warplens stats run.wlp --format markdown >> \"$GITHUB_STEP_SUMMARY\"")]
pub struct Args {
    #[arg(value_name = "INPUT", required = true, help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    /// The table to print [default: an overview, with the top of each]
    #[arg(long, value_parser = table_parser())]
    table: Option<Table>,
    /// JSON and CSV have full names, every column, and times in nanoseconds
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Print only the N largest rows [default: all of one table, a few of each in the overview]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Order the table by this field of its CSV, the largest first or, with `.up` after it, last
    #[arg(long, value_name = "COLUMN", requires = "table")]
    sort: Option<String>,
    /// Keep the rows that hold all of these words or, in double quotes, this very name
    #[arg(long, value_name = "WORDS", requires = "table")]
    find: Option<String>,
    /// Leave out start-up and warm-up, and give figures for one step
    #[arg(long)]
    steady: bool,
    /// Like --steady, for the loop of this name in `--table phases`, with * and ? as wildcards
    #[arg(long, value_name = "NAME")]
    phase: Option<String>,
    /// Keep apart the ranges whose names differ only by a counter, such as `step 17`
    #[arg(long)]
    exact_names: bool,
    #[command(flatten)]
    kernels: KernelArgs,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Csv,
    Json,
}

fn table_parser() -> impl TypedValueParser<Value = Table> {
    let named = |name: String| Table::from_name(&name).ok_or("no such table");
    PossibleValuesParser::new(Table::ALL.map(Table::name)).try_map(named)
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let csv_table = self.table.context("CSV holds one table: choose it with --table, such as --table kernels");
        let csv_table = (self.format == Format::Csv).then_some(csv_table).transpose()?;
        let mut settings = self.reading.settings()?;
        settings.analysis.exact_names = self.exact_names;
        let mut run = input::run(&self.inputs, &settings, Need::Tables)?;
        self.kernels.add_to(&mut run)?;
        if self.source.is_named() || self.table.is_some() || self.format == Format::Json {
            self.source.locate(&mut run)?;
        }
        self.explain_gaps(&run);
        let mut view = View::new(&run, self.within(&run.summary)?, self.top.unwrap_or(usize::MAX));
        view.find = self.find.as_deref();
        view.sort = self.table.zip(self.sort.as_deref()).map(|(table, key)| view.sort_named(table, key)).transpose()?;

        match (csv_table, self.format) {
            (Some(table), _) => output::print(&view.sheet(table).to_csv()),
            (_, Format::Json) => output::print_json(&self.json(&view)),
            (_, Format::Markdown) => output::print(&self.document(&view).to_markdown(&run.summary.diagnostics)),
            _ => output::print_styled(&self.document(&view).to_text()),
        }?;
        Ok(ExitCode::SUCCESS)
    }

    fn within<'a>(&self, summary: &'a Summary) -> Result<Option<&'a Loop>> {
        let Some(pattern) = &self.phase else { return Ok(summary.loops.first().filter(|_| self.steady)) };
        let found = summary.loop_named(pattern).with_context(|| {
            let names: Vec<&str> = summary.loops.iter().map(|own| own.steps.name.as_str()).collect();
            format!("no loop is called {pattern:?}: the run has {names:?}")
        });
        found.map(Some)
    }

    fn explain_gaps(&self, Run { summary, .. }: &Run) {
        if self.steady && summary.steps().is_none() {
            output::warn("no step was found, so the figures are for the whole trace: name the step with --step");
        }
        let advice = |table| words::tables::how_to_record(table).filter(|_| !summary.has(table));
        if let Some((table, advice)) = self.table.zip(self.table.and_then(advice)) {
            output::warn(format!("the {} table is empty: {advice}", table.name()));
        }
    }

    fn document(&self, view: &View<'_>) -> Document {
        let Some(table) = self.table else {
            return stats::overview(view.run, view.within.filter(|_| self.phase.is_some()), self.top);
        };
        let mut document = Document::default();
        view.add_to(&mut document, table);
        document
    }

    fn json(&self, view: &View<'_>) -> Value {
        match self.table {
            Some(table) => json!({ "rows": view.json_rows(table) }),
            None => stats::json(view),
        }
    }
}
