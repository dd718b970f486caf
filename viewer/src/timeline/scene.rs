//! Works out one frame from what is in memory, and lists what it lacks.

use std::ops::Range;
use std::rc::Rc;

use warplens_profile::wlp::OUTLINE_CELLS;
use warplens_profile::{LabelId, Span, TrackKind, Window};

use super::bitmap::{Bitmap, Emphasis};
use super::describe::counter_scale;
use super::layout::{Content, Lane, Layout, ROW_HEIGHT};
use super::strip::Strip;
use super::viewport::Viewport;
use crate::events::{Block, ChunkId, CurveId, Event, Events, Matches, PartCatalog, TrackId, Wanted};

/// A chunk narrower than this is drawn from its outline, which then has a cell for every two pixels.
const OUTLINE_BELOW_PIXELS: f64 = 2.0 * OUTLINE_CELLS as f64;
/// Projecting a chunk needs those of its calls and ranges too, so it waits until few are on screen.
const PROJECTED_CHUNKS: usize = 4;
const CAPTION_FROM_PIXELS: f64 = 30.0;
const CROWD_CAPTION_FROM_PIXELS: f64 = 120.0;

/// What a frame is to show.
pub struct Frame<'a> {
    pub events: &'a Events,
    pub layout: &'a Layout,
    pub viewport: Viewport,
    /// The heights among the lanes that are on screen.
    pub ys: Range<u32>,
    pub search: &'a str,
    pub selected: Option<Event>,
}

pub struct Scene {
    pub bitmap: Bitmap,
    pub captions: Vec<Caption>,
    /// Text at the left of a lane, with its top.
    pub notes: Vec<(u32, String)>,
    /// Where the selected range is drawn over a stream, with the top of the row.
    pub echoes: Vec<(u32, Window)>,
    /// From the top down. The frame is complete if this is empty.
    pub wanted: Vec<Wanted>,
}

/// The name on an event that is wide enough for one.
pub struct Caption {
    pub top: u32,
    pub window: Window,
    pub title: Rc<str>,
    pub emphasis: Emphasis,
    /// It names many narrow events, and not one.
    pub is_crowd: bool,
}

/// A lane whose catalog is in memory.
struct Painted<'a> {
    frame: &'a Frame<'a>,
    lane: &'a Lane,
    catalog: &'a PartCatalog,
    matches: Option<Rc<Matches>>,
}

impl Scene {
    pub fn new(frame: &Frame) -> Scene {
        let height = frame.ys.end.min(frame.layout.height()).saturating_sub(frame.ys.start);
        let bitmap = Bitmap::new(frame.ys.start, frame.viewport.width.ceil() as usize, height);
        let mut scene =
            Scene { bitmap, captions: Vec::new(), notes: Vec::new(), echoes: Vec::new(), wanted: Vec::new() };
        frame.events.begin_frame();
        for lane in frame.layout.within(frame.ys.clone()).iter().filter(|lane| lane.content != Content::Nothing) {
            let catalog = frame.events.catalogs.shown(lane.part);
            let Some(catalog) = scene.or_want(catalog, Wanted::Catalog(lane.part)) else { continue };
            let matches = (!frame.search.is_empty()).then(|| catalog.matches(frame.search));
            let subject = Painted { frame, lane, catalog: &catalog, matches };
            match lane.content {
                Content::Track(track, _) => scene.add_track(&subject, track),
                Content::Projection(stream, _) => scene.add_projection(&subject, stream),
                Content::Counter(counter) => scene.add_counter(&subject, counter),
                Content::Nothing => {}
            }
        }
        scene
    }

    fn or_want<T>(&mut self, loaded: Option<T>, wanted: Wanted) -> Option<T> {
        self.wanted.extend(loaded.is_none().then_some(wanted));
        loaded
    }

    fn add_track(&mut self, subject: &Painted, track: TrackId) {
        let (mut blocks, mut outlined) = (Vec::new(), Vec::new());
        for (chunk, extent) in subject.catalog.chunks_touching(track, subject.frame.viewport.window) {
            let block = subject.is_worth_reading(chunk, extent).then(|| subject.frame.events.blocks.shown(chunk));
            match block.and_then(|block| self.or_want(block, Wanted::Block(chunk))) {
                Some(block) => blocks.push(block),
                None => outlined.push((chunk, extent)),
            }
        }
        self.add_rows(subject, &blocks.iter().map(Rc::as_ref).collect::<Vec<_>>(), &outlined, |_, _| false);
    }

    fn add_projection(&mut self, subject: &Painted, stream: TrackId) {
        if !is_projected(subject.catalog, stream, subject.frame.viewport.window) {
            self.notes.push((subject.lane.row_top(0), "Zoom in to see the ranges that launched this work".to_owned()));
            return;
        }
        let shown = |(chunk, _)| self.or_want(subject.frame.events.projections.shown(chunk), Wanted::Projection(chunk));
        let projections: Vec<_> =
            subject.catalog.chunks_touching(stream, subject.frame.viewport.window).filter_map(shown).collect();
        let blocks: Vec<&Block> = projections.iter().map(|projection| &projection.block).collect();
        self.add_rows(subject, &blocks, &[], |block, span| {
            Some(projections[block].range(span)) == subject.frame.selected
        });
    }

    /// `is_echo` is given the index of a block and one of its events.
    fn add_rows(
        &mut self,
        subject: &Painted,
        blocks: &[&Block],
        outlined: &[(ChunkId, Window)],
        is_echo: impl Fn(usize, Span) -> bool,
    ) {
        let Painted { frame, lane, catalog, matches } = subject;
        let is_on_screen = |top: u32| top + ROW_HEIGHT > frame.ys.start && top < frame.ys.end;
        for (row, top) in
            (0..lane.content.rows()).map(|row| (row, lane.row_top(row))).filter(|&(_, top)| is_on_screen(top))
        {
            let outlines = outlined.iter().flat_map(|&(chunk, extent)| {
                // Samples are stored in several rows where they overlap, and shown in one.
                let rows = if frame.events.track(chunk.track).kind == TrackKind::Samples { usize::MAX } else { 1 };
                catalog.entry(chunk).outline.iter().skip(row).take(rows).map(move |outline| (outline, extent))
            });
            let mut strip = Strip::new(frame.viewport);
            outlines.clone().for_each(|(outline, extent)| strip.add_outline(outline, extent, |_| true));
            for (index, block) in blocks.iter().enumerate() {
                let Some(events) = block.rows.get(row) else { continue };
                strip.add_events(events, |span| {
                    self.echoes.extend(is_echo(index, span).then_some((top, span.window())));
                    self.captions.extend(subject.caption(top, span.window(), span.label, false));
                });
            }
            self.captions
                .extend(strip.crowds().filter_map(|(window, label)| subject.caption(top, window, label, true)));
            self.bitmap.paint_row(top, &strip, catalog, subject.emphasis(None));

            let Some(matches) = matches else { continue };
            let mut strip = Strip::new(frame.viewport);
            outlines.for_each(|(outline, extent)| strip.add_outline(outline, extent, |label| matches.has(label)));
            for block in blocks {
                block.matching(matches).rows.get(row).inspect(|events| strip.add_events(events, |_| {}));
            }
            self.bitmap.paint_row(top, &strip, catalog, Emphasis::Matched);
        }
    }

    fn add_counter(&mut self, subject: &Painted, counter: usize) {
        let (Frame { events, viewport, .. }, part) = (subject.frame, subject.lane.part);
        let (low, high) = counter_scale(&events.part(part).counters[counter]);
        let mut shares: Vec<Option<f32>> = vec![None; self.bitmap.width];

        let end = events.extent(part).map_or(i64::MIN, |extent| extent.end);
        for (index, held) in
            subject.catalog.curves(counter, end).enumerate().filter(|(_, held)| held.touches(viewport.window))
        {
            let (id, stored) = (CurveId { part, counter, index }, &subject.catalog.stored.series[counter][index]);
            let is_wide = viewport.pixels(held.duration_ns()) >= OUTLINE_BELOW_PIXELS;
            let curve = is_wide.then(|| self.or_want(events.curves.shown(id), Wanted::Curve(id))).flatten();
            let cells = Viewport::new(stored.extent.shifted(subject.catalog.offset_ns), OUTLINE_CELLS as f64);
            let outlined = |window: Window| {
                let cell = |time| (cells.x(time) as usize).min(OUTLINE_CELLS - 1);
                stored.outline[cell(window.start)..=cell(window.end)]
                    .iter()
                    .map(|&value| f64::from(value))
                    .reduce(f64::max)
            };
            let (left, right) = viewport.edges(held);
            for (column, share) in shares.iter_mut().enumerate().take(right as usize + 1).skip(left as usize) {
                let window = viewport.around(column as f64 + 0.5, 0.5);
                let value = curve.as_ref().map_or_else(|| outlined(window), |curve| curve.highest(window));
                let here = value.map(|value| ((value - low) / (high - low).max(f64::MIN_POSITIVE)) as f32);
                *share = here.into_iter().chain(*share).reduce(f32::max);
            }
        }
        self.bitmap.paint_counter(subject.lane.row_top(0), &shares);
    }
}

/// Whether ranges are drawn over a stream while `window` is on screen.
pub fn is_projected(catalog: &PartCatalog, stream: TrackId, window: Window) -> bool {
    catalog.chunks_touching(stream, window).count() <= PROJECTED_CHUNKS
}

impl Painted<'_> {
    /// A track that is all in one chunk is cheap to read, and deserves to be exact.
    fn is_worth_reading(&self, chunk: ChunkId, extent: Window) -> bool {
        let is_whole_track = self.catalog.stored.chunks[chunk.track.index].len() == 1;
        is_whole_track || self.frame.viewport.pixels(extent.duration_ns()) >= OUTLINE_BELOW_PIXELS
    }

    /// Of one label or, for `None`, of the lane before matches are drawn over it.
    fn emphasis(&self, label: Option<LabelId>) -> Emphasis {
        match (&self.matches, self.lane.content) {
            (Some(matches), _) if label.is_some_and(|label| matches.has(label)) => Emphasis::Matched,
            (Some(_), _) => Emphasis::Dimmed,
            (None, Content::Projection(..)) => Emphasis::Faint,
            (None, _) => Emphasis::Normal,
        }
    }

    fn caption(&self, top: u32, window: Window, label: LabelId, is_crowd: bool) -> Option<Caption> {
        let viewport = &self.frame.viewport;
        let least = if is_crowd { CROWD_CAPTION_FROM_PIXELS } else { CAPTION_FROM_PIXELS };
        (viewport.pixels(window.intersection(viewport.window).duration_ns()) >= least).then(|| Caption {
            top,
            window,
            title: self.catalog.title(label).clone(),
            emphasis: self.emphasis(Some(label)),
            is_crowd,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::color;
    use crate::events::fixture::{STEP_NS, now, solver};
    use crate::timeline::layout::Processes;

    /// The complete scene, and what was read for it.
    fn draw(events: &Events, window: Window, width: f64, search: &str) -> (Scene, Vec<Wanted>) {
        let layout = Processes::new(&events.directory).lay_out(&BTreeMap::new(), &[]);
        let viewport = Viewport::new(window, width);
        let (frame, mut read) =
            (Frame { events, layout: &layout, viewport, ys: 0..400, search, selected: None }, vec![]);
        loop {
            let scene = Scene::new(&frame);
            let Some(&wanted) = scene.wanted.first() else { return (scene, read) };
            now(events.load(wanted));
            read.push(wanted);
        }
    }

    #[test]
    fn a_long_run_is_drawn_from_outlines_until_zoomed_in() {
        let events = solver(1, 100_000);
        let (whole, read) = draw(&events, Window::new(0, 100_000 * STEP_NS), 300.0, "");
        assert_eq!(read, [Wanted::Catalog(0)]);
        assert!(whole.bitmap.pixels[300 * 9..][..300].iter().all(|pixel| pixel[3] == 255), "the steps cover the run");

        let (_, read) = draw(&events, Window::new(50_000 * STEP_NS, 50_002 * STEP_NS), 300.0, "");
        assert_eq!(read.len(), 5, "a chunk each of ranges, calls, projected ranges, kernels and the counter");
    }

    #[test]
    fn only_the_ranks_on_screen_are_read() {
        let (_, read) = draw(&solver(1024, 1), Window::new(0, STEP_NS), 300.0, "");
        assert_eq!(read.iter().filter(|wanted| matches!(wanted, Wanted::Catalog(_))).count(), 8);
    }

    #[test]
    fn wide_events_are_named_and_a_search_dims_the_rest() {
        let (scene, _) = draw(&solver(1, 3), Window::new(0, STEP_NS - 1), 500.0, "WENO");
        let captions: Vec<_> =
            scene.captions.iter().map(|caption| (&*caption.title, caption.emphasis == Emphasis::Dimmed)).collect();
        assert_eq!(captions, [("step 0", true), ("weno", false), ("update", true), ("step 0", true), ("rhs", true)]);
        let opaque = scene.bitmap.pixels.iter().filter(|pixel| pixel[3] == 255 && pixel[..3] == color::rgb("weno"));
        assert!(opaque.count() >= 199 * 8);
    }
}
