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
    /// The ends of its kernels for such collectives, likewise.
    pub(super) kernel_ends: Vec<i64>,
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
            kernel_ends: kernel_ends(&part),
            mpi_ends,
            communication: part.communication.clone(),
            part: put_away(part),
        }
    }
}

fn kernel_ends(part: &Part) -> Vec<i64> {
    let synchronises = |name: &str| {
        name.contains("ccl")
            && ["AllReduce", "AllGather", "ReduceScatter", "Generic"].iter().any(|word| name.contains(word))
    };
    let wanted: Vec<bool> =
        part.dictionary.labels.iter().map(|it| synchronises(part.dictionary.string(it.name))).collect();
    let work = part.tracks_of(TrackKind::Gpu).filter(|_| wanted.contains(&true)).flat_map(|track| track.spans.iter());
    let kernels = work.filter(|span| wanted[span.label.index()]);
    let mut ends: Vec<i64> = kernels.map(|span| span.end.saturating_add(part.process.offset_ns)).collect();
    ends.sort_unstable();
    ends
}
