//! Reads what a report's first screen needs.

use std::io::Read;
use std::sync::Arc;

use flate2::bufread::DeflateDecoder;
use leptos::prelude::*;
use warplens_analysis::Summary;
use warplens_profile::Window;
use warplens_site::page;
use warplens_site::page::Pieces;
use warplens_verdict::{Comparison, compare};
use web_sys::File;

use crate::browser;
use crate::run::Run;
use crate::source::{LoadError, Source};
use crate::ui::{Loading, load};

const MAX_COMPARISON_BYTES: u64 = 1 << 28;

/// A run and all that the page shows with it.
pub struct Report {
    pub title: String,
    pub subtitle: Option<String>,
    pub run: Run,
    pub comparison: Option<Comparison>,
    /// The file of the comparison's reference baseline.
    pub baseline: Option<Source>,
    /// Sentences that every tab shows.
    pub warnings: Vec<String>,
}

/// The report on screen, for the views inside it.
#[derive(Clone)]
pub struct OpenReport {
    report: Arc<Report>,
    /// Every table. It is read once the first screen has been painted.
    pub summary: Loading<Arc<Summary>>,
}

impl Report {
    pub async fn from_page(page: page::Report) -> Result<Report, String> {
        let run = Run::open(Source::from_pieces(page.run)).await.map_err(|error| error.to_string())?;
        let mut report = Report::of(run, page.title);
        report.subtitle = page.subtitle;
        report.baseline = page.baseline.map(Source::from_pieces);
        if let Some(pieces) = page.comparison {
            match read_comparison(pieces).await {
                Ok(comparison) => report.comparison = Some(comparison),
                Err(error) => report.warnings.push(format!("The comparison cannot be shown: {error}.")),
            }
        }
        Ok(report)
    }

    /// One run, or two: the one that ran earlier is the baseline, unless they are swapped.
    pub async fn from_files(files: Vec<File>, is_swapped: bool) -> Result<Report, String> {
        let (baseline, file) = match &files[..] {
            [file] => return Ok(Report::of(open_file(file).await?, Some(file.name()))),
            [baseline, file] => (baseline, file),
            _ => return Err("open one file, or two to compare: `warplens merge` joins the ranks of a run".to_owned()),
        };
        let mut both = [(baseline, open_file(baseline).await?), (file, open_file(file).await?)];
        // AMD's traces do not say when they ran.
        let are_dated = both.iter().all(|(_, run)| run.headline.run.started_ns.is_some());
        let age = |(file, run): &(&File, Run)| {
            (run.headline.run.started_ns.filter(|_| are_dated), file.last_modified() as i64)
        };
        if (age(&both[0]) > age(&both[1])) != is_swapped {
            both.reverse();
        }
        let [(baseline, before), (file, after)] = both;
        let earlier = before.summary().await.map_err(in_file(baseline))?;
        let comparison = compare(&after.summary().await.map_err(in_file(file))?, &[&earlier], None);
        Ok(Report {
            subtitle: Some(format!("against {}", baseline.name())),
            comparison: Some(comparison),
            baseline: Some(before.source),
            ..Report::of(after, Some(file.name()))
        })
    }

    fn of(run: Run, title: Option<String>) -> Report {
        let title =
            title.or_else(|| run.headline.run.programs.first().cloned()).unwrap_or_else(|| "Profile".to_owned());
        let outdated = "Another release of warplens computed these tables. `warplens report` brings them up to date.";
        let warnings = (!run.headline.is_current()).then(|| outdated.to_owned()).into_iter().collect();
        Report { title, subtitle: None, run, comparison: None, baseline: None, warnings }
    }

    pub fn headline(&self) -> &Summary {
        &self.run.headline
    }

    /// Whether the file keeps the events of `window`.
    pub fn keeps(&self, window: Window) -> bool {
        self.run.head.directory.is_some() && self.run.head.excerpt.is_none_or(|excerpt| excerpt.touches(window))
    }
}

impl OpenReport {
    pub fn new(report: Arc<Report>) -> OpenReport {
        let run = report.run.clone();
        let summary = load(async move {
            browser::painted().await;
            browser::mark("warplens:summary");
            run.summary().await.map(Arc::new).map_err(|error| error.to_string())
        });
        OpenReport { report, summary }
    }

    /// The whole summary once it has been read, and until then the headline.
    pub fn loaded(&self) -> Arc<Summary> {
        self.summary.get().and_then(Result::ok).unwrap_or_else(|| self.run.headline.clone())
    }

    /// Call it while a view is being built.
    pub fn get() -> OpenReport {
        expect_context()
    }
}

impl std::ops::Deref for OpenReport {
    type Target = Report;

    fn deref(&self) -> &Report {
        &self.report
    }
}

async fn open_file(file: &File) -> Result<Run, String> {
    Run::open(Source::from_file(file.clone())).await.map_err(in_file(file))
}

fn in_file(file: &File) -> impl Fn(LoadError) -> String {
    move |error| {
        let is_foreign = error == LoadError::Wlp(warplens_profile::wlp::Error::NotWlp);
        let advice = if is_foreign { ". `warplens convert TRACE -o run.wlp` makes one" } else { "" };
        format!("{}: {error}{advice}", file.name())
    }
}

async fn read_comparison(pieces: Pieces) -> Result<Comparison, LoadError> {
    Comparison::decode(&inflate(pieces).await?).ok_or(LoadError::DamagedPage)
}

pub async fn inflate(pieces: Pieces) -> Result<Vec<u8>, LoadError> {
    let source = Source::from_pieces(pieces);
    let (deflated, mut bytes) = (source.read(0..source.size()).await?, Vec::new());
    DeflateDecoder::new(&deflated[..])
        .take(MAX_COMPARISON_BYTES)
        .read_to_end(&mut bytes)
        .map_err(|_| LoadError::DamagedPage)?;
    Ok(bytes)
}
