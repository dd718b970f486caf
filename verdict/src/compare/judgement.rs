//! The verdict on one loop, or on the runs as wholes, from the whole down: the clock, the GPU's work, single rows.

use warplens_analysis::Table;
use warplens_analysis::thresholds::MAX_UNEXPLAINED;

use super::card::Card;
use super::pairing::Pairing;
use super::rows::{Judge, Judged};
use super::sides::{Side, Sides};
use super::whole::{self, Whole};
use super::{functions, trades};
use crate::explain::{causes, highlights};
use crate::{ComparedRow, Obstacle, RowKind, RowVerdict, Verdict};

const TABLES: [Table; 7] =
    [Table::Kernels, Table::Graphs, Table::Memory, Table::Ranges, Table::Mpi, Table::Api, Table::Operators];

pub(crate) struct Judgement {
    pub verdict: Verdict,
    /// The row that made it, unless the whole did.
    pub lead: Option<usize>,
    pub worst_growth: Option<f64>,
    /// See [`Whole::doubt`].
    pub doubt: Option<(f64, Obstacle)>,
    pub whole: Option<Whole>,
    pub rows: Vec<ComparedRow>,
}

/// The rows that count, and those that the rules ignore.
pub(super) fn pairings<'a>(sides: &'a Sides<'a>) -> (Vec<Pairing<'a>>, Vec<Pairing<'a>>) {
    let has_shapes = |side: &Side<'_>| side.tables.rows(Table::Operators).iter().map(|row| row.shapes.is_some()).max();
    let tables = TABLES.into_iter().filter(|table| match table {
        // On a busy machine, the time in MPI is that of waiting for ranks that have no CPU.
        Table::Mpi => sides.run().cpu_time.is_none(),
        Table::Operators => has_shapes(sides.run()) == has_shapes(sides.base()),
        _ => true,
    });
    let launches =
        |it: &Pairing<'_>| it.table != Table::Operators || it.rows.iter().flatten().any(|row| row.total_ns > 0);
    tables.flat_map(|table| Pairing::all(sides, table)).filter(launches).partition(|pairing| !pairing.is_ignored())
}

impl Judgement {
    /// `is_all` says that the pairings are all the work of their stretch, so that it has a clock and sums.
    pub fn of<'a>(sides: &'a Sides<'a>, pairings: &'a [Pairing<'a>], card: &'a Card, is_all: bool) -> Judgement {
        let judge = Judge::new(sides, card);
        let mut rows = judge.rows(pairings, is_all);
        rows.extend(is_all.then(|| functions::rows(&judge)).into_iter().flatten());
        let whole = is_all.then(|| whole::of(&judge, &mut rows)).flatten();
        trades::weigh(&mut rows, &judge);

        let clock = whole.as_ref().filter(|whole| whole.has_clock).map(|whole| whole.outcome);
        let clock_is = |verdict| clock.filter(|clock| clock.change.verdict == verdict);
        let has_less_work =
            rows.iter().any(|it| it.row.kind == RowKind::Gpu && it.row.change.verdict == RowVerdict::Improved);
        // Less work on the GPU is no gain if the clock went the other way.
        let can_gain = clock.is_none_or(|clock| clock.growth <= MAX_UNEXPLAINED);
        let (verdict, lead) =
            match (lead(&rows, 1.0).filter(|_| !has_less_work), lead(&rows, -1.0).filter(|_| can_gain)) {
                _ if clock_is(RowVerdict::Regressed).is_some() => (Verdict::Regressed, None),
                _ if clock_is(RowVerdict::Improved).is_some() => (Verdict::Improved, None),
                (Some(at), _) => (Verdict::Regressed, Some(at)),
                (None, Some(at)) => (Verdict::Improved, Some(at)),
                (None, None) => (Verdict::Unchanged, None),
            };
        let step_ns = whole.as_ref().and_then(|whole| whole.outcome.change.baseline_ns).unwrap_or(0.0);
        let large = rows.iter().filter(|judged| judged.row.change.larger_ns() >= sides.rules.min_step_share * step_ns);
        let growths = large.filter_map(|it| it.weight).chain(clock_is(RowVerdict::Regressed).map(|clock| clock.growth));
        let worst_growth = growths.reduce(f64::max).filter(|_| verdict == Verdict::Regressed);

        rows.iter_mut().for_each(|judged| causes::add(judged, &judge));
        highlights::mark(&mut rows, whole.as_ref(), (verdict, lead), sides);
        let doubt = whole.as_ref().and_then(|whole| whole.doubt.clone());
        Judgement {
            verdict,
            lead,
            worst_growth,
            doubt,
            whole,
            rows: rows.into_iter().map(|judged| judged.row).collect(),
        }
    }
}

/// What to name first of the rows that make a verdict in the direction of `sign`: a lone row, or else the total.
fn lead(rows: &[Judged<'_>], sign: f64) -> Option<usize> {
    let deciding = || rows.iter().enumerate().filter(|(_, it)| it.weight.is_some_and(|weight| weight * sign > 0.0));
    let single = || deciding().filter(|(_, judged)| judged.single().is_some());
    let total = deciding().find(|(_, judged)| judged.row.kind == RowKind::Gpu);
    let lone = single().next().filter(|_| total.is_none() || single().count() == 1);
    lone.or(total).or(deciding().next()).map(|(at, _)| at)
}
