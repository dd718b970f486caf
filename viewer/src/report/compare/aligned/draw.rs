//! Puts an aligned step on the canvas. What falls on pixels that are painted already is skipped.

use warplens_present::units;
use warplens_profile::Window;
use warplens_verdict::{Band, EventPair};
use wasm_bindgen::JsValue;

use super::chart::{CURVE, Chart, Placed, ROW, has_an_end_in};
use crate::color;
use crate::timeline::{Axis, Canvas, Look, Viewport};

const TITLE_FROM_PIXELS: f64 = 30.0;
/// Ribbons that begin closer together than this would only darken each other.
const RIBBON_PITCH: f64 = 3.0;

pub struct Painter<'a> {
    pub canvas: &'a mut Canvas,
    pub chart: &'a Chart,
    pub viewport: Viewport,
    pub look: &'a Look,
}

/// An event, or the ribbon of a pair, that is to be filled.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Shape<'a> {
    color: &'a str,
    pair: usize,
    side: usize,
}

impl Painter<'_> {
    pub fn draw(mut self, selected: Option<usize>) -> Result<(), JsValue> {
        let (chart, look) = (self.chart, self.look);
        self.canvas.clear(self.viewport.width, chart.height(), look)?;
        self.canvas.draw_axis(self.viewport.width, &Axis::new(&self.viewport, 0), look)?;
        for &placed in &chart.bands {
            let title = if placed.band == Band::Gpu { "GPU work" } else { "Ranges and MPI calls" };
            self.caption(&format!("{title}: baseline above, this run below"), placed.top)?;
            self.draw_events(placed)?;
            self.draw_ribbons(placed, true);
            self.draw_ribbons(placed, false);
            let pair = selected.map(|at| &chart.alignment.pairs[at]).filter(|pair| pair.band == placed.band);
            pair.inspect(|pair| self.outline(placed, pair));
        }
        self.draw_delay()
    }

    fn caption(&self, text: &str, above: f64) -> Result<(), JsValue> {
        self.canvas.pen.set_fill_style_str(&self.look.muted);
        self.canvas.pen.fill_text(text, 4.0, above - 6.0)
    }

    /// On whole pixels, which are quicker to fill, and at least one wide.
    fn edges(&self, window: Window) -> (f64, f64) {
        let (left, right) = self.viewport.edges(window);
        (left.floor(), right.floor().max(left.floor() + 1.0))
    }

    /// Setting a colour costs more than filling a small shape, so each is set once.
    fn fill(&self, mut shapes: Vec<Shape<'_>>, fill: &dyn Fn(&EventPair, usize)) {
        shapes.sort_unstable();
        for alike in shapes.chunk_by(|a, b| a.color == b.color) {
            self.canvas.pen.set_fill_style_str(alike[0].color);
            alike.iter().for_each(|shape| fill(&self.chart.alignment.pairs[shape.pair], shape.side));
        }
    }

    fn draw_events(&mut self, placed: Placed) -> Result<(), JsValue> {
        let (chart, mut painted) = (self.chart, [[f64::MIN; 8]; 2]);
        let (mut bars, mut titles) = (Vec::new(), Vec::new());
        for (at, pair) in chart.alignment.pairs.iter().enumerate().filter(|it| it.1.band == placed.band) {
            for (side, event) in pair.events.iter().enumerate() {
                let Some(event) = event.as_ref().filter(|it| self.viewport.window.touches(it.window)) else { continue };
                let ((left, right), (color, title)) = (self.edges(event.window), &chart.looks[at]);
                if std::mem::replace(&mut painted[side][event.row], right) != right || right - left > 1.0 {
                    bars.push(Shape { color, pair: at, side });
                }
                if right - left >= TITLE_FROM_PIXELS {
                    titles.push((title, left.max(0.0), right, placed.row_top(side, event.row)));
                }
            }
        }
        self.fill(bars, &|pair, side| {
            let Some(event) = &pair.events[side] else { return };
            let (left, right) = self.edges(event.window);
            self.canvas.pen.fill_rect(left, placed.row_top(side, event.row), (right - left - 1.0).max(1.0), ROW);
        });
        self.canvas.pen.set_fill_style_str(color::INK);
        titles.into_iter().try_for_each(|(title, left, right, top)| {
            let (text, _) = self.canvas.fit(title, right - left - 6.0);
            self.canvas.pen.fill_text(&text, left + 4.0, top + 12.0)
        })
    }

    /// An event that only one run has gets a solid wedge, which points at its place in the other.
    fn draw_ribbons(&self, placed: Placed, are_matched: bool) {
        let (pen, mut last, mut ribbons) = (&self.canvas.pen, [f64::MIN; 2], Vec::new());
        for (at, pair) in self.chart.alignment.pairs.iter().enumerate() {
            let [old, new] = pair.windows;
            let is_shown = pair.band == placed.band && pair.is_matched() == are_matched;
            if !is_shown || !has_an_end_in(pair, &self.viewport) || are_matched && !self.chart.has_ribbon(at) {
                continue;
            }
            let (x, last) = (self.viewport.x(new.end), &mut last[usize::from(pair.is_removed())]);
            let is_narrow = self.viewport.pixels(old.duration_ns().max(new.duration_ns())) < RIBBON_PITCH;
            if is_narrow && (x - *last).abs() < RIBBON_PITCH {
                continue;
            }
            *last = x;
            let color = match pair.events {
                [None, _] => &self.look.worse,
                [_, None] => &self.look.better,
                _ => self.chart.looks[at].0,
            };
            ribbons.push(Shape { color, pair: at, side: 0 });
        }
        pen.set_global_alpha(if are_matched { 0.4 } else { 1.0 });
        self.fill(ribbons, &|pair, _| {
            self.trace_ribbon(placed, pair);
            pen.fill();
        });
        pen.set_global_alpha(1.0);
    }

    fn trace_ribbon(&self, placed: Placed, pair: &EventPair) {
        let (pen, (top, bottom)) = (&self.canvas.pen, placed.ribbons());
        let least = if pair.is_matched() { 1.0 } else { 2.0 };
        let [old, new] =
            pair.windows.map(|it| (self.viewport.x(it.start), self.viewport.pixels(it.duration_ns()).max(least)));
        pen.begin_path();
        pen.move_to(old.0, top);
        pen.line_to(old.0 + old.1, top);
        pen.line_to(new.0 + new.1, bottom);
        pen.line_to(new.0, bottom);
        pen.close_path();
    }

    fn outline(&self, placed: Placed, pair: &EventPair) {
        let pen = &self.canvas.pen;
        pen.set_stroke_style_str(&self.look.text);
        pen.set_line_width(1.5);
        self.trace_ribbon(placed, pair);
        for (side, event) in pair.events.iter().enumerate().filter_map(|(side, it)| Some((side, it.as_ref()?))) {
            let (left, right) = self.edges(event.window);
            pen.rect(left, placed.row_top(side, event.row), right - left, ROW);
        }
        pen.stroke();
    }

    fn draw_delay(&self) -> Result<(), JsValue> {
        let (Painter { chart, viewport, look, .. }, pen) = (self, &self.canvas.pen);
        let (points, zero) = (&chart.alignment.delay, chart.delay_y(0.0));
        let total_ns = points.last().map_or(0.0, |&(_, ns)| ns as f64);
        self.caption(
            &format!("Delay against the baseline: {} at the end", units::duration_change(total_ns)),
            chart.curve_top,
        )?;
        pen.set_fill_style_str(&look.border);
        pen.fill_rect(0.0, zero.round(), viewport.width, 1.0);

        let first = points.partition_point(|it| it.0 < viewport.window.start).saturating_sub(1);
        let end = (points.partition_point(|it| it.0 <= viewport.window.end) + 1).min(points.len());
        let mut shown: Vec<_> =
            points[first..end].iter().map(|&(at, ns)| (viewport.x(at), chart.delay_y(ns as f64))).collect();
        shown.dedup_by(|next, kept| next.0 - kept.0 < 1.0 && (next.1 - kept.1).abs() < 1.0);
        let tone = if total_ns < 0.0 { &look.better } else { &look.worse };
        pen.begin_path();
        shown.iter().for_each(|&(x, y)| pen.line_to(x, y));
        pen.set_stroke_style_str(tone);
        pen.set_line_width(1.5);
        pen.stroke();
        shown.last().into_iter().chain(shown.first()).for_each(|&(x, _)| pen.line_to(x, zero));
        pen.set_fill_style_str(tone);
        pen.set_global_alpha(0.12);
        pen.fill();
        pen.set_global_alpha(1.0);

        pen.set_fill_style_str(&look.muted);
        let (low, high) = chart.delays;
        let scale = [(high, chart.curve_top + 10.0), (low, chart.curve_top + CURVE - 2.0)];
        let mut scale = scale.into_iter().filter(|(ns, _)| ns.abs() > (high - low) / 5.0);
        scale.try_for_each(|(ns, y)| pen.fill_text(&units::duration_change(ns), 4.0, y))
    }
}
