//! Runs of one case on several numbers of ranks form a scaling study by themselves.

use std::collections::BTreeMap;
use std::sync::Arc;

use leptos::prelude::*;
use warplens_analysis::Summary;
use warplens_present::words;
use warplens_site::page::Pieces;
use warplens_site::{Entry, Figures, Hardware, History, Lineage, Meaning, Point, Series, Track, TrackId};
use warplens_verdict::scaling::{Study, efficiency, is_weak};
use warplens_verdict::{Per, Verdict};

use super::fetch;
use crate::run::Run;
use crate::source::Source;
use crate::ui::{card, load, muted, sentence, when_loaded};

/// A track's id is a hash, so none is likely to be this one.
const EFFICIENCY_TRACK: TrackId = 1;
const EFFICIENCY_FLOOR: f64 = 0.05;

/// A study for each case of one commit that ran at several sizes, in a pull request or on a branch.
pub fn studies<'a>(entries: impl Iterator<Item = &'a Entry>, names_origin: bool) -> AnyView {
    let mut cases: BTreeMap<_, Vec<Entry>> = BTreeMap::new();
    for entry in entries {
        cases.entry((entry.pr, &entry.branch, &entry.case, &entry.hardware.processor)).or_default().push(entry.clone());
    }
    let study = |entries: Vec<Entry>| {
        let Entry { case, pr, branch, .. } = &entries[0];
        let origin = pr.map_or_else(|| format!(" on {branch}"), |pr| format!(" in #{pr}"));
        let title = format!("Scaling of {case}{}", if names_origin { &origin } else { "" });
        when_loaded(load(read(entries)), "The scaling cannot be shown", move |study| match study {
            Ok(study) => crate::scaling::view(title.clone(), &study),
            Err(why) => card(title.clone(), (), muted(sentence(&why))),
        })
    };
    cases.into_values().filter(|sizes| sizes.len() > 1).map(study).collect_view().into_any()
}

async fn read(entries: Vec<Entry>) -> Result<Result<Arc<Study>, String>, String> {
    let (mut runs, mut baselines) = (Vec::new(), Vec::new());
    for entry in &entries {
        let record = fetch::record(entry.id).await?.ok_or("a run is missing from the site")?;
        runs.push(summary(&record.report.run).await?);
        // A size's first run is held against another size, for lack of its own.
        if let Some(pieces) = record.report.baseline.as_ref().filter(|_| entry.verdict != Some(Verdict::Incomparable)) {
            baselines.push(summary(pieces).await?);
        }
    }
    let usual: Vec<_> = entries.iter().filter_map(|entry| entry.times().and_then(|it| Some((it.0, it.2?)))).collect();
    Ok(Study::with_usual_times(
        &Vec::from_iter(&runs),
        &Vec::from_iter(&baselines),
        &usual,
        is_weak(&entries[0].case, entries[0].is_weak),
    )
    .map(Arc::new)
    .map_err(|why| words::scaling::refusal(&why)))
}

async fn summary(pieces: &Pieces) -> Result<Summary, String> {
    async { Run::open(Source::from_pieces(pieces.clone())).await?.summary().await }
        .await
        .map_err(|error| error.to_string())
}

/// The smallest size of a series' case, and its latest step times by commit.
pub struct Smallest(u32, BTreeMap<String, f64>);

/// `None` if the series is the smallest itself.
pub async fn smallest_beside(series: Series) -> Result<Option<Arc<Smallest>>, String> {
    let Hardware { processor, ranks } = series.hardware.clone();
    let index = if ranks > 1 { fetch::index().await? } else { return Ok(None) };
    let size =
        |other: &Series| Some(other.hardware.ranks).filter(|&own| other.hardware.processor == processor && own < ranks);
    let siblings = index.series.iter().filter(|other| (&other.case, &other.branch) == (&series.case, &series.branch));
    let Some((ranks, smallest)) = siblings.filter_map(|other| Some((size(other)?, other))).min() else {
        return Ok(None);
    };
    let Some(stored) = fetch::history(smallest.id()).await? else { return Ok(None) };
    let times = stored.0.points.recent.iter().filter_map(|point| Some((point.commit.clone(), step_ns(point)?)));
    Ok(Some(Arc::new(Smallest(ranks, times.collect()))))
}

impl Smallest {
    /// Gives a history one more figure: its efficiency against this size, at each commit that has both.
    pub fn add_efficiency(&self, history: &mut History, lineage: &mut Lineage, points: &mut [Point]) {
        let (ranks, is_weak) = (history.series.hardware.ranks, is_weak(&history.series.case, lineage.is_weak));
        for point in points {
            let both = self.1.get(&point.commit).zip(step_ns(point));
            point.values.extend(both.map(|(&smallest_ns, ns)| {
                (EFFICIENCY_TRACK, 100.0 * efficiency((self.0, smallest_ns), (ranks, ns), is_weak) as f32)
            }));
        }
        let title = format!("Scaling efficiency, {} to {ranks} ranks", self.0);
        history.tracks.insert(EFFICIENCY_TRACK, Track { kind: None, title, per: Per::Step, floor: EFFICIENCY_FLOOR });
        lineage.meanings.insert(EFFICIENCY_TRACK, Meaning::Metric { unit: "%".to_owned(), higher_is_better: true });
    }
}

fn step_ns(point: &Point) -> Option<f64> {
    Figures::whole_tracks().iter().find_map(|track| point.values.get(track)).map(|&ns| ns.into())
}
