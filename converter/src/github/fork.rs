//! The two stages for a pull request from a fork: its job hands over data, and a trusted job publishes it.
//!
//! The artifact has a folder for each case, with `case.txt` and, if the case has a result, `run.wlp`, `parent.txt` and
//! any `baseline-N.wlp` and `repeat-N.wlp`. An empty `in-turns` says that they are the rounds of `measure`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use warplens_analysis::source::{Repository, Sources};
use warplens_analysis::{Metric, Options, Summary, analyse};
use warplens_present::units;
use warplens_profile::wlp::{self, EncodedPart, Timeline};
use warplens_site::Id;

use crate::candidate::Candidate;
use crate::site::{Labels, Merges, Publication, hash, parse_label};
use crate::{Run, Settings, output};

const CASE_FILE: &str = "case.txt";
const PARENT_FILE: &str = "parent.txt";
const TURNS_FILE: &str = "in-turns";
const RUN_FILE: &str = "run.wlp";
const MAX_CASES: usize = 256;
const MAX_BASELINES: usize = 20;
const MAX_CASE_BYTES: u64 = 2_000;
const MAX_WLP_BYTES: u64 = 100_000_000;
/// Of all cases together, so that one pull request cannot push every other timeline out of the site.
const MAX_TOTAL_BYTES: u64 = 400_000_000;
const MAX_METRICS: usize = 20;
const MAX_SOURCES: usize = 10_000;
const MAX_COMPILED: usize = 100_000;
const MAX_PATH_BYTES: usize = 400;

fn numbered(kind: &str, index: usize) -> String {
    format!("{kind}-{}.wlp", index + 1)
}

/// Writes a folder for the case into `artifact`. Gives an id that tells it from the other jobs of a matrix.
pub fn hand_over(case: &str, publication: Option<&Publication>, artifact: &Path) -> Result<Id> {
    let hardware = publication.map(|publication| publication.hardware().to_string()).unwrap_or_default();
    let id = hash(&[case.as_bytes(), hardware.as_bytes()]);
    let folder = artifact.join(id.to_string());
    output::write(&folder.join(CASE_FILE), case.as_bytes())?;
    let Some(Publication { labels, candidate, baselines, .. }) = publication else { return Ok(id) };
    output::write(&folder.join(RUN_FILE), &candidate.run.wlp()?)?;
    labels.parent.iter().try_for_each(|parent| output::write(&folder.join(PARENT_FILE), parent.as_bytes()))?;
    if candidate.is_in_turns {
        output::write(&folder.join(TURNS_FILE), b"")?;
    }
    for (kind, runs) in [("baseline", baselines), ("repeat", &candidate.repeats)] {
        for (index, run) in runs.iter().enumerate().take(MAX_BASELINES) {
            output::write(&folder.join(numbered(kind, index)), &run.wlp()?)?;
        }
    }
    Ok(id)
}

/// Reads each case in `artifacts`, and gives its name too if it has one.
///
/// Its name, base commit, events, metrics, context and source places are taken from the fork; `labels` has the rest.
pub fn receive(
    artifacts: &Path,
    labels: &Labels,
    settings: &Settings,
    repository_url: &str,
) -> Result<Vec<(Option<String>, Result<Publication>)>> {
    let entries = fs::read_dir(artifacts).with_context(|| format!("cannot read {}", artifacts.display()))?;
    let mut folders: Vec<PathBuf> = entries.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    ensure!(folders.len() <= MAX_CASES, "the pull request uploaded more than {MAX_CASES} cases");
    folders.sort();
    let mut reader = Reader { settings, repository_url, bytes_left: MAX_TOTAL_BYTES };
    let receive = |folder: &PathBuf| {
        let (name, labels) = (folder.file_name().unwrap_or_default().display(), reader.labels(folder, labels));
        let case = labels.as_ref().ok().map(|labels| labels.case.clone());
        let publication = labels.and_then(|labels| reader.case(folder, labels));
        (case, publication.with_context(|| format!("the uploaded case {name} is refused")))
    };
    let mut cases: Vec<_> = folders.iter().map(receive).collect();
    // An attempt that had no result leaves its artifact beside that of the next.
    let with_result: Vec<_> = cases.iter().filter(|(_, read)| read.is_ok()).map(|(case, _)| case.clone()).collect();
    cases.retain(|(case, read)| read.is_ok() || !with_result.contains(case));
    Ok(cases)
}

struct Reader<'a> {
    settings: &'a Settings,
    repository_url: &'a str,
    bytes_left: u64,
}

impl Reader<'_> {
    fn labels(&mut self, folder: &Path, labels: &Labels) -> Result<Labels> {
        ensure!(fs::symlink_metadata(folder)?.is_dir(), "it is not a folder");
        let mut text = |name| Ok(String::from_utf8_lossy(&self.file(&folder.join(name), MAX_CASE_BYTES)?).into_owned());
        let (case, parent): (Result<String>, _) =
            (text(CASE_FILE), text(PARENT_FILE).ok().filter(|parent| is_hash(parent)));
        let labels =
            Labels { case: case.context(CASE_FILE)?, parent: parent.or(labels.parent.clone()), ..labels.clone() };
        labels.check().map(|()| labels)
    }

    fn case(&mut self, folder: &Path, labels: Labels) -> Result<Publication> {
        ensure!(folder.join(RUN_FILE).exists(), "its job had no trace");
        let (run, settings) = self.run(&folder.join(RUN_FILE)).context(RUN_FILE)?;
        let mut runs = |kind| {
            let names = (0..MAX_BASELINES).map(|index| numbered(kind, index)).filter(|name| folder.join(name).exists());
            names.map(|name| Ok(self.run(&folder.join(&name)).context(name)?.0)).collect::<Result<_>>()
        };
        let candidate =
            Candidate { repeats: runs("repeat")?, is_in_turns: folder.join(TURNS_FILE).exists(), ..run.into() };
        Ok(Publication { labels, candidate, baselines: runs("baseline")?, merges: Merges::default(), settings })
    }

    /// Decodes every event and writes the file anew, so that no byte and no table of the fork's own is published.
    fn run(&mut self, path: &Path) -> Result<(Run, Settings)> {
        let bytes = self.file(path, MAX_WLP_BYTES)?;
        let file = wlp::File::open(&bytes)?;
        let profile = file.profile()?;
        let own = Summary::decode(&file.summary()?, &file.head.diagnostics).unwrap_or_default();
        let build = own.resources.iter().take(MAX_COMPILED).map(|row| row.compiled.clone()).collect();
        let analysis = Options {
            step: self.settings.analysis.step.clone().or(own.requested_step),
            ..self.settings.analysis.clone()
        };
        let settings = Settings { analysis, ..self.settings.clone() };
        let encoded = EncodedPart::all(&profile);
        let mut summary = analyse(&profile.into_lazy_parts(), &settings.analysis)?;
        own.counters.iter().for_each(|counters| summary.set_counters(counters.to_run()));
        summary.set_build(build);
        summary.metrics = own.metrics.into_iter().filter(Metric::is_valid).take(MAX_METRICS).collect();
        let is_short = |(name, value): &(String, String)| parse_label(name).and(parse_label(value)).is_ok();
        summary.context = own.context.into_iter().filter(is_short).take(MAX_METRICS).collect();
        summary.sources = self.checked(own.sources);
        let bytes = wlp::assemble(Timeline::Whole(&encoded), &file.head.diagnostics, &summary.encode());
        Ok((Run::from_wlp(bytes, &settings)?, settings))
    }

    /// So that its links can lead nowhere but to files of this repository.
    fn checked(&self, Sources { repository, mut rows }: Sources) -> Sources {
        rows.retain(|(_, source)| source.is_inside() && source.file.len() <= MAX_PATH_BYTES);
        rows.truncate(MAX_SOURCES);
        let commit = repository.map(|repository| repository.commit).filter(|commit| is_hash(commit));
        Sources { repository: commit.map(|commit| Repository { url: self.repository_url.to_owned(), commit }), rows }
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

fn is_hash(text: &str) -> bool {
    (40..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
