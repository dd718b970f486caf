//! The pixels of the lanes. Filling them here and handing them over once is far quicker than a canvas call an event.

use super::layout::{COUNTER_HEIGHT, ROW_HEIGHT};
use super::strip::Strip;
use crate::events::PartCatalog;

/// The CSS pixels that one line of the bitmap is stretched to.
pub const LINE_HEIGHT: u32 = 2;
const ROW_LINES: u32 = ROW_HEIGHT / LINE_HEIGHT;
const COUNTER_LINES: u32 = COUNTER_HEIGHT / LINE_HEIGHT;

/// The opacity of the idle part of a pixel that has events.
const PALE: u8 = 96;
const FAINT: u8 = 104;
const DIMMED: Pixel = [128, 134, 146, 56];
const COUNTER: Pixel = [104, 140, 208, 255];

/// Red, green, blue and opacity.
type Pixel = [u8; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emphasis {
    Normal,
    /// Ranges on a stream, which only explain the work there.
    Faint,
    /// What a search does not match.
    Dimmed,
    /// What it does, at full height however brief.
    Matched,
}

pub struct Bitmap {
    /// Where the first line is among the lanes.
    pub top: u32,
    pub width: usize,
    pub pixels: Vec<Pixel>,
}

/// One pixel across a row: solid for so many lines from the bottom, and pale above.
#[derive(Clone, Copy, Default)]
struct Bar {
    lines: u32,
    solid: Pixel,
    pale: Pixel,
}

impl Bitmap {
    pub fn new(top: u32, width: usize, height: u32) -> Bitmap {
        let lines = height.div_ceil(LINE_HEIGHT) + 1;
        Bitmap { top: top - top % LINE_HEIGHT, width, pixels: vec![Pixel::default(); width * lines as usize] }
    }

    /// Each pixel is a bar as high as its events are dense.
    pub fn paint_row(&mut self, top: u32, strip: &Strip, catalog: &PartCatalog, emphasis: Emphasis) {
        let mut bars = vec![Bar::default(); self.width];
        for (bar, column) in bars.iter_mut().zip(&strip.columns) {
            let Some(label) = column.label else { continue };
            let [red, green, blue] = catalog.color(label);
            let (solid, pale) = ([red, green, blue, 255], [red, green, blue, PALE]);
            let lines = ((column.cover * ROW_LINES as f32 + 0.5) as u32).max(u32::from(column.cover > 0.0));
            *bar = match emphasis {
                Emphasis::Normal => Bar { lines, solid, pale },
                Emphasis::Dimmed => Bar { lines, solid: DIMMED, pale: with_opacity(DIMMED, PALE / 3) },
                Emphasis::Faint => {
                    Bar { lines, solid: with_opacity(solid, FAINT), pale: with_opacity(solid, PALE / 2) }
                }
                Emphasis::Matched => Bar { lines: lines.min(1) * ROW_LINES, solid, pale },
            };
        }
        for level in 0..ROW_LINES {
            let Some(line) = self.line(top + (ROW_LINES - 1 - level) * LINE_HEIGHT) else { continue };
            for (pixel, bar) in line.iter_mut().zip(&bars).filter(|(_, bar)| bar.solid[3] != 0) {
                *pixel = if level < bar.lines { bar.solid } else { bar.pale };
            }
        }
    }

    /// A line over a pale area. Each share is a value, from 0 at the bottom of the lane to 1 at its top.
    pub fn paint_counter(&mut self, top: u32, shares: &[Option<f32>]) {
        let level_of = |share: f32| (share.clamp(0.0, 1.0) * (COUNTER_LINES - 1) as f32 + 0.5) as i32;
        let levels: Vec<i32> = shares.iter().map(|share| share.map_or(-1, level_of)).collect();
        for level in 0..COUNTER_LINES {
            let Some(line) = self.line(top + (COUNTER_LINES - 1 - level) * LINE_HEIGHT) else { continue };
            for (pixel, &highest) in line.iter_mut().zip(&levels).filter(|(_, highest)| level as i32 <= **highest) {
                *pixel = if level as i32 == highest { COUNTER } else { with_opacity(COUNTER, PALE) };
            }
        }
    }

    fn line(&mut self, y: u32) -> Option<&mut [Pixel]> {
        let first = (y.checked_sub(self.top)? / LINE_HEIGHT) as usize * self.width;
        self.pixels.get_mut(first..first + self.width)
    }
}

fn with_opacity([red, green, blue, _]: Pixel, opacity: u8) -> Pixel {
    [red, green, blue, opacity]
}
