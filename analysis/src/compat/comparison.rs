//! A comparison in sentences: the form that release 0.1.0 gave to programs, and stored in pages and sites.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::compare::{Reason, Why, reading_order};
use crate::numbers::{median, sample_deviation};
use crate::{
    Analysis, Cause, Caveat, Change, JudgedRow, Judgement, Per, RowKind, RowRef, RowVerdict, Rules, Summary,
    TreeChange, Verdict, judge,
};

/// What [`Judgement`] supersedes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub verdict: Verdict,
    /// The headline, in plain text: what made the verdict, or why there is none.
    pub reason: String,
    pub basis: Basis,
    /// How many baselines were used.
    pub baselines: u32,
    /// Which of the given baselines the rows' `baseline_row` and `baseline_name` refer to.
    pub reference: u32,
    /// `None` when comparing per call.
    pub step: Option<Change>,
    pub step_name: Option<String>,
    /// Sentences on what moved the step: a late rank, idle time, copies or communication.
    pub step_causes: Vec<String>,
    /// Everything that was compared, the largest change in time first.
    pub rows: Vec<DiffRow>,
    /// The run's range tree, parents before children.
    pub tree: Vec<TreeChange>,
    /// Sentences on the limits of this comparison.
    pub notes: Vec<String>,
}

/// What the times of a comparison are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Step,
    /// There are no steps, or the two sides found theirs differently.
    Call,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DiffRow {
    pub kind: Kind,
    /// In full. A removed row has its name in the baseline.
    pub name: String,
    /// A short name to show.
    pub title: String,
    pub baseline_name: Option<String>,
    pub change: Change,
    /// It is a device row that is large enough to make a verdict.
    pub matters: bool,
    /// It was paired with its baseline on weak evidence.
    pub guessed: bool,
    /// It is one of [`Comparison::highlights`].
    pub highlight: bool,
    /// Sentences in plain text.
    pub causes: Vec<String>,
    /// The row in the run's tables and in the reference baseline's: steady tables by step, whole ones by call.
    pub row: Option<RowRef>,
    pub baseline_row: Option<RowRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Kernel,
    Routine,
    Graph,
    /// All device rows together.
    Gpu,
    Range,
    Memory,
    Mpi,
    Api,
}

/// [`judge`] for summaries alone, which lack the scatter inside each run and so give a rougher verdict.
///
/// # Panics
///
/// If there is no baseline.
pub fn compare(run: &Summary, baselines: &[Summary], rules: &Rules) -> Comparison {
    let analysis = |summary: &Summary| Analysis::new(summary.clone(), super::facts_of(summary), Default::default());
    let mut judgement = judge(&analysis(run), &baselines.iter().map(analysis).collect::<Vec<_>>(), rules);
    judgement.caveats.retain(|caveat| *caveat != Caveat::OlderTables);
    Comparison::from(&judgement)
}

impl Comparison {
    /// The few rows to read first, losses and gains alike, most important first. Other rows repeat or follow from them.
    pub fn highlights(&self) -> Vec<&DiffRow> {
        let mut rows: Vec<&DiffRow> = self.rows.iter().filter(|row| row.highlight).collect();
        rows.sort_by_key(|row| reading_order(self.verdict, row.change, matches!(row.kind, Kind::Mpi | Kind::Api)));
        rows
    }

    /// The row that did most to make the run regress or improve.
    pub fn top_row(&self) -> Option<&DiffRow> {
        self.highlights().first().copied().filter(|_| matches!(self.verdict, Verdict::Regressed | Verdict::Improved))
    }

    /// In a regressed run, the most that the step or a row that matters grew by. A gate holds this against its limit.
    pub fn worst_growth(&self) -> Option<f64> {
        let changes = self.rows.iter().filter(|row| row.matters).map(|row| row.change).chain(self.step);
        let regressed = changes.filter(|change| change.verdict == RowVerdict::Regressed);
        regressed.filter_map(|change| change.ratio()).reduce(f64::max).filter(|_| self.verdict == Verdict::Regressed)
    }

    /// MessagePack, as pages and sites store it.
    pub fn encode(&self) -> Vec<u8> {
        rmp_serde::to_vec_named(self).expect("a comparison is plain data")
    }

    pub fn decode(bytes: &[u8]) -> Option<Comparison> {
        crate::unpack::from_slice(bytes)
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Each [`Kind`], and what it is called now.
const KINDS: [(Kind, RowKind); 8] = [
    (Kind::Kernel, RowKind::Kernel),
    (Kind::Routine, RowKind::Routine),
    (Kind::Graph, RowKind::Graph),
    (Kind::Gpu, RowKind::Gpu),
    (Kind::Range, RowKind::Range),
    (Kind::Memory, RowKind::Memory),
    (Kind::Mpi, RowKind::Mpi),
    (Kind::Api, RowKind::Api),
];

impl Judgement {
    /// The unit of [`JudgedRow::change_by_basis`].
    pub fn basis(&self) -> Basis {
        if self.per == Per::Step { Basis::Step } else { Basis::Call }
    }
}

impl JudgedRow {
    /// Its change with times for one step or, if they are for the whole run, for one call. The verdict stays.
    pub fn change_by_basis(&self) -> Change {
        let Some([calls, baseline_calls]) = self.calls else { return self.change };
        let each = |ns: Option<f64>, calls: f64| Some(ns? / if calls > 0.0 { calls } else { 1.0 });
        Change {
            ns: each(self.change.ns, calls),
            baseline_ns: each(self.change.baseline_ns, baseline_calls),
            ..self.change
        }
    }
}

/// Rows of sampled functions are left out, since [`Kind`] has no name for them.
impl From<&Judgement> for Comparison {
    fn from(judgement: &Judgement) -> Comparison {
        let row = |row: &JudgedRow| {
            Some(DiffRow {
                kind: KINDS.iter().find(|&&(_, kind)| kind == row.kind)?.0,
                name: row.name.clone(),
                title: row.title.clone(),
                baseline_name: row.baseline_name.clone(),
                change: row.change_by_basis(),
                matters: row.matters,
                guessed: row.guessed,
                highlight: row.highlight,
                causes: judgement.sentences(&row.causes),
                row: row.row,
                baseline_row: row.baseline_row,
            })
        };
        Comparison {
            verdict: judgement.verdict,
            reason: judgement.headline(),
            basis: judgement.basis(),
            baselines: judgement.baselines,
            reference: judgement.reference,
            step: judgement.whole.filter(|_| judgement.per == Per::Step),
            step_name: judgement.step_name.clone(),
            step_causes: judgement.sentences(&judgement.causes),
            rows: judgement.rows.iter().filter_map(row).collect(),
            tree: judgement.tree.clone(),
            notes: judgement.notes(),
        }
    }
}

impl From<Comparison> for Judgement {
    fn from(comparison: Comparison) -> Judgement {
        let worded = |texts: Vec<String>| texts.into_iter().map(|text| Cause(Why::Worded(text))).collect();
        let row = |row: DiffRow| {
            Some(JudgedRow {
                kind: KINDS.iter().find(|&&(kind, _)| kind == row.kind)?.1,
                name: row.name,
                title: row.title,
                baseline_name: row.baseline_name,
                change: row.change,
                calls: None,
                matters: row.matters,
                guessed: row.guessed,
                highlight: row.highlight,
                causes: worded(row.causes),
                source: None,
                hunk: None,
                row: row.row,
                baseline_row: row.baseline_row,
            })
        };
        Judgement {
            worst_growth: comparison.worst_growth(),
            verdict: comparison.verdict,
            reason: Reason::Worded(comparison.reason),
            per: if comparison.basis == Basis::Step { Per::Step } else { Per::Call },
            baselines: comparison.baselines,
            reference: comparison.reference,
            whole: comparison.step,
            has_clock: true,
            median_step: comparison.step,
            step_name: comparison.step_name,
            causes: worded(comparison.step_causes),
            rows: comparison.rows.into_iter().filter_map(row).collect(),
            tree: comparison.tree,
            alerts: Vec::new(),
            caveats: comparison.notes.into_iter().map(Caveat::Worded).collect(),
            metrics: Vec::new(),
            repeats: 0,
            repository: None,
            knows_changes: false,
            accepted: None,
        }
    }
}

impl Change {
    /// Judges `ns` against the same figure in each baseline that has it, with a band of three deviations or `floor`.
    ///
    /// It works on logarithms, so that twice and half are equally far, and swapping the sides swaps the verdict.
    pub fn judge(ns: Option<f64>, baselines_ns: &[f64], floor: f64) -> Change {
        let log = |ns: f64| ns.max(1.0).ln();
        let logs: Vec<f64> = baselines_ns.iter().copied().map(log).collect();
        let band = floor.max((3.0 * sample_deviation(&logs)).exp_m1());
        let baseline_ns = (!baselines_ns.is_empty()).then(|| median(baselines_ns.iter().copied()));
        let verdict = match (ns.map(log), baseline_ns.map(log)) {
            (None, _) => RowVerdict::Removed,
            (_, None) => RowVerdict::Added,
            (Some(now), Some(before)) if now - before > band.ln_1p() => RowVerdict::Regressed,
            (Some(now), Some(before)) if before - now > band.ln_1p() => RowVerdict::Improved,
            _ => RowVerdict::Unchanged,
        };
        Change { ns, baseline_ns, band, verdict }
    }
}
