//! The two stages for a pull request from a fork: its job hands over data, and a trusted job publishes it.
//!
//! The artifact has a folder for each case, with `case.txt`, `run.wlp` and any `baseline-N.wlp`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use warplens_analysis::site::{Id, Series};
use warplens_analysis::{Analysis, Options, analyse, units};
use warplens_profile::wlp;

use crate::site::{Labels, Publication, hash};
use crate::{Run, Settings, output};

const CASE_FILE: &str = "case.txt";
const RUN_FILE: &str = "run.wlp";
const MAX_CASES: usize = 256;
const MAX_BASELINES: usize = 10;
const MAX_CASE_BYTES: u64 = 2_000;
const MAX_WLP_BYTES: u64 = 100_000_000;
/// Of all cases together, so that one pull request cannot push every other timeline out of the site.
const MAX_TOTAL_BYTES: u64 = 400_000_000;

fn baseline_file(index: usize) -> String {
    format!("baseline-{}.wlp", index + 1)
}

/// Writes a folder for the case into `artifact`. Gives an id that tells it from the other jobs of a matrix.
pub fn hand_over(publication: &Publication, artifact: &Path) -> Result<Id> {
    let Publication { labels, run, baselines, .. } = publication;
    let id = hash(&[labels.case.as_bytes(), Series::hardware_of(&run.summary.run).as_bytes()]);
    let folder = artifact.join(id.to_string());
    output::write(&folder.join(CASE_FILE), labels.case.as_bytes())?;
    output::write(&folder.join(RUN_FILE), &run.wlp()?)?;
    for (index, baseline) in baselines.iter().enumerate().take(MAX_BASELINES) {
        output::write(&folder.join(baseline_file(index)), &baseline.wlp()?)?;
    }
    Ok(id)
}

/// Reads each case in `artifacts`. Only its name and its events are taken from the fork; `labels` has the rest.
pub fn receive(artifacts: &Path, labels: &Labels, settings: &Settings) -> Result<Vec<Result<Publication>>> {
    let entries = fs::read_dir(artifacts).with_context(|| format!("cannot read {}", artifacts.display()))?;
    let mut folders: Vec<PathBuf> = entries.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    ensure!(folders.len() <= MAX_CASES, "the pull request uploaded more than {MAX_CASES} cases");
    folders.sort();
    let mut reader = Reader { settings, bytes_left: MAX_TOTAL_BYTES };
    let receive = |folder: &PathBuf| {
        let name = folder.file_name().unwrap_or_default().display();
        reader.case(folder, labels).with_context(|| format!("the uploaded case {name} is refused"))
    };
    Ok(folders.iter().map(receive).collect())
}

struct Reader<'a> {
    settings: &'a Settings,
    bytes_left: u64,
}

impl Reader<'_> {
    fn case(&mut self, folder: &Path, labels: &Labels) -> Result<Publication> {
        ensure!(fs::symlink_metadata(folder)?.is_dir(), "it is not a folder");
        let case = self.file(&folder.join(CASE_FILE), MAX_CASE_BYTES).context(CASE_FILE)?;
        let labels = Labels { case: String::from_utf8_lossy(&case).into_owned(), ..labels.clone() };
        labels.check()?;
        let (run, settings) = self.run(&folder.join(RUN_FILE)).context(RUN_FILE)?;
        let baselines = (0..MAX_BASELINES).map(baseline_file).filter(|name| folder.join(name).exists());
        let baselines =
            baselines.map(|name| Ok(self.run(&folder.join(&name)).context(name)?.0)).collect::<Result<_>>()?;
        Ok(Publication { labels, run, baselines, settings })
    }

    /// Decodes every event and writes the file anew, so that no byte and no figure of the fork's own is published.
    fn run(&mut self, path: &Path) -> Result<(Run, Settings)> {
        let bytes = self.file(path, MAX_WLP_BYTES)?;
        let file = wlp::File::open(&bytes)?;
        let profile = file.profile()?;
        let own_step = || Analysis::decode(&file.head.headline, &file.head.diagnostics).ok()?.summary.requested_step;
        let analysis = Options { step: self.settings.analysis.step.clone().or_else(own_step), exact_names: false };
        let settings = Settings { analysis, ..self.settings.clone() };
        let Analysis { summary, facts, .. } = analyse(&profile, &settings.analysis)?;
        let figures = facts.to_figures(&summary);
        Ok((Run::from_wlp(wlp::write(&profile, &figures), &settings)?, settings))
    }

    fn file(&mut self, path: &Path, max_bytes: u64) -> Result<Vec<u8>> {
        let metadata = fs::symlink_metadata(path)?;
        // A link could lead to a secret of this job.
        ensure!(metadata.is_file(), "it is not a plain file");
        ensure!(metadata.len() <= max_bytes, "it is larger than {}", units::bytes(max_bytes as f64));
        let over_total = || format!("the cases together are larger than {}", units::bytes(MAX_TOTAL_BYTES as f64));
        self.bytes_left = self.bytes_left.checked_sub(metadata.len()).with_context(over_total)?;
        Ok(fs::read(path)?)
    }
}
