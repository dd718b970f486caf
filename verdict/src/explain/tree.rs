//! The range tree, with each range's change.

use rustc_hash::FxHashMap;
use warplens_analysis::thresholds::ASSUMED_DEVICE_NOISE;
use warplens_analysis::{Row, RowRef, Table};

use crate::TreeChange;
use crate::compare::card::Card;
use crate::compare::figure::Figure;
use crate::compare::pairing::Pairing;
use crate::compare::sides::{Side, Sides};
use crate::noise::Tolerance;

/// The run's ranges, each followed by those inside it.
pub(crate) fn of<'a>(sides: &'a Sides<'a>, card: &Card) -> Vec<TreeChange> {
    let mut paths = Pairing::all(sides, Table::Tree);
    paths.retain(|path| path.row().is_some() && !path.is_ignored());
    let began: FxHashMap<&[String], i64> =
        paths.iter().map(|it| (it.any().path.as_slice(), it.any().first_ns)).collect();
    paths.sort_by_cached_key(|pairing| {
        let path = &pairing.any().path;
        (1..=path.len()).map(|length| (began.get(&path[..length]).copied(), &path[length - 1])).collect::<Vec<_>>()
    });

    let by_name = |side: &Side<'a>| {
        side.tables.rows(Table::Ranges).iter().rev().map(|row| ((&row.name, &row.domain), row)).collect()
    };
    let ranges: Vec<FxHashMap<_, &Row>> = sides.all.iter().map(by_name).collect();
    let on_device = Tolerance { floor: sides.rules.device_floor.max(card.floor()), assumed: ASSUMED_DEVICE_NOISE };
    let change = |path: &Pairing<'a>| {
        // A path takes its share of the time of its range, so that the tree agrees with the rows.
        let host = Figure::of(sides, |at, side| {
            let row = path.rows[at]?;
            let range = ranges[at].get(&(&row.name, &row.domain)).unwrap_or(&row);
            Some(side.time_in(Table::Ranges, range).times(row.total_ns as f64 / range.total_ns.max(1) as f64))
        });
        let gpu =
            path.figure(|side, row| Some(side.constant(side.each(row, row.gpu.filter(|gpu| gpu.ops > 0)?.busy_ns))));
        let has_gpu = gpu.now.is_some() || !gpu.before.is_empty();
        TreeChange {
            path: path.any().path.clone(),
            host: host.judge(Tolerance::of_host(sides.rules.host_floor)).change,
            gpu: has_gpu.then(|| gpu.judge_on_card(on_device, |at| card.factor(at)).change),
            row: Some(RowRef { table: Table::Tree, id: path.any().id() }),
        }
    };
    paths.iter().map(change).collect()
}
