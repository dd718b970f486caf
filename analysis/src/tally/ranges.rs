//! The `ranges` and `tree` tables: each range with what happened inside it.

use warplens_profile::{Owner, TrackKind};

use super::launched::{AllLaunches, ThreadLaunches, calls_of_at_least};
use super::row_tally::{Event, RowKey, Sums};
use super::scope::Filter;
use super::tallies::Tallies;
use crate::Table;
use crate::index::{GpuOp, PartIndex, RangeName};
use crate::numbers::add_known;

pub(super) fn ranges_and_tree(index: &PartIndex<'_>, mut filter: Filter<'_>) -> Tallies {
    let mut tallies = Tallies::default();
    let of_labels = &index.names.of_labels[index.number as usize];
    let launchers: Vec<(Owner, &[GpuOp])> =
        index.ops_by_launcher().filter(|(owner, _)| matches!(owner, Owner::Thread(_))).collect();
    let has_others = index.nests.iter().any(|nest| launchers.iter().any(|&(owner, _)| owner != nest.track.owner));
    let all_launches = has_others.then(|| AllLaunches::new(index, &launchers));
    let has_mpi = index.part.tracks_of(TrackKind::Mpi).next().is_some();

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
                ended.close(&mut tallies);
            }
            if let Some(parent) =
                nest.parent(at).and_then(|parent| open.binary_search_by_key(&parent, |range| range.at).ok())
            {
                open[parent].self_ns = open[parent].self_ns.saturating_sub(span.duration_ns());
            }
            open.push(Open { at, end: span.end, row, is_inside, self_ns: span.duration_ns() });
        }
        open.into_iter().for_each(|range| range.close(&mut tallies));
    }
    tallies
}

/// A range of the tree that may still lose self time to ranges inside it.
struct Open {
    /// Its place in its track.
    at: usize,
    end: i64,
    row: usize,
    is_inside: bool,
    self_ns: u64,
}

impl Open {
    fn close(self, tallies: &mut Tallies) {
        let split = tallies.row(self.row, || unreachable!("the row was made when the range began"));
        add_known(&mut split.side(self.is_inside).sums.self_ns, Some(self.self_ns));
    }
}
