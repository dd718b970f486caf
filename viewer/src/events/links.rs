//! Following launch links between the host and the GPU.

use std::rc::Rc;

use warplens_profile::{Link, Owner, Span, Spans, TrackKind, Window};

use super::{Block, ChunkId, Event, Events, PartCatalog, Result, TrackId};

/// The ranges that launched the GPU work of one chunk, each from the start of its work to the end.
pub struct Projection {
    /// Its rows are the ranges' own, and each span's link indexes `ranges`.
    pub block: Block,
    ranges: Vec<Event>,
}

impl Projection {
    /// The range on the host that one of the block's spans stands for.
    pub fn range(&self, span: Span) -> Event {
        self.ranges[span.link.0 as usize]
    }
}

/// A thread's track of ranges, and when a launch took place on that thread.
type LaunchSite = (TrackId, Window);

impl Events {
    /// What launched `event` if it is GPU work, or else the GPU work that it launched. In order of time.
    pub async fn linked(&self, event: Event) -> Result<Vec<Event>> {
        let (catalog, link) = (self.catalog(event.track.part).await?, event.span.link);
        let to_gpu = self.track(event.track).kind != TrackKind::Gpu;
        let mut linked = Vec::new();
        for chunk in self.chunks_with_links(&catalog, event.track.part, to_gpu, (link.0, link.0)) {
            let block = self.block(chunk).await?;
            linked.extend(block.linked(link, link).map(|(row, span)| Event { track: chunk.track, row, span }));
        }
        linked.sort_by_key(|event| event.span.start);
        Ok(linked)
    }

    /// The ranges around an event of a thread, outermost first.
    pub async fn ranges_around(&self, event: Event) -> Result<Vec<Event>> {
        let Some(track) = self.ranges_of(event.track.part, self.track(event.track).owner) else {
            return Ok(Vec::new());
        };
        let (catalog, window) = (self.catalog(track.part).await?, event.span.window());
        let mut ranges = Vec::new();
        for (chunk, _) in catalog.chunks_touching(track, window) {
            let block = self.block(chunk).await?;
            let rows = block.rows.iter().enumerate();
            ranges.extend(rows.filter_map(|(row, events)| Some(Event { track, row, span: events.around(window)? })));
        }
        ranges.sort_by_key(|range| (range.span.start, range.row));
        Ok(ranges)
    }

    /// The range that is drawn over a stream in `window`, and the time of its work there.
    pub async fn projected_in(&self, stream: TrackId, row: usize, window: Window) -> Result<Option<(Event, Window)>> {
        let catalog = self.catalog(stream.part).await?;
        for (chunk, _) in catalog.chunks_touching(stream, window) {
            let projection = self.projection(chunk).await?;
            let Some(events) = projection.block.rows.get(row) else { continue };
            let touching = events.touching(window);
            if !touching.is_empty() {
                let span = events.longest(touching);
                return Ok(Some((projection.range(span), span.window())));
            }
        }
        Ok(None)
    }

    pub(super) async fn projection(&self, chunk: ChunkId) -> Result<Rc<Projection>> {
        let (events, weight) = (self.clone(), self.catalog(chunk.track.part).await?.entry(chunk).events);
        self.projections.get(chunk, weight as usize, async move { events.project(chunk).await }).await
    }

    async fn project(&self, chunk: ChunkId) -> Result<Projection> {
        let catalog = self.catalog(chunk.track.part).await?;
        let launches = self.launches(&catalog, chunk).await?;

        let mut blocks = Vec::new();
        for (track, _) in self.tracks(chunk.track.part) {
            let on_thread = launches.iter().filter(|(_, site)| site.0 == track);
            let Some(times) = on_thread.map(|(_, site)| site.1).reduce(Window::hull) else { continue };
            for (ranges, extent) in catalog.chunks_touching(track, times) {
                blocks.push((track, extent, self.block(ranges).await?));
            }
        }

        let (mut rows, mut ranges) = (Vec::<Spans>::new(), Vec::<Event>::new());
        for (work, (track, launch)) in launches {
            for (.., block) in blocks.iter().filter(|(thread, extent, _)| *thread == track && extent.contains(launch)) {
                rows.resize_with(rows.len().max(block.rows.len()), Spans::default);
                for (row, (events, projected)) in block.rows.iter().zip(&mut rows).enumerate() {
                    if let Some(span) = events.around(launch) {
                        extend(projected, &mut ranges, Event { track, row, span }, work);
                    }
                }
            }
        }
        Ok(Projection { block: Block::new(rows), ranges })
    }

    /// The time of each piece of GPU work in a chunk and where it was launched, in order of time.
    async fn launches(&self, catalog: &PartCatalog, chunk: ChunkId) -> Result<Vec<(Window, LaunchSite)>> {
        let Some((least, greatest)) = catalog.entry(chunk).links else { return Ok(Vec::new()) };
        let work: Vec<Span> =
            self.block(chunk).await?.linked(Link(least), Link(greatest)).map(|(_, span)| span).collect();
        let mut sites: Vec<Option<LaunchSite>> = vec![None; work.len()];
        for calls in self.chunks_with_links(catalog, chunk.track.part, false, (least, greatest)) {
            let Some(ranges) = self.ranges_of(chunk.track.part, self.track(calls.track).owner) else { continue };
            // Both sides are in order of link, so one pass joins them.
            let mut unmatched = work.iter().zip(&mut sites).peekable();
            for (_, call) in self.block(calls).await?.linked(Link(least), Link(greatest)) {
                while let Some((span, site)) = unmatched.next_if(|(span, _)| span.link <= call.link) {
                    if span.link == call.link {
                        *site = Some((ranges, call.window()));
                    }
                }
            }
        }
        let mut launches: Vec<_> =
            work.iter().zip(sites).filter_map(|(span, site)| Some((span.window(), site?))).collect();
        launches.sort_by_key(|(work, _)| work.start);
        Ok(launches)
    }

    /// The chunks of a part's streams, or of its threads, that may hold a link from `least` to `greatest`.
    fn chunks_with_links(
        &self,
        catalog: &PartCatalog,
        part: usize,
        on_gpu: bool,
        (least, greatest): (u32, u32),
    ) -> Vec<ChunkId> {
        let tracks = self.tracks(part).filter(|(_, entry)| (entry.kind == TrackKind::Gpu) == on_gpu);
        let chunks = tracks.flat_map(|(track, _)| catalog.chunks(track)).map(|(chunk, _)| chunk);
        chunks
            .filter(|&chunk| catalog.entry(chunk).links.is_some_and(|(low, high)| low <= greatest && least <= high))
            .collect()
    }

    fn ranges_of(&self, part: usize, thread: Owner) -> Option<TrackId> {
        self.tracks(part).find(|(_, entry)| (entry.owner, entry.kind) == (thread, TrackKind::Ranges)).map(|(id, _)| id)
    }
}

/// Adds GPU work to a row of a projection: to its last span if that is the same range's, or else as a new span.
fn extend(row: &mut Spans, ranges: &mut Vec<Event>, range: Event, work: Window) {
    let is_same_range = row.links.last().is_some_and(|link| ranges[link.0 as usize] == range);
    match row.ends.last_mut() {
        Some(end) if is_same_range => *end = work.end.max(*end),
        last_end => {
            // Work on one stream can overlap, but a row must not.
            let start = last_end.map_or(work.start, |end| work.start.max(*end));
            row.push(Span {
                start,
                end: work.end.max(start),
                label: range.span.label,
                link: Link(ranges.len() as u32),
            });
            ranges.push(range);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::events::fixture::{API, GPU, RANGES, STEP_NS, now, solver};

    /// Far enough in for the kernels, their calls and their ranges to be in chunks of different numbers.
    const STEP: i64 = 17_000 * STEP_NS;

    #[test]
    fn a_kernel_leads_to_its_call_and_back() {
        let events = solver(1, 20_000);
        let kernel = now(events.first_in(GPU, 0, Window::new(STEP, i64::MAX))).unwrap();
        let [call] = now(events.linked(kernel))[..] else { panic!("one call launches a kernel") };
        assert_eq!((call.track, call.span.start), (API, STEP + 20));
        assert_eq!(now(events.linked(call)), [kernel]);

        let ranges = now(events.ranges_around(call));
        assert_eq!(ranges.iter().map(|range| range.span.start - STEP).collect::<Vec<_>>(), [0, 10]);
        assert_eq!(now(events.linked(ranges[0])), []);
    }

    #[test]
    fn a_range_is_projected_onto_the_work_that_it_launched() {
        let events = solver(1, 20_000);
        let at = |row, time| {
            let (range, work) = now(events.projected_in(GPU, row, Window::new(STEP + time, STEP + time)))?;
            assert_eq!(range.track, RANGES);
            Some((range.span.start - STEP, work.shifted(-STEP)))
        };
        assert_eq!(at(0, 610), Some((0, Window::new(200, 700))));
        assert_eq!(at(1, 300), Some((10, Window::new(200, 600))));
        assert_eq!([at(1, 650), at(0, 100)], [None; 2]);
    }
}
