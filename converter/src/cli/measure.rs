use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::candidate::CandidateArgs;
use super::common::Reading;
use super::diff::ShowArgs;
use crate::measure::{Bench, Measured, Repository, kept};
use crate::report::{DEFAULT_MAX_SIZE, Report};
use crate::temporary::Private;
use crate::{Settings, diff};

/// Build the base and the working folder, and record them in turns until it is sure whether the change is slower
#[derive(clap::Args)]
#[command(after_help = "Example:
  warplens measure --base main --build 'make solver' --fail-above 5 \\
      --record 'nsys profile --trace=cuda,nvtx -o \"$WARPLENS_OUT/run\" ./solver'

Exit status: 0 done, 1 the gate failed, 2 a command failed, 3 a gate was asked for and the runs cannot be compared")]
pub struct Args {
    /// The commit to compare with, which is built in a temporary worktree
    #[arg(long, value_name = "REV", required_unless_present = "base_dir", conflicts_with = "base_dir")]
    base: Option<String>,
    /// A folder that holds the version to compare with
    #[arg(long, value_name = "DIR")]
    base_dir: Option<PathBuf>,
    #[command(flatten)]
    bench: BenchArgs,
    #[command(flatten)]
    candidate: CandidateArgs,
}

/// What `measure` and `bisect` share.
#[derive(clap::Args)]
pub struct BenchArgs {
    /// A shell command, run in each side's folder, that writes one run into the empty folder $WARPLENS_OUT
    #[arg(long, value_name = "CMD")]
    record: String,
    /// A shell command that is run once in each side's folder
    #[arg(long, value_name = "CMD")]
    build: Option<String>,
    /// Stop after recording each side this often, even if it is not sure yet
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u32).range(1..))]
    max_rounds: u32,
    /// Keep the finished rounds in this folder
    #[arg(long, value_name = "DIR")]
    pub keep: Option<PathBuf>,
    /// Also write the comparison as a page that opens offline
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub show: ShowArgs,
    #[command(flatten)]
    reading: Reading,
}

impl BenchArgs {
    pub fn bench(&self, repository: Option<&Repository>) -> Result<Bench> {
        let settings = Settings { fail_above: self.show.fail_above, ..self.reading.settings()? };
        let scratch = Private::inside(repository.map_or(Path::new("."), |repository| &repository.git_folder))?;
        Ok(Bench {
            build: self.build.clone(),
            record: self.record.clone(),
            max_rounds: self.max_rounds,
            settings,
            scratch,
        })
    }

    pub fn write_report(&self, Measured { candidate, baselines, comparison }: &Measured) -> Result<()> {
        let baseline = baselines.get(comparison.reference as usize);
        let report =
            Report { run: &candidate.run, title: None, subtitle: None, comparison: Some(comparison), baseline };
        self.output.iter().try_for_each(|path| super::report::write(&report, path, DEFAULT_MAX_SIZE))
    }
}

impl Args {
    pub fn run(mut self) -> Result<ExitCode> {
        ensure!(self.candidate.repeats.is_empty(), "measure records its own repeats: leave out --repeat");
        self.bench.keep.iter().try_for_each(|folder| kept::refuse_used(folder))?;
        let repository = Repository::around_working_folder();
        let bench = self.bench.bench(repository.as_ref().ok())?;
        let base = match (&self.base, &self.base_dir) {
            (Some(revision), _) => {
                let repository = repository?;
                let commit = repository.resolve(revision)?;
                self.candidate.mark_changes_since(&commit);
                bench.commit(&repository, &commit)?
            }
            (None, folder) => bench.folder("the base", folder.as_deref().unwrap_or(Path::new(".")))?,
        };
        let new = bench.folder("the working folder", Path::new("."))?;
        let Measured { candidate, baselines, .. } = bench.measure(&new, &base, self.bench.keep.as_deref())?;

        let candidate = self.candidate.complete(candidate)?;
        let measured = Measured { comparison: candidate.compare(&baselines, &bench.settings), candidate, baselines };
        self.bench.show.print(&measured.comparison)?;
        self.bench.write_report(&measured)?;
        Ok(diff::gate(&measured.comparison, bench.settings.fail_above))
    }
}
