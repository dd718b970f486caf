//! What only a site can tell of a run: that commits have crept up or were never profiled, or that its case never had so many steps.

use warplens_analysis::thresholds::MAX_UNEXPLAINED;
use warplens_site::{Curve, Figures, Meaning, is_same_commit, short_commit};
use warplens_verdict::{Caveat, Comparison, Gate, Obstacle, PairChange, Reason, RowKind, Verdict, drift};

use super::baselines::Baselines;
use super::{Labels, Publication};

/// Of the step. The many smaller kernels would drift by chance.
const MIN_DRIFTING_SHARE: f64 = 0.04;
const MAX_NAMED_COMMITS: usize = 12;

pub(super) fn check(comparison: &mut Comparison, publication: &Publication, baselines: &Baselines) {
    unusual_step_count(comparison, baselines);
    let is_at_fault = comparison.verdict == Verdict::Regressed && publication.baselines.is_empty();
    comparison.alerts.extend(unprofiled(&publication.labels, baselines).filter(|_| is_at_fault));
    let Publication { labels, settings, .. } = publication;
    let is_on_branch = labels.pr.is_none() && baselines.archive.history.series == publication.series_on(&labels.branch);
    let gate = settings.fail_above.map(|percent| percent / 100.0);
    let passed =
        gate.filter(|&gate| is_on_branch && comparison.accepted.is_none() && comparison.gate(gate) == Gate::Passes);
    if let Some((growth, reason)) = passed.and_then(|gate| crept_up(comparison, publication, baselines, gate)) {
        (comparison.verdict, comparison.reason, comparison.worst_growth) = (Verdict::Regressed, reason, Some(growth));
    }
}

/// For a pull request, the gap is on its base branch.
fn unprofiled(labels: &Labels, baselines: &Baselines) -> Option<Caveat> {
    let (since, parent) = (&baselines.runs.first()?.record.entry.commit, labels.parent.as_ref()?);
    let has_gap = !is_same_commit(since, parent) || labels.follows_gap;
    let [since, commit] =
        [since, if labels.pr.is_some() { parent } else { &labels.commit }].map(|it| short_commit(it).to_owned());
    (has_gap && since != commit).then_some(Caveat::Unprofiled { since, commit })
}

/// A case is one input, so another count of steps means that the program converges otherwise, or stopped.
fn unusual_step_count(comparison: &mut Comparison, baselines: &Baselines) {
    let counts = |alert: &Caveat| match alert {
        Caveat::StepCounts { phase, now, before } => Some((phase.clone(), *now, *before)),
        _ => None,
    };
    let is_unusual = |(phase, now, before): &(Option<String>, u32, u32)| {
        let loops = baselines.runs.iter().map(|earlier| earlier.run.summary.loops.iter().map(|own| &own.steps));
        let earlier =
            loops.filter_map(|mut loops| loops.find(|steps| phase.as_ref().is_none_or(|name| steps.name == *name)));
        let earlier: Vec<f64> = earlier.map(|steps| steps.count.into()).collect();
        let spread = earlier.iter().copied().fold(1.0, f64::max) / earlier.iter().copied().fold(f64::MAX, f64::min);
        f64::from(*now.max(before)) / f64::from(*now.min(before)) > (1.0 + MAX_UNEXPLAINED) * spread.max(1.0).powi(2)
    };
    if let Some((at, (_, now, before))) =
        comparison.alerts.iter().enumerate().find_map(|(at, alert)| Some((at, counts(alert).filter(is_unusual)?)))
    {
        comparison.alerts.remove(at);
        comparison.doubt_any_gate(Obstacle::UnusualStepCount { now, before });
    }
}

/// The growth of a loop's step, of the GPU's work or of a large kernel, since the last commit that was reported.
fn crept_up(
    comparison: &Comparison,
    publication: &Publication,
    baselines: &Baselines,
    gate: f64,
) -> Option<(f64, Reason)> {
    let (history, lineage) = (&baselines.archive.history, &baselines.archive.lineage);
    let figures = Figures::of(&publication.run().summary, &publication.settings.rules.clone().unwrap_or_default());
    let least_ns = MIN_DRIFTING_SHARE * comparison.whole?.larger_ns();
    let is_large = |title: &str| {
        comparison.rows.iter().any(|row| row.matters && row.title == title && row.change.larger_ns() >= least_ns)
    };
    let of_curve = |curve: &Curve| {
        let title = match curve.track.kind {
            Some(RowKind::Gpu) => "GPU work".to_owned(),
            kind if kind == Some(RowKind::Phase) || curve.meaning == Some(Meaning::Whole) => curve.track.title.clone(),
            Some(RowKind::Kernel) if is_large(&curve.track.title) => curve.track.title.clone(),
            _ => return None,
        };
        let (own, _) = figures.measured.iter().find(|(own, _)| own.0 == curve.id)?;

        let commit =
            |name: &str| lineage.find(name).filter(|at| baselines.commits.contains(at)).map(|at| &lineage.commits[at]);
        let alike = curve.samples.iter().filter(|sample| sample.method == publication.run().summary.method);
        let (values, commits): (Vec<f64>, Vec<_>) =
            alike.filter_map(|it| Some((it.value, commit(&it.commit)?))).unzip();
        let first = commits.iter().rposition(|commit| commit.is_reported || commit.accepted.is_some()).unwrap_or(0);
        let (growth, at) = drift(&[&values[..], &[own.1.into()]].concat(), first, curve.track.floor, gate)?;

        // Where each run has a baseline from its own job, only what those pairs show is the code's doing.
        let pairs = lineage.pairs.iter().filter(|(source, _)| commits[at + 1..].iter().any(|it| it.name == *source));
        let in_pairs: f64 =
            pairs.map(|(_, pair)| pair.clone()).chain(PairChange::of(comparison)).map(|pair| pair.factor()).product();
        (publication.baselines.is_empty() || in_pairs > 1.0 + gate).then_some(())?;

        let later = commits[at + 1..].iter().map(|commit| &commit.name).chain([&publication.labels.commit]);
        let mut names: Vec<String> = later.map(|name| short_commit(name).to_owned()).collect();
        let count = names.len() as u64;
        names.drain(..names.len().saturating_sub(MAX_NAMED_COMMITS));
        let since = short_commit(&commits[at].name).to_owned();
        Some((growth, Reason::Drift { title, growth, since, count, latest: names }))
    };
    history.curves(&history.points.recent, lineage).iter().find_map(of_curve)
}
