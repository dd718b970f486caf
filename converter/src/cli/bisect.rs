use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use warplens_present::words::bisect::{Finding, reason};

use super::diff::Format;
use super::measure::BenchArgs;
use crate::measure::{Repository, bisect};
use crate::text::{markdown, terminal};
use crate::{diff, output};

/// Find the first commit that is slower than a good one, by more than --fail-above or else 5%
#[derive(clap::Args)]
#[command(after_help = "Example:
  warplens bisect v1.4 main --build 'make solver' \\
      --record 'nsys profile --trace=cuda,nvtx -o \"$WARPLENS_OUT/run\" ./solver'

Exit status: 0 done, 2 a command failed on one of the two commits, 3 those cannot be compared")]
pub struct Args {
    /// A commit that is fast enough
    good: String,
    /// A later one that is slow
    bad: String,
    #[command(flatten)]
    bench: BenchArgs,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let repository = Repository::around_working_folder()?;
        let (good, bad) = (repository.resolve(&self.good)?, repository.resolve(&self.bad)?);
        let bench = self.bench.bench(Some(&repository))?;
        let bisect::Found { finding, measured } =
            bisect::find(&bench, &repository, [&good, &bad], self.bench.keep.as_deref())?;

        let (show, reason) = (&self.bench.show, reason(&finding));
        match show.format {
            Format::Json => output::print_json(&json!({
                "commit": if let Finding::First { commit, .. } = &finding { Some(commit) } else { None },
                "reason": reason,
                "comparison": diff::json(&measured.comparison, show.fail_above),
            }))?,
            format => {
                let escape = if matches!(format, Format::Markdown) { markdown::text } else { terminal::safe };
                output::print(&format!("{}\n\n", escape(&reason)))?;
                show.print(&measured.comparison)?;
            }
        }
        self.bench.write_report(&measured)?;
        Ok(if matches!(finding, Finding::CannotTell) { diff::INCOMPARABLE.into() } else { ExitCode::SUCCESS })
    }
}
