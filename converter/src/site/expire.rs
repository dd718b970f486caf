//! Keeps a site within its size, by deleting timelines.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use warplens_present::units;
use warplens_site::{Entry, Id};

use super::profiles::{TIMELINES, TimelinePiece};
use super::{DEFAULT_MAX_SIZE, Site};
use crate::output;

/// A publication that finds the site full frees this share of the timelines' room too, so that the next ones need not.
const SPARE_SHARE: f64 = 0.1;

pub struct Pruned {
    pub timelines: u64,
    pub freed_bytes: u64,
    pub site_bytes: u64,
}

#[derive(Default)]
struct Timeline {
    paths: Vec<String>,
    bytes: u64,
    /// The latest run that came with it: its place in the index, and its time. `None` if its job was killed.
    last_use: Option<(usize, u64)>,
    /// It is of the latest commit of a base branch, which new runs are shown beside.
    is_current: bool,
}

impl Site<'_> {
    /// Expires timelines until the site fits its budget, and those older than `max_age` too.
    pub fn prune(&mut self, max_age: Option<Duration>) -> Result<Pruned> {
        let now = SystemTime::UNIX_EPOCH.elapsed()?;
        let until = max_age.map(|age| now.saturating_sub(age).as_secs());
        // Nothing can be written to a full disk until this has made room.
        let pruned = self.expire(self.timelines()?, self.max_bytes(), until)?;
        self.write_index()?;
        Ok(pruned)
    }

    pub(super) fn keep_to_budget(&mut self) -> Result<()> {
        let (timelines, max_bytes) = (self.timelines()?, self.max_bytes());
        if self.size(timelines.values()) > max_bytes {
            let spare = max_bytes.saturating_sub(self.index.kept_bytes) as f64 * SPARE_SHARE;
            let pruned = self.expire(timelines, max_bytes - spare as u64, None)?;
            let (count, budget) = (units::plural(pruned.timelines, "timeline"), units::bytes(max_bytes as f64));
            output::warn(format!("to keep the site within {budget}, {count} expired"));
        }
        Ok(())
    }

    fn max_bytes(&self) -> u64 {
        self.index.max_bytes.unwrap_or(DEFAULT_MAX_SIZE.as_u64())
    }

    fn size<'a>(&self, timelines: impl Iterator<Item = &'a Timeline>) -> u64 {
        timelines.fold(self.index.kept_bytes, |size, timeline| size.saturating_add(timeline.bytes))
    }

    /// From the names of their files alone.
    fn timelines(&self) -> Result<BTreeMap<Id, Timeline>> {
        let mut timelines = BTreeMap::<Id, Timeline>::new();
        for path in self.store.list(TIMELINES)? {
            if let Some(piece) = TimelinePiece::parse(&path) {
                let timeline = timelines.entry(piece.timeline).or_default();
                timeline.bytes = timeline.bytes.saturating_add(piece.to - piece.from);
                timeline.paths.push(path);
            }
        }
        Ok(timelines)
    }

    /// `until` is in seconds since the Unix epoch.
    fn expire(&mut self, timelines: BTreeMap<Id, Timeline>, max_bytes: u64, until: Option<u64>) -> Result<Pruned> {
        let timelines = self.least_wanted_first(timelines, max_bytes)?;
        let mut pruned = Pruned { timelines: 0, freed_bytes: 0, site_bytes: self.size(timelines.iter()) };
        for timeline in timelines {
            let is_stale = timeline.last_use.is_none_or(|(_, time)| until.is_some_and(|until| time <= until));
            if pruned.site_bytes > max_bytes || (is_stale && !timeline.is_current) {
                timeline.paths.iter().try_for_each(|path| self.store.remove(path))?;
                pruned.timelines += 1;
                pruned.freed_bytes = pruned.freed_bytes.saturating_add(timeline.bytes);
                pruned.site_bytes = pruned.site_bytes.saturating_sub(timeline.bytes);
            }
        }
        if pruned.site_bytes > self.max_bytes() {
            let [size, budget] = [pruned.site_bytes, self.max_bytes()].map(|bytes| units::bytes(bytes as f64));
            output::warn(format!(
                "the viewer and the summaries alone take {size}, over the budget of {budget}: \
                 they stay, so that links keep working"
            ));
        }
        Ok(pruned)
    }

    fn least_wanted_first(&self, mut timelines: BTreeMap<Id, Timeline>, max_bytes: u64) -> Result<Vec<Timeline>> {
        let pages = (0..self.index.runs.pages).map(|page| self.index_page(page)).collect::<Result<Vec<_>>>()?;
        let entries: Vec<Entry> = pages.into_iter().flatten().chain(self.index.runs.recent.iter().cloned()).collect();
        for (place, entry) in entries.iter().enumerate() {
            for id in &entry.timelines {
                timelines.entry(*id).and_modify(|timeline| timeline.last_use = Some((place, entry.time)));
            }
        }
        let latest = self.index.series.iter().filter_map(|series| {
            self.index
                .by_commit(&entries, |entry| !entry.is_broken && entry.series().as_ref() == Some(series))
                .pop()?
                .pop()
        });
        for id in latest.filter_map(|entry| entry.timelines.first()) {
            timelines.entry(*id).and_modify(|timeline| timeline.is_current = true);
        }
        let mut timelines: Vec<Timeline> = timelines.into_values().collect();
        // One that cannot fit even alone goes first, rather than after all the others.
        let fits = |timeline: &Timeline| self.size(std::iter::once(timeline)) <= max_bytes;
        timelines.sort_by_key(|timeline| (fits(timeline), timeline.is_current, timeline.last_use));
        Ok(timelines)
    }
}
