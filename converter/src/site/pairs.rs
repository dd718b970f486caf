//! The noise of runs whose baseline comes from their own job. It is learnt from the earlier pairs of their case.

use warplens_analysis::thresholds::MIN_ROUNDS;
use warplens_site::Lineage;
use warplens_verdict::{Comparison, PairChange};

use super::baselines::Baselines;
use super::{Labels, Publication};

const MAX_PAIRS: usize = 30;

/// Until there are enough, neighbours on the base branch stand in. Those differ by no less than runs of one job do.
pub(super) fn earlier(publication: &Publication, lineage: &Lineage, baselines: Option<&Baselines>) -> Vec<PairChange> {
    let own = source(&publication.labels);
    let pairs: Vec<PairChange> =
        lineage.pairs.iter().filter(|(it, _)| *it != own).map(|(_, pair)| pair.clone()).collect();
    let alike = baselines.filter(|it| it.archive.history.series.hardware == publication.hardware());
    let (runs, rules) = (alike.map_or(&[][..], |it| &it.runs), publication.settings.rules.clone().unwrap_or_default());
    if pairs.len() >= MIN_ROUNDS.min(runs.len().saturating_sub(1)) {
        return pairs;
    }
    runs.windows(2).map(|two| PairChange::between(&two[0].run.summary, &two[1].run.summary, &rules)).collect()
}

/// A pull request counts once, so that its own slowdown does not become the noise, however often it is pushed.
pub(super) fn add(lineage: &mut Lineage, labels: &Labels, comparison: &Comparison) {
    let (own, pairs) = (source(labels), &mut lineage.pairs);
    pairs.retain(|(other, _)| *other != own);
    pairs.extend(PairChange::of(comparison).map(|pair| (own, pair)));
    pairs.drain(..pairs.len().saturating_sub(MAX_PAIRS));
}

fn source(labels: &Labels) -> String {
    labels.pr.map_or_else(|| labels.commit.clone(), |pr| format!("#{pr}"))
}
