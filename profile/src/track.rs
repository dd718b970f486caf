use serde::{Deserialize, Serialize};

use crate::{LabelId, Owner, Window};

/// The events of one kind on one thread or stream.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    pub owner: Owner,
    pub kind: TrackKind,
    pub spans: Spans,
}

/// Streams have only `Gpu` tracks, and threads all the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TrackKind {
    /// Ranges and marks.
    Ranges,
    Offload,
    Mpi,
    Api,
    Os,
    Samples,
    /// Kernels, copies, fills and graphs.
    Gpu,
}

/// Ties GPU work to the call or range that launched it. Unique only inside a process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Link(pub u32);

impl Link {
    pub const NONE: Link = Link(0);
}

/// One event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: i64,
    pub end: i64,
    pub label: LabelId,
    pub link: Link,
}

impl Span {
    #[inline]
    pub fn window(self) -> Window {
        Window::new(self.start, self.end)
    }

    #[inline]
    pub fn duration_ns(self) -> u64 {
        self.window().duration_ns()
    }
}

/// Events in columns of equal length, ordered by start and then longest first, so parents precede children.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spans {
    pub starts: Vec<i64>,
    pub ends: Vec<i64>,
    pub labels: Vec<LabelId>,
    pub links: Vec<Link>,
}

impl Spans {
    pub fn with_capacity(events: usize) -> Spans {
        Spans {
            starts: Vec::with_capacity(events),
            ends: Vec::with_capacity(events),
            labels: Vec::with_capacity(events),
            links: Vec::with_capacity(events),
        }
    }

    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Span {
        Span { start: self.starts[index], end: self.ends[index], label: self.labels[index], link: self.links[index] }
    }

    #[inline]
    pub fn window(&self, index: usize) -> Window {
        Window::new(self.starts[index], self.ends[index])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Span> + Clone + '_ {
        let times = self.starts.iter().zip(&self.ends);
        let ids = self.labels.iter().zip(&self.links);
        times.zip(ids).map(|((&start, &end), (&label, &link))| Span { start, end, label, link })
    }

    #[inline]
    pub fn push(&mut self, span: Span) {
        self.starts.push(span.start);
        self.ends.push(span.end);
        self.labels.push(span.label);
        self.links.push(span.link);
    }

    pub fn append(&mut self, later: &Spans) {
        self.starts.extend_from_slice(&later.starts);
        self.ends.extend_from_slice(&later.ends);
        self.labels.extend_from_slice(&later.labels);
        self.links.extend_from_slice(&later.links);
    }

    /// From the first start to the last end.
    pub fn extent(&self) -> Option<Window> {
        Some(Window::new(*self.starts.first()?, *self.ends.iter().max()?))
    }

    /// Restores the order. Equal events keep theirs.
    pub(crate) fn sort(&mut self) {
        let key = |index: u32| (self.starts[index as usize], std::cmp::Reverse(self.ends[index as usize]));
        if (0..self.len() as u32).is_sorted_by_key(key) {
            return;
        }
        let mut order: Vec<u32> = (0..self.len() as u32).collect();
        order.sort_by_key(|&index| key(index));
        // One column at a time, so that a huge track is never in memory twice.
        fn permute<T: Copy>(column: &mut Vec<T>, order: &[u32]) {
            *column = order.iter().map(|&index| column[index as usize]).collect();
        }
        permute(&mut self.starts, &order);
        permute(&mut self.ends, &order);
        permute(&mut self.labels, &order);
        permute(&mut self.links, &order);
    }
}

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut columns = Spans::default();
        spans.into_iter().for_each(|span| columns.push(span));
        columns
    }
}
