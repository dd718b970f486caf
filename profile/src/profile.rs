use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Communication, Counter, Diagnostics, Dictionary, Gpus, LabelId, LazyPart, Owner, PartBuilder, Process, SizedCall,
    Track, TrackKind, Window,
};

/// One run of a program.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub parts: Vec<Part>,
    pub diagnostics: Diagnostics,
}

/// One process of a run. It has its own ids and clock, so parts can be converted apart and then joined.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Part {
    pub process: Process,
    pub dictionary: Dictionary,
    /// Ordered by owner, then kind. Times are on the process's own clock.
    pub tracks: Vec<Track>,
    pub counters: Vec<Counter>,
    pub totals: Vec<Total>,
    pub gpus: Gpus,
    /// Shared, because matching needs that of all ranks at once, after their events have been put away.
    pub communication: Arc<Communication>,
}

/// Events known only by their sum, from a format without timestamps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Total {
    pub label: LabelId,
    pub count: u64,
    pub total_ns: u64,
    pub min_ns: Option<u64>,
    pub max_ns: Option<u64>,
    /// The sample deviation.
    pub stddev_ns: Option<f64>,
}

impl Profile {
    /// Adds the processes of another recording.
    pub fn absorb(&mut self, other: Profile) {
        self.parts.extend(other.parts);
        self.diagnostics.absorb(&other.diagnostics);
    }

    pub fn into_lazy_parts(self) -> Vec<LazyPart> {
        self.parts.into_iter().map(LazyPart::Decoded).collect()
    }

    pub fn event_count(&self) -> u64 {
        self.parts.iter().map(Part::event_count).sum()
    }

    /// From the first start to the last end, on the run's clock.
    pub fn extent(&self) -> Option<Window> {
        let extents = self.parts.iter().filter_map(|part| Some(part.extent()?.shifted(part.process.offset_ns)));
        extents.reduce(Window::hull)
    }

    /// The events that touch `window`, which is on the run's clock.
    pub fn excerpt(&self, window: Window) -> Profile {
        let parts = self.parts.iter().map(|part| part.excerpt(window.shifted(part.process.offset_ns.saturating_neg())));
        Profile { parts: parts.collect(), diagnostics: self.diagnostics.clone() }
    }
}

impl Part {
    pub fn event_count(&self) -> u64 {
        self.tracks.iter().map(|track| track.spans.len() as u64).sum()
    }

    /// From the first start to the last end, on the process's own clock.
    pub fn extent(&self) -> Option<Window> {
        self.tracks.iter().filter_map(|track| track.spans.extent()).reduce(Window::hull)
    }

    /// One process from several recordings of it, each with what must be added to its times. The first names it.
    ///
    /// Messages are left out, since it is their unbroken order that matches them.
    pub fn joined(windows: &[(Cow<'_, Part>, i64)]) -> Part {
        let mut builder = PartBuilder::default();
        (0..).zip(windows).for_each(|(number, (part, shift_ns))| builder.add_part(part, *shift_ns, number));
        let mut joined = builder.finish();
        let (Process { mut threads, mut devices, mut streams, .. }, all) =
            (joined.process, || windows.iter().map(|(part, _)| &part.process));
        for thread in &mut threads {
            thread.name =
                all().flat_map(|it| &it.threads).find_map(|it| it.name.clone().filter(|_| it.tid == thread.tid));
        }
        for device in &mut devices {
            *device = all().flat_map(|it| &it.devices).find(|it| it.number == device.number).unwrap_or(device).clone();
        }
        for stream in &mut streams {
            stream.name =
                all().flat_map(|it| &it.streams).find_map(|it| it.name.clone().filter(|_| it.number == stream.number));
        }
        for (part, shift_ns) in windows {
            for (name, calls) in &part.communication.sized_calls {
                let moved = calls.iter().map(|&call| SizedCall { window: call.window.shifted(*shift_ns), ..call });
                Arc::make_mut(&mut joined.communication).sized_calls.entry(name.clone()).or_default().extend(moved);
            }
        }
        joined.process = Process { threads, devices, streams, ..all().next().cloned().unwrap_or_default() };
        joined
    }

    pub fn tracks_of(&self, kind: TrackKind) -> impl Iterator<Item = &Track> + Clone {
        self.tracks.iter().filter(move |track| track.kind == kind)
    }

    /// The thread with most ranges and calls or, without any, most samples.
    pub fn busiest_thread(&self) -> Option<Owner> {
        let weight = |tracks: &&[Track]| {
            let events = |kinds: &[TrackKind]| -> usize {
                tracks.iter().filter(|track| kinds.contains(&track.kind)).map(|track| track.spans.len()).sum()
            };
            (events(&[TrackKind::Ranges, TrackKind::Mpi, TrackKind::Api]), events(&[TrackKind::Samples]))
        };
        let threads = self.tracks.chunk_by(|a, b| a.owner == b.owner).filter(|tracks| tracks[0].kind != TrackKind::Gpu);
        threads.max_by_key(weight).map(|tracks| tracks[0].owner)
    }

    fn excerpt(&self, window: Window) -> Part {
        let tracks = self.tracks.iter().map(|track| Track {
            spans: track.spans.iter().filter(|span| window.touches(span.window())).collect(),
            ..*track
        });
        let counters = self.counters.iter().map(|counter| {
            // The last value before the window still holds inside it.
            let first = counter.times.partition_point(|&time| time <= window.start).saturating_sub(1);
            let kept = first..counter.times.partition_point(|&time| time <= window.end).max(first);
            Counter {
                name: counter.name.clone(),
                unit: counter.unit.clone(),
                device: counter.device,
                times: counter.times[kept.clone()].to_vec(),
                values: counter.values[kept].to_vec(),
            }
        });
        Part {
            process: self.process.clone(),
            dictionary: self.dictionary.clone(),
            tracks: tracks.filter(|track| !track.spans.is_empty()).collect(),
            counters: counters.collect(),
            ..Part::default()
        }
    }
}
