//! The `ranges` and `tree` tables: each range with what happened inside it.

use warplens_profile::{Owner, TrackKind};

use super::launched::{AllLaunches, ThreadLaunches, calls_of_at_least};
use super::row_tally::{Event, RowKey, Sums};
use super::scope::Filter;
use super::tallies::{Split, Tallies};
use crate::Table;
use crate::index::{GpuOp, PartIndex, PathId, RangeName};
use crate::numbers::add_known;

pub(super) fn ranges_and_tree(index: &PartIndex<'_>, mut filter: Filter<'_>) -> Tallies {
    let mut tallies = Tallies::default();
    let of_labels = &index.names.of_labels[index.number as usize];
    let launchers: Vec<(Owner, &[GpuOp])> =
        index.ops_by_launcher().filter(|(owner, _)| matches!(owner, Owner::Thread(_))).collect();
    let has_others = index.nests.iter().any(|nest| launchers.iter().any(|&(owner, _)| owner != nest.track.owner));
    let all_launches = has_others.then(|| AllLaunches::new(index, &launchers));
    let has_mpi = index.part.tracks_of(TrackKind::Mpi).next().is_some();

    let mut of_helpers = Vec::new();
    for nest in &index.nests {
        let owner = nest.track.owner;
        let mut launches = ThreadLaunches::new(index, owner, all_launches.as_ref());
        let (in_mpi, mut open) = (calls_of_at_least(0, index, owner, TrackKind::Mpi), Vec::<Open>::new());
        for (at, span) in nest.track.spans.iter().enumerate() {
            let Some(name) = of_labels[span.label.index()] else { continue };
            let step = filter.step_of(span.window());
            let event = Event { span, owner, kind: TrackKind::Ranges, step, reached_ns: span.start };
            let gpu = (!launchers.is_empty()).then(|| launches.inside(span.window()));
            let sums = Sums { gpu, mpi_ns: has_mpi.then(|| in_mpi.within(span.window())), ..Sums::default() };
            let key = || {
                let RangeName { name, domain, style } = index.names.get(name).clone();
                RowKey { name, domain, style: Some(style), ..RowKey::default() }
            };
            let tally = tallies.row(name as usize, || (Table::Ranges, key())).side(step.is_some());
            tally.add(index, event);
            tally.sums.absorb(&sums);

            let Some(path) = nest.paths[at] else { continue };
            let key = || (Table::Tree, RowKey { path: index.paths.spell(path, index.names), style: None, ..key() });
            let (row, is_inside) = (index.names.names.len() + path.index(), step.is_some());
            let tally = tallies.row(row, key).side(is_inside);
            tally.add(index, event);
            tally.sums.absorb(&sums);

            while let Some(ended) = open.pop_if(|range| range.end < span.start) {
                ended.close(index, &mut tallies);
            }
            let taken = [span.duration_ns(), gpu.map_or(0, |gpu| gpu.busy_ns)];
            match nest.parent(at).map(|parent| open.binary_search_by_key(&parent, |range| range.at)) {
                Some(Ok(parent)) => {
                    open[parent].nested = [0, 1].map(|at| open[parent].nested[at].saturating_add(taken[at]))
                }
                Some(Err(_)) => {}
                None => of_helpers.extend(index.paths.outer(path).map(|outer| (outer, is_inside, taken))),
            }
            let nested = [0, 0];
            open.push(Open { at, end: span.end, path, is_inside, taken, nested });
        }
        open.into_iter().for_each(|range| range.close(index, &mut tallies));
    }
    // The range that waits for a helper is on another thread.
    for (waiter, is_inside, [ns, gpu_ns]) in of_helpers {
        let split = row_of(index, &mut tallies, waiter);
        let sums = &mut split.inside.as_mut().filter(|_| is_inside).unwrap_or(&mut split.outside).sums;
        sums.self_ns = sums.self_ns.map(|own| own.saturating_sub(ns));
        take_gpu_time(index, &mut tallies, (waiter, is_inside), gpu_ns);
    }
    tallies
}

/// A range of the tree that may still lose self time to ranges inside it.
struct Open {
    /// Its place in its track.
    at: usize,
    end: i64,
    path: PathId,
    is_inside: bool,
    /// Its time on the host and on the GPU, and those of the ranges inside it.
    taken: [u64; 2],
    nested: [u64; 2],
}

impl Open {
    fn close(self, index: &PartIndex<'_>, tallies: &mut Tallies) {
        let sums = &mut row_of(index, tallies, self.path).side(self.is_inside).sums;
        add_known(&mut sums.self_ns, Some(self.taken[0].saturating_sub(self.nested[0])));
        if self.nested[1] > 0 {
            take_gpu_time(index, tallies, (self.path, self.is_inside), self.nested[1].min(self.taken[1]));
        }
    }
}

fn row_of<'a>(index: &PartIndex<'_>, tallies: &'a mut Tallies, path: PathId) -> &'a mut Split {
    tallies.row(index.names.names.len() + path.index(), || unreachable!("the row was made when the range began"))
}

/// From a range's own, in the tree and under its name.
fn take_gpu_time(index: &PartIndex<'_>, tallies: &mut Tallies, (path, is_inside): (PathId, bool), ns: u64) {
    for row in [index.names.names.len() + path.index(), index.paths.innermost(path) as usize] {
        let split = tallies.row(row, || unreachable!("the row was made when the range began"));
        let own = split.inside.as_mut().filter(|_| is_inside).unwrap_or(&mut split.outside);
        own.sums.gpu.iter_mut().for_each(|gpu| gpu.self_ns = gpu.self_ns.map(|own| own.saturating_sub(ns)));
    }
}
