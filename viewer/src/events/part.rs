//! A part's catalog, with how its labels look on screen.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use warplens_analysis::{Row, RowId, Table, names};
use warplens_profile::wlp::{Catalog, ChunkEntry};
use warplens_profile::{Detail, LabelId, TrackKind, Window};

use super::{ChunkId, TrackId};
use crate::color;
use warplens_present::search::Search;

pub struct PartCatalog {
    /// Its times are on the process's own clock.
    pub stored: Catalog,
    pub offset_ns: i64,
    // For each label, worked out when first drawn.
    colors: Vec<OnceCell<[u8; 3]>>,
    titles: Vec<OnceCell<Rc<str>>>,
    last_search: RefCell<Option<Rc<Matches>>>,
}

/// The labels of one part that a search matches.
#[derive(Debug)]
pub struct Matches {
    search: String,
    labels: Vec<bool>,
    kinds: Vec<TrackKind>,
}

impl Matches {
    pub fn has(&self, label: LabelId) -> bool {
        self.labels[label.index()]
    }

    /// Whether a track of this kind can hold a match.
    pub fn has_kind(&self, kind: TrackKind) -> bool {
        self.kinds.contains(&kind)
    }
}

impl PartCatalog {
    pub(super) fn new(stored: Catalog, offset_ns: i64) -> PartCatalog {
        let labels = stored.dictionary.labels.len();
        let (colors, titles) = (vec![OnceCell::new(); labels], vec![OnceCell::new(); labels]);
        PartCatalog { stored, offset_ns, colors, titles, last_search: RefCell::default() }
    }

    pub fn entry(&self, chunk: ChunkId) -> &ChunkEntry {
        &self.stored.chunks[chunk.track.index][chunk.index]
    }

    /// A track's chunks and their extents, in order of start.
    pub fn chunks(&self, track: TrackId) -> impl Iterator<Item = (ChunkId, Window)> {
        let entries = self.stored.chunks[track.index].iter().enumerate();
        entries.map(move |(index, entry)| (ChunkId { track, index }, entry.extent.shifted(self.offset_ns)))
    }

    pub fn chunks_touching(&self, track: TrackId, window: Window) -> impl Iterator<Item = (ChunkId, Window)> {
        self.chunks(track).filter(move |(_, extent)| extent.touches(window))
    }

    /// The time in which each run of a counter's values holds. The last value holds until `end`.
    pub fn curves(&self, counter: usize, end: i64) -> impl Iterator<Item = Window> {
        let extents = self.stored.series[counter].iter().map(|entry| entry.extent.shifted(self.offset_ns));
        let ends = extents.clone().skip(1).map(|next| next.start).chain([end]);
        extents.zip(ends).map(|(extent, until)| Window::new(extent.start, extent.end.max(until)))
    }

    /// The name of the label's row in the tables: the trace's own, except that sampled symbols are demangled.
    pub fn name(&self, label: LabelId) -> String {
        let dictionary = &self.stored.dictionary;
        match dictionary.detail(label) {
            Detail::Sample { .. } => function_name(dictionary.name(label)),
            _ => dictionary.name(label).to_owned(),
        }
    }

    #[inline]
    pub fn color(&self, label: LabelId) -> [u8; 3] {
        *self.colors[label.index()].get_or_init(|| color::rgb(&self.name(label)))
    }

    /// The short name that tables show too.
    pub fn title(&self, label: LabelId) -> &Rc<str> {
        self.titles[label.index()].get_or_init(|| {
            let row = Row { name: self.name(label), ..Row::default() };
            row.title(Table::of_event(self.stored.dictionary.detail(label))).into()
        })
    }

    /// The labels whose full or short name holds `search`. The last answer is kept.
    pub fn matches(&self, search: &str) -> Rc<Matches> {
        let mut kept = self.last_search.borrow_mut();
        kept.take_if(|matches| matches.search != search);
        kept.get_or_insert_with(|| Rc::new(self.search(search))).clone()
    }

    fn search(&self, search: &str) -> Matches {
        let dictionary = &self.stored.dictionary;
        // Many labels share a name, and differ only in launch shape, size or stack.
        let wanted = Search::new(search);
        let mut by_name = vec![None; dictionary.strings.len()];
        let mut matches = Matches { search: search.to_owned(), labels: Vec::new(), kinds: Vec::new() };
        for (id, label) in (0..).map(LabelId).zip(&dictionary.labels) {
            let is_match = *by_name[label.name.index()].get_or_insert_with(|| {
                let name = dictionary.name(id);
                match (label.detail, &wanted) {
                    // A link names a routine, or a long name by its id.
                    (Detail::Kernel(_) | Detail::Sample { .. }, Search::Exact(_)) => {
                        wanted.finds(&[name, self.title(id), &names::routine(name), &RowId::of(name).to_string()])
                    }
                    (Detail::Kernel(_) | Detail::Sample { .. }, _) => wanted.finds(&[name, self.title(id)]),
                    _ => wanted.finds(&[name]),
                }
            });
            matches.labels.push(is_match);
            if is_match && !matches.has_kind(label.detail.track_kind()) {
                matches.kinds.push(label.detail.track_kind());
            }
        }
        matches
    }
}

pub fn function_name(symbol: &str) -> String {
    names::demangle_fortran(symbol).unwrap_or_else(|| symbol.to_owned())
}
