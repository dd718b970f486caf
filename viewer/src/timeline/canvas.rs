//! Puts a scene on the canvas, with its text, outlines, arrows and axis.

use std::collections::HashMap;
use std::f64::consts::TAU;

use leptos::prelude::{Memo, document, window};
use warplens_analysis::flow::Leg;
use warplens_present::units;
use warplens_profile::Window;
use wasm_bindgen::{Clamped, JsCast, JsValue};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageData};

use super::axis::Axis;
use super::bitmap::{Bitmap, Emphasis, LINE_HEIGHT};
use super::controller::AXIS_HEIGHT;
use super::layout::ROW_HEIGHT;
use super::scene::{Frame, Scene};
use super::selection::Selection;
use crate::color;
use crate::events::Relation;
use crate::theme::Theme;

const ROW: f64 = ROW_HEIGHT as f64;
/// From the top of a row.
const BASELINE: f64 = 12.0;
const TEXT_MARGIN: f64 = 4.0;

/// The style sheet's choices for the current theme.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Look {
    font: String,
    pub text: String,
    pub muted: String,
    pub border: String,
    accent: String,
    surface: String,
    pub worse: String,
    pub better: String,
}

impl Look {
    /// It follows the theme.
    pub fn current() -> Memo<Look> {
        let theme = Theme::get();
        Memo::new(move |_| (theme.is_dark(), Look::of_page().unwrap_or_default()).1)
    }

    fn of_page() -> Option<Look> {
        let style = window().get_computed_style(&document().document_element()?).ok()??;
        let [font, text, muted, border, accent, surface, worse, better] =
            ["--font", "--text", "--muted", "--border", "--accent", "--surface", "--worse", "--better"]
                .map(|name| style.get_property_value(name).unwrap_or_default());
        Some(Look { font: format!("11px {font}"), text, muted, border, accent, surface, worse, better })
    }
}

/// What is drawn over a scene.
pub struct Overlay<'a> {
    pub look: &'a Look,
    pub axis: &'a Axis,
    pub selection: Option<&'a Selection>,
    pub stretch: Option<Window>,
    pub path: &'a [Leg],
    /// The link's notes on a time or an event, each with its number.
    pub notes: &'a [(usize, Window)],
}

pub struct Canvas {
    element: HtmlCanvasElement,
    pub pen: CanvasRenderingContext2d,
    /// Holds the bitmap, because only an image can be stretched and blended.
    buffer: HtmlCanvasElement,
    letter_widths: HashMap<char, f64>,
}

impl Canvas {
    pub fn new(element: HtmlCanvasElement) -> Result<Canvas, JsValue> {
        let buffer = document().create_element("canvas")?.unchecked_into();
        Ok(Canvas { pen: pen_of(&element)?, element, buffer, letter_widths: HashMap::new() })
    }

    /// Gives it this size in CSS pixels, and leaves the pen in them.
    pub fn clear(&self, width: f64, height: f64, look: &Look) -> Result<(), JsValue> {
        let scale = window().device_pixel_ratio();
        resize(&self.element, (width * scale).round() as u32, (height * scale).round() as u32);
        self.pen.set_transform(scale, 0.0, 0.0, scale, 0.0, 0.0)?;
        self.pen.set_font(&look.font);
        self.pen.set_fill_style_str(&look.surface);
        self.pen.fill_rect(0.0, 0.0, width + 1.0, height + 1.0);
        Ok(())
    }

    pub(super) fn draw(&mut self, frame: &Frame, scene: &Scene, overlay: &Overlay) -> Result<(), JsValue> {
        let (width, down) = (frame.viewport.width, AXIS_HEIGHT - f64::from(frame.ys.start));
        self.clear(width, frame.ys.len() as f64 + AXIS_HEIGHT, overlay.look)?;
        self.pen.translate(0.0, down)?;
        self.draw_grid(frame, overlay);
        self.draw_bitmap(&scene.bitmap)?;
        self.draw_text(frame, scene, overlay.look)?;
        self.draw_path(frame, overlay);
        if let Some(selection) = overlay.selection {
            self.draw_selection(frame, scene, selection, overlay.look)?;
        }

        self.pen.translate(0.0, -down)?;
        self.draw_axis(width, overlay.axis, overlay.look)?;
        overlay.stretch.map_or(Ok(()), |stretch| self.draw_stretch(frame, stretch, overlay.look))?;
        self.draw_notes(frame, overlay)
    }

    /// A numbered flag on the axis, with a line down the lanes.
    fn draw_notes(&self, frame: &Frame, Overlay { look, notes, .. }: &Overlay) -> Result<(), JsValue> {
        for (number, window) in notes.iter().filter(|(_, window)| frame.viewport.window.touches(*window)) {
            let x = frame.viewport.x(window.start).max(0.0).round();
            self.pen.set_fill_style_str(&look.text);
            self.pen.fill_rect(x, TEXT_MARGIN, 1.0, frame.ys.len() as f64 + AXIS_HEIGHT);
            self.pen.fill_rect(x, TEXT_MARGIN, ROW, ROW);
            self.pen.set_fill_style_str(&look.surface);
            self.pen.fill_text(&number.to_string(), x + 5.0, TEXT_MARGIN + BASELINE)?;
        }
        Ok(())
    }

    fn draw_grid(&self, frame: &Frame, Overlay { look, axis, .. }: &Overlay) {
        let (pen, width) = (&self.pen, frame.viewport.width);
        pen.set_fill_style_str(&look.border);
        pen.set_global_alpha(0.4);
        for (x, _) in &axis.ticks {
            pen.fill_rect(x.round(), frame.ys.start.into(), 1.0, frame.ys.len() as f64);
        }
        pen.set_global_alpha(1.0);
        let lanes = frame.layout.within(frame.ys.clone());
        let starts = lanes.iter().filter(|lane| lane.heading.is_some() && lane.top > 0).map(|lane| lane.top);
        starts.chain([frame.layout.height()]).for_each(|y| pen.fill_rect(0.0, y.into(), width, 1.0));
    }

    fn draw_bitmap(&self, bitmap: &Bitmap) -> Result<(), JsValue> {
        let image = ImageData::new_with_u8_clamped_array(Clamped(bitmap.pixels.as_flattened()), bitmap.width as u32)?;
        resize(&self.buffer, image.width(), image.height());
        pen_of(&self.buffer)?.put_image_data(&image, 0.0, 0.0)?;
        let (width, height) = (image.width().into(), (image.height() * LINE_HEIGHT).into());
        self.pen.set_image_smoothing_enabled(false);
        self.pen.draw_image_with_html_canvas_element_and_dw_and_dh(&self.buffer, 0.0, bitmap.top.into(), width, height)
    }

    fn draw_text(&mut self, frame: &Frame, scene: &Scene, look: &Look) -> Result<(), JsValue> {
        let inks = [
            (Emphasis::Normal, color::INK),
            (Emphasis::Matched, color::INK),
            (Emphasis::Faint, &look.text),
            (Emphasis::Dimmed, &look.muted),
        ];
        for (emphasis, ink) in inks {
            self.pen.set_fill_style_str(ink);
            for caption in scene.captions.iter().filter(|caption| caption.emphasis == emphasis) {
                let (left, right) = frame.viewport.edges(caption.window.intersection(frame.viewport.window));
                let (x, y) = (left.round() + TEXT_MARGIN, f64::from(caption.top) + BASELINE);
                let room = right - x - TEXT_MARGIN / 2.0;
                let (title, used) = self.fit(&caption.title, room);
                self.pen.set_global_alpha(1.0);
                self.pen.fill_text(&title, x, y)?;
                if room - used > 56.0 {
                    let duration = units::duration(caption.window.duration_ns() as f64);
                    self.pen.set_global_alpha(0.7);
                    self.pen.fill_text(if caption.is_crowd { "many" } else { &duration }, x + used.round() + 7.0, y)?;
                }
            }
        }
        self.pen.set_global_alpha(1.0);
        self.pen.set_fill_style_str(&look.muted);
        scene.notes.iter().try_for_each(|(top, note)| self.pen.fill_text(note, TEXT_MARGIN, f64::from(*top) + BASELINE))
    }

    /// As much of `text` as fits, and its width. Adding up letters is much quicker than measuring each attempt.
    pub fn fit(&mut self, text: &str, room: f64) -> (String, f64) {
        let mut width_of = |letter: char| {
            let measure = || self.pen.measure_text(&letter.to_string()).map_or(0.0, |metrics| metrics.width());
            *self.letter_widths.entry(letter).or_insert_with(measure)
        };
        let (ellipsis, mut used, mut cut) = (width_of('…'), 0.0, 0);
        for (at, letter) in text.char_indices() {
            cut = if used + ellipsis <= room { at } else { cut };
            used += width_of(letter);
            if used > room {
                return (format!("{}…", &text[..cut]), room);
            }
        }
        (text.to_owned(), used)
    }

    /// A bar above each thread or stream while the path is on it, and a line where it passes to another.
    fn draw_path(&self, frame: &Frame, Overlay { look, path, .. }: &Overlay) {
        self.pen.set_fill_style_str(&look.worse);
        let mut previous = None;
        for leg in path.iter().filter(|leg| frame.viewport.window.touches(leg.window)) {
            let top = frame.layout.top_in(leg.part as usize, |track| frame.events.track(track).owner == leg.owner);
            let (Some(y), (left, right)) = (top.map(|top| f64::from(top) - 4.0), frame.viewport.edges(leg.window))
            else {
                continue;
            };
            self.pen.fill_rect(left, y, (right - left).max(1.0), 4.0);
            previous
                .replace(y)
                .into_iter()
                .for_each(|from: f64| self.pen.fill_rect(left, from.min(y), 1.5, (from - y).abs() + 4.0));
        }
    }

    fn draw_selection(&self, frame: &Frame, scene: &Scene, selection: &Selection, look: &Look) -> Result<(), JsValue> {
        let place = |top: u32, window: Window| (f64::from(top), frame.viewport.edges(window));
        let place_of = |event| Some(place(frame.layout.top_of(event)?, event.span.window()));
        let selected = place_of(selection.subject.event);
        let echoes = scene.echoes.iter().map(|&(top, window)| place(top, window));
        let linked: Vec<_> = selection.linked.iter().filter_map(|other| place_of(other.event)).chain(echoes).collect();

        self.pen.set_stroke_style_str(&look.text);
        self.pen.set_fill_style_str(&look.text);
        let outline = |&(top, (left, right)): &(f64, (f64, f64)), thickness: f64| {
            let (left, width) = (left.round(), (right.round() - left.round()).max(1.0));
            self.pen.set_line_width(thickness);
            self.pen.stroke_rect(left - thickness / 2.0, top - thickness / 2.0, width + thickness, ROW + thickness);
        };
        linked.iter().for_each(|place| outline(place, 1.0));
        selected.iter().for_each(|place| outline(place, 2.0));
        // A message leaves when its send begins, and has arrived when its receive ends.
        let messages = selection.partners.iter().filter_map(|(other, relation)| {
            let top =
                frame.layout.top_of(other.event).or_else(|| frame.layout.top_in(other.event.track.part, |_| false))?;
            Some((place(top, other.event.span.window()), *relation == Relation::SendsTo, true))
        });
        let ends = linked.iter().map(|&other| (other, !selection.is_on_gpu, false)).chain(messages);
        for (selected, (other, leads_there, is_message)) in ends.filter_map(|end| Some((selected?, end))) {
            let ((from_top, (from_x, _)), (to_top, to)) =
                if leads_there { (selected, other) } else { (other, selected) };
            let (from_y, to_y) = if from_top < to_top { (from_top + ROW, to_top) } else { (from_top, to_top + ROW) };
            self.draw_arrow((from_x, from_y), (if is_message { to.1 } else { to.0 }, to_y))?;
        }
        Ok(())
    }

    fn draw_arrow(&self, (from_x, from_y): (f64, f64), (to_x, to_y): (f64, f64)) -> Result<(), JsValue> {
        let (pen, head) = (&self.pen, 6.0f64.copysign(to_y - from_y));
        let middle = from_y.midpoint(to_y - head);
        pen.set_line_width(1.5);
        pen.begin_path();
        pen.move_to(from_x, from_y);
        pen.bezier_curve_to(from_x, middle, to_x, middle, to_x, to_y - head);
        pen.stroke();
        pen.begin_path();
        pen.arc(from_x, from_y, 2.5, 0.0, TAU)?;
        pen.move_to(to_x, to_y);
        pen.line_to(to_x - 4.0, to_y - head);
        pen.line_to(to_x + 4.0, to_y - head);
        pen.fill();
        Ok(())
    }

    pub fn draw_axis(&self, width: f64, axis: &Axis, look: &Look) -> Result<(), JsValue> {
        let pen = &self.pen;
        pen.set_fill_style_str(&look.surface);
        pen.fill_rect(0.0, 0.0, width + 1.0, AXIS_HEIGHT);
        pen.set_fill_style_str(&look.border);
        pen.fill_rect(0.0, AXIS_HEIGHT - 1.0, width, 1.0);
        axis.ticks.iter().for_each(|(x, _)| pen.fill_rect(x.round(), 6.0, 1.0, AXIS_HEIGHT - 6.0));
        pen.set_fill_style_str(&look.muted);
        let mut with_room = axis.ticks.iter().filter(|(x, label)| x + 7.0 * (label.len() as f64) < width);
        with_room.try_for_each(|(x, label)| pen.fill_text(label, x.round() + TEXT_MARGIN, TEXT_MARGIN + BASELINE))
    }

    fn draw_stretch(&self, frame: &Frame, stretch: Window, look: &Look) -> Result<(), JsValue> {
        let (pen, height) = (&self.pen, frame.ys.len() as f64 + AXIS_HEIGHT);
        let (left, right) = frame.viewport.edges(stretch);
        let (left, right) = (left.round(), right.round());
        pen.set_fill_style_str(&look.accent);
        pen.set_global_alpha(0.1);
        pen.fill_rect(left, 0.0, right - left, height);
        pen.set_global_alpha(1.0);
        pen.fill_rect(left, 0.0, 1.0, height);
        pen.fill_rect(right, 0.0, 1.0, height);
        pen.fill_rect(left, TEXT_MARGIN, right - left, ROW);
        let label = units::duration(stretch.duration_ns() as f64);
        let spare = right - left - pen.measure_text(&label)?.width();
        pen.set_fill_style_str(&look.surface);
        if spare > TEXT_MARGIN { pen.fill_text(&label, left + spare / 2.0, TEXT_MARGIN + BASELINE) } else { Ok(()) }
    }
}

fn pen_of(canvas: &HtmlCanvasElement) -> Result<CanvasRenderingContext2d, JsValue> {
    Ok(canvas.get_context("2d")?.ok_or(JsValue::NULL)?.unchecked_into())
}

/// Setting a size allocates the canvas again, even if it is the same.
fn resize(canvas: &HtmlCanvasElement, width: u32, height: u32) {
    if (canvas.width(), canvas.height()) != (width, height) {
        canvas.set_width(width);
        canvas.set_height(height);
    }
}
