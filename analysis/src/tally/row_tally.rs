use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use warplens_profile::{Detail, Dictionary, LabelId, Launch, Owner, RangeStyle, Span, TrackKind};

use super::durations::Durations;
use super::per_step::{StepCounts, StepSums};
use crate::index::{NameId, PartIndex, RangeNames};
use crate::numbers::{add, add_known};
use crate::{EventRef, GpuWork, Row, Variant};

const MAX_SLOWEST: usize = 5;
const MAX_VARIANTS: usize = 16;

/// The fields of a [`Row`] that say which row it is.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RowKey {
    pub name: String,
    pub domain: Option<String>,
    pub style: Option<RangeStyle>,
    pub path: Vec<String>,
    pub routine: Option<String>,
    pub location: Option<String>,
    pub variable: Option<String>,
    pub shapes: Option<String>,
    pub communicates: bool,
}

impl RowKey {
    pub fn named(name: &str) -> RowKey {
        RowKey { name: name.to_owned(), ..RowKey::default() }
    }
}

/// A row that is still being counted.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub durations: Durations,
    pub steps: StepSums,
    pub sums: Sums,
    first_ns: Option<i64>,
    slowest: Vec<EventRef>,
    /// Count and time by label and enclosing range, while a part is being read.
    by_label: FxHashMap<(LabelId, Option<NameId>), (u64, u64)>,
    /// The same by what tells variants apart, for the parts that have been read.
    variants: BTreeMap<(Likeness, Option<NameId>), (u64, u64)>,
}

/// A launch's shape, an event's bytes, and whether its host memory is pageable.
type Likeness = (Option<Launch>, Option<u64>, Option<bool>);

/// The figures that only some tables have.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub bytes: Option<u64>,
    pub self_ns: Option<u64>,
    pub inclusive_ns: Option<u64>,
    pub mpi_ns: Option<u64>,
    pub shared_ns: Option<u64>,
    pub gpu: Option<GpuWork>,
}

/// One event to count.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub span: Span,
    pub owner: Owner,
    pub kind: TrackKind,
    /// `None` outside the scope.
    pub step: Option<u32>,
    /// When the program came to it: its start or, for GPU work, its launch.
    pub reached_ns: i64,
}

impl Tally {
    #[inline]
    pub fn add(&mut self, index: &PartIndex<'_>, event: Event) {
        self.count(index, event, event.span.duration_ns());
        self.offer_as_slowest(index, event);
    }

    /// Like [`Tally::add`], with another time than the event's own.
    #[inline]
    pub fn count(&mut self, index: &PartIndex<'_>, event: Event, ns: u64) {
        self.durations.push(ns);
        event.step.into_iter().for_each(|step| self.steps.add(step, ns));
        self.note_first(event.reached_ns.saturating_add(index.part.process.offset_ns));
    }

    #[inline]
    pub fn offer_as_slowest(&mut self, index: &PartIndex<'_>, event: Event) {
        let ns = event.span.duration_ns();
        if self.slowest.get(MAX_SLOWEST - 1).is_none_or(|fastest| ns > fastest.window.duration_ns()) {
            self.note_slow(index.event_ref(event.owner, event.kind, event.span.window()));
        }
    }

    #[inline]
    pub fn add_variant(&mut self, label: LabelId, within: Option<NameId>, count: u64, ns: u64) {
        add_both(self.by_label.entry((label, within)).or_default(), (count, ns));
    }

    /// Drops all that refers to the part that has been read.
    pub fn close_part(&mut self, dictionary: &Dictionary) {
        self.durations.compact();
        for ((label, within), sums) in std::mem::take(&mut self.by_label) {
            let detail = dictionary.detail(label);
            let launch = if let Detail::Kernel(launch) = detail { Some(launch) } else { None };
            let pageable = if let Detail::Copy { pageable, .. } = detail { pageable } else { None };
            add_both(self.variants.entry(((launch, detail.bytes(), pageable), within)).or_default(), sums);
        }
    }

    pub fn absorb(&mut self, other: &Tally) {
        self.durations.absorb(&other.durations);
        self.steps.absorb(&other.steps);
        self.sums.absorb(&other.sums);
        other.first_ns.into_iter().for_each(|ns| self.note_first(ns));
        other.slowest.iter().for_each(|&event| self.note_slow(event));
        other.variants.iter().for_each(|(&key, &sums)| add_both(self.variants.entry(key).or_default(), sums));
    }

    pub fn row(&mut self, key: RowKey, names: &RangeNames, steps: Option<StepCounts>) -> Row {
        let RowKey { name, domain, style, path, routine, location, variable, shapes, communicates } = key;
        let Sums { bytes, self_ns, inclusive_ns, mpi_ns, shared_ns, gpu } = self.sums;
        let mut variants = self.alike_variants(names);
        let pageable =
            variants.iter().filter_map(|variant| variant.pageable.map(|is| if is { variant.total_ns } else { 0 }));
        let pageable_ns = pageable.reduce(u64::saturating_add);
        let registers = variants.iter().filter_map(|variant| variant.launch?.registers).max();
        variants.truncate(MAX_VARIANTS);
        let (first_ns, slowest) = (self.first_ns.unwrap_or(0), self.slowest.clone());
        let mut row = Row {
            name,
            domain,
            style,
            path,
            routine,
            location,
            variable,
            shapes,
            communicates,
            first_ns,
            slowest,
            ..Row::default()
        };
        row = Row { bytes, self_ns, inclusive_ns, mpi_ns, shared_ns, gpu, pageable_ns, registers, variants, ..row };
        self.durations.describe(&mut row);
        row.per_step = steps.map(|run| self.steps.describe(&row, run));
        row.over_steps = steps.and_then(|run| self.steps.take_over_steps(run));
        row
    }

    /// The variants of all parts together, most time first.
    fn alike_variants(&self, names: &RangeNames) -> Vec<Variant> {
        let mut alike: BTreeMap<_, Variant> = BTreeMap::new();
        for (&((launch, bytes, pageable), within), &(count, ns)) in &self.variants {
            let within = within.map(|name| &names.get(name).name);
            let variant = alike.entry((launch, bytes, pageable, within)).or_insert_with(|| Variant {
                launch,
                bytes,
                pageable,
                within: within.cloned(),
                count: 0,
                total_ns: 0,
            });
            add(&mut variant.count, count);
            add(&mut variant.total_ns, ns);
        }
        let mut variants: Vec<Variant> = alike.into_values().collect();
        variants.sort_by_key(|variant| Reverse(variant.total_ns));
        variants
    }

    #[inline]
    fn note_first(&mut self, ns: i64) {
        self.first_ns = Some(self.first_ns.map_or(ns, |first| first.min(ns)));
    }

    fn note_slow(&mut self, event: EventRef) {
        let place = self.slowest.partition_point(|slower| slower.window.duration_ns() >= event.window.duration_ns());
        self.slowest.insert(place, event);
        self.slowest.truncate(MAX_SLOWEST);
    }
}

fn add_both(sums: &mut (u64, u64), (count, ns): (u64, u64)) {
    add(&mut sums.0, count);
    add(&mut sums.1, ns);
}

impl Sums {
    #[inline]
    pub fn absorb(&mut self, other: &Sums) {
        add_known(&mut self.bytes, other.bytes);
        add_known(&mut self.self_ns, other.self_ns);
        add_known(&mut self.inclusive_ns, other.inclusive_ns);
        add_known(&mut self.mpi_ns, other.mpi_ns);
        add_known(&mut self.shared_ns, other.shared_ns);
        if let Some(more) = other.gpu {
            let gpu = self.gpu.get_or_insert_default();
            add(&mut gpu.ops, more.ops);
            add(&mut gpu.span_ns, more.span_ns);
            add(&mut gpu.busy_ns, more.busy_ns);
            add_known(&mut gpu.self_ns, more.self_ns);
            add(&mut gpu.wait_ns, more.wait_ns);
            add(&mut gpu.other_threads_ns, more.other_threads_ns);
        }
    }
}
