//! Where the parts of an aligned step are drawn, in CSS pixels. No DOM here.

use std::collections::HashMap;
use std::sync::Arc;

use warplens_present::words;
use warplens_profile::Window;
use warplens_verdict::{Alignment, Band, EventPair};

use crate::color;
use crate::timeline::{AXIS_HEIGHT, Viewport};

pub const ROW: f64 = 16.0;
const ROW_PITCH: f64 = 18.0;
const CAPTION: f64 = 24.0;
const RIBBONS: f64 = 44.0;
pub const CURVE: f64 = 84.0;
/// The curve spans at least this share of the step, so that noise looks flat.
const LEAST_DELAY_SHARE: f64 = 0.05;

pub struct Chart {
    pub alignment: Arc<Alignment>,
    /// Those that have events, from the top down.
    pub bands: Vec<Placed>,
    /// The colour and the title of each pair.
    pub looks: Vec<(&'static str, Arc<str>)>,
    pub curve_top: f64,
    /// The delays at the bottom and the top of the curve.
    pub delays: (f64, f64),
    /// The time that can be looked at.
    pub bounds: Window,
}

/// The baseline's rows, the ribbons, and the run's rows in mirror image.
#[derive(Clone, Copy)]
pub struct Placed {
    pub band: Band,
    pub top: f64,
    rows: usize,
}

impl Placed {
    /// The top and the bottom of the ribbons.
    pub fn ribbons(self) -> (f64, f64) {
        let top = self.top + self.rows as f64 * ROW_PITCH;
        (top - (ROW_PITCH - ROW), top + RIBBONS)
    }

    pub fn row_top(self, side: usize, row: usize) -> f64 {
        match side {
            0 => self.top + row as f64 * ROW_PITCH,
            _ => self.ribbons().1 + (self.rows - 1 - row) as f64 * ROW_PITCH,
        }
    }

    fn bottom(self) -> f64 {
        self.row_top(1, 0) + ROW
    }
}

impl Chart {
    pub fn new(alignment: Arc<Alignment>) -> Chart {
        let (mut bands, mut top) = (Vec::new(), AXIS_HEIGHT + CAPTION);
        for band in [Band::Host, Band::Gpu] {
            let events = alignment.pairs.iter().filter(|it| it.band == band).flat_map(|it| it.events.iter().flatten());
            bands.extend(events.map(|event| event.row + 1).max().map(|rows| Placed { band, top, rows }));
            top = bands.last().map_or(top, |last: &Placed| last.bottom() + CAPTION);
        }
        let mut known = HashMap::new();
        let looks = alignment.pairs.iter().map(EventPair::event).map(|event| {
            known
                .entry(&event.name)
                .or_insert_with(|| (color::of(&event.name), words::alignment::title(event).into()))
                .clone()
        });
        let looks = looks.collect();
        let step_ns = alignment.steps[0].duration_ns().max(alignment.steps[1].duration_ns());
        let delays = alignment.delay.iter().map(|&(_, ns)| ns as f64);
        let (low, high) = (delays.clone().fold(0.0, f64::min), delays.fold(0.0, f64::max));
        let spare = (LEAST_DELAY_SHARE * step_ns as f64 - (high - low)).max(0.0) / 2.0;
        let bounds = Window::new(0, (step_ns as i64).max(1));
        Chart { alignment, bands, looks, curve_top: top, delays: (low - spare, high + spare), bounds }
    }

    pub fn height(&self) -> f64 {
        self.curve_top + CURVE + 4.0
    }

    pub fn delay_y(&self, ns: f64) -> f64 {
        self.curve_top + CURVE * (self.delays.1 - ns) / (self.delays.1 - self.delays.0).max(1.0)
    }

    /// Only a range with none inside it has a ribbon, since the others' would cover it.
    pub fn has_ribbon(&self, at: usize) -> bool {
        let pair = &self.alignment.pairs[at];
        let is_inside = |next: &EventPair| next.event().row > pair.event().row;
        pair.band == Band::Gpu || !self.alignment.pairs.get(at + 1).is_some_and(is_inside)
    }

    /// The pair whose event or ribbon is within `reach` of a point. On the curve, it is the run's event above.
    pub fn pair_at(&self, viewport: &Viewport, (x, y): (f64, f64), reach: f64) -> Option<usize> {
        let placed = *self.bands.iter().rfind(|placed| y >= placed.top - CAPTION / 2.0)?;
        let (top, bottom) = placed.ribbons();
        let (side, down) = (usize::from(y > top), ((y - top) / (bottom - top)).clamp(0.0, 1.0));
        let miss = |(at, pair): (usize, &EventPair)| {
            let is_in_row = |row| (0.0..ROW_PITCH).contains(&(y - placed.row_top(side, row)));
            let is_there = if (top..bottom).contains(&y) || y > placed.bottom() {
                self.has_ribbon(at) && has_an_end_in(pair, viewport)
            } else {
                pair.events[side].as_ref().is_some_and(|event| is_in_row(event.row))
            };
            let [old, new] = pair.windows;
            let edge = |old, new| viewport.x(old) * (1.0 - down) + viewport.x(new) * down;
            let miss = (edge(old.start, new.start) - x).max(x - edge(old.end, new.end)).max(0.0);
            (is_there && pair.band == placed.band && miss <= reach).then_some((miss as u32, pair.is_matched(), at))
        };
        self.alignment.pairs.iter().enumerate().filter_map(miss).min().map(|(.., at)| at)
    }
}

/// Otherwise its ribbon is left out. After a long delay, thousands cross a narrow window and lead nowhere in it.
pub fn has_an_end_in(pair: &EventPair, viewport: &Viewport) -> bool {
    pair.windows.iter().any(|&window| viewport.window.touches(window))
}

/// Names a pair in URLs by its band, and the start and duration of its event: `g81500_4200`. A removed one has capitals.
pub fn key(pair: &EventPair) -> String {
    let window = pair.event().window;
    let key = format!("{}{}_{}", if pair.band == Band::Gpu { 'g' } else { 'h' }, window.start, window.duration_ns());
    if pair.is_removed() { key.to_uppercase() } else { key }
}
