//! The columns of the critical path, the messages and the collectives.

use warplens_analysis::flow::{Collective, CriticalPath, Pair, PathRow};

use super::Unit::{Bytes, Count, Nanoseconds as Ns, Share, Text};
use super::{Cell, Field, field, real, whole};

pub(super) fn path_fields<'a>(path: &CriticalPath) -> Vec<Field<'a, PathRow>> {
    let (has_steps, total_ns) = (path.steps > 0, path.total_ns.max(1.0));
    let has_ranks = path.rows.iter().any(|row| row.rank != path.rows[0].rank || row.caused_wait_ns > 0.0);
    vec![
        field("name", "Name", Text, true, |row: &PathRow| Cell::Text(row.name.clone())),
        // Without steps, the run is the one step.
        field("ns_per_step", if has_steps { "Time per step" } else { "Time" }, Ns, true, |row: &PathRow| {
            Cell::Real(row.ns)
        }),
        field("share", "Share", Share, true, move |row: &PathRow| Cell::Real(row.ns / total_ns)),
        field("kind", "Kind", Text, true, |row: &PathRow| Cell::Text(row.kind.name().to_owned())),
        field("rank", "Rank", Count, has_ranks, |row: &PathRow| whole(row.rank)),
        field("caused_wait_ns", "Wait it causes", Ns, true, move |row: &PathRow| {
            real(has_ranks.then_some(row.caused_wait_ns))
        }),
    ]
}

pub(super) fn pair_fields<'a>() -> Vec<Field<'a, Pair>> {
    vec![
        field("from", "From rank", Text, true, |pair: &Pair| Cell::Whole(pair.from.into())),
        field("to", "To rank", Text, true, |pair: &Pair| Cell::Whole(pair.to.into())),
        field("bytes", "Bytes", Bytes, true, |pair: &Pair| Cell::Whole(pair.bytes)),
        field("count", "Messages", Count, true, |pair: &Pair| Cell::Whole(pair.count)),
        field("mean_bytes", "Mean size", Bytes, true, |pair: &Pair| {
            Cell::Real(pair.bytes as f64 / pair.count.max(1) as f64)
        }),
        field("wait_ns", "Waiting", Ns, true, |pair: &Pair| Cell::Whole(pair.wait_ns)),
    ]
}

pub(super) fn collective_fields<'a>() -> Vec<Field<'a, Collective>> {
    vec![
        field("name", "Name", Text, true, |row: &Collective| Cell::Text(row.name.clone())),
        field("total_ns", "Total", Ns, true, |row: &Collective| whole(row.total_ns)),
        field("exposed_ns", "Exposed", Ns, true, |row: &Collective| whole(row.exposed_ns)),
        field("count", "Count", Count, true, |row: &Collective| Cell::Whole(row.count)),
        field("bytes", "Bytes", Bytes, true, |row: &Collective| whole(row.bytes)),
        field("bus_gb_per_s", "Bus GB/s", Count, true, |row: &Collective| {
            real(row.bus_bytes_per_second.map(|it| it / 1e9))
        }),
    ]
}
