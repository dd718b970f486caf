use rustc_hash::FxHashMap;
use warplens_profile::Window;

use crate::recorder::Host;

/// Finds the innermost span of a thread around an instant, in O(log n + depth).
#[derive(Default)]
pub struct Enclosing(FxHashMap<Host, Vec<Entry>>);

struct Entry {
    window: Window,
    link: u64,
    /// The latest span to start earlier and end later.
    parent: Option<usize>,
}

impl Enclosing {
    pub fn add(&mut self, host: Host, window: Window, link: u64) {
        self.0.entry(host).or_default().push(Entry { window, link, parent: None });
    }

    /// Call this once all spans are in.
    pub fn sort(&mut self) {
        for entries in self.0.values_mut() {
            entries.sort_by_key(|entry| (entry.window.start, std::cmp::Reverse(entry.window.end)));
            for index in 1..entries.len() {
                entries[index].parent = open_at(entries, index - 1, entries[index].window.end);
            }
        }
    }

    /// The link of the span.
    pub fn at(&self, host: Host, time: i64) -> Option<u64> {
        let entries = self.0.get(&host)?;
        let latest = entries.partition_point(|entry| entry.window.start <= time).checked_sub(1)?;
        open_at(entries, latest, time).map(|index| entries[index].link)
    }
}

/// The first of an entry and its parents that lasts until `time`.
fn open_at(entries: &[Entry], index: usize, time: i64) -> Option<usize> {
    std::iter::successors(Some(index), |&index| entries[index].parent).find(|&index| entries[index].window.end >= time)
}
