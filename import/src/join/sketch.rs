//! What numbering and aligning need to know of a process, so that its events can be put away.

use std::collections::BTreeMap;
use std::sync::Arc;

use warplens_profile::{Communication, LazyPart, Part, Process, TrackKind, Window};

use crate::workers::RankEvidence;

/// No rank leaves one of these before all have entered it, so they end at nearly the same moment.
const SYNCHRONISING: [&str; 7] = [
    "MPI_Allgather",
    "MPI_Allgatherv",
    "MPI_Allreduce",
    "MPI_Alltoall",
    "MPI_Barrier",
    "MPI_Reduce_scatter",
    "MPI_Reduce_scatter_block",
];

/// A process's calls of each synchronising collective, in order, on its trace's clock.
pub(super) type Collectives = BTreeMap<&'static str, Vec<Window>>;

pub struct Sketch {
    pub(super) process: Process,
    pub(super) part: LazyPart,
    pub(super) communication: Arc<Communication>,
    pub(super) evidence: RankEvidence,
    /// On its trace's clock.
    pub(super) extent: Option<Window>,
    pub(super) collectives: Collectives,
    /// When `MPI_Init` and `MPI_Finalize` returned.
    pub(super) mpi_ends: [Option<i64>; 2],
}

impl Sketch {
    /// `put_away` gives the form in which the events are kept.
    pub fn of(part: Part, put_away: impl FnOnce(Part) -> LazyPart) -> Sketch {
        let (mut collectives, mut mpi_ends) = (Collectives::new(), [None; 2]);
        for span in part.tracks_of(TrackKind::Mpi).flat_map(|track| track.spans.iter()) {
            let name = part.dictionary.name(span.label);
            if let Some(at) = ["MPI_Init", "MPI_Finalize"].iter().position(|call| name.starts_with(call)) {
                mpi_ends[at] = Some(span.end.saturating_add(part.process.offset_ns));
            } else if let Ok(index) = SYNCHRONISING.binary_search(&name) {
                collectives
                    .entry(SYNCHRONISING[index])
                    .or_default()
                    .push(span.window().shifted(part.process.offset_ns));
            }
        }
        collectives.values_mut().for_each(|windows| windows.sort_by_key(|window| window.start));
        let extent = part.extent().map(|extent| extent.shifted(part.process.offset_ns));
        Sketch {
            process: part.process.clone(),
            evidence: RankEvidence::of(&part),
            extent,
            collectives,
            mpi_ends,
            communication: part.communication.clone(),
            part: put_away(part),
        }
    }
}
