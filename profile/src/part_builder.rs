use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::dictionary::{Interner, Translation};
use crate::{
    CopyDirection, Counter, Detail, Device, DeviceId, Diagnostics, Dictionary, Frame, FrameId, Gpus, Label, LabelId,
    Link, Loss, Owner, Part, Process, Span, Spans, Stream, StreamId, StringId, Thread, ThreadId, Total, Track,
    TrackKind, Window,
};

/// Longer names are cut. Real kernel names reach about 5,000 bytes.
const MAX_NAME_BYTES: usize = 1 << 16;
/// Ids below this become links directly. Larger ones are numbered from here up.
const FIRST_RENUMBERED_LINK: u32 = 1 << 31;

/// A counter's device, name and unit.
type CounterKey = (Option<DeviceId>, String, String);

/// Collects the events of one process.
#[derive(Default)]
pub struct PartBuilder {
    /// Importers fill in the metadata. Threads, devices and streams are added by the methods.
    pub process: Process,
    pub gpus: Gpus,
    interner: Interner,
    threads: FxHashMap<u64, ThreadId>,
    streams: FxHashMap<(u32, u64), StreamId>,
    tracks: FxHashMap<(Owner, TrackKind), Spans>,
    counters: BTreeMap<CounterKey, Vec<(i64, f64)>>,
    totals: Vec<Total>,
    renumbered_links: FxHashMap<u64, Link>,
    implausible_events: u64,
    cut_names: u64,
}

impl PartBuilder {
    pub(crate) fn new(pid: u64) -> Self {
        Self { process: Process { pid, ..Process::default() }, ..Self::default() }
    }

    pub fn string(&mut self, text: &str) -> StringId {
        let kept = (0..=text.len().min(MAX_NAME_BYTES)).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
        self.cut_names += u64::from(kept < text.len());
        self.interner.string(&text[..kept])
    }

    pub fn label(&mut self, name: &str, detail: Detail) -> LabelId {
        let name = self.string(name);
        self.interner.label(Label { name, detail })
    }

    /// The label of a copy, under the name that all formats give its direction.
    pub fn copy_label(&mut self, direction: CopyDirection, bytes: Option<u64>, pageable: Option<bool>) -> LabelId {
        self.label(direction.name(), Detail::Copy { direction, bytes, pageable })
    }

    /// The label of a fill (memset), under the name that all formats give it.
    pub fn fill_label(&mut self, bytes: Option<u64>) -> LabelId {
        self.label("fill", Detail::Fill { bytes })
    }

    pub fn frame(&mut self, caller: Option<FrameId>, function: &str, module: Option<&str>) -> FrameId {
        let frame = Frame { caller, function: self.string(function), module: module.map(|name| self.string(name)) };
        self.interner.frame(frame)
    }

    /// The strings, labels and frames so far.
    pub fn dictionary(&self) -> &Dictionary {
        &self.interner.dictionary
    }

    #[inline]
    pub fn thread(&mut self, tid: u64) -> Owner {
        let threads = &mut self.process.threads;
        Owner::Thread(*self.threads.entry(tid).or_insert_with(|| {
            threads.push(Thread { tid, name: None });
            ThreadId(threads.len() as u32 - 1)
        }))
    }

    /// The GPU that the process knows by `number`, added on first use.
    pub fn device(&mut self, number: u32) -> DeviceId {
        let devices = &mut self.process.devices;
        let index = devices.iter().position(|device| device.number == number).unwrap_or_else(|| {
            devices.push(Device { number, ..Device::default() });
            devices.len() - 1
        });
        DeviceId(index as u32)
    }

    #[inline]
    pub fn stream(&mut self, device_number: u32, number: u64) -> Owner {
        if let Some(&id) = self.streams.get(&(device_number, number)) {
            return Owner::Stream(id);
        }
        let (device, id) = (self.device(device_number), StreamId(self.process.streams.len() as u32));
        self.process.streams.push(Stream { device, number, name: None });
        self.streams.insert((device_number, number), id);
        Owner::Stream(id)
    }

    /// Adds an event. GPU work goes on a stream, all else on a thread.
    ///
    /// GPU work and the call or range that launched it have the same `link`, which may be any number.
    /// An event with impossible times is left out and counted.
    #[inline]
    pub fn push(&mut self, owner: Owner, label: LabelId, start: i64, end: i64, link: Option<u64>) {
        if !Window::new(start, end).is_plausible() {
            self.implausible_events += 1;
            return;
        }
        let kind = self.interner.dictionary.detail(label).track_kind();
        debug_assert_eq!(kind == TrackKind::Gpu, matches!(owner, Owner::Stream(_)));
        let link = link.map_or(Link::NONE, |id| self.link(id));
        self.tracks.entry((owner, kind)).or_default().push(Span { start, end, label, link });
    }

    /// The times and values of a counter, to push to in any order.
    pub fn counter(&mut self, name: &str, unit: &str, device_number: Option<u32>) -> &mut Vec<(i64, f64)> {
        let device = device_number.map(|number| self.device(number));
        self.counters.entry((device, name.to_owned(), unit.to_owned())).or_default()
    }

    pub fn push_total(&mut self, total: Total) {
        self.totals.push(total);
    }

    /// Whether any event of this kind has been added.
    pub fn has(&self, kind: TrackKind) -> bool {
        self.tracks.keys().any(|&(_, known)| known == kind)
    }

    /// Changes every label, for figures that are known only once all events are in.
    pub fn edit_details(&mut self, edit: impl FnMut(&mut Detail)) {
        self.interner.dictionary.labels.iter_mut().map(|label| &mut label.detail).for_each(edit);
    }

    #[inline]
    fn link(&mut self, id: u64) -> Link {
        if id < u64::from(FIRST_RENUMBERED_LINK - 1) {
            return Link(id as u32 + 1);
        }
        let next = Link(FIRST_RENUMBERED_LINK + self.renumbered_links.len() as u32);
        *self.renumbered_links.entry(id).or_insert(next)
    }

    /// Takes over the events of `other`, but not its metadata.
    pub(crate) fn absorb(&mut self, other: PartBuilder) {
        let threads: Vec<Owner> = other.process.threads.iter().map(|thread| self.thread(thread.tid)).collect();
        let device_number = |id: DeviceId| other.process.devices[id.index()].number;
        let streams =
            other.process.streams.iter().map(|stream| self.stream(device_number(stream.device), stream.number));
        let streams: Vec<Owner> = streams.collect();
        let mut large_ids: Vec<(Link, u64)> = other.renumbered_links.iter().map(|(&id, &link)| (link, id)).collect();
        large_ids.sort_unstable();
        let large_links: Vec<Link> = large_ids.into_iter().map(|(_, id)| self.link(id)).collect();
        for ((device, name, unit), points) in other.counters {
            self.counter(&name, &unit, device.map(device_number)).extend(points);
        }

        let mut translation = Translation::new(&other.interner.dictionary, &mut self.interner);
        for ((owner, kind), mut spans) in other.tracks {
            spans.labels.iter_mut().for_each(|label| *label = translation.label(*label));
            for link in spans.links.iter_mut().filter(|link| link.0 >= FIRST_RENUMBERED_LINK) {
                *link = large_links[(link.0 - FIRST_RENUMBERED_LINK) as usize];
            }
            let owner = match owner {
                Owner::Thread(id) => threads[id.index()],
                Owner::Stream(id) => streams[id.index()],
            };
            self.tracks.entry((owner, kind)).or_default().append(&spans);
        }
        self.totals.extend(other.totals.iter().map(|&total| Total { label: translation.label(total.label), ..total }));
        self.gpus.absorb(&other.gpus);
        self.implausible_events += other.implausible_events;
        self.cut_names += other.cut_names;
    }

    /// Adds the events of a finished part, later by `shift_ns`, and with links apart from those so far.
    pub(crate) fn add_part(&mut self, part: &Part, shift_ns: i64, number: u64) {
        self.gpus.absorb(&part.gpus);
        let mut translation = Translation::new(&part.dictionary, &mut self.interner);
        let labels: Vec<LabelId> =
            (0..part.dictionary.labels.len() as u32).map(|id| translation.label(LabelId(id))).collect();
        let (process, device) = (&part.process, |id: DeviceId| part.process.devices[id.index()].number);
        for track in &part.tracks {
            let owner = match track.owner {
                Owner::Thread(id) => self.thread(process.threads[id.index()].tid),
                Owner::Stream(id) => {
                    self.stream(device(process.streams[id.index()].device), process.streams[id.index()].number)
                }
            };
            for span in track.spans.iter() {
                let link = (span.link != Link::NONE).then_some(number << 32 | u64::from(span.link.0));
                let Window { start, end } = span.window().shifted(shift_ns);
                self.push(owner, labels[span.label.index()], start, end, link);
            }
        }
        for counter in &part.counters {
            let times = counter.times.iter().map(|time| time.saturating_add(shift_ns));
            self.counter(&counter.name, &counter.unit, counter.device.map(device))
                .extend(times.zip(counter.values.iter().copied()));
        }
    }

    pub(crate) fn report_repairs(&self, diagnostics: &mut Diagnostics) {
        diagnostics.count_loss(
            Loss::Damaged,
            "events that end before they start, or last over 13 days, were left out: the trace is damaged or was cut off",
            self.implausible_events,
        );
        diagnostics.count("names longer than 64 KiB were cut", self.cut_names);
    }

    pub(crate) fn finish(self) -> Part {
        let mut tracks: Vec<Track> =
            self.tracks.into_iter().map(|((owner, kind), spans)| Track { owner, kind, spans }).collect();
        tracks.sort_by_key(|track| (track.owner, track.kind));
        tracks.par_iter_mut().for_each(|track| track.spans.sort());

        // Numbering labels by first use drops the unused, and makes the ids independent of the order of reading.
        let mut used = Interner::default();
        let mut translation = Translation::new(&self.interner.dictionary, &mut used);
        let mut totals = self.totals;
        let labels = tracks.iter_mut().flat_map(|track| &mut track.spans.labels);
        labels
            .chain(totals.iter_mut().map(|total| &mut total.label))
            .for_each(|label| *label = translation.label(*label));

        let counters = self.counters.into_iter().filter_map(|((device, name, unit), mut points)| {
            points.retain(|&(time, value)| value.is_finite() && Window::new(time, time).is_plausible());
            points.sort_by_key(|&(time, _)| time);
            let (times, values): (Vec<i64>, Vec<f64>) = points.into_iter().unzip();
            (!times.is_empty()).then_some(Counter { name, unit, device, times, values })
        });
        let (process, dictionary, counters, gpus) = (self.process, used.dictionary, counters.collect(), self.gpus);
        Part { process, dictionary, tracks, counters, totals, gpus, ..Part::default() }
    }
}
