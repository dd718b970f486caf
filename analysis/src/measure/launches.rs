//! Counts the calls that launched a kernel of which the trace has no record.

use serde::{Deserialize, Serialize};
use warplens_profile::{Label, Link, TrackKind, Window};

use crate::index::PartIndex;
use crate::intervals::Coverage;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Launches {
    pub all: u64,
    pub lost: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Call {
    Launch,
    BeginCapture,
    EndCapture,
    Other,
}

impl Launches {
    pub fn lost_share(self) -> f64 {
        self.lost as f64 / self.all.max(1) as f64
    }

    pub(crate) fn count(index: &PartIndex<'_>) -> Launches {
        let dictionary = &index.part.dictionary;
        let kind = |label: &Label| match dictionary.string(label.name) {
            name if name.contains("BeginCapture") => Call::BeginCapture,
            name if name.contains("EndCapture") => Call::EndCapture,
            name if name.contains("Launch") && name.contains("Kernel") => Call::Launch,
            _ => Call::Other,
        };
        let kinds: Vec<Call> = dictionary.labels.iter().map(kind).collect();
        let captures = captures(index, &kinds);

        let gpu_end = index.part.tracks_of(TrackKind::Gpu).filter_map(|track| track.spans.ends.last().copied()).max();
        let (gpu_end, mut launches) = (gpu_end.unwrap_or(i64::MIN), Launches::default());
        for track in index.part.tracks_of(TrackKind::Api) {
            let ops = index.ops_of(track.owner);
            let mut causes = ops.iter().map(|op| op.cause.window(index.part).start).peekable();
            let mut reached = i64::MIN;
            for call in track.spans.iter().filter(|call| kinds[call.label.index()] == Call::Launch) {
                // A runtime's call holds the driver's, and the kernel is linked to either.
                if call.start < reached || call.link == Link::NONE {
                    continue;
                }
                reached = call.end;
                while causes.next_if(|&start| start < call.start).is_some() {}
                let is_recorded = causes.peek().is_some_and(|&start| start <= call.end);
                // When a recording stops at a set time, the last launches are still in the queue.
                let is_queued = causes.peek().is_none() && call.start < gpu_end;
                launches.all += 1;
                launches.lost += u64::from(!is_recorded && !is_queued && captures.within(call.window()) == 0);
            }
        }
        // Then the trace does not link calls to kernels, or was not asked for kernels.
        if launches.lost == launches.all { Launches::default() } else { launches }
    }
}

impl std::iter::Sum for Launches {
    fn sum<I: Iterator<Item = Launches>>(all: I) -> Launches {
        all.fold(Launches::default(), |a, b| Launches { all: a.all + b.all, lost: a.lost + b.lost })
    }
}

/// While a graph is captured, launches on any thread run nothing.
fn captures(index: &PartIndex<'_>, kinds: &[Call]) -> Coverage {
    let mut windows = Vec::new();
    for track in index.part.tracks_of(TrackKind::Api).filter(|_| kinds.contains(&Call::EndCapture)) {
        let mut began = track.spans.starts.first().copied().unwrap_or(0);
        for call in track.spans.iter() {
            match kinds[call.label.index()] {
                Call::BeginCapture => began = call.start,
                Call::EndCapture => windows.push(Window::new(began, call.end)),
                _ => {}
            }
        }
    }
    windows.sort_by_key(|window| window.start);
    Coverage::new(windows)
}
